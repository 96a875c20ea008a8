/* Starts the recording that the environment asks for. */
#include "base/text.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static const char *failure_text(TdfrtStatus status)
{
    if (status != TDFRT_ERROR_SYSTEM)
        return tdfrt_status_text(status);
    if (errno == EEXIST)
        return "something that is not a trace of yours has that name";
    return errno == ELOOP ? "it is a symbolic link" : strerror(errno);
}

/* NULL if it is empty, and in a setuid or otherwise privileged program. */
static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* 0, for the default, if it is not set or not a size. */
static size_t size_setting(const char *name)
{
    static const char units[] = "kmg";
    const char *text = setting(name);
    if (!text)
        return 0;
    const char *cursor = text + strspn(text, " ");
    uint64_t size;
    bool valid = scan_number(&cursor, SIZE_MAX, &size);
    cursor += strspn(cursor, " ");
    const char *unit = *cursor ? strchr(units, to_lower(*cursor)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    cursor += unit != NULL;
    const char *end = cursor + strlen(cursor);
    if (valid && size && size <= SIZE_MAX >> shift &&
        (cursor == end || spells(cursor, end, "b") || spells(cursor, end, "ib")))
        return (size_t)(size << shift);
    tdfrt__warn("warning: ", name, "=", text, " is not a size such as 512K or 16M; ignoring it",
                NULL);
    return 0;
}

/* 0, for the default, if it is not set or not a number from 1 to `most`. */
static size_t count_setting(const char *name, size_t most, const char *range)
{
    const char *text = setting(name);
    if (!text)
        return 0;
    const char *cursor = text + strspn(text, " ");
    uint64_t count;
    if (scan_number(&cursor, most, &count) && count && !cursor[strspn(cursor, " ")])
        return (size_t)count;
    tdfrt__warn("warning: ", name, "=", text, " is not a number from ", range, "; ignoring it",
                NULL);
    return 0;
}

static bool is_word(const char *text, const char *word)
{
    text += strspn(text, " ");
    return spells(text, text + strcspn(text, " "), word);
}

static bool flag_setting(const char *name, bool absent)
{
    static const char *const words[][2] = {
        {"0", "1"}, {"off", "on"}, {"no", "yes"}, {"false", "true"}};
    const char *text = setting(name);
    for (size_t i = 0; text && i < sizeof words / sizeof *words; i++)
        if (is_word(text, words[i][0]) || is_word(text, words[i][1]))
            return is_word(text, words[i][1]);
    if (text)
        tdfrt__warn("warning: ", name, "=", text, " is neither on nor off; ignoring it", NULL);
    return absent;
}

static size_t string_limit_setting(void)
{
    size_t limit = size_setting("TDF_TRACE_STRING");
    return limit < MOST_STRING_LIMIT ? limit : MOST_STRING_LIMIT;
}

static void start_from_environment(const char *selection)
{
    const char *problem = tdfrt__selection_problem(selection);
    if (problem)
        tdfrt__warn("warning: recording everything, because TDF_TRACE is malformed (", problem,
                    "): ", selection, NULL);
    TdfrtOptions options = TDFRT_OPTIONS_INIT;
    options.selection = problem ? "all" : selection;
    options.directory = setting("TDF_TRACE_DIR");
    options.path = setting("TDF_TRACE_FILE");
    if (options.directory && options.path)
        tdfrt__warn("warning: TDF_TRACE_DIR is set, so TDF_TRACE_FILE is ignored", NULL);
    options.ring_size = size_setting("TDF_TRACE_RING");
    options.file_size = size_setting("TDF_TRACE_SIZE");
    options.keep = count_setting("TDF_TRACE_KEEP", 1000000, "1 to 1000000");
    options.string_limit = string_limit_setting();
    options.flags = flag_setting("TDF_TRACE_SANDBOX", false) ? TDFRT_SANDBOX : 0;
    options.flags |= flag_setting("TDF_TRACE_CRASH", true) ? 0 : TDFRT_NO_CRASH_HANDLER;

    TdfrtStatus status = tdfrt__start(&options, true);
    if (status < 0 && options.directory)
        tdfrt__warn("tracing is off: cannot create a trace in ", options.directory, ": ",
                    failure_text(status), NULL);
    else if (status < 0)
        tdfrt__warn("tracing is off: cannot create ", options.path ? options.path : DEFAULT_PATH,
                    ": ", failure_text(status), NULL);
}

static void initialise_once(void)
{
    const char *clock = setting("TDF_TRACE_CLOCK");
    bool monotonic = clock && is_word(clock, "monotonic");
    if (clock && !monotonic)
        tdfrt__warn("warning: TDF_TRACE_CLOCK can only be monotonic; ignoring it", NULL);
    tdfrt__choose_clock(!monotonic);
    const char *selection = setting("TDF_TRACE");
    if (selection)
        start_from_environment(selection);
}

void tdfrt__initialise(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_once);
}
