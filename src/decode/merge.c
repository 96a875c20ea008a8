/*
 * Each stream has a *cursor* on its next record, and a heap keeps the cursors by time. A reader
 * reuses its bytes, so a cursor holds a copy of a *slice* of its chunk. The first cursor goes on
 * without touching the heap for as long as it is earlier than its children.
 */
#include "decode/merge.h"

#include <stdlib.h>

/* With many threads, each keeps a slice of its chunk, and reads the chunk again for the next. */
enum { MEMORY_FOR_SLICES = 8 << 20, MOST_SLICES = 8 };

typedef struct Cursor {
    const Stream *stream;
    size_t chunk_index;
    size_t chunk_size; /* in records, when it was first read */
    size_t taken;      /* of the chunk's records */
    Buffer slice;      /* records, and then their bytes */
    const Record *next;
    const Record *end;
    const Clock *piece; /* these two are of `next` */
    int64_t order_ns;
} Cursor;

static size_t footprint(const Record *records, size_t count)
{
    size_t bytes = count * sizeof *records;
    for (size_t i = 0; i < count; i++)
        bytes += record_extent(&records[i]);
    return bytes;
}

static void take_slice(const Merge *merge, Cursor *cursor)
{
    const Chunk *chunk = &merge->chunk;
    const Record *from = chunk->records + cursor->taken;
    size_t count = chunk->count - cursor->taken;
    size_t bytes = footprint(from, count);
    if (bytes > merge->quota && !cursor->stream->is_fleeting) {
        size_t share = footprint(chunk->records, chunk->count) / MOST_SLICES;
        size_t most = share > merge->quota ? share : merge->quota;
        size_t left = count;
        for (count = bytes = 0; count < left && bytes < most; count++)
            bytes += sizeof *from + record_extent(&from[count]);
    }
    Record *copies = (Record *)(void *)buffer_reserve(&cursor->slice, bytes);
    uint8_t *spare = (uint8_t *)(copies + count);
    for (size_t i = 0; i < count; spare += record_extent(&from[i++])) {
        copies[i] = from[i];
        copies[i].bytes = spare;
        copy_bytes(spare, from[i].bytes, record_extent(&from[i]));
    }
    cursor->next = copies;
    cursor->end = copies + count;
    cursor->taken += count;
}

/* Returns false at the end of the stream. */
__attribute__((noinline)) static bool refill(Merge *merge, Cursor *cursor)
{
    Chunk *chunk = &merge->chunk;
    while (cursor->chunk_index < cursor->stream->chunk_count) {
        chunk_clear(chunk);
        cursor->stream->read_chunk(cursor->stream, cursor->chunk_index, chunk);
        /* If the file has changed under a half-read chunk, its last notice says so. */
        if (cursor->taken && chunk->count != cursor->chunk_size)
            cursor->taken = chunk->count ? chunk->count - 1 : 0;
        cursor->chunk_size = chunk->count;
        bool found = cursor->taken < chunk->count;
        if (found)
            take_slice(merge, cursor);
        if (cursor->taken == chunk->count) {
            cursor->taken = 0;
            cursor->chunk_index++;
            merge->chunks_done++;
        }
        if (found)
            return true;
    }
    buffer_free(&cursor->slice);
    return false;
}

static inline bool settle(Merge *merge, Cursor *cursor)
{
    if (cursor->next == cursor->end && !refill(merge, cursor))
        return false;
    uint64_t ticks = cursor->next->ticks;
    if (!cursor->piece || !piece_covers(cursor->piece, ticks))
        cursor->piece = clock_piece(&cursor->next->thread->trace->clock, ticks);
    cursor->order_ns = piece_time_ns(cursor->piece, ticks) + cursor->piece->order_shift_ns;
    return true;
}

static inline bool is_earlier(const Cursor *a, const Cursor *b)
{
    if (a->order_ns != b->order_ns)
        return a->order_ns < b->order_ns;
    return a->next->ticks < b->next->ticks;
}

/* On a tie the parent stays, so a thread goes on until another is strictly earlier. */
static inline void sift_down(Merge *merge, size_t parent)
{
    Cursor **heap = merge->heap;
    for (size_t child; (child = 2 * parent + 1) < merge->count; parent = child) {
        child += child + 1 < merge->count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], heap[parent]))
            return;
        Cursor *moved = heap[parent];
        heap[parent] = heap[child];
        heap[child] = moved;
    }
}

void merge_start(Merge *merge, const TraceSet *set)
{
    size_t streams = set->streams.count;
    *merge = (Merge){
        .cursors = must_reallocate(NULL, streams * sizeof *merge->cursors),
        .heap = must_reallocate(NULL, streams * sizeof(Cursor *)),
        .quota = MEMORY_FOR_SLICES / (streams + 1) + 1,
    };
    for (size_t i = 0; i < streams; i++) {
        Cursor *cursor = &merge->cursors[i];
        *cursor = (Cursor){.stream = set->streams.items[i]};
        merge->chunk_total += cursor->stream->chunk_count;
        if (settle(merge, cursor))
            merge->heap[merge->count++] = cursor;
    }
    for (size_t i = merge->count / 2; i-- > 0;)
        sift_down(merge, i);
}

static inline const Record *head(const Merge *merge, int64_t *time_ns)
{
    *time_ns = merge->heap[0]->order_ns - merge->heap[0]->piece->order_shift_ns;
    return merge->heap[0]->next;
}

const Record *merge_next(Merge *merge, int64_t *time_ns)
{
    if (merge->started && merge->count) {
        merge->heap[0]->next++;
        if (!settle(merge, merge->heap[0]))
            merge->heap[0] = merge->heap[--merge->count];
        else if (merge->heap[0]->order_ns < merge->rival_ns)
            return head(merge, time_ns);
        sift_down(merge, 0);
    }
    merge->started = true;
    merge->rival_ns = INT64_MAX;
    for (size_t child = 1; child <= 2 && child < merge->count; child++)
        if (merge->heap[child]->order_ns < merge->rival_ns)
            merge->rival_ns = merge->heap[child]->order_ns;
    return merge->count ? head(merge, time_ns) : NULL;
}

void merge_end(Merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        buffer_free(&merge->heap[i]->slice);
    free(merge->cursors);
    free(merge->heap);
    chunk_free(&merge->chunk);
}
