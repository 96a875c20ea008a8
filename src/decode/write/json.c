/* One JSON object a line. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>

/* The members that are the same for each record of a thread, by its index. */
typedef const char **ThreadMembers;

static void begin(Job *job)
{
    job->state = ARENA_NEW(job->arena, const char *, job->traces->thread_count);
}

static const char *thread_members(Job *job, const TraceThread *thread)
{
    const char **members = (ThreadMembers)job->state + thread->index;
    if (*members)
        return *members;
    Buffer text = {0};
    if (thread == &thread->trace->nobody) {
        buffer_add_string(&text, "\"thread\":null,\"thread_name\":null");
    } else {
        buffer_format(&text, "\"thread\":\"0x%" PRIx64 "\",\"thread_name\":", thread->id);
        escape_string_for_json(&text, thread->name);
    }
    if (job->traces->traces.count > 1) {
        buffer_add_string(&text, ",\"file\":");
        escape_string_for_json(&text, thread->trace->path);
    }
    return *members = buffer_finish(&text, job->arena);
}

/* As the values are written: spans of ticks in nanoseconds, and moments as dates. */
static const char *json_unit(const TdfField *field)
{
    TdfUnit unit = tdf_field_unit(field);
    return unit == TDF_UNIT_TICKSTAMP
               ? "time"
               : tdf_unit_name(unit == TDF_UNIT_TICKSPAN ? TDF_UNIT_NANOS : unit);
}

static void add_units(Buffer *out, const TdfTracepoint *tracepoint, uint32_t first, uint32_t end,
                      Buffer *path)
{
    size_t outer = path->length;
    for (uint32_t i = first; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(tracepoint, i);
        uint32_t members = tdf_field_member_count(field);
        path->length = outer;
        buffer_format(path, "%s%s", outer ? "." : "", tdf_field_name(field));
        if (json_unit(field)) {
            buffer_add_string(out, out->length ? "," : ",\"units\":{");
            escape_for_json(out, path->data, path->length);
            buffer_format(out, ":\"%s\"", json_unit(field));
        }
        add_units(out, tracepoint, i + 1, i + 1 + members, path);
        i += members;
    }
}

static char *point_members(Job *job, const Point *point)
{
    Buffer text = {0};
    buffer_add_string(&text, ",\"module\":");
    escape_string_for_json(&text, point->module->name);
    buffer_format(&text, ",\"number\":%u,\"name\":", point->number);
    escape_string_for_json(&text, point->name);
    buffer_add_string(&text, ",\"kind\":");
    escape_string_for_json(
        &text, point->tracepoint || point->is_built_in ? tdf_kind_name(point->kind) : NULL);
    Buffer units = {0};
    Buffer path = {0};
    if (point->tracepoint)
        add_units(&units, point->tracepoint, 0, tdf_tracepoint_field_count(point->tracepoint),
                  &path);
    if (units.length)
        buffer_format(&text, "%s}", buffer_string(&units));
    buffer_free(&units);
    buffer_free(&path);
    return buffer_finish(&text, job->arena);
}

static void add_site(Buffer *out, const TdfMessage *message)
{
    size_t file_length;
    size_t function_length;
    const char *file = tdf_message_site_file(message, &file_length);
    const char *function = tdf_message_site_function(message, &function_length);
    if (!file || !function)
        return;
    buffer_add_string(out, ",\"site\":{\"file\":");
    escape_for_json(out, file, file_length);
    buffer_add_string(out, ",\"function\":");
    escape_for_json(out, function, function_length);
    buffer_format(out, ",\"line\":%u}", tdf_message_site_line(message));
}

static void add_tracepoint(Job *job, const BoundRecord *entry)
{
    static const char *const problems[] = {
        [PROBLEM_NO_CATALOG] = "no-catalog",
        [PROBLEM_NO_TRACEPOINT] = "not-in-catalog",
        [PROBLEM_MISFIT] = "does-not-fit",
        [PROBLEM_TEMPLATE] = "bad-template",
    };
    Buffer *out = &job->out;
    Point *point = entry->point;
    if (!point->writer_data)
        point->writer_data = point_members(job, point);
    buffer_add_string(out, point->writer_data);
    if (is_timed(point)) {
        buffer_add_string(out, ",\"duration_ns\":");
        buffer_add_signed(out, entry_duration_ns(entry));
    }
    if (point->flags & TDF_TRACEPOINT_STACK_TRACE)
        add_site(out, point->message);
    if (entry->problem) {
        buffer_format(out, ",\"problem\":\"%s\",\"bytes\":\"", problems[entry->problem]);
        add_hex_bytes(out, entry->record, "");
        buffer_add_char(out, '"');
    }
    buffer_add_string(out, ",\"args\":{");
    add_json_arguments(job, entry);
    buffer_add_char(out, '}');
}

static void write_entry(Job *job, const BoundRecord *entry)
{
    Buffer *out = &job->out;
    const Record *record = entry->record;
    const Trace *trace = entry_trace(entry);
    buffer_add_string(out, "{\"type\":\"");
    buffer_add_string(out, record_type_name(record->type));
    buffer_add_string(out, "\",\"time\":\"");
    add_date_time(out, &job->presentation.calendar, entry->time_ns);
    buffer_add_string(out, "\",\"ticks\":\"");
    buffer_add_decimal(out, record->ticks, 1);
    buffer_add_string(out, "\",");
    buffer_add_string(out, thread_members(job, record->thread));
    if (entry->point)
        add_tracepoint(job, entry);
    else if (record->type == RECORD_END)
        buffer_format(out, ",\"ending\":\"%s\",\"overwritten\":%" PRIu64 ",\"dropped\":%" PRIu64,
                      ending_name(trace->ending), trace->overwritten, trace->dropped);
    else
        buffer_format(out, ",\"count\":%" PRIu64, record->count);
    buffer_add_string(out, ",\"message\":");
    const Buffer *message = entry_message(job, entry);
    escape_for_json(out, message->data, message->length);
    buffer_add_string(out, "}\n");
}

const OutputFormat json_output = {.begin = begin, .write = write_entry};
