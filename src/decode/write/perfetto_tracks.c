/*
 * Viewers keep processes and threads in one space of 32-bit ids, and merge those that have the
 * same. So the first to claim a real id gets it. A substitute goes to any other: one from another
 * trace or a later time, a process of OMR, which has no id, and its threads, whose ids are
 * addresses.
 */
#include "decode/write/perfetto_tracks.h"

#include "decode/stack.h"

#include <inttypes.h>

enum { LARGEST_REAL_ID = 1 << 22, FIRST_SUBSTITUTE = 5000001 }; /* Linux has no larger one */

void begin_event(const Tracks *tracks, char phase, Track track, int64_t time_ns)
{
    Json *json = &tracks->job->json;
    json_break_line(json);
    json_begin_object(json, NULL);
    add_letter(json, "ph", phase);
    json_unsigned(json, "pid", track.pid);
    json_unsigned(json, "tid", track.tid);
    add_microseconds(json, "ts", time_ns > tracks->origin_ns ? time_ns - tracks->origin_ns : 0);
}

/* Frees the name. */
static void write_name(const Tracks *tracks, const char *what, Track track, Buffer *name)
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
    Track track = tracks->of_thread[process->nobody.index] = (Track){pid, pid};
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
                       .of_thread = ARENA_NEW(job->arena, Track, set->thread_count),
                       .taken.arena = job->arena,
                       .next_substitute = FIRST_SUBSTITUTE};
    for (size_t t = 0; t < set->traces.count; t++)
        for (size_t i = 0; i < set->traces.items[t]->processes.count; i++)
            name_process(tracks, set->traces.items[t]->processes.items[i]);
}

void name_thread(Tracks *tracks, const TraceThread *thread)
{
    const TraceProcess *process = thread->process;
    uint32_t pid = tracks->of_thread[process->nobody.index].pid;
    bool is_main = process->pid && thread->id == process->pid &&
                   map_mark(&tracks->taken, &pid, sizeof pid); /* shorter than the key of an id */
    uint32_t tid = is_main ? pid : claim(tracks, process->pid ? thread->id : 0);
    Track track = tracks->of_thread[thread->index] = (Track){pid, tid};
    Buffer name = {0};
    buffer_add_string(&name, thread->name);
    if (tid != thread->id)
        buffer_format(&name, process->pid ? " (%" PRIu64 ")" : " (0x%" PRIx64 ")", thread->id);
    if (process->crash && process->crash->record.thread == thread)
        buffer_format(&name, " [%s]", process->crash->signal_name);
    write_name(tracks, "thread_name", track, &name);
}

Track add_lane(Tracks *tracks, uint32_t pid, const char *owner, const char *what, size_t number)
{
    Track track = {pid, tracks->next_substitute++};
    Buffer name = {0};
    buffer_format(&name, "%s %s", owner, what);
    if (number > 1)
        buffer_format(&name, " #%zu", number);
    write_name(tracks, "thread_name", track, &name);
    return track;
}
