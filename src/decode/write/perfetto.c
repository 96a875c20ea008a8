/*
 * Trace Event JSON, for Perfetto and Chrome. Entries with their exits are slices of their thread.
 * Spans, timed events and keyed pairs need not nest with those, so they are slices of lanes.
 */
#include "decode/spans.h"
#include "decode/write/json_arguments.h"
#include "decode/write/perfetto_flows.h"
#include "decode/write/perfetto_lanes.h"
#include "decode/write/stack_text.h"

typedef struct ThreadState {
    int64_t latest_ns;
    TimedLanes *timed;
} ThreadState;

typedef struct KeyedSlice {
    KeyedLanes *lanes;
    Lane lane;
} KeyedSlice;

typedef struct Timeline {
    Spans spans;
    Tracks tracks;
    Flows flows;
    ThreadState *threads;       /* by index */
    Map keyed_lanes;            /* by process and name */
    ARRAY_OF(KeyedSlice) keyed; /* by the slot of an open pair */
    int64_t now_ns;
} Timeline;

/* What is the same for each event of a point. */
typedef struct PointMembers {
    const char *title;
    const char *units[2]; /* of its arguments, by whether it closes a slice; they may be empty */
    bool names_each_call;
    FlowKeys keys;
} PointMembers;

static char *title_of(Job *job, const Point *point)
{
    Buffer title = {0};
    Json json = {.out = &title};
    Spans *spans = &((Timeline *)job->state)->spans;
    if (point->name && !names_each_call(spans, point))
        json_text(&json, "name", point->name, span_name_length(spans, point));
    else if (!point->name)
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
                           {units_of(job, point, "units"), units_of(job, point, "exit_units")},
                           names_each_call(&((Timeline *)job->state)->spans, point),
                           flow_keys_of(job->arena, point)};
    }
    return *slot;
}

/* Frees the pair's lane, and returns it with the time at which the slice ends. */
static Lane end_keyed_slice(Timeline *timeline, uint32_t slot, int64_t time_ns)
{
    const KeyedSlice *slice = &timeline->keyed.items[slot];
    Lane lane = slice->lane;
    lane.busy.end_ns = time_ns > lane.busy.start_ns ? time_ns : lane.busy.start_ns;
    return_lane(&timeline->tracks, slice->lanes, lane);
    return lane;
}

/* What was in progress when a native trace ended lasts until its closing notice. */
static void close_unfinished(void *context, uint32_t slot, Abandonment why)
{
    Job *job = context;
    Timeline *timeline = job->state;
    const OpenPair *pair = spans_pair(&timeline->spans, slot);
    const TraceProcess *process = pair->thread->process;
    int64_t time_ns =
        pair->is_keyed ? timeline->now_ns : timeline->threads[pair->thread->index].latest_ns;
    int64_t closing_ns = timeline->threads[process->nobody.index].latest_ns;
    if (why == ABANDONED_UNFINISHED && process->ending && closing_ns &&
        (pair->is_keyed || closing_ns > time_ns))
        time_ns = closing_ns;
    if (pair->is_keyed) {
        Lane lane = end_keyed_slice(timeline, slot, time_ns);
        begin_event(&timeline->tracks, 'E', lane.track, lane.busy.end_ns);
    } else {
        begin_event(&timeline->tracks, 'E', track_of(&timeline->tracks, pair->thread), time_ns);
    }
    json_begin_object(&job->json, "args");
    json_bool(&job->json, "unfinished", true);
    end_event(&job->json);
}

/* Times count from the earliest start, since a double cannot hold nanoseconds since 1970. */
static void begin(Job *job)
{
    const TraceSet *set = job->traces;
    Json *json = &job->json;
    Timeline *timeline = job->state = ARENA_NEW(job->arena, Timeline, 1);
    spans_init(&timeline->spans, set);
    spans_listen(&timeline->spans, close_unfinished, job);
    timeline->threads = ARENA_NEW(job->arena, ThreadState, set->thread_count);
    timeline->keyed_lanes.arena = job->arena;
    int64_t origin_ns = trace_set_start_ns(set);
    json_begin_object(json, NULL);
    json_string(json, "displayTimeUnit", "ns");
    json_begin_object(json, "otherData");
    add_json_time(job, "start", origin_ns);
    json_end_object(json);
    json_begin_array(json, "traceEvents");
    tracks_init(&timeline->tracks, job, origin_ns);
}

/* A viewer lists each leaf of the arguments on a row, so a call is one string. */
static void add_stack_array(Buffer *out, Places places, bool is_cut)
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
    add_stack_text(job, record, add_stack_array);
}

static void write_notice(Job *job, const BoundRecord *bound, const Track *track)
{
    const TraceThread *thread = bound->record->thread;
    Json *json = &job->json;
    begin_event(&((Timeline *)job->state)->tracks, 'i', track, bound->time_ns);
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

static const Buffer *call_name_of(Job *job, const BoundRecord *bound)
{
    job->scratch.length = 0;
    add_call_name(&job->scratch, &((Timeline *)job->state)->spans, bound);
    return &job->scratch;
}

static Lane begin_keyed_slice(Job *job, const BoundRecord *bound, uint32_t slot, uint32_t pid)
{
    Timeline *timeline = job->state;
    size_t name_length = call_name_of(job, bound)->length;
    buffer_add(&job->scratch, &pid, sizeof pid);
    void **lanes = map_slot(&timeline->keyed_lanes, job->scratch.data, job->scratch.length);
    if (!*lanes) {
        KeyedLanes *first = *lanes = ARENA_NEW(job->arena, KeyedLanes, 1);
        first->name = arena_copy(job->arena, job->scratch.data, name_length);
        first->pid = pid;
    }
    Lane lane = {take_lane(&timeline->tracks, *lanes, bound->time_ns),
                 {bound->time_ns, bound->time_ns}};
    *ITEM_AT(job->arena, &timeline->keyed, slot) = (KeyedSlice){*lanes, lane};
    return lane;
}

/* The track of a record's event, and its times. `own` is that of its thread. */
static Lane place_event(Job *job, const BoundRecord *bound, const SpanStep *step, const Track *own)
{
    Timeline *timeline = job->state;
    const TraceThread *thread = bound->record->thread;
    ThreadState *state = &timeline->threads[thread->index];
    if (is_timed(bound->point)) {
        if (!state->timed)
            state->timed = ARENA_NEW(job->arena, TimedLanes, 1);
        int64_t origin_ns = timeline->tracks.origin_ns;
        int64_t duration = duration_ns_of(bound);
        int64_t start_ns =
            bound->time_ns - duration > origin_ns ? bound->time_ns - duration : origin_ns;
        Interval slice = {start_ns, bound->time_ns > start_ns ? bound->time_ns : start_ns};
        return (Lane){place_timed(&timeline->tracks, state->timed, thread, slice), slice};
    }
    if (!step->is_keyed)
        return (Lane){own, {state->latest_ns, state->latest_ns}};
    return step->role == SPAN_OPENS ? begin_keyed_slice(job, bound, step->slot, own->pid)
                                    : end_keyed_slice(timeline, step->slot, bound->time_ns);
}

/* A viewer merges an exit's arguments into its entry's, so they have keys of their own. */
static void add_arguments(Job *job, const BoundRecord *bound, const PointMembers *members,
                          bool is_exit)
{
    Json *json = &job->json;
    const Buffer *message = message_of(job, bound);
    json_text(json, is_exit ? "exit_message" : "message", message->data, message->length);
    json_begin_object(json, is_exit ? "exit_values" : "values");
    bool lossless = add_json_arguments(job, bound);
    json_end_object(json);
    if (*members->units[is_exit])
        json_members(json, members->units[is_exit]);
    if (!lossless)
        add_raw_arguments(job, is_exit ? "exit_raw_values" : "raw_values", bound);
    add_removed_arguments(json, is_exit ? "exit_removed" : "removed", bound);
    if (bound->record->frames)
        add_stack(job, is_exit ? "exit_stack" : "stack", bound->record);
}

static void write_tracepoint(Job *job, const BoundRecord *bound, const SpanStep *step,
                             const Track *own)
{
    static const char phases[] = {[SPAN_NONE] = 'i', [SPAN_OPENS] = 'B', [SPAN_CLOSES] = 'E'};
    Timeline *timeline = job->state;
    Json *json = &job->json;
    const PointMembers *members = members_of(job, bound->point);
    bool is_exit = step->role == SPAN_CLOSES;
    Lane lane = place_event(job, bound, step, own);
    char phase = (char)(is_timed(bound->point) ? 'X' : phases[step->role]);
    begin_event(&timeline->tracks, phase, lane.track,
                is_exit ? lane.busy.end_ns : lane.busy.start_ns);
    if (phase == 'X')
        add_microseconds(json_value(json, "dur"), lane.busy.end_ns - lane.busy.start_ns);
    else if (phase == 'i')
        add_letter(json, "s", 't');
    if (!is_exit && members->names_each_call) {
        const Buffer *name = call_name_of(job, bound);
        json_text(json, "name", name->data, name->length);
    }
    if (!is_exit)
        json_members(json, members->title);

    json_begin_object(json, "args");
    add_arguments(job, bound, members, is_exit);
    if (step->is_keyed) /* its lane does not say */
        json_unsigned(json, is_exit ? "exit_tid" : "tid", own->tid);
    end_event(json);
    if (members->keys.count && !is_exit)
        link_keys(&timeline->flows, &timeline->tracks, &members->keys, bound->values,
                  (Anchor){lane.track, lane.busy.start_ns});
}

static void write_record(Job *job, const BoundRecord *bound)
{
    Timeline *timeline = job->state;
    const TraceThread *thread = bound->record->thread;
    const Track *track = track_of(&timeline->tracks, thread);
    ThreadState *state = &timeline->threads[thread->index];
    timeline->now_ns = bound->time_ns;
    /* A slice must not end before it begins, even if the clock was stepped. */
    if (bound->time_ns > state->latest_ns || spans_depth(&timeline->spans, thread) == 0)
        state->latest_ns = bound->time_ns;
    SpanStep step = spans_step(&timeline->spans, bound);
    if (bound->point)
        write_tracepoint(job, bound, &step, track);
    else
        write_notice(job, bound, track);
}

static void end(Job *job)
{
    spans_finish(&((Timeline *)job->state)->spans);
    json_end_array(&job->json);
    json_end_object(&job->json);
    json_end_line(&job->json);
}

const OutputFormat perfetto_output = {.begin = begin, .write = write_record, .end = end};
