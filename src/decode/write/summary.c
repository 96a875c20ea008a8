/* What each trace's header says, as text or as a JSON object. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>

/* The summary goes to `json`, or as text to `out` if that is NULL. */
typedef struct Summary {
    Buffer *out;
    Json *json;
} Summary;

static void add_json_fact(Json *json, Fact fact)
{
    if (fact.is_number)
        buffer_add_string(json_value(json, fact.key), fact.value);
    else
        json_string(json, fact.key, fact.value);
}

static void add_fact(const Summary *summary, Fact fact)
{
    if (summary->json) {
        add_json_fact(summary->json, fact);
        return;
    }
    buffer_format(summary->out, "%-15s ", fact.label);
    escape_string_for_terminal(summary->out, fact.value);
    buffer_add_char(summary->out, '\n');
}

static void begin_list(const Summary *summary, const char *key, const char *label, size_t count)
{
    if (summary->json)
        json_begin_array(summary->json, key);
    else if (count)
        buffer_format(summary->out, "%s\n", label);
}

/* In text, the values stand in a row. In JSON, one without a key is a plain string. */
static void add_item(const Summary *summary, const Fact *parts, size_t count)
{
    if (!summary->json) {
        for (size_t i = 0; i < count; i++) {
            buffer_add_string(summary->out, "  ");
            escape_string_for_terminal(summary->out,
                                       parts[i].value ? parts[i].value : parts[i].label);
        }
        buffer_add_char(summary->out, '\n');
        return;
    }
    if (parts->key)
        json_begin_object(summary->json, NULL);
    for (size_t i = 0; i < count; i++)
        add_json_fact(summary->json, parts[i]);
    if (parts->key)
        json_end_object(summary->json);
}

static void end_list(const Summary *summary)
{
    if (summary->json)
        json_end_array(summary->json);
}

static void add_objects(Job *job, const Summary *summary, const Trace *trace)
{
    begin_list(summary, "objects", "Objects", trace->objects.count);
    for (size_t i = 0; i < trace->objects.count; i++) {
        const TraceObject *object = trace->objects.items[i];
        const char *id = build_id_text(job->arena, object->build_id, object->build_id_size);
        Fact parts[] = {
            {.key = "address", .value = arena_format(job->arena, "0x%012" PRIx64, object->bias)},
            {.key = "build_id", .label = "no build id", .value = *id ? id : NULL},
            {.key = "path", .value = object->path},
        };
        add_item(summary, parts, COUNT_OF(parts));
    }
    end_list(summary);
}

static void add_crashes(Job *job, const Summary *summary, const Trace *trace)
{
    begin_list(summary, "crashes", "Crashes", trace->crashes.count);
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
        add_item(summary, parts, COUNT_OF(parts));
    }
    end_list(summary);
}

static void add_lists(Job *job, const Summary *summary, const Trace *trace)
{
    begin_list(summary, "settings", "Settings", trace->settings.count);
    for (size_t i = 0; i < trace->settings.count; i++)
        add_item(summary, &(Fact){.value = trace->settings.items[i]}, 1);
    end_list(summary);

    begin_list(summary, "modules", "Modules", trace->modules.count);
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
        add_item(summary, parts, COUNT_OF(parts));
    }
    end_list(summary);

    begin_list(summary, "threads", "Threads", trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const TraceThread *thread = trace->threads.items[i];
        Fact parts[] = {
            {.key = "thread", .value = arena_format(job->arena, "0x%" PRIx64, thread->id)},
            {.key = "thread_name", .value = thread->name},
        };
        add_item(summary, parts, COUNT_OF(parts));
    }
    end_list(summary);
}

static void summarise(Job *job, const Trace *trace)
{
    Summary summary = {.out = &job->out, .json = job->presentation.json ? &job->json : NULL};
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
    if (summary.json)
        json_begin_entry(summary.json, "summary");
    else if (trace->index)
        buffer_add_char(summary.out, '\n');
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_fact(&summary, common[i]);
    for (size_t i = 0; i < trace->facts.count; i++)
        add_fact(&summary, trace->facts.items[i]);
    add_lists(job, &summary, trace);
    add_objects(job, &summary, trace);
    add_crashes(job, &summary, trace);
    if (summary.json)
        json_end_entry(summary.json);
}

void write_summary(Job *job)
{
    for (size_t i = 0; i < job->traces->traces.count; i++)
        summarise(job, job->traces->traces.items[i]);
}
