/* One JSON object a line. */
#include "decode/write/json_arguments.h"
#include "decode/write/stack_text.h"

/* The members that are the same for each record of a thread; empty until they are needed. */
typedef ARRAY_OF(Buffer) ThreadMembers;

static void begin(Job *job)
{
    job->state = ARENA_NEW(job->arena, ThreadMembers, 1);
}

static void meet(Job *job, const TraceThread *thread, Meeting meeting)
{
    (void)meeting;
    ThreadMembers *members = job->state;
    ITEM_AT(job->arena, members, thread->index)->length = 0;
}

static void end(Job *job)
{
    ThreadMembers *members = job->state;
    for (size_t i = 0; i < members->count; i++)
        buffer_free(&members->items[i]);
}

static const char *thread_members(Job *job, const TraceThread *thread)
{
    Buffer *text = &((ThreadMembers *)job->state)->items[thread->index];
    if (text->length)
        return text->data;
    Json json = {.out = text};
    if (is_nobody(thread))
        json_null(&json, "thread");
    else
        json_hex(&json, "thread", thread->id);
    json_string(&json, "thread_name", is_nobody(thread) ? NULL : thread->name);
    if (thread->process->pid)
        json_unsigned(&json, "pid", thread->process->pid);
    if (job->traces->traces.count > 1)
        json_string(&json, "file", thread->trace->path);
    return buffer_string(text);
}

static const char *point_members(Job *job, const Point *point)
{
    void **members = point_state(job, point);
    if (*members)
        return *members;
    Buffer text = {0};
    Json json = {.out = &text};
    json_string(&json, "module", point->module->name);
    json_unsigned(&json, "number", point->number);
    json_string(&json, "name", point->name);
    json_string(&json, "kind", has_known_kind(point) ? tdf_kind_name(point->kind) : NULL);
    if (point->tracepoint)
        add_units(&json, "units", point->tracepoint);
    return *members = buffer_finish(&text, job->arena);
}

static void add_site(Json *json, const TdfMessage *values)
{
    size_t file_length;
    size_t function_length;
    const char *file = tdf_message_site_file(values, &file_length);
    const char *function = tdf_message_site_function(values, &function_length);
    if (!file || !function)
        return;
    json_begin_object(json, "site");
    json_text(json, "file", file, file_length);
    json_text(json, "function", function, function_length);
    json_unsigned(json, "line", tdf_message_site_line(values));
    json_end_object(json);
}

static void add_problem(Json *json, const BoundRecord *bound)
{
    static const char *const problems[] = {
        [PROBLEM_NO_CATALOG] = "no-catalog", [PROBLEM_NO_TRACEPOINT] = "not-in-catalog",
        [PROBLEM_MISFIT] = "does-not-fit",   [PROBLEM_TEMPLATE] = "bad-template",
        [PROBLEM_TOO_NEW] = "too-new",
    };
    json_string(json, "problem", problems[bound->problem]);
    add_hex_bytes(json_begin_string(json, "bytes"), bound->record->bytes,
                  values_size(bound->record), "");
    json_end_string(json);
}

static void add_tracepoint(Job *job, const BoundRecord *bound)
{
    Json *json = &job->json;
    const Point *point = bound->point;
    json_members(json, point_members(job, point));
    if (is_timed(point))
        json_signed(json, "duration_ns", duration_ns_of(bound));
    if (point->flags & TDF_TRACEPOINT_STACK_TRACE)
        add_site(json, bound->values);
    if (bound->problem)
        add_problem(json, bound);
    json_begin_object(json, "args");
    bool lossless = add_json_arguments(job, bound);
    json_end_object(json);
    if (!lossless)
        add_raw_arguments(job, "raw_args", bound);
    add_removed_arguments(json, "removed", bound);
}

static void add_ending(Json *json, const TraceProcess *process)
{
    json_string(json, "ending", ending_name(process->ending));
    if (process->has_status)
        json_unsigned(json, "status", process->status);
    json_unsigned(json, "overwritten", process->overwritten);
    json_unsigned(json, "dropped", process->dropped);
}

/* As members that follow others. */
static void write_stack(Buffer *out, Places places, bool is_cut)
{
    Json json = {.out = out, .needs_comma = true};
    json_stack(&json, "stack", places);
    if (is_cut)
        json_bool(&json, "stack_is_cut", true);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    Json *json = &job->json;
    const Record *record = bound->record;
    json_begin_object(json, NULL);
    buffer_add_string(json_begin_string(json, "type"), record_type_name(record->type));
    json_end_string(json);
    add_json_time(job, "time", bound->time_ns);
    buffer_add_decimal(json_begin_string(json, "ticks"), record->ticks, 1);
    json_end_string(json);
    json_members(json, thread_members(job, record->thread));
    if (bound->point)
        add_tracepoint(job, bound);
    else if (record->type == RECORD_END)
        add_ending(json, record->thread->process);
    else if (record->type == RECORD_CRASH)
        add_json_crash(json, record->crash);
    else if (record->type == RECORD_SELECTION)
        json_string(json, "selection", (const char *)record->bytes);
    else if (is_loss(record->type))
        json_unsigned(json, "count", record->count);
    const Buffer *message = message_of(job, bound);
    json_text(json, "message", message->data, message->length);
    if (record->frames || record->type == RECORD_CRASH)
        add_stack_text(job, record, write_stack);
    json_end_object(json);
    json_end_line(json);
}

const OutputFormat json_output = {.begin = begin, .write = write_record, .end = end, .meet = meet};
