/* What each trace's header says, as text or as a JSON object. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>

/* The summary goes to `json`, or as text to `out` if that is NULL. */
typedef struct Report {
    Buffer *out;
    Json *json;
} Report;

static void add_json_fact(Json *json, Fact fact)
{
    if (fact.is_number)
        buffer_add_string(json_value(json, fact.key), fact.value);
    else
        json_string(json, fact.key, fact.value);
}

static void add_fact(const Report *report, Fact fact)
{
    if (report->json) {
        add_json_fact(report->json, fact);
        return;
    }
    buffer_format(report->out, "%-15s ", fact.label);
    escape_string_for_terminal(report->out, fact.value);
    buffer_add_char(report->out, '\n');
}

static void begin_list(const Report *report, const char *key, const char *label, size_t count)
{
    if (report->json)
        json_begin_array(report->json, key);
    else if (count)
        buffer_format(report->out, "%s\n", label);
}

/* In text, the values stand in a row. In JSON, one without a key is a plain string. */
static void add_item(const Report *report, const Fact *parts, size_t count)
{
    if (!report->json) {
        for (size_t i = 0; i < count; i++) {
            buffer_add_string(report->out, "  ");
            escape_string_for_terminal(report->out,
                                       parts[i].value ? parts[i].value : parts[i].label);
        }
        buffer_add_char(report->out, '\n');
        return;
    }
    if (parts->key)
        json_begin_object(report->json, NULL);
    for (size_t i = 0; i < count; i++)
        add_json_fact(report->json, parts[i]);
    if (parts->key)
        json_end_object(report->json);
}

static void end_list(const Report *report)
{
    if (report->json)
        json_end_array(report->json);
}

static void add_objects(Job *job, const Report *report, const Trace *trace)
{
    begin_list(report, "objects", "Objects", trace->objects.count);
    for (size_t i = 0; i < trace->objects.count; i++) {
        const TraceObject *object = trace->objects.items[i];
        const char *id = build_id_text(job->arena, object->build_id, object->build_id_size);
        Fact parts[] = {
            {.key = "address", .value = arena_format(job->arena, "0x%012" PRIx64, object->bias)},
            {.key = "build_id", .label = "no build id", .value = *id ? id : NULL},
            {.key = "path", .value = object->path},
        };
        add_item(report, parts, COUNT_OF(parts));
    }
    end_list(report);
}

static void add_crashes(Job *job, const Report *report, const Trace *trace)
{
    begin_list(report, "crashes", "Crashes", trace->crashes.count);
    for (size_t i = 0; i < trace->crashes.count; i++) {
        const TraceCrash *crash = trace->crashes.items[i];
        const TraceThread *thread = crash->record.thread;
        Fact parts[] = {
            {.key = "pid",
             .value = arena_format(job->arena, "%u", thread->process->pid),
             .is_number = true},
            {.key = "thread", .value = arena_format(job->arena, "0x%" PRIx64, thread->id)},
            {.key = "signal", .value = crash->signal_name},
            {.key = "description", .value = crash->words},
        };
        add_item(report, parts, COUNT_OF(parts));
    }
    end_list(report);
}

static void add_lists(Job *job, const Report *report, const Trace *trace)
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
    Report report = {.out = &job->out, .json = job->presentation.json ? &job->json : NULL};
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
         arena_format(job->arena, "%.0f", trace->ticks_per_second), true},
    };
    if (report.json) {
        json_begin_object(report.json, NULL);
        json_string(report.json, "type", "summary");
    } else if (trace->index) {
        buffer_add_char(report.out, '\n');
    }
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_fact(&report, common[i]);
    for (size_t i = 0; i < trace->facts.count; i++)
        add_fact(&report, trace->facts.items[i]);
    add_lists(job, &report, trace);
    add_objects(job, &report, trace);
    add_crashes(job, &report, trace);
    if (report.json) {
        json_end_object(report.json);
        json_end_line(report.json);
    }
}

void write_summary(Job *job)
{
    for (size_t i = 0; i < job->traces->traces.count; i++)
        summarise(job, job->traces->traces.items[i]);
}
