#include "base/files.h"
#include "base/text.h"
#include "cli/catalog_search.h"
#include "cli/cli.h"
#include "cli/progress.h"
#include "decode/decoder.h"

#include <unistd.h>

typedef enum DecodeFormat { DECODE_TEXT, DECODE_JSON, DECODE_PERFETTO, DECODE_JFR } DecodeFormat;

typedef struct Settings {
    Arena *arena;
    Request request;
    StringList catalogs;
    const char *xml_module;
    const char *output;
    const char *since;
    const char *until;
    int format;
    bool statistics;
} Settings;

static bool take_selection(Settings *settings, const char *value)
{
    SelectionError error = tdfrt__parse_selection(value, NULL, NULL);
    if (error.message) {
        complain("--select: %s, at %s%s%s", error.message, *error.at ? "'" : "the end", error.at,
                 *error.at ? "'" : "");
        return false;
    }
    const char **selection = &settings->request.filters.selection;
    *selection = *selection ? arena_format(settings->arena, "%s,%s", *selection, value) : value;
    return true;
}

static void take_threads(Settings *settings, const char *value)
{
    for (size_t length; *value; value += length + (value[length] == ',')) {
        length = strcspn(value, ",");
        Line word = trim_line((Line){value, value + length});
        *ARRAY_ADD(settings->arena, &settings->request.filters.threads) =
            arena_copy(settings->arena, word.begin, (size_t)(word.end - word.begin));
    }
}

static bool take_option(void *context, int option, const char *value)
{
    Settings *settings = context;
    Filters *filters = &settings->request.filters;
    Presentation *presentation = &settings->request.presentation;
    switch (option) {
    case 'f':
        return parse_choice("--format", value,
                            (const char *[]){"text", "json", "perfetto", "jfr", NULL},
                            &settings->format);
    case 'm':
        return parse_module_name(value, &settings->xml_module);
    case 's':
        return take_selection(settings, value);
    case 'l':
        filters->has_last = true;
        return parse_count("--last", value, UINT64_MAX, &filters->last);
    case 'z':
        if (parse_time_zone(value, &presentation->calendar))
            return true;
        complain("--timezone takes UTC, an offset such as +05:30, or local, which follows TZ");
        return false;
    case 'c':
        *ARRAY_ADD(settings->arena, &settings->catalogs) = value;
        return true;
    case 't':
        take_threads(settings, value);
        return true;
    case 'o':
        settings->output = value;
        return true;
    case 'S':
        settings->since = value;
        return true;
    case 'U':
        settings->until = value;
        return true;
    default:
        presentation->indent |= option == 'i';
        presentation->date |= option == 'd';
        presentation->ticks |= option == 'k';
        settings->request.summary |= option == 'y';
        settings->statistics |= option == 'a';
        return true;
    }
}

/* Times are read last, since the zone may follow them. */
static bool take_moment(Settings *settings, const char *text, Moment *moment)
{
    if (!text || parse_moment(text, &settings->request.presentation.calendar, moment))
        return true;
    complain("'%s' is not a time such as 2026-01-31T12:00:00.5Z, 12:00:00.5, +2s or -200ms", text);
    return false;
}

static bool settle(Settings *settings, const StringList *paths)
{
    static const OutputFormat *const writers[] = {&text_output, &json_output, &perfetto_output,
                                                  &jfr_output};
    Request *request = &settings->request;
    bool reports = request->summary || settings->statistics;
    bool to_stdout = !settings->output || same_text(settings->output, "-");
    const char *fault = NULL;
    if (reports && settings->format > DECODE_JSON)
        fault = "--summary and --stats come as text or json";
    else if (settings->format == DECODE_JFR && to_stdout && isatty(STDOUT_FILENO))
        fault = "a JFR recording is binary; name a file for it with -o";
    for (size_t i = 0; i < paths->count && !to_stdout; i++)
        if (same_file(paths->items[i], settings->output))
            fault = "the output would replace a trace";
    if (fault)
        usage_error(decode_command.name, "%s", fault);

    request->writer = reports ? NULL : writers[settings->format];
    if (settings->statistics)
        request->writer = &statistics_output;
    request->presentation.json = settings->format == DECODE_JSON;
    request->presentation.colour = to_stdout && wants_colour(STDOUT_FILENO);
    return !fault && take_moment(settings, settings->since, &request->filters.since) &&
           take_moment(settings, settings->until, &request->filters.until);
}

static Status decode(const Settings *settings, const TraceSet *traces, const StringList *paths)
{
    CatalogSearch search;
    Status status = catalog_search_start(&search, settings->arena, &settings->catalogs, paths,
                                         settings->xml_module);
    Output output;
    if (status != STATUS_FAILURE &&
        output_open(&output, settings->arena, settings->output, &terminal)) {
        progress_start(output.descriptor);
        status = worse_status(status,
                              decode_traces(traces, &search.catalogs, &settings->request, &output));
        progress_clear();
        if (!output_close(&output, status != STATUS_FAILURE))
            status = STATUS_FAILURE;
    } else {
        status = STATUS_FAILURE;
    }
    catalogs_close(&search.catalogs);
    return status;
}

static Status run(Arena *arena, int argc, char **argv)
{
    static const struct option options[] = {
        {"catalog", required_argument, NULL, 'c'}, {"module", required_argument, NULL, 'm'},
        {"format", required_argument, NULL, 'f'},  {"output", required_argument, NULL, 'o'},
        {"select", required_argument, NULL, 's'},  {"thread", required_argument, NULL, 't'},
        {"since", required_argument, NULL, 'S'},   {"until", required_argument, NULL, 'U'},
        {"last", required_argument, NULL, 'l'},    {"timezone", required_argument, NULL, 'z'},
        {"indent", no_argument, NULL, 'i'},        {"date", no_argument, NULL, 'd'},
        {"ticks", no_argument, NULL, 'k'},         {"summary", no_argument, NULL, 'y'},
        {"stats", no_argument, NULL, 'a'},         {0},
    };
    Settings settings = {.arena = arena, .request = {.on_progress = progress_show}};
    StringList paths = {0};
    if (!parse_options(argc, argv, "o:", options, take_option, &settings, arena, &paths) ||
        !settle(&settings, &paths))
        return STATUS_FAILURE;

    TraceSet traces = {.arena = arena, .reporter = &terminal};
    Status status = STATUS_OK;
    for (size_t i = 0; i < paths.count; i++)
        status = worse_status(status, trace_set_add(&traces, paths.items[i]));
    trace_set_finish(&traces);
    if (traces.traces.count && status != STATUS_FAILURE)
        status = worse_status(status, decode(&settings, &traces, &paths));
    trace_set_close(&traces);
    return status;
}

const Command decode_command = {
    .name = "decode",
    .summary = "turn traces back into text, JSON, a timeline or a JFR recording",
    .help = "Usage: tdfc decode [OPTION]... TRACE...\n"
            "Print the records of traces from libtdfrt, OMR or OpenJ9, merged by time.\n\n"
            "  --catalog=PATH       a catalog, definitions, or a directory of them; repeatable.\n"
            "                       TDF_CATALOG_PATH and the trace's directory are searched next\n"
            "  --module=NAME        name the module of a JFR .xml given as a catalog\n"
            "  --format=text|json|perfetto|jfr\n"
            "  -o, --output=FILE    write there instead of to standard output\n"
            "  --select=SELECTION   only these tracepoints: shop, 'shop{level3},!shop.4-6'\n"
            "  --thread=ID|NAME     only these threads; a list, and repeatable\n"
            "  --since=TIME         from 2026-01-31T12:00:00Z, from 12:00:00.5, from +2s after\n"
            "                       the start, or from -200ms before the end\n"
            "  --until=TIME         up to such a time\n"
            "  --last=N             only the last N records that pass the other filters\n"
            "  --indent             nest entries and exits\n"
            "  --date               show the date too\n"
            "  --timezone=ZONE      UTC (the default), local, or an offset such as +05:30\n"
            "  --ticks              show raw ticks instead of times\n"
            "  --summary            describe the traces instead of printing their records\n"
            "  --stats              count the records by tracepoint and thread instead\n\n"
            "Example:\n"
            "  tdfc decode --catalog=ut_shop.dat --indent --last=20 shop.trace\n",
    .run = run,
};
