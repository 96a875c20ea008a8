/* The changes of a pool's selection, as records. */
#include "decode/read/pool.h"
#include "format/changes.h"

#include <inttypes.h>

static const TraceThread *nobody_for(const Trace *trace, const Change *change)
{
    for (size_t i = trace->processes.count; change->source != CHANGE_BY_CONTROL && i-- > 0;)
        if (trace->processes.items[i]->pid == change->process_id)
            return &trace->processes.items[i]->nobody;
    return trace->nobody;
}

static void add_record(const Trace *trace, const Change *change, Chunk *chunk)
{
    uint64_t maker = change->source == CHANGE_BY_CONTROL
                         ? (uint64_t)change->user_id << 32 | change->process_id
                         : 0;
    Record *record = chunk_add(chunk);
    *record = make_notice(&chunk->texts, RECORD_SELECTION, nobody_for(trace, change), maker, "%s",
                          change->text);
    record->ticks = change->ticks;
}

static void reverse(Record *first, Record *end)
{
    for (; end - first > 1; first++) {
        Record last = *--end;
        *end = *first;
        *first = last;
    }
}

uint64_t read_selections(PoolTrace *pool, uint64_t after, Chunk *chunk)
{
    const NativeTrace *native = &pool->native;
    uint8_t stored[sizeof(uint64_t)];
    read_at(native->file, offsetof(PoolHeader, latest_change), stored, sizeof stored);
    const uint64_t latest = load_u64(stored, native->big_endian);
    if (link_sequence(latest) <= after)
        return after;

    Buffer bytes = {0};
    History history = {read_region(pool, REGION_HISTORY, &bytes),
                       pool->regions[REGION_HISTORY].count, native->big_endian};
    size_t first = chunk->count;
    uint64_t link = latest;
    for (Change change; link_sequence(link) > after && tdfrt__load_change(history, link, &change);
         link = change.previous)
        add_record(&native->trace, &change, chunk);
    buffer_free(&bytes);
    if (chunk->count == first)
        return after; /* the link was read while it changed, or is damaged */
    if (link_sequence(link) > after) {
        uint64_t forgotten = link_sequence(link) - after;
        Record notice =
            make_notice(&chunk->texts, RECORD_NOTICE, native->trace.nobody, 0,
                        "%" PRIu64 " earlier change%s of the selection %s forgotten", forgotten,
                        forgotten == 1 ? "" : "s", forgotten == 1 ? "is" : "are");
        notice.ticks = chunk->records[chunk->count - 1].ticks;
        *chunk_add(chunk) = notice;
    }
    reverse(chunk->records + first, chunk->records + chunk->count);
    return link_sequence(latest);
}

typedef struct SelectionStream {
    Stream stream;
    PoolTrace *pool;
} SelectionStream;

static void read_chunk(const Stream *stream, size_t index, Chunk *chunk)
{
    (void)index;
    read_selections(((const SelectionStream *)stream)->pool, 0, chunk);
}

void add_selection_stream(PoolTrace *pool)
{
    TraceSet *set = pool->native.set;
    Chunk chunk = {0};
    if (read_selections(pool, 0, &chunk)) {
        const Record *last = &chunk.records[chunk.count - 1];
        pool->native.trace.selection =
            arena_copy(set->arena, (const char *)last->bytes, last->size - 1U);
        trace_add_fact(set, &pool->native.trace, "selection", "Last selection",
                       pool->native.trace.selection);
        SelectionStream *changes = ARENA_NEW(set->arena, SelectionStream, 1);
        *changes = (SelectionStream){{.chunk_count = 1, .read_chunk = read_chunk}, pool};
        *ARRAY_ADD(set->arena, &set->streams) = &changes->stream;
    }
    chunk_free(&chunk);
}
