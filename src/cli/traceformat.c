/* Stands in for OpenJ9's formatter: its output file, and the lines that it prints meanwhile. */
#include "decode/write/traceformat.h"
#include "base/escape.h"
#include "cli/progress.h"
#include "cli/traceformat_options.h"
#include "decode/read/omr_description.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Formatter {
    TraceformatOptions options;
    TraceformatSettings settings;
    Output output;
    Output console;
    Buffer news; /* lines for the user that are yet to be printed */
    Buffer statistics;
    int64_t start_ns;
} Formatter;

/* News goes to standard output, as the original's does, unless the trace goes there. */
static Output console_beside(const Output *output)
{
    return output->descriptor == STDOUT_FILENO
               ? (Output){"standard error", NULL, STDERR_FILENO, &terminal}
               : (Output){"standard output", NULL, STDOUT_FILENO, &terminal};
}

static bool print_news(Formatter *formatter)
{
    bool printed = output_write(&formatter->console, formatter->news.data, formatter->news.length);
    formatter->news.length = 0;
    return printed;
}

static void add_path_line(Buffer *out, const char *words, const char *path)
{
    buffer_add_string(out, words);
    escape_string_for_terminal(out, path);
    buffer_add_char(out, '\n');
}

static void add_paths(Formatter *formatter)
{
    const TraceformatOptions *options = &formatter->options;
    const TraceInputs *inputs = &options->inputs;
    add_path_line(&formatter->news, "Writing formatted trace output to file ", options->output);
    for (size_t i = 0; options->verbose && i < inputs->paths.count; i++)
        add_path_line(&formatter->news, "Reading trace file ", inputs->paths.items[i]);
    for (size_t i = 0; options->verbose && i < inputs->catalogs.count; i++)
        add_path_line(&formatter->news, "Reading dat file ", inputs->catalogs.items[i]);
}

/* With the fewest decimals that tell the float from its neighbours, as Java prints one. */
static void add_size(Buffer *out, const TraceSet *traces)
{
    uint64_t buffers = 0;
    for (size_t i = 0; i < traces->streams.count; i++)
        buffers += traces->streams.items[i]->chunk_count;
    float megabytes = (float)(buffers * traces->traces.items[0]->buffer_size) / (1 << 20);
    const char *text = NULL;
    for (int decimals = 1; !text || strtof(text, NULL) != megabytes; decimals++)
        text = arena_format(traces->arena, "%.*f", decimals, (double)megabytes);
    buffer_format(out, "Processing %sMb of binary trace data\n", text);
}

static void add_totals(Formatter *formatter)
{
    const TraceformatSettings *counts = &formatter->settings;
    Buffer *news = &formatter->news;
    buffer_format(news,
                  "Completed processing of %" PRIu64 " tracepoints with %" PRIu64
                  " warnings and %" PRIu64 " errors\n",
                  counts->records, counts->places_of_loss, counts->places_of_damage);
    if (formatter->options.verbose)
        buffer_format(news, "Total processing time %" PRId64 "ms\n",
                      (monotonic_ns() - formatter->start_ns) / 1000000);
    if (formatter->statistics.length)
        buffer_add(news, formatter->statistics.data, formatter->statistics.length);
}

static Status write_summary_alone(Formatter *formatter, const TraceSet *traces)
{
    Buffer text = {0};
    add_traceformat_summary(&text, traces->traces.items[0],
                            &formatter->options.inputs.request.presentation.calendar,
                            traces->arena);
    bool written = trace_set_is_readable(traces) && print_news(formatter) &&
                   output_write(&formatter->output, text.data, text.length);
    buffer_free(&text);
    return written ? STATUS_OK : STATUS_FAILURE;
}

static Status write_records(Formatter *formatter, const TraceSet *traces, Catalogs *catalogs)
{
    const TraceformatOptions *options = &formatter->options;
    TraceformatSettings *settings = &formatter->settings;
    *settings =
        (TraceformatSettings){.omits_records = options->summary,
                              .is_for_terminal = isatty(formatter->output.descriptor),
                              .statistics = options->statistics ? &formatter->statistics : NULL};
    Request request = options->inputs.request;
    request.writer = &traceformat_output;
    request.presentation.settings = settings;
    request.on_progress = progress_show;

    add_size(&formatter->news, traces);
    if (!print_news(formatter))
        return STATUS_FAILURE;
    progress_start(formatter->output.descriptor);
    Status status = decode_traces(traces, catalogs, &request, &formatter->output);
    progress_clear();
    if (settings->lost_buffers)
        complain("warning: %" PRIu64 " buffer%s lost while the trace was recorded",
                 settings->lost_buffers, settings->lost_buffers == 1 ? " was" : "s were");
    add_totals(formatter);
    /* Few real traces fit their catalogs in every record, and scripts go on after those. */
    return status == STATUS_BAD_INPUT && options->inputs.catalogs.count ? STATUS_OK : status;
}

/* The layout has room for the header of one run, and for no record but OMR's. */
static bool suits_layout(const TraceSet *traces)
{
    Trace *const *all = traces->traces.items;
    if (!omr_description_of(all[0]))
        complain("%s is not in the format of OMR and OpenJ9; read it with 'tdfc decode'",
                 all[0]->path);
    else if (traces->traces.count > 1)
        complain("%s and %s are not of one run; name one, or merge them with 'tdfc decode'",
                 all[0]->path, all[1]->path);
    else
        return true;
    return false;
}

static Status format_trace(void *context, const TraceSet *traces, Catalogs *catalogs)
{
    Formatter *formatter = context;
    const TraceformatOptions *options = &formatter->options;
    if (!suits_layout(traces))
        return STATUS_BAD_INPUT;
    if (!output_open(&formatter->output, traces->arena, options->output, &terminal))
        return STATUS_FAILURE;
    formatter->console = console_beside(&formatter->output);
    add_paths(formatter);
    Status status = options->summary && !options->statistics
                        ? write_summary_alone(formatter, traces)
                        : write_records(formatter, traces, catalogs);
    bool is_kept = output_close(&formatter->output, status != STATUS_FAILURE);
    return is_kept && print_news(formatter) ? status : STATUS_FAILURE;
}

static Status run(Arena *arena, int argc, char **argv)
{
    Formatter formatter = {.start_ns = monotonic_ns()};
    if (!parse_traceformat_options(argc, argv, arena, &formatter.options))
        return STATUS_FAILURE;
    Status status = consume_traces(&formatter.options.inputs, arena, format_trace, &formatter);
    buffer_free(&formatter.news);
    buffer_free(&formatter.statistics);
    return status;
}

const Command traceformat_command = {
    .name = "traceformat",
    .summary = "stand in for OpenJ9's traceformat",
    .operands = "TRACE [OUTPUT]",
    .description =
        "Format a trace of OMR or OpenJ9 into OUTPUT, or TRACE.fmt. A # in TRACE stands for\n"
        "its generations. Switches also take =yes, =no, =true or =false.",
    .example = "tdfc traceformat Snap.0001.trc -datfile=J9TraceFormat.dat -indent",
    .groups = traceformat_groups,
    .syntax = SYNTAX_TRACEFORMAT,
    .run = run,
};
