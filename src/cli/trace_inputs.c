#include "cli/trace_inputs.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/definition_options.h"
#include "cli/progress.h"
#include "decode/read/javacore_search.h"
#include "decode/where/where.h"

#include <stdio.h>
#include <unistd.h>

static bool take_javacore(void *target, const char *value, Arena *arena)
{
    JavacoreChoice *choice = target;
    choice->is_made = true;
    if (same_text(value, "none"))
        choice->paths.count = 0;
    else
        *ARRAY_ADD(arena, &choice->paths) = value;
    return true;
}

const Option catalog_options[] = {
    {"--catalog", "PATH",
     "a catalog, definitions, a program, or a directory of the first two; repeatable. Next come "
     "the trace's own catalogs, TDF_CATALOG_PATH and the trace's directory",
     ADDS_TO_LIST(TraceInputs, catalogs)},
    {"--module", "NAME", "name the module of a JFR .xml given as a catalog",
     CALLS(take_module_name, TraceInputs, xml_module, const char *)},
    {"--javacore", "FILE",
     "name OpenJ9's unnamed threads by this javacore, not by the one beside the trace; repeatable. "
     "'none' leaves them unnamed",
     CALLS(take_javacore, TraceInputs, javacores, JavacoreChoice)},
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

/* Adds a part of an expression on one line, and returns how many characters that took. */
static size_t add_shown(Buffer *line, const char *text, size_t length)
{
    size_t start = line->length;
    escape_for_terminal(line, text, length);
    size_t characters = 0;
    for (size_t i = start; i < line->length; i++)
        characters += (line->data[i] & 0xC0) != 0x80;
    return characters;
}

static void print_where_error(WhereError error)
{
    Excerpt at = error.at;
    complain("%s: %s", at.option, error.message);
    Buffer line = {0};
    size_t column = add_shown(&line, at.text, at.begin);
    size_t width = add_shown(&line, at.text + at.begin, at.end - at.begin);
    escape_string_for_terminal(&line, at.text + at.end);
    buffer_format(&line, "\n    %*s^", (int)column, "");
    buffer_repeat(&line, '~', width ? width - 1 : 0);
    fprintf(stderr, "    %s\n", buffer_string(&line));
    buffer_free(&line);
}

const Where *parse_expression(const char *option, const char *text, Arena *arena)
{
    WhereError error;
    const Where *where = where_parse(arena, option, text, &error);
    if (!where)
        print_where_error(error);
    return where;
}

bool check_expression(const Where *where, const TraceSet *traces, Catalogs *catalogs, bool may_grow)
{
    WhereError error = where ? where_check(where, traces, catalogs, may_grow) : (WhereError){0};
    if (error.message)
        print_where_error(error);
    return !error.message;
}

bool take_where(void *target, const char *value, Arena *arena)
{
    const Where **all = target;
    const Where *where = parse_expression("--where", value, arena);
    if (where)
        *all = where_both(arena, *all, where);
    return where != NULL;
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
    {"--where", "EXPR",
     "only records for which this holds: 'fd == 3 || duration > 10ms'; repeatable",
     CALLS(take_where, TraceInputs, request.filters.where, const Where *)},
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

Status open_catalogs(CatalogSearch *search, const TraceInputs *inputs, const TraceSet *traces,
                     bool may_grow)
{
    Status status = catalog_search_start(search, traces->arena, &inputs->catalogs, &inputs->paths,
                                         inputs->xml_module);
    const Where *where = search->catalogs.where = inputs->request.filters.where;
    return status == STATUS_FAILURE || check_expression(where, traces, &search->catalogs, may_grow)
               ? status
               : STATUS_FAILURE;
}

static Status name_threads(const JavacoreChoice *choice, TraceSet *traces)
{
    if (!choice->is_made)
        name_threads_by_search(traces);
    return choice->paths.count ? name_threads_by_javacores(traces, &choice->paths) : STATUS_OK;
}

Status consume_traces(const TraceInputs *inputs, Arena *arena, TraceConsumer *consume,
                      void *context)
{
    TraceSet traces = {.arena = arena, .reporter = &terminal};
    Status status = STATUS_OK;
    for (size_t i = 0; i < inputs->paths.count; i++)
        status = worse_status(status, trace_set_add(&traces, inputs->paths.items[i]));
    trace_set_finish(&traces);
    if (traces.traces.count && status != STATUS_FAILURE)
        status = worse_status(status, name_threads(&inputs->javacores, &traces));
    if (traces.traces.count && status != STATUS_FAILURE) {
        CatalogSearch search;
        status = worse_status(status, open_catalogs(&search, inputs, &traces, false));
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
