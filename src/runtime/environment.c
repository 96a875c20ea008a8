/* Starts the recording that the environment asks for. */
#include "base/text.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

const char *tdfrt__failure_text(TdfrtStatus status)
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

static void start_from_environment(const char *selection)
{
    const char *problem = tdfrt__selection_problem(selection);
    if (problem) {
        tdfrt__warn("warning: recording everything, because TDF_TRACE is malformed (", problem,
                    "): ", selection, NULL);
        selection = "all";
    }
    const char *path = setting("TDF_TRACE_FILE");
    size_t ring_size = size_setting("TDF_TRACE_RING");
    TdfrtStatus status =
        tdfrt__start(path, selection, ring_size, size_setting("TDF_TRACE_SIZE"), true);
    if (status < 0)
        tdfrt__warn("tracing is off: cannot create ", path ? path : DEFAULT_PATH, ": ",
                    tdfrt__failure_text(status), NULL);
}

static void initialise_once(void)
{
    const char *clock = setting("TDF_TRACE_CLOCK");
    bool monotonic = clock && spells(clock, clock + strlen(clock), "monotonic");
    if (clock && !monotonic)
        tdfrt__warn("warning: TDF_TRACE_CLOCK can only be monotonic; ignoring it", NULL);
    tdfrt__choose_clock(!monotonic);
    pthread_atfork(NULL, NULL, tdfrt__after_fork_in_child);
    const char *selection = setting("TDF_TRACE");
    if (selection)
        start_from_environment(selection);
}

void tdfrt__initialise(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_once);
}
