#include "cli/trace_inputs.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/definition_options.h"
#include "cli/progress.h"

#include <unistd.h>

const Option catalog_options[] = {
    {"--catalog", "PATH",
     "a catalog, definitions, a program, or a directory of the first two; repeatable. Next come "
     "the trace's own catalogs, TDF_CATALOG_PATH and the trace's directory",
     ADDS_TO_LIST(TraceInputs, catalogs)},
    {"--module", "NAME", "name the module of a JFR .xml given as a catalog",
     CALLS(take_module_name, TraceInputs, xml_module, const char *)},
    {0},
};

static bool take_symbols(void *target, const char *value, Arena *arena)
{
    if (access(value, R_OK) != 0)
        return report_errno(&terminal, "search", value);
    StringList *directories = target;
    *ARRAY_ADD(arena, directories) = value;
    return true;
}

const Option symbol_options[] = {
    {"--symbols", "DIR", "look there too for the objects and debug files of stacks; repeatable",
     CALLS(take_symbols, TraceInputs, request.symbol_directories, StringList)},
    {0},
};

bool take_selection(void *target, const char *value, Arena *arena)
{
    SelectionError error = tdfrt__parse_selection(value, NULL, NULL);
    if (error.message) {
        complain("--select: %s, at %s%s%s", error.message, *error.at ? "'" : "the end", error.at,
                 *error.at ? "'" : "");
        return false;
    }
    const char **selection = target;
    *selection = *selection ? arena_format(arena, "%s,%s", *selection, value) : value;
    return true;
}

bool take_threads(void *target, const char *value, Arena *arena)
{
    StringList *threads = target;
    for (size_t length; *value; value += length + (value[length] == ',')) {
        length = strcspn(value, ",");
        Line word = trim_line((Line){value, value + length});
        *ARRAY_ADD(arena, threads) = arena_copy(arena, word.begin, (size_t)(word.end - word.begin));
    }
    return true;
}

static bool take_last(void *target, const char *value, Arena *arena)
{
    (void)arena;
    Filters *filters = target;
    filters->has_last = true;
    return parse_count("--last", value, UINT64_MAX, &filters->last);
}

bool take_time_zone(void *target, const char *value, Arena *arena)
{
    (void)arena;
    if (parse_time_zone(value, target))
        return true;
    complain("--timezone takes UTC, an offset such as +05:30, or local, which follows TZ");
    return false;
}

const Option filter_options[] = {
    {"--select", "SELECTION", "only these tracepoints: shop, 'shop{level3},!shop.4-6'",
     CALLS(take_selection, TraceInputs, request.filters.selection, const char *)},
    {"--thread", "THREAD", "only these threads, by id or name; a list, and repeatable",
     CALLS(take_threads, TraceInputs, request.filters.threads, StringList)},
    {"--since", "TIME",
     "from 2026-01-31T12:00:00Z, from 12:00:00.5, from +2s after the start, or from -200ms before "
     "the end",
     SETS_STRING(TraceInputs, since)},
    {"--until", "TIME", "up to such a time", SETS_STRING(TraceInputs, until)},
    {"--last", "N", "only the last N records that pass the other filters",
     CALLS(take_last, TraceInputs, request.filters, Filters)},
    {"--timezone", "ZONE", "UTC (the default), local, or an offset such as +05:30",
     CALLS(take_time_zone, TraceInputs, request.presentation.calendar, Calendar)},
    {0},
};

static bool take_moment(const Request *request, const char *text, Moment *moment)
{
    if (!text || parse_moment(text, &request->presentation.calendar, moment))
        return true;
    complain("'%s' is not a time such as 2026-01-31T12:00:00.5Z, 12:00:00.5, +2s or -200ms", text);
    return false;
}

bool settle_filters(TraceInputs *inputs)
{
    Request *request = &inputs->request;
    return take_moment(request, inputs->since, &request->filters.since) &&
           take_moment(request, inputs->until, &request->filters.until);
}

bool is_input_trace(const TraceInputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->paths.count; i++)
        if (same_file(inputs->paths.items[i], path) ||
            (is_directory(inputs->paths.items[i]) && is_trace_file(path)))
            return true;
    return false;
}

Status consume_traces(const TraceInputs *inputs, Arena *arena, TraceConsumer *consume,
                      void *context)
{
    TraceSet traces = {.arena = arena, .reporter = &terminal};
    Status status = STATUS_OK;
    for (size_t i = 0; i < inputs->paths.count; i++)
        status = worse_status(status, trace_set_add(&traces, inputs->paths.items[i]));
    trace_set_finish(&traces);
    if (traces.traces.count && status != STATUS_FAILURE) {
        CatalogSearch search;
        status = worse_status(status, catalog_search_start(&search, arena, &inputs->catalogs,
                                                           &inputs->paths, inputs->xml_module));
        if (status != STATUS_FAILURE)
            status = worse_status(status, consume(context, &traces, &search.catalogs));
        catalogs_close(&search.catalogs);
    }
    trace_set_close(&traces);
    return status;
}

typedef struct WriteJob {
    Request request;
    const char *path;
    Arena *arena;
} WriteJob;

static Status write_open_traces(void *context, const TraceSet *traces, Catalogs *catalogs)
{
    const WriteJob *job = context;
    Output output;
    if (!output_open(&output, job->arena, job->path, &terminal))
        return STATUS_FAILURE;
    progress_start(output.descriptor);
    Status status = decode_traces(traces, catalogs, &job->request, &output);
    progress_clear();
    return output_close(&output, status != STATUS_FAILURE) ? status : STATUS_FAILURE;
}

Status write_traces(const TraceInputs *inputs, const char *output, Arena *arena)
{
    WriteJob job = {inputs->request, output, arena};
    job.request.on_progress = progress_show;
    return consume_traces(inputs, arena, write_open_traces, &job);
}
