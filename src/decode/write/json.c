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

static const Buffer *prepare_thread(Job *job, const TraceThread *thread)
{
    Buffer *text = &((ThreadMembers *)job->state)->items[thread->index];
    if (text->length)
        return text;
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
    return text;
}

/* What is the same for each record of a point. */
typedef struct PointState {
    const char *members;
    size_t length;
    const ArgumentKeys *keys;
} PointState;

static const PointState *prepare_point(Job *job, const Point *point)
{
    void **slot = point_state(job, point);
    if (*slot)
        return *slot;
    Buffer text = {0};
    add_json_point(&(Json){.out = &text}, point);
    PointState *state = ARENA_NEW(job->arena, PointState, 1);
    state->length = text.length;
    state->members = buffer_finish(&text, job->arena);
    state->keys = prepare_argument_keys(job->arena, point);
    return *slot = state;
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

static void add_tracepoint(Job *job, const BoundRecord *bound, const PointState *state)
{
    Json *json = &job->json;
    const Point *point = bound->point;
    if (is_timed(point))
        json_signed(json, "duration_ns", duration_ns_of(bound));
    if (point->flags & TDF_TRACEPOINT_STACK_TRACE)
        add_site(json, bound->values);
    if (bound->problem)
        add_problem(json, bound);
    json_begin_object(json, "args");
    bool lossless = add_keyed_arguments(job, bound, state->keys);
    json_end_object(json);
    if (!lossless)
        add_raw_arguments(job, "raw_args", bound);
    if (has_removals(bound->record))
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
static void add_stack_members(Buffer *out, Places places, bool is_cut)
{
    Json json = {.out = out, .needs_comma = true};
    json_stack(&json, "stack", places);
    if (is_cut)
        json_bool(&json, "stack_is_cut", true);
}

/* The start of a tracepoint's line is half of its bytes, so it is put together in one go. */
static inline void begin_tracepoint(Job *job, const BoundRecord *bound, Cue cue)
{
    enum { ROOM = 64 + LONGEST_TIME + MAX_DIGITS };
    const Buffer *thread = cue.thread_state;
    const PointState *point = cue.point_state;
    char *text = buffer_reserve(&job->out, ROOM + thread->length + point->length);
    text = PUT_LITERAL(text, "{\"type\":\"tracepoint\",\"time\":\"");
    text = put_date_time(text, &job->presentation.calendar, bound->time_ns);
    text = put_decimal(PUT_LITERAL(text, "\",\"ticks\":\""), bound->record->ticks);
    text = put_piece(PUT_LITERAL(text, "\","), thread->data, thread->length);
    buffer_end_at(&job->out, put_piece(PUT_LITERAL(text, ","), point->members, point->length));
    job->json.needs_comma = true;
}

static void begin_notice(Job *job, const BoundRecord *bound, const Buffer *thread)
{
    Json *json = &job->json;
    json_begin_entry(json, record_type_name(bound->record->type));
    add_json_time(job, "time", bound->time_ns);
    buffer_add_decimal(json_begin_string(json, "ticks"), bound->record->ticks, 1);
    json_end_string(json);
    buffer_add(json_value(json, NULL), thread->data, thread->length);
}

/* It is written in place, since it seldom needs escaping. */
static inline void add_message_member(Job *job, const BoundRecord *bound)
{
    Buffer *out = json_begin_string(&job->json, "message");
    size_t start = out->length;
    add_message(out, bound);
    if (is_plain_json(out->data + start, out->length - start)) {
        json_end_string(&job->json);
        return;
    }
    job->scratch.length = 0;
    buffer_add(&job->scratch, out->data + start, out->length - start);
    out->length = start - strlen("\"");
    escape_for_json(out, job->scratch.data, job->scratch.length);
}

static void add_notice(Json *json, const Record *notice)
{
    if (notice->type == RECORD_END)
        add_ending(json, notice->thread->process);
    else if (notice->type == RECORD_CRASH)
        add_json_crash(json, notice->crash);
    else if (notice->type == RECORD_SELECTION)
        json_string(json, "selection", (const char *)notice->bytes);
    else if (is_loss(notice->type))
        json_unsigned(json, "count", notice->count);
}

static void render_record(Job *job, const BoundRecord *bound, Cue cue)
{
    Json *json = &job->json;
    const Record *record = bound->record;
    if (bound->point) {
        begin_tracepoint(job, bound, cue);
        add_tracepoint(job, bound, cue.point_state);
    } else {
        begin_notice(job, bound, cue.thread_state);
        add_notice(json, record);
    }
    add_message_member(job, bound);
    if (record->frames || record->type == RECORD_CRASH)
        add_stack_text(job, record, add_stack_members);
    json_end_entry(json);
}

static Cue cue_for(Job *job, const BoundRecord *bound)
{
    return (Cue){.thread_state = prepare_thread(job, bound->record->thread),
                 .point_state = bound->point ? prepare_point(job, bound->point) : NULL};
}

static bool cue_record(Job *job, const BoundRecord *bound, Cue *cue)
{
    *cue = cue_for(job, bound);
    return !bound->record->frames;
}

static void write_record(Job *job, const BoundRecord *bound)
{
    render_record(job, bound, cue_for(job, bound));
}

const OutputFormat json_output = {.begin = begin,
                                  .write = write_record,
                                  .end = end,
                                  .meet = meet,
                                  .cue = cue_record,
                                  .render = render_record};
