#include "cli/record.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/running.h"
#include "cli/trace_inputs.h"
#include "format/selection.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { DEFAULT_MAX_SIZE = 1 << 30, LEAST_MAX_SIZE = 64 << 10 };

typedef struct Settings {
    const char *directory;
    const char *selection;
    Retention retention;
} Settings;

/* Reads a number such as 12 or 1.5 and the blanks around it, and moves past them. */
static double scan_amount(const char **cursor)
{
    uint64_t whole;
    *cursor += strspn(*cursor, " \t");
    if (!scan_number(cursor, INT64_MAX, &whole))
        return 0;
    double amount = (double)whole;
    double weight = 1;
    for (*cursor += **cursor == '.'; is_digit(**cursor); ++*cursor) {
        weight /= 10;
        amount += weight * (**cursor - '0');
    }
    *cursor += strspn(*cursor, " \t");
    return amount;
}

static bool take_size(void *target, const char *value, Arena *arena)
{
    (void)arena;
    static const char units[] = "kmgt";
    Line rest = trim_line((Line){value, value + strlen(value)});
    double size = scan_amount(&rest.begin);
    const char *unit = rest.begin < rest.end ? strchr(units, to_lower(*rest.begin)) : NULL;
    if (unit)
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
    rest.begin += unit != NULL;
    if (size >= (double)LEAST_MAX_SIZE && size < (double)LATEST_NS &&
        (rest.begin >= rest.end || spells(rest.begin, rest.end, "b") ||
         spells(rest.begin, rest.end, "ib"))) {
        *(uint64_t *)target = (uint64_t)size;
        return true;
    }
    complain("--max-size takes a size of at least 64K, such as 500M or 1.5G, not '%s'", value);
    return false;
}

static bool take_age(void *target, const char *value, Arena *arena)
{
    (void)arena;
    uint64_t *ns = target;
    Line whole = trim_line((Line){value, value + strlen(value)});
    const char *cursor = whole.begin;
    double days = scan_amount(&cursor);
    if (spells(cursor, whole.end, "d") && days * NS_PER_DAY < (double)LATEST_NS)
        *ns = (uint64_t)(days * NS_PER_DAY);
    else if (!tdfrt__scan_duration(&whole.begin, ns) || whole.begin != whole.end)
        *ns = 0;
    if (*ns < NS_PER_SECOND)
        complain("--max-age takes a time of at least 1s, such as 90m, 24h or 7d, not '%s'", value);
    return *ns >= NS_PER_SECOND;
}

static const Option options[] = {
    {"--output", "DIR", "the directory of the segments; it is made if it is missing", 'o',
     SETS_STRING(Settings, directory)},
    {"--max-size", "SIZE", "remove the oldest segments to keep within this size (default 1G)",
     CALLS(take_size, Settings, retention.most_bytes, uint64_t)},
    {"--max-age", "TIME", "remove segments that were begun longer ago than this (default 24h)",
     CALLS(take_age, Settings, retention.most_age_ns, uint64_t)},
    {"--select", "SELECTION", "what a PROGRAM records (default: TDF_TRACE, or else all)",
     CALLS(take_selection, Settings, selection, const char *)},
    {0},
};

bool pause_recording(Recording *recording, int64_t until_ns, siginfo_t *received)
{
    repository_trim(&recording->repository);
    int64_t ns = until_ns - monotonic_ns();
    struct timespec pause = {0};
    if (ns > 0)
        pause = (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    return sigtimedwait(&recording->awaited, received, &pause) > 0;
}

/* Under nohup, a hangup does not. */
bool ends_recording(int signal_number)
{
    struct sigaction action;
    if (signal_number == SIGHUP)
        return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
    return signal_number == SIGINT || signal_number == SIGQUIT || signal_number == SIGTERM;
}

void print_tally(const Recording *recording)
{
    const DrainTally *tally = &recording->tally;
    complain("took %" PRIu64 " record%s and missed %" PRIu64 "%s", tally->taken,
             tally->taken == 1 ? "" : "s", tally->missed + tally->unwritten,
             tally->unwritten
                 ? arena_format(recording->arena, ", of which %" PRIu64 " could not be written",
                                tally->unwritten)
                 : "");
}

/* Or a segment could become standard error. A program still finds them closed. */
static void fill_standard_descriptors(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

/* What follows `--`, which is empty without one. Parsing leaves it in its place. */
static char **program_words(char **argv)
{
    while (*argv && !same_text(*argv++, "--"))
        continue;
    return argv;
}

static const char *misuse(const Settings *settings, const StringList *operands, size_t word_count)
{
    const char *first = operands->items[0];
    if (!settings->directory)
        return "no output given; name a directory with -o";
    if (word_count)
        return operands->count > word_count ? "give either a process or a program" : NULL;
    if (operands->count > 1 ||
        (access(first, X_OK) == 0 && !is_directory(first) && !is_trace_file(first)))
        return "give one trace or process, or put -- before a program";
    return settings->selection ? "--select is for a program; 'tdfc control' changes a process"
                               : NULL;
}

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {.retention = {DEFAULT_MAX_SIZE, NS_PER_DAY}};
    StringList operands = {0};
    char **words = program_words(argv);
    if (!parse_options(&record_command, argc, argv, &settings, arena, &operands))
        return STATUS_FAILURE;
    const char *problem = misuse(&settings, &operands, (size_t)(argv + argc - words));
    if (problem)
        return usage_error(record_command.name, "%s", problem);

    fill_standard_descriptors();
    signal(SIGPIPE, SIG_IGN); /* the recording outlives whoever reads our messages */
    Status status = STATUS_OK;
    const char *path =
        *words ? NULL : find_running_or_latest_trace(arena, *operands.items, &status);
    if (!*words && !path)
        return status;
    if (path && same_file(path_directory(arena, path), settings.directory))
        return usage_error(record_command.name,
                           "the trace lies in %s, whose readers would see its records twice",
                           settings.directory);
    Recording recording = {.arena = arena};
    sigemptyset(&recording.awaited);
    if (!repository_open(&recording.repository, settings.directory, settings.retention, &terminal))
        return STATUS_FAILURE;
    status = path ? record_process(&recording, path)
                  : (Status)record_program(&recording, words, settings.selection);
    repository_close(&recording.repository);
    return status;
}

static const OptionGroup groups[] = {{.options = options}, {0}};

const Command record_command = {
    .name = "record",
    .summary = "save all that a process records, in rotating segments",
    .operands = "TRACE | DIR | PID | -- PROGRAM...",
    .description = "Drain a running process, or start a program and drain it, into a directory of "
                   "compressed segments. The exit status is the program's.",
    .example = "tdfc record -o traces --max-size=200M -- ./shop --port=8080",
    .groups = groups,
    .run = run,
};
