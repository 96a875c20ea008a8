#include "decode/write/pack_copies.h"

static Ending as_snapshot(Ending ending)
{
    return ending == ENDING_RUNNING ? ENDING_SNAPSHOT : ending;
}

static TraceCrash *crash_of(const TraceCopies *copies, const TraceCrash *original)
{
    return map_find(&copies->crashes, &(uintptr_t){(uintptr_t)original}, sizeof(uintptr_t));
}

Record record_in_copies(const TraceCopies *copies, Record record)
{
    record.thread = copies->threads[record.thread->index];
    if (record.type == RECORD_CRASH)
        record.crash = crash_of(copies, record.crash);
    return record;
}

static TraceThread *copy_thread(TraceCopies *copies, const TraceThread *original, TraceThread *copy)
{
    *copy = *original;
    copy->trace = &copies->traces[original->trace->index];
    copy->process = &copies->processes[original->process->index];
    copy->life = original->life == THREAD_RUNS ? THREAD_STAYED : original->life;
    return copies->threads[original->index] = copy;
}

static TraceProcess *copy_process(TraceCopies *copies, const TraceProcess *original)
{
    TraceProcess *copy = &copies->processes[original->index];
    *copy = *original;
    copy->ending = as_snapshot(original->ending);
    copy_thread(copies, &original->nobody, &copy->nobody);
    return copy;
}

static TraceCrash *copy_crash(TraceCopies *copies, const TraceCrash *original, TraceCrash *copy)
{
    *map_slot(&copies->crashes, &(uintptr_t){(uintptr_t)original}, sizeof(uintptr_t)) = copy;
    *copy = *original;
    copy->record = record_in_copies(copies, original->record);
    return copy;
}

static Record copy_notice(Arena *arena, const TraceCopies *copies, const Record *original)
{
    Record copy = record_in_copies(copies, *original);
    if (copy.type != RECORD_END || original->thread->process->ending != ENDING_RUNNING)
        return copy;
    const char *counts = strstr((const char *)copy.bytes, " (");
    return make_notice(arena, RECORD_END, copy.thread, copy.count,
                       "the process was running when this snapshot was packed%s",
                       counts ? counts : "");
}

static void copy_trace(Arena *arena, TraceCopies *copies, const Trace *original, Trace *copy)
{
    *copy = *original;
    copy->ending = as_snapshot(original->ending);
    memset(&copy->modules, 0, sizeof copy->modules);
    memset(&copy->processes, 0, sizeof copy->processes);
    memset(&copy->threads, 0, sizeof copy->threads);
    memset(&copy->crashes, 0, sizeof copy->crashes);
    memset(&copy->notices, 0, sizeof copy->notices);
    for (size_t i = 0; i < original->processes.count; i++)
        *ARRAY_ADD(arena, &copy->processes) = copy_process(copies, original->processes.items[i]);
    for (size_t i = 0; i < original->threads.count; i++)
        *ARRAY_ADD(arena, &copy->threads) =
            copy_thread(copies, original->threads.items[i], ARENA_NEW(arena, TraceThread, 1));
    for (size_t i = 0; i < original->crashes.count; i++)
        *ARRAY_ADD(arena, &copy->crashes) =
            copy_crash(copies, original->crashes.items[i], ARENA_NEW(arena, TraceCrash, 1));
    for (size_t i = 0; i < original->notices.count; i++)
        *ARRAY_ADD(arena, &copy->notices) = copy_notice(arena, copies, &original->notices.items[i]);
    for (size_t i = 0; i < copy->processes.count; i++)
        copy->processes.items[i]->crash = crash_of(copies, copy->processes.items[i]->crash);
    copy->nobody = copies->threads[original->nobody->index];
}

/*
 * OMR's ids and the rings of format 1 pass to a new thread after the old one's end, and nothing
 * else tells of that end. An archive's streams are of another kind, so it must be written down.
 */
static void note_successions(TraceCopies *copies, const Stream *stream, Chunk *chunk)
{
    TraceThread *previous = NULL;
    for (size_t index = 0; index < stream->chunk_count; index++) {
        chunk_clear(chunk);
        stream->read_chunk(stream, index, chunk);
        for (size_t i = 0; i < chunk->count; i++) {
            const TraceThread *thread = chunk->records[i].thread;
            const TraceFormat *format = thread->trace->format;
            if (chunk->records[i].type != RECORD_TRACEPOINT || is_nobody(thread))
                continue;
            if (thread->life != THREAD_UNKNOWN ||
                (format != &omr_format && format != &native_format))
                return;
            if (previous)
                previous->life = THREAD_ENDED;
            previous = copies->threads[thread->index];
            previous->life = THREAD_UNKNOWN;
        }
    }
}

TraceCopies copy_traces(const TraceSet *set, unsigned added_encoding)
{
    Arena *arena = set->arena;
    TraceCopies copies = {ARENA_NEW(arena, Trace, set->traces.count),
                          ARENA_NEW(arena, TraceProcess, set->process_count),
                          ARENA_NEW(arena, TraceThread *, set->thread_count),
                          {.arena = arena}};
    for (size_t i = 0; i < set->traces.count; i++) {
        copy_trace(arena, &copies, set->traces.items[i], &copies.traces[i]);
        copies.traces[i].encoding |= added_encoding;
    }
    Chunk chunk = {0};
    for (size_t i = 0; i < set->streams.count; i++)
        note_successions(&copies, set->streams.items[i], &chunk);
    chunk_free(&chunk);
    return copies;
}
