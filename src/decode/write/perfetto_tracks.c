/*
 * Viewers keep processes and threads in one space of 32-bit ids, and merge those that have the
 * same. So the first to claim a real id gets it. A substitute goes to any other: one from another
 * trace or a later time, a process of OMR, which has no id, and its threads, whose ids are
 * addresses.
 */
#include "decode/write/perfetto_tracks.h"

#include "base/digits.h"
#include "decode/stack.h"

#include <inttypes.h>
#include <stdio.h>

enum { LARGEST_REAL_ID = 1 << 22, FIRST_SUBSTITUTE = 5000001 }; /* Linux has no larger one */

/* Viewers sort tracks by id, so these stand together below the rest. */
enum { FIRST_KEYED_LANE = 50000001 };

void add_microseconds(Buffer *out, int64_t ns)
{
    unsigned fraction = (unsigned)((uint64_t)ns % 1000);
    char *end = put_decimal(buffer_reserve(out, MAX_DIGITS + sizeof ".000"), (uint64_t)ns / 1000);
    *end++ = '.';
    *end++ = (char)('0' + fraction / 100);
    *end++ = (char)('0' + fraction / 10 % 10);
    *end++ = (char)('0' + fraction % 10);
    out->length = (size_t)(end - out->data);
}

void begin_event(const Tracks *tracks, char phase, const Track *track, int64_t time_ns)
{
    static const char opening[] = "\n{\"ph\":\"";
    Buffer *out = json_value(&tracks->job->json, NULL);
    char *text = buffer_reserve(out, sizeof opening + sizeof track->members);
    memcpy(text, opening, sizeof opening);
    text[sizeof opening - 1] = phase;
    memcpy(text + sizeof opening, track->members, sizeof track->members);
    out->length += sizeof opening + track->length;
    add_microseconds(out, time_ns > tracks->origin_ns ? time_ns - tracks->origin_ns : 0);
}

static const Track *new_track(const Tracks *tracks, uint32_t pid, uint32_t tid)
{
    Track *track = ARENA_NEW(tracks->job->arena, Track, 1);
    track->pid = pid;
    track->tid = tid;
    track->length =
        (uint32_t)snprintf(track->members, sizeof track->members,
                           "\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":", pid, tid);
    return track;
}

/* Frees the name. */
static void write_name(const Tracks *tracks, const char *what, const Track *track, Buffer *name)
{
    Json *json = &tracks->job->json;
    begin_event(tracks, 'M', track, 0);
    json_string(json, "name", what);
    json_begin_object(json, "args");
    json_string(json, "name", buffer_string(name));
    end_event(json);
    buffer_free(name);
}

static uint32_t claim(Tracks *tracks, uint64_t id)
{
    bool is_free = id && id <= LARGEST_REAL_ID && map_mark(&tracks->taken, &id, sizeof id);
    return is_free ? (uint32_t)id : tracks->next_substitute++;
}

static void name_process(Tracks *tracks, const TraceProcess *process)
{
    const Trace *trace = process->nobody.trace;
    uint32_t pid = claim(tracks, process->pid);
    const Track *track = tracks->of_thread[process->nobody.index] = new_track(tracks, pid, pid);
    Buffer name = {0};
    buffer_add_string(&name, trace->program);
    if (process->pid && pid != process->pid)
        buffer_format(&name, " (%" PRIu32 ")", process->pid);
    if (tracks->job->traces->traces.count > 1)
        buffer_format(&name, " in %s", trace->path);
    if (process->crash)
        buffer_format(&name, " [%s]", process->crash->signal_name);
    write_name(tracks, "process_name", track, &name);
}

void tracks_init(Tracks *tracks, Job *job, int64_t origin_ns)
{
    const TraceSet *set = job->traces;
    *tracks = (Tracks){.job = job,
                       .origin_ns = origin_ns,
                       .of_thread = ARENA_NEW(job->arena, const Track *, set->thread_count),
                       .taken.arena = job->arena,
                       .next_substitute = FIRST_SUBSTITUTE,
                       .next_keyed = FIRST_KEYED_LANE};
    for (size_t t = 0; t < set->traces.count; t++)
        for (size_t i = 0; i < set->traces.items[t]->processes.count; i++)
            name_process(tracks, set->traces.items[t]->processes.items[i]);
}

void name_thread(Tracks *tracks, const TraceThread *thread)
{
    const TraceProcess *process = thread->process;
    uint32_t pid = tracks->of_thread[process->nobody.index]->pid;
    bool is_main = process->pid && thread->id == process->pid &&
                   map_mark(&tracks->taken, &pid, sizeof pid); /* shorter than the key of an id */
    uint32_t tid = is_main ? pid : claim(tracks, process->pid ? thread->id : 0);
    const Track *track = tracks->of_thread[thread->index] = new_track(tracks, pid, tid);
    Buffer name = {0};
    buffer_add_string(&name, thread->name);
    if (tid != thread->id)
        buffer_format(&name, process->pid ? " (%" PRIu64 ")" : " (0x%" PRIx64 ")", thread->id);
    if (process->crash && process->crash->record.thread == thread)
        buffer_format(&name, " [%s]", process->crash->signal_name);
    write_name(tracks, "thread_name", track, &name);
}

static void name_lane(Tracks *tracks, const Track *track, const char *owner, const char *what,
                      size_t number)
{
    Buffer name = {0};
    buffer_format(&name, "%s %s", owner, what);
    if (number > 1)
        buffer_format(&name, " #%zu", number);
    write_name(tracks, "thread_name", track, &name);
}

const Track *add_span_lane(Tracks *tracks, const TraceThread *thread, size_t number)
{
    uint32_t pid = track_of(tracks, thread)->pid;
    const Track *lane = new_track(tracks, pid, tracks->next_substitute++);
    name_lane(tracks, lane, thread->name, "spans", number);
    return lane;
}

const Track *add_keyed_lane(Tracks *tracks, uint32_t pid, const char *name, size_t number)
{
    const Track *lane = new_track(tracks, pid, tracks->next_keyed++);
    name_lane(tracks, lane, name, "by key", number);
    return lane;
}
