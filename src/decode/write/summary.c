/* What each trace's header says, as text or as a JSON object. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>

typedef struct Report {
    Buffer *out;
    bool json;
    bool list_is_empty;
} Report;

static void add_fact(const Report *report, Fact fact)
{
    if (!report->json) {
        buffer_format(report->out, "%-15s ", fact.label);
        escape_string_for_terminal(report->out, fact.value);
        buffer_add_char(report->out, '\n');
        return;
    }
    buffer_format(report->out, ",\"%s\":", fact.key);
    if (fact.is_number)
        buffer_add_string(report->out, fact.value);
    else
        escape_string_for_json(report->out, fact.value);
}

static void begin_list(Report *report, const char *key, const char *label, size_t count)
{
    if (report->json)
        buffer_format(report->out, ",\"%s\":[", key);
    else if (count)
        buffer_format(report->out, "%s\n", label);
    report->list_is_empty = true;
}

/* In text, the values stand in a row. In JSON, one without a key is a plain string. */
static void add_item(Report *report, const Fact *parts, size_t count)
{
    Buffer *out = report->out;
    if (report->json)
        buffer_format(out, "%s%s", report->list_is_empty ? "" : ",", parts->key ? "{" : "");
    report->list_is_empty = false;
    for (size_t i = 0; i < count; i++) {
        if (!report->json) {
            buffer_add_string(out, "  ");
            escape_string_for_terminal(out, parts[i].value ? parts[i].value : parts[i].label);
            continue;
        }
        if (parts[i].key)
            buffer_format(out, "%s\"%s\":", i ? "," : "", parts[i].key);
        escape_string_for_json(out, parts[i].value);
    }
    buffer_add_string(out, !report->json ? "\n" : parts->key ? "}" : "");
}

static void end_list(const Report *report)
{
    buffer_add_string(report->out, report->json ? "]" : "");
}

static void add_lists(Job *job, Report *report, const Trace *trace)
{
    begin_list(report, "settings", "Settings", trace->settings.count);
    for (size_t i = 0; i < trace->settings.count; i++)
        add_item(report, &(Fact){.value = trace->settings.items[i]}, 1);
    end_list(report);

    begin_list(report, "modules", "Modules", trace->modules.count);
    for (size_t i = 0; i < trace->modules.count; i++) {
        const TraceModule *module = trace->modules.items[i];
        Fact parts[] = {
            {.key = "module", .value = module->name},
            {.key = "fingerprint",
             .value = arena_format(job->arena, "%016" PRIx64, module->fingerprint)},
            {.key = "catalog",
             .label = "no catalog fits",
             .value = catalogs_find(job->points.catalogs, module).chosen.path},
        };
        add_item(report, parts, COUNT_OF(parts));
    }
    end_list(report);

    begin_list(report, "threads", "Threads", trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const TraceThread *thread = trace->threads.items[i];
        Fact parts[] = {
            {.key = "thread", .value = arena_format(job->arena, "0x%" PRIx64, thread->id)},
            {.key = "thread_name", .value = thread->name},
        };
        add_item(report, parts, COUNT_OF(parts));
    }
    end_list(report);
}

static void summarise(Job *job, const Trace *trace)
{
    Report report = {.out = &job->out, .json = job->presentation.json};
    Buffer start = {0};
    add_date_time(&start, &job->presentation.calendar,
                  clock_time_ns(&trace->clock, trace->start_ticks));
    const Fact common[] = {
        {"file", "Trace", trace->path, false},
        {"format", "Format", trace->format->name, false},
        {"start", "Start", buffer_finish(&start, job->arena), false},
        {"ending", "Ending", ending_name(trace->ending), false},
        {"byte_order", "Byte order", trace->encoding & TDF_ENCODING_BIG_ENDIAN ? "big" : "little",
         false},
        {"pointer_size", "Pointer size", trace->encoding & TDF_ENCODING_POINTER_32 ? "4" : "8",
         true},
        {"ticks_per_second", "Ticks a second",
         arena_format(job->arena, "%.0f", 1e9 / trace->clock.ns_per_tick), true},
    };
    buffer_add_string(report.out, report.json ? "{\"type\":\"summary\"" : trace->index ? "\n" : "");
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_fact(&report, common[i]);
    for (size_t i = 0; i < trace->facts.count; i++)
        add_fact(&report, trace->facts.items[i]);
    add_lists(job, &report, trace);
    buffer_add_string(report.out, report.json ? "}\n" : "");
}

void write_summary(Job *job)
{
    for (size_t i = 0; i < job->traces->traces.count; i++)
        summarise(job, job->traces->traces.items[i]);
}
