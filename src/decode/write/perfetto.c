/*
 * Trace Event JSON, for Perfetto and Chrome. Entries and exits become slices. Which belong
 * together is guessed from their names, so that a missing one does not shift all the others.
 */
#include "base/escape.h"
#include "base/text.h"
#include "decode/output_format.h"

#include <inttypes.h>

enum { MOST_DEPTH = 256, HAS_ENTRY = 1 << 0, HAS_EXIT = 1 << 1 };

/* The tracepoints of a module that have one stem: Trc_open_Entry, Trc_open_Exit1 and so on. */
typedef struct Family {
    const TdfModule *module;
    unsigned members;
} Family;

typedef struct PointState {
    const char *title; /* "name":..., "cat":... */
    const Family *family;
} PointState;

typedef struct Track {
    bool named;
    int64_t latest_ns;
    ARRAY_OF(const Family *) open;
} Track;

typedef struct Timeline {
    Track *tracks; /* by thread */
    Map families;  /* module and stem -> Family; a module alone stands for all of it */
    int64_t origin_ns;
} Timeline;

/* The name up to the last word that marks an entry or an exit. */
static size_t stem_length(const char *name)
{
    static const char *const words[] = {"entry", "enter", "begin", "start",
                                        "exit",  "leave", "end",   "return"};
    size_t length = strlen(name);
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t at = length; at-- > 1;) {
            if (name[at - 1] != '_' && name[at] == to_lower(name[at]))
                continue;
            /* Entry and Exit are sure signs, and the others count only without them. */
            for (size_t w = 0; w < COUNT_OF(words); w += pass ? 1 : 4)
                if (strncasecmp(name + at, words[w], strlen(words[w])) == 0)
                    return at - (name[at - 1] == '_');
        }
    }
    return length;
}

static Family *family_of(Job *job, const TdfModule *module, const char *stem, size_t length)
{
    Timeline *timeline = job->state;
    job->scratch.length = 0;
    buffer_add(&job->scratch, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
    buffer_add(&job->scratch, stem, length);
    void **slot = map_slot(&timeline->families, job->scratch.data, job->scratch.length);
    if (!*slot) {
        *slot = ARENA_NEW(job->arena, Family, 1);
        ((Family *)*slot)->module = module;
    }
    return *slot;
}

static unsigned role_of(TdfKind kind)
{
    return (is_entry_kind(kind) ? HAS_ENTRY : 0U) | (is_exit_kind(kind) ? HAS_EXIT : 0U);
}

/* Entries and exits whose names match nothing form one family, and pair by nesting alone. */
static const Family *find_family(Job *job, const Point *point)
{
    const TdfModule *module = point->binding->fit.chosen.module;
    Family *strays = family_of(job, module, "", 0);
    for (int pass = 0; pass < 2 && !strays->members; pass++) {
        const TdfTracepoint *other;
        for (uint32_t i = 0; (other = tdf_module_tracepoint(module, i)); i++) {
            const char *name = tdf_tracepoint_name(other);
            unsigned role = role_of(tdf_tracepoint_kind(other));
            Family *family = role ? family_of(job, module, name, stem_length(name)) : NULL;
            if (family && pass == 0)
                family->members |= role;
            else if (family && family->members != (HAS_ENTRY | HAS_EXIT))
                strays->members |= role;
        }
        strays->members |= pass ? HAS_EXIT << 1 : 0; /* so that the module is surveyed once */
    }
    const Family *family = family_of(job, module, point->name, stem_length(point->name));
    if (family->members == (HAS_ENTRY | HAS_EXIT))
        return family;
    return (strays->members & HAS_ENTRY) && (strays->members & HAS_EXIT) ? strays : NULL;
}

static PointState *prepare_point(Job *job, const Point *point)
{
    PointState *state = ARENA_NEW(job->arena, PointState, 1);
    if (point->name && role_of(point->kind))
        state->family = find_family(job, point);
    const char *name = point->name;
    if (!name)
        name = arena_format(job->arena, "%s.%u", point->module->name, point->number);
    Buffer title = {0};
    buffer_add_string(&title, "\"name\":");
    escape_for_json(&title, name,
                    state->family && is_entry_kind(point->kind) ? stem_length(name) : strlen(name));
    buffer_add_string(&title, ",\"cat\":");
    escape_string_for_json(&title, point->module->name);
    state->title = buffer_finish(&title, job->arena);
    return state;
}

static void add_microseconds(Buffer *out, int64_t ns)
{
    buffer_add_decimal(out, (uint64_t)ns / 1000, 1);
    buffer_add_char(out, '.');
    buffer_add_decimal(out, (uint64_t)ns % 1000, 3);
}

/* Viewers want small ids, so the real one is in the thread's name. */
static void begin_event(Job *job, const char *phase, const TraceThread *thread, int64_t time_ns)
{
    const Timeline *timeline = job->state;
    Buffer *out = &job->out;
    buffer_add_string(out, ",\n{\"ph\":\"");
    buffer_add_string(out, phase);
    buffer_add_string(out, "\",\"pid\":");
    buffer_add_decimal(out, thread->trace->index + 1, 1);
    buffer_add_string(out, ",\"tid\":");
    buffer_add_decimal(out, thread->index + job->traces->traces.count + 1, 1);
    buffer_add_string(out, ",\"ts\":");
    add_microseconds(out, time_ns > timeline->origin_ns ? time_ns - timeline->origin_ns : 0);
}

static void add_name(Job *job, const char *what, const TraceThread *thread, const char *name)
{
    begin_event(job, "M", thread, 0);
    buffer_format(&job->out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
    escape_string_for_json(&job->out, name);
    buffer_add_string(&job->out, "}}");
}

/* Times count from the earliest start, since a double cannot hold nanoseconds since 1970. */
static void begin(Job *job)
{
    const TraceSet *set = job->traces;
    Timeline *timeline = job->state = ARENA_NEW(job->arena, Timeline, 1);
    timeline->tracks = ARENA_NEW(job->arena, Track, set->thread_count);
    timeline->families.arena = job->arena;
    timeline->origin_ns = trace_set_start_ns(set);
    buffer_add_string(&job->out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"start\":\"");
    add_date_time(&job->out, &job->presentation.calendar, timeline->origin_ns);
    buffer_add_string(&job->out, "\"},\"traceEvents\":[");
    size_t first_comma = job->out.length;
    for (size_t i = 0; i < set->traces.count; i++)
        add_name(job, "process_name", &set->traces.items[i]->nobody, set->traces.items[i]->program);
    job->out.data[first_comma] = ' ';
}

/* Closes the slices from `depth` up, whose exits are missing. */
static void close_unfinished(Job *job, const TraceThread *thread, Track *track, size_t depth)
{
    for (; track->open.count > depth; track->open.count--) {
        begin_event(job, "E", thread, track->latest_ns);
        buffer_add_string(&job->out, ",\"args\":{\"unfinished\":true}}");
    }
}

static const char *phase_of(Job *job, const BoundRecord *entry, Track *track)
{
    const Family *family = ((const PointState *)entry->point->writer_data)->family;
    if (is_timed(entry->point))
        return "X";
    if (family && is_entry_kind(entry->point->kind) && track->open.count < MOST_DEPTH) {
        *ARRAY_ADD(job->arena, &track->open) = family;
        return "B";
    }
    for (size_t depth = track->open.count; is_exit_kind(entry->point->kind) && depth > 0; depth--) {
        if (track->open.items[depth - 1] == family) {
            close_unfinished(job, entry->record->thread, track, depth);
            track->open.count--;
            return "E";
        }
    }
    return "i";
}

static void write_notice(Job *job, const BoundRecord *entry, Track *track)
{
    const TraceThread *thread = entry->record->thread;
    if (entry->record->type != RECORD_END)
        close_unfinished(job, thread, track, 0);
    begin_event(job, "i", thread, entry->time_ns);
    buffer_format(
        &job->out, ",\"s\":\"%c\",\"name\":\"%s\",\"cat\":\"tdfc\",\"args\":{\"message\":",
        thread == &thread->trace->nobody ? 'p' : 't', record_type_name(entry->record->type));
    escape_string_for_json(&job->out, (const char *)entry->record->bytes);
    buffer_add_string(&job->out, "}}");
}

static void write_tracepoint(Job *job, const BoundRecord *entry, Track *track)
{
    Buffer *out = &job->out;
    Point *point = entry->point;
    if (!point->writer_data)
        point->writer_data = prepare_point(job, point);
    const char *phase = phase_of(job, entry, track);
    int64_t duration = entry_duration_ns(entry);
    begin_event(job, phase, entry->record->thread,
                *phase == 'X' ? entry->time_ns - duration : track->latest_ns);
    if (*phase == 'X') {
        buffer_add_string(out, ",\"dur\":");
        add_microseconds(out, duration);
    }
    /* A viewer merges an exit's arguments into its entry's, so they have keys of their own. */
    if (*phase != 'E') {
        buffer_add_string(out, *phase == 'i' ? ",\"s\":\"t\"," : ",");
        buffer_add_string(out, ((const PointState *)point->writer_data)->title);
    }
    buffer_add_string(out,
                      *phase == 'E' ? ",\"args\":{\"exit_message\":" : ",\"args\":{\"message\":");
    const Buffer *message = entry_message(job, entry);
    escape_for_json(out, message->data, message->length);
    buffer_add_string(out, *phase == 'E' ? ",\"exit_values\":{" : ",\"values\":{");
    add_json_arguments(job, entry);
    buffer_add_string(out, "}}}");
}

static void write_entry(Job *job, const BoundRecord *entry)
{
    const TraceThread *thread = entry->record->thread;
    Track *track = &((Timeline *)job->state)->tracks[thread->index];
    if (!track->named && thread != &thread->trace->nobody)
        add_name(job, "thread_name", thread,
                 arena_format(job->arena, "%s (0x%" PRIx64 ")", thread->name, thread->id));
    track->named = true;
    /* A slice must not end before it begins, even if the clock was stepped. */
    if (entry->time_ns > track->latest_ns || track->open.count == 0)
        track->latest_ns = entry->time_ns;
    if (entry->point)
        write_tracepoint(job, entry, track);
    else
        write_notice(job, entry, track);
}

/* What was in progress when a native trace ended lasts until its closing notice. */
static void end(Job *job)
{
    Timeline *timeline = job->state;
    for (size_t t = 0; t < job->traces->traces.count; t++) {
        const Trace *trace = job->traces->traces.items[t];
        int64_t end_ns = trace->ending ? timeline->tracks[trace->nobody.index].latest_ns : 0;
        for (size_t i = 0; i < trace->threads.count; i++) {
            Track *track = &timeline->tracks[trace->threads.items[i]->index];
            track->latest_ns = end_ns > track->latest_ns ? end_ns : track->latest_ns;
            close_unfinished(job, trace->threads.items[i], track, 0);
        }
    }
    buffer_add_string(&job->out, "\n]}\n");
}

const OutputFormat perfetto_output = {.begin = begin, .write = write_entry, .end = end};
