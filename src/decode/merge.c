/*
 * Each stream has a *cursor* on its next record, and a heap keeps the cursors by time. A cursor
 * goes through one run while other threads read the next. It joins the heap only when its stream
 * starts, and lets go of its runs when that ends, so memory follows the streams that overlap.
 *
 * Records come by order, then by ticks, and then by the place of their stream. That depends on
 * nothing else, so leaving records out, or starting late, does not change the order of the rest.
 * A merge that `favours_latest` instead gives a tie to the stream that last had its turn.
 */
#include "decode/merge.h"

#include <stdlib.h>

enum {
    MEMORY_FOR_RUNS = 12 << 20, /* and as much again for reading ahead */
    FEW_STREAMS = 64,           /* which all start at once, and all are read ahead */
    MOST_READ_AHEAD = 512, /* streams at once; with more, a run is too short to be worth a task */
};

typedef struct Cursor {
    int64_t order_ns; /* of its next record; before it is admitted, of its first at the earliest */
    uint64_t ticks;
    int64_t rank; /* the lower wins a tie */
    size_t stream;
    RunEntry *next;
    Run *runs; /* the present one and the one ahead, or NULL while it does not read */
    size_t present;
    bool is_reading; /* the one ahead is with the crew */
} Cursor;

static Run *run_ahead(const Cursor *cursor)
{
    return &cursor->runs[!cursor->present];
}

static bool is_last_run(const Run *run)
{
    return run->place.chunk == run->stream->chunk_count;
}

static void prepare(Merge *merge, Cursor *cursor)
{
    const Stream *stream = merge->set->streams.items[cursor->stream];
    cursor->runs = must_reallocate(NULL, 2 * sizeof *cursor->runs);
    for (size_t i = 0; i < 2; i++)
        cursor->runs[i] =
            (Run){.task = {.run = read_run}, .rules = &merge->rules, .stream = stream};
    run_ahead(cursor)->seeks = cursor->order_ns < merge->rules.from_ns;
    if (!stream->is_fleeting)
        crew_submit(merge->set->crew, &run_ahead(cursor)->task);
    cursor->is_reading = !stream->is_fleeting;
}

static void release(const Merge *merge, Cursor *cursor)
{
    if (cursor->is_reading)
        crew_finish(merge->set->crew, &run_ahead(cursor)->task);
    for (size_t i = 0; cursor->runs && i < 2; i++)
        buffer_free(&cursor->runs[i].entries);
    free(cursor->runs);
    *cursor = (Cursor){0};
}

/* Makes the run ahead the present one. Without reading ahead, the two share one buffer. */
static const Run *take_run(Merge *merge, Cursor *cursor)
{
    Run *spent = &cursor->runs[cursor->present];
    Run *run = run_ahead(cursor);
    if (cursor->is_reading) {
        crew_finish(merge->set->crew, &run->task);
    } else {
        run->entries = spent->entries;
        spent->entries = (Buffer){0};
        read_run(&run->task);
    }
    merge->chunks_done += run->place.chunk - spent->place.chunk;
    cursor->present = !cursor->present;
    spent->place = run->place;
    spent->seeks = false;
    cursor->is_reading = merge->reads_ahead && !run->stream->is_fleeting && !is_last_run(run);
    if (cursor->is_reading)
        crew_submit(merge->set->crew, &spent->task);
    return run;
}

static const char *end_of_run(const Cursor *cursor)
{
    const Buffer *entries = &cursor->runs[cursor->present].entries;
    return entries->data + entries->length;
}

static void point_at(Cursor *cursor, RunEntry *entry)
{
    cursor->next = entry;
    cursor->order_ns = entry->stamp.order_ns;
    cursor->ticks = entry->record.ticks;
}

/* Returns false at the end of the stream, and has then released the cursor. */
static bool refill(Merge *merge, Cursor *cursor)
{
    while (cursor->is_reading || !is_last_run(&cursor->runs[cursor->present])) {
        const Run *run = take_run(merge, cursor);
        if (run->entries.length) {
            point_at(cursor, (RunEntry *)(void *)run->entries.data);
            return true;
        }
    }
    release(merge, cursor);
    return false;
}

static inline bool is_earlier(const Cursor *a, const Cursor *b)
{
    if (a->order_ns != b->order_ns)
        return a->order_ns < b->order_ns;
    return a->ticks != b->ticks ? a->ticks < b->ticks : a->rank < b->rank;
}

static inline void sift_down(Merge *merge)
{
    Cursor **heap = merge->heap;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < merge->count; parent = child) {
        child += child + 1 < merge->count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], heap[parent]))
            return;
        Cursor *moved = heap[parent];
        heap[parent] = heap[child];
        heap[child] = moved;
    }
}

static void push(Merge *merge, Cursor *cursor)
{
    size_t at = merge->count++;
    for (; at > 0 && is_earlier(cursor, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = cursor;
}

static int64_t next_start_ns(const Merge *merge)
{
    return merge->admitted < merge->cursor_count ? merge->cursors[merge->admitted].order_ns
                                                 : INT64_MAX;
}

static void admit_due_streams(Merge *merge)
{
    while (merge->admitted < merge->cursor_count &&
           (merge->count == 0 || next_start_ns(merge) <= merge->heap[0]->order_ns)) {
        while (merge->prepared < merge->cursor_count &&
               merge->prepared < merge->admitted + FEW_STREAMS)
            prepare(merge, &merge->cursors[merge->prepared++]);
        Cursor *cursor = &merge->cursors[merge->admitted++];
        if (refill(merge, cursor))
            push(merge, cursor);
    }
}

RunEntry *merge_turn(Merge *merge)
{
    if (merge->current) {
        Cursor *cursor = merge->heap[0];
        if (merge->favours_latest)
            cursor->rank = --merge->lowest_rank;
        RunEntry *next = entry_after(merge->current);
        if ((char *)next != merge->end)
            point_at(cursor, next);
        else if (!refill(merge, cursor))
            merge->heap[0] = merge->heap[--merge->count];
        sift_down(merge);
    }
    admit_due_streams(merge);
    if (merge->count == 0)
        return NULL;
    merge->rival_ns = next_start_ns(merge);
    for (size_t child = 1; child <= 2 && child < merge->count; child++)
        if (merge->heap[child]->order_ns < merge->rival_ns)
            merge->rival_ns = merge->heap[child]->order_ns;
    merge->end = end_of_run(merge->heap[0]);
    return merge->heap[0]->next;
}

static int compare_starts(const void *left, const void *right)
{
    const Cursor *a = left;
    const Cursor *b = right;
    return a->order_ns != b->order_ns ? COMPARE(a->order_ns, b->order_ns)
                                      : COMPARE(a->stream, b->stream);
}

/* Of a stream without an extent. To look costs a second reading, which a few are not worth. */
static int64_t earliest_order_ns(const TraceSet *set, const Stream *stream, Chunk *scratch)
{
    const Record *first = stream->is_fleeting && set->streams.count > FEW_STREAMS
                              ? stream->peek(stream, scratch)
                              : NULL;
    return first ? stamp_of(first, &(const Clock *){NULL}).order_ns : INT64_MIN;
}

void merge_start_at(Merge *merge, const TraceSet *set, Extents *extents, const Filter *sieve,
                    int64_t from_ns)
{
    size_t streams = set->streams.count;
    if (streams > FEW_STREAMS && !has_fleeting_streams(set))
        extents_find(extents, set);
    size_t at_once = extents->of_streams ? extents->most_at_once : streams;
    *merge = (Merge){
        .set = set,
        .rules = {.sieve = sieve, .from_ns = from_ns, .quota = MEMORY_FOR_RUNS / (at_once + 1) + 1},
        .reads_ahead = at_once <= MOST_READ_AHEAD && streams && crew_size(set->crew) > 1,
        .cursors = must_reallocate(NULL, streams * sizeof *merge->cursors),
        .heap = must_reallocate(NULL, streams * sizeof(Cursor *)),
    };
    pthread_mutex_init(&merge->rules.lock, NULL);
    Chunk scratch = {0};
    for (size_t i = 0; i < streams; i++) {
        const Stream *stream = set->streams.items[i];
        const Extent *extent = extents->of_streams ? &extents->of_streams[i] : NULL;
        if (extent && (!extent->last_thread || extent->last.order_ns < from_ns))
            continue;
        int64_t order_ns =
            extent ? extent->first.order_ns : earliest_order_ns(set, stream, &scratch);
        merge->cursors[merge->cursor_count++] =
            (Cursor){.order_ns = order_ns, .rank = (int64_t)i, .stream = i};
        merge->chunk_total += stream->chunk_count;
    }
    chunk_free(&scratch);
    sort_items(merge->cursors, merge->cursor_count, sizeof *merge->cursors, compare_starts);
}

void merge_start(Merge *merge, const TraceSet *set)
{
    Extents extents = {0};
    merge_start_at(merge, set, &extents, NULL, INT64_MIN);
    extents_free(&extents);
}

void merge_end(Merge *merge)
{
    for (size_t i = 0; i < merge->prepared; i++)
        release(merge, &merge->cursors[i]);
    free(merge->cursors);
    free(merge->heap);
    run_rules_free(&merge->rules);
}
