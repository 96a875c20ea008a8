#include "decode/report/report.h"
#include "base/files.h"
#include "cli/trace_inputs.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_LAST = 1000000 };

typedef enum ReportFormat { REPORT_TEXT, REPORT_JSON } ReportFormat;

typedef struct Settings {
    TraceInputs inputs;
    ReportRequest request;
    ReportFormat format;
} Settings;

static const Option options[] = {
    {"--format", .help = "text (the default), or JSON lines",
     SETS_CHOICE(Settings, format, "text", "json")},
    {"--all", .help = "show every thread, open entry and frame, and cut no line",
     SETS_FLAG(Settings, request.all)},
    {"--thread", "THREAD", "only these threads, by id or name; a list, and repeatable",
     CALLS(take_threads, Settings, inputs.request.filters.threads, StringList)},
    {"--where", "EXPR", "only threads with such an open entry or last record: 'duration > 1s'",
     CALLS(take_where, Settings, inputs.request.filters.where, const Where *)},
    {"--last", "N", "show the last N records of each thread",
     SETS_COUNT(Settings, request.last, MOST_LAST)},
    {"--timezone", "ZONE", "UTC (the default), local, or an offset such as +05:30",
     CALLS(take_time_zone, Settings, inputs.request.presentation.calendar, Calendar)},
    {0},
};

static Status write_report(void *request, const TraceSet *traces, Catalogs *catalogs)
{
    Output output;
    if (!output_open(&output, traces->arena, NULL, &terminal))
        return STATUS_FAILURE;
    Status status = report_traces(traces, catalogs, request, &output);
    return output_close(&output, status != STATUS_FAILURE) ? status : STATUS_FAILURE;
}

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {0};
    StringList *paths = &settings.inputs.paths;
    if (!parse_options(&report_command, argc, argv, &settings, arena, paths))
        return STATUS_FAILURE;
    for (size_t i = 0; i < paths->count; i++)
        settings.request.chooses_run |= is_directory(paths->items[i]);
    if (settings.request.chooses_run && paths->count > 1)
        return usage_error(report_command.name, "give either traces or one directory");
    Request *common = &settings.inputs.request;
    common->presentation.json = settings.format == REPORT_JSON;
    common->presentation.colour = wants_colour(STDOUT_FILENO);
    settings.request.common = common;
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
        settings.request.columns = window.ws_col;
    return consume_traces(&settings.inputs, arena, write_report, &settings.request);
}

static const OptionGroup groups[] = {
    {.options = options},
    {CATALOG_OPTIONS(Settings, inputs)},
    {SYMBOL_OPTIONS(Settings, inputs)},
    {0},
};

const Command report_command = {
    .name = "report",
    .summary = "say how a run ended, and where each thread was",
    .operands = "TRACE... | DIR",
    .description = "Show on one screen how a run ended or why it hangs, and where each thread was. "
                   "Of a directory, take the latest run that failed, or else the latest.",
    .example = "tdfc report /var/log/shop",
    .groups = groups,
    .run = run,
};
