#include "decode/latency/findings.h"
#include "decode/write/json_arguments.h"

static void add_row(Json *json, const Row *row, const char *by)
{
    json_begin_entry(json, "latency");
    json_string(json, "module", row->name->module);
    json_string(json, "name", row->name->text);
    if (by) {
        json_string(json, "by", by);
        if (row->is_number)
            buffer_add_string(json_value(json, "value"), row->value);
        else if (row->value)
            json_text(json, "value", row->value, row->value_length);
        else
            json_null(json, "value");
    }
    if (row->is_rest)
        json_bool(json, "other_values", true);
    json_unsigned(json, "count", row->durations.count);
    json_unsigned(json, "total_ns", row->total_ns);
    json_unsigned(json, "self_ns", row->self_ns);
    json_unsigned(json, "p50_ns", histogram_percentile(&row->durations, 50));
    json_unsigned(json, "p90_ns", histogram_percentile(&row->durations, 90));
    json_unsigned(json, "p99_ns", histogram_percentile(&row->durations, 99));
    json_unsigned(json, "max_ns", row->durations.most);
    json_end_entry(json);
}

static void add_contents(Job *job, const BoundRecord *bound)
{
    const Buffer *message = message_of(job, bound);
    json_text(&job->json, "message", message->data, message->length);
    if (bound->point)
        add_json_values(job, bound);
}

/* Leaves the object open. */
static void begin_record(Job *job, const char *key, const RecordCopy *copy, TdfMessage *values)
{
    Json *json = &job->json;
    BoundRecord bound = read_copy(copy, values);
    json_begin_object(json, key);
    json_string(json, "name", bound.point ? bound.point->name : NULL);
    add_json_time(job, "time", bound.time_ns);
    json_hex(json, "thread", bound.record->thread->id);
    if (bound.point && is_timed(bound.point))
        json_signed(json, "duration_ns", duration_ns_of(&bound));
    add_contents(job, &bound);
}

static void add_inside(Job *job, const SlowCall *slow, TdfMessage *values)
{
    uint64_t omitted = slow->omitted;
    json_begin_array(&job->json, "inside");
    for (size_t i = 0; i < slow->inside.count; i++) {
        omitted += slow->inside.items[i].omitted;
        begin_record(job, NULL, &slow->inside.items[i].copy, values);
        json_end_object(&job->json);
    }
    json_end_array(&job->json);
    json_unsigned(&job->json, "omitted", omitted);
}

static void add_span_entry(Job *job, Latencies *latencies, const SlowCall *slow)
{
    Json *json = &job->json;
    BoundRecord first = read_copy(&slow->first, latencies->values);
    const TraceThread *thread = first.record->thread;
    json_begin_entry(json, "span");
    json_string(json, "module", first.point->module->name);
    job->scratch.length = 0;
    add_call_name(&job->scratch, latencies->rows.spans, &first);
    json_text(json, "name", job->scratch.data, job->scratch.length);
    add_json_time(job, "time", slow->start_ns);
    json_hex(json, "thread", thread->id);
    json_string(json, "thread_name", thread->name);
    if (thread->process->pid)
        json_unsigned(json, "pid", thread->process->pid);
    if (job->traces->traces.count > 1)
        json_string(json, "file", thread->trace->path);
    json_signed(json, "duration_ns", slow->duration_ns);
    json_signed(json, "self_ns", slow->self_ns);
    add_contents(job, &first);
    add_inside(job, slow, latencies->values);
    if (slow->is_pair) {
        begin_record(job, "exit", &slow->last, latencies->values);
        json_end_object(json);
    }
    json_end_entry(json);
}

static void add_unpaired(Json *json, const CallName *name)
{
    json_begin_entry(json, "unpaired");
    json_string(json, "module", name->module);
    json_string(json, "name", name->text);
    json_unsigned(json, "entries", name->without_exit);
    json_unsigned(json, "exits", name->without_entry);
    json_end_entry(json);
}

void write_latencies_as_json(Job *job, Latencies *latencies)
{
    const Rows *rows = &latencies->rows;
    for (size_t i = 0; i < rows->all.count; i++)
        add_row(&job->json, rows->all.items[i], rows->by);
    for (size_t i = 0; i < latencies->slowest.calls.count; i++)
        add_span_entry(job, latencies, latencies->slowest.calls.items[i]);
    for (size_t i = 0; i < rows->names.count; i++)
        if (rows->names.items[i]->without_exit || rows->names.items[i]->without_entry)
            add_unpaired(&job->json, rows->names.items[i]);
}
