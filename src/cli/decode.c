#include "base/text.h"
#include "cli/follow.h"
#include "cli/running.h"
#include "cli/traceformat_options.h"

#include <unistd.h>

typedef enum DecodeFormat { DECODE_TEXT, DECODE_JSON, DECODE_PERFETTO, DECODE_JFR } DecodeFormat;

typedef struct Settings {
    TraceInputs inputs;
    const char *output;
    DecodeFormat format;
    bool statistics;
    bool follows;
} Settings;

#define SETS_FORMAT SETS_CHOICE(Settings, format, "text", "json", "perfetto", "jfr")

static const Option options[] = {
    {"--format", .help = "text (the default), JSON lines, a timeline or a JFR recording",
     SETS_FORMAT},
    {"--output", "FILE", "write there instead of to standard output", 'o',
     SETS_STRING(Settings, output)},
    {"--follow",
     .help = "go on with new records until the process ends; takes one TRACE, DIR or PID",
     .letter = 'f', SETS_FLAG(Settings, follows)},
    {"--indent", .help = "nest entries and exits",
     SETS_FLAG(Settings, inputs.request.presentation.indent)},
    {"--names", .help = "show the names of tracepoints in place of their numbers",
     SETS_FLAG(Settings, inputs.request.presentation.names)},
    {"--date", .help = "show the date too", SETS_FLAG(Settings, inputs.request.presentation.date)},
    {"--ticks", .help = "show raw ticks instead of times",
     SETS_FLAG(Settings, inputs.request.presentation.ticks)},
    {"--summary", .help = "describe the traces instead of printing their records",
     SETS_FLAG(Settings, inputs.request.summary)},
    {"--stats", .help = "count the records by tracepoint and thread instead",
     SETS_FLAG(Settings, statistics)},
    {0},
};

/* They meant --format before there was --follow. */
static const Option abbreviations[] = {{"--f", SETS_FORMAT}, {"--fo", SETS_FORMAT}, {0}};

static bool settle_output(Settings *settings)
{
    static const OutputFormat *const writers[] = {&text_output, &json_output, &perfetto_output,
                                                  &jfr_output};
    Request *request = &settings->inputs.request;
    bool reports = request->summary || settings->statistics;
    bool to_stdout = !settings->output || same_text(settings->output, "-");
    const char *fault = NULL;
    if (!to_stdout && is_input_trace(&settings->inputs, settings->output))
        fault = "the output would replace a trace";
    else if (settings->follows && reports)
        fault = "--follow prints records, so it goes with neither --summary nor --stats";
    else if (settings->follows && settings->format > DECODE_JSON)
        fault = "--follow comes as text or json; keep a run with 'tdfc record' to export it later";
    else if (settings->follows && settings->inputs.paths.count > 1)
        fault = "--follow takes one trace, directory or process";
    else if (reports && settings->format > DECODE_JSON)
        fault = "--summary and --stats come as text or json";
    else if (settings->format == DECODE_JFR && to_stdout && isatty(STDOUT_FILENO))
        fault = "a JFR recording is binary; name a file for it with -o";
    if (fault)
        usage_error(decode_command.name, "%s", fault);

    request->writer = reports ? NULL : writers[settings->format];
    if (settings->statistics)
        request->writer = &statistics_output;
    request->presentation.json = settings->format == DECODE_JSON;
    request->presentation.colour = to_stdout && wants_colour(STDOUT_FILENO);
    return !fault;
}

static Status follow(Settings *settings, Arena *arena)
{
    Status status = STATUS_OK;
    const char **operand = &settings->inputs.paths.items[0];
    *operand = find_running_or_latest_trace(arena, *operand, &status);
    if (!*operand)
        return status;
    if (!settle_output(settings)) /* again, now that the trace is known */
        return STATUS_FAILURE;
    return write_growing_trace(&settings->inputs, settings->output, arena);
}

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {0};
    if (refuse_traceformat_options(&decode_command, argc, argv) ||
        !parse_options(&decode_command, argc, argv, &settings, arena, &settings.inputs.paths) ||
        !settle_output(&settings) || !settle_filters(&settings.inputs))
        return STATUS_FAILURE;
    if (settings.follows)
        return follow(&settings, arena);
    return write_traces(&settings.inputs, settings.output, arena);
}

static const OptionGroup groups[] = {
    {CATALOG_OPTIONS(Settings, inputs)},          {SYMBOL_OPTIONS(Settings, inputs)},
    {FILTER_OPTIONS(Settings, inputs)},           {.options = options},
    {.options = abbreviations, .unlisted = true}, {0},
};

const Command decode_command = {
    .name = "decode",
    .summary = "turn traces back into text, JSON, a timeline or a JFR recording",
    .operands = "TRACE...",
    .description = "Print the records of traces from libtdfrt, OMR or OpenJ9, merged by time.",
    .example = "tdfc decode --catalog=ut_shop.dat --indent --last=20 shop.trace",
    .groups = groups,
    .run = run,
};
