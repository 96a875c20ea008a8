/* Trace Event JSON, for Perfetto and Chrome. Spans, timed events, and entries with their exits
 * are slices. */
#include "decode/spans.h"
#include "decode/write/json_arguments.h"
#include "decode/write/stack_text.h"

#include <inttypes.h>

typedef struct Track {
    bool named;
    int64_t latest_ns;
} Track;

typedef struct Timeline {
    Spans spans;
    Track *tracks; /* by thread */
    int64_t origin_ns;
} Timeline;

/* Members that are the same for each event of a point. */
typedef struct PointMembers {
    const char *title;
    const char *units[2]; /* of its arguments, by whether it closes a slice; they may be empty */
} PointMembers;

static char *title_of(Job *job, const Point *point)
{
    Buffer title = {0};
    Json json = {.out = &title};
    if (point->name)
        json_text(&json, "name", point->name,
                  span_name_length(&((Timeline *)job->state)->spans, point));
    else
        json_string(&json, "name",
                    arena_format(job->arena, "%s.%u", point->module->name, point->number));
    json_string(&json, "cat", point->module->name);
    return buffer_finish(&title, job->arena);
}

/* The message of a JFR event spells its units out, but a template need not. */
static char *units_of(Job *job, const Point *point, const char *key)
{
    Buffer units = {0};
    if (point->tracepoint && tdf_tracepoint_template(point->tracepoint))
        add_units(&(Json){.out = &units}, key, point->tracepoint);
    return buffer_finish(&units, job->arena);
}

static const PointMembers *members_of(Job *job, const Point *point)
{
    void **slot = point_state(job, point);
    if (!*slot) {
        PointMembers *members = *slot = ARENA_NEW(job->arena, PointMembers, 1);
        *members =
            (PointMembers){title_of(job, point),
                           {units_of(job, point, "units"), units_of(job, point, "exit_units")}};
    }
    return *slot;
}

JSON_INLINE void add_microseconds(Json *json, const char *key, int64_t ns)
{
    json_unsigned(json, key, (uint64_t)ns / 1000);
    buffer_add_char(json->out, '.');
    buffer_add_decimal(json->out, (uint64_t)ns % 1000, 3);
}

JSON_INLINE void add_letter(Json *json, const char *key, char letter)
{
    buffer_add_char(json_begin_string(json, key), letter);
    json_end_string(json);
}

/* Viewers want small ids, so the real one is in the thread's name. */
static void begin_event(Job *job, char phase, const TraceThread *thread, int64_t time_ns)
{
    const Timeline *timeline = job->state;
    Json *json = &job->json;
    json_break_line(json);
    json_begin_object(json, NULL);
    add_letter(json, "ph", phase);
    json_unsigned(json, "pid", thread->process->index + 1);
    json_unsigned(json, "tid", thread->index + job->traces->process_count + 1);
    add_microseconds(json, "ts", time_ns > timeline->origin_ns ? time_ns - timeline->origin_ns : 0);
}

/* Ends the event's arguments, and the event. */
static void end_event(Json *json)
{
    json_end_object(json);
    json_end_object(json);
}

static void add_name(Job *job, const char *what, const TraceThread *thread, const char *name)
{
    begin_event(job, 'M', thread, 0);
    json_string(&job->json, "name", what);
    json_begin_object(&job->json, "args");
    json_string(&job->json, "name", name);
    end_event(&job->json);
}

static void name_processes(Job *job, const Trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        add_name(job, "process_name", &process->nobody,
                 trace->processes.count == 1
                     ? trace->program
                     : arena_format(job->arena, "%s (%u)", trace->program, process->pid));
    }
}

/* Times count from the earliest start, since a double cannot hold nanoseconds since 1970. */
static void begin(Job *job)
{
    const TraceSet *set = job->traces;
    Json *json = &job->json;
    Timeline *timeline = job->state = ARENA_NEW(job->arena, Timeline, 1);
    spans_init(&timeline->spans, set);
    timeline->tracks = ARENA_NEW(job->arena, Track, set->thread_count);
    timeline->origin_ns = trace_set_start_ns(set);
    json_begin_object(json, NULL);
    json_string(json, "displayTimeUnit", "ns");
    json_begin_object(json, "otherData");
    add_json_time(job, "start", timeline->origin_ns);
    json_end_object(json);
    json_begin_array(json, "traceEvents");
    for (size_t i = 0; i < set->traces.count; i++)
        name_processes(job, set->traces.items[i]);
}

static void close_unfinished(Job *job, const TraceThread *thread, size_t count, int64_t time_ns)
{
    for (; count > 0; count--) {
        begin_event(job, 'E', thread, time_ns);
        json_begin_object(&job->json, "args");
        json_bool(&job->json, "unfinished", true);
        end_event(&job->json);
    }
}

/* A viewer lists each leaf of the arguments on a row, so a call is one string. */
static void write_stack(Buffer *out, Places places, bool is_cut)
{
    Json json = {.out = out};
    Buffer call = {0};
    json_begin_array(&json, NULL);
    for (size_t i = 0; i < places.count; i++) {
        call.length = 0;
        add_place(&call, &places.items[i]);
        json_text(&json, NULL, call.data, call.length);
    }
    if (is_cut)
        json_string(&json, NULL, "...");
    json_end_array(&json);
    buffer_free(&call);
}

static void add_stack(Job *job, const char *key, const Record *record)
{
    json_value(&job->json, key);
    add_stack_text(job, record, write_stack);
}

static void write_notice(Job *job, const BoundRecord *bound)
{
    const TraceThread *thread = bound->record->thread;
    Json *json = &job->json;
    begin_event(job, 'i', thread, bound->time_ns);
    add_letter(json, "s", is_nobody(thread) || bound->record->type == RECORD_SELECTION ? 'p' : 't');
    json_string(json, "name", record_type_name(bound->record->type));
    json_string(json, "cat", "tdfc");
    json_begin_object(json, "args");
    json_string(json, "message", (const char *)bound->record->bytes);
    if (bound->record->type == RECORD_CRASH) {
        add_json_crash(json, bound->record->crash);
        add_stack(job, "stack", bound->record);
    }
    end_event(json);
}

static void write_tracepoint(Job *job, const BoundRecord *bound, SpanRole role, int64_t time_ns)
{
    static const char phases[] = {[SPAN_NONE] = 'i', [SPAN_OPENS] = 'B', [SPAN_CLOSES] = 'E'};
    Json *json = &job->json;
    if (is_timed(bound->point)) {
        int64_t duration = duration_ns_of(bound);
        begin_event(job, 'X', bound->record->thread, bound->time_ns - duration);
        add_microseconds(json, "dur", duration);
    } else {
        begin_event(job, phases[role], bound->record->thread, time_ns);
        if (role == SPAN_NONE)
            add_letter(json, "s", 't');
    }
    const PointMembers *members = members_of(job, bound->point);
    if (role != SPAN_CLOSES)
        json_members(json, members->title);

    /* A viewer merges an exit's arguments into its entry's, so they have keys of their own. */
    const Buffer *message = message_of(job, bound);
    json_begin_object(json, "args");
    json_text(json, role == SPAN_CLOSES ? "exit_message" : "message", message->data,
              message->length);
    json_begin_object(json, role == SPAN_CLOSES ? "exit_values" : "values");
    bool lossless = add_json_arguments(job, bound);
    json_end_object(json);
    if (*members->units[role == SPAN_CLOSES])
        json_members(json, members->units[role == SPAN_CLOSES]);
    if (!lossless)
        add_raw_arguments(job, role == SPAN_CLOSES ? "exit_raw_values" : "raw_values", bound);
    add_removed_arguments(json, role == SPAN_CLOSES ? "exit_removed" : "removed", bound);
    if (bound->record->frames)
        add_stack(job, role == SPAN_CLOSES ? "exit_stack" : "stack", bound->record);
    end_event(json);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    Timeline *timeline = job->state;
    const TraceThread *thread = bound->record->thread;
    Track *track = &timeline->tracks[thread->index];
    if (!track->named && !is_nobody(thread))
        add_name(job, "thread_name", thread,
                 arena_format(job->arena, "%s (0x%" PRIx64 ")", thread->name, thread->id));
    track->named = true;
    /* A slice must not end before it begins, even if the clock was stepped. */
    if (bound->time_ns > track->latest_ns || spans_depth(&timeline->spans, thread) == 0)
        track->latest_ns = bound->time_ns;
    SpanStep step = spans_step(&timeline->spans, bound);
    close_unfinished(job, thread, step.abandoned, track->latest_ns);
    if (bound->point)
        write_tracepoint(job, bound, step.role, track->latest_ns);
    else
        write_notice(job, bound);
}

/* What was in progress when a native trace ended lasts until its closing notice. */
static void end(Job *job)
{
    Timeline *timeline = job->state;
    for (size_t t = 0; t < job->traces->traces.count; t++) {
        const Trace *trace = job->traces->traces.items[t];
        for (size_t i = 0; i < trace->threads.count; i++) {
            const TraceThread *thread = trace->threads.items[i];
            const TraceProcess *process = thread->process;
            int64_t end_ns =
                process->ending ? timeline->tracks[process->nobody.index].latest_ns : 0;
            int64_t latest_ns = timeline->tracks[thread->index].latest_ns;
            close_unfinished(job, thread, spans_depth(&timeline->spans, thread),
                             end_ns > latest_ns ? end_ns : latest_ns);
        }
    }
    json_end_array(&job->json);
    json_end_object(&job->json);
    json_end_line(&job->json);
}

const OutputFormat perfetto_output = {.begin = begin, .write = write_record, .end = end};
