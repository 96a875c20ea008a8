#include "decode/extents.h"

#include <stdlib.h>

static const Stamp before_all = {INT64_MIN, INT64_MIN};

static void raise_stamp(Stamp *latest, Stamp stamp)
{
    latest->order_ns = stamp.order_ns > latest->order_ns ? stamp.order_ns : latest->order_ns;
    latest->time_ns = stamp.time_ns > latest->time_ns ? stamp.time_ns : latest->time_ns;
}

/* Returns whether the chunk has a tracepoint's record. The time of a notice may be only a guess. */
static bool raise_to_chunk(Stamp *latest, const Chunk *chunk)
{
    const Clock *piece = NULL;
    bool has_tracepoint = false;
    for (size_t i = 0; i < chunk->count; i++) {
        raise_stamp(latest, stamp_of(&chunk->records[i], &piece));
        has_tracepoint |= chunk->records[i].type == RECORD_TRACEPOINT;
    }
    return has_tracepoint;
}

static void read_into(Chunk *chunk, const Stream *stream, size_t index)
{
    chunk_clear(chunk);
    stream->read_chunk(stream, index, chunk);
}

static Extent extent_of(const Stream *stream, Chunk *chunk)
{
    Extent extent = {.last = before_all};
    size_t read = 0;
    for (chunk_clear(chunk); chunk->count == 0 && read < stream->chunk_count; read++)
        read_into(chunk, stream, read);
    if (chunk->count == 0)
        return extent;
    extent.first = stamp_of(chunk->records, &(const Clock *){NULL});
    bool is_found = false;
    for (size_t end = stream->chunk_count; end >= read && !is_found; end--) {
        if (read < stream->chunk_count)
            read_into(chunk, stream, end - 1);
        is_found = raise_to_chunk(&extent.last, chunk);
        if (chunk->count && !extent.last_thread) {
            extent.last_thread = chunk->records[chunk->count - 1].thread;
            extent.last_ticks = chunk->records[chunk->count - 1].ticks;
        }
    }
    raise_stamp(&extent.last, extent.first);
    return extent;
}

typedef struct Search {
    const TraceSet *set;
    Extent *extents;
} Search;

static void find_some(void *context, size_t first, size_t end)
{
    const Search *search = context;
    Chunk chunk = {0};
    for (size_t i = first; i < end; i++)
        search->extents[i] = extent_of(search->set->streams.items[i], &chunk);
    chunk_free(&chunk);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static size_t count_overlap(int64_t *starts, int64_t *ends, size_t count)
{
    sort_items(starts, count, sizeof *starts, compare_times);
    sort_items(ends, count, sizeof *ends, compare_times);
    size_t most = 0;
    for (size_t started = 0, ended = 0; started < count; started++) {
        while (ends[ended] < starts[started])
            ended++;
        most = started + 1 - ended > most ? started + 1 - ended : most;
    }
    return most;
}

bool has_fleeting_streams(const TraceSet *set)
{
    size_t i = 0;
    while (i < set->streams.count && !set->streams.items[i]->is_fleeting)
        i++;
    return i < set->streams.count;
}

void extents_find(Extents *extents, const TraceSet *set)
{
    size_t count = set->streams.count;
    if (extents->of_streams)
        return;
    *extents = (Extents){.of_streams = must_reallocate(NULL, (count + 1) * sizeof(Extent))};
    crew_divide(set->crew, count, find_some, &(Search){set, extents->of_streams});
    int64_t *times = must_reallocate(NULL, (2 * count + 1) * sizeof *times);
    size_t found = 0;
    for (const Extent *extent = extents->of_streams; extent < extents->of_streams + count;
         extent++) {
        if (!extent->last_thread)
            continue;
        if (found == 0 || extent->first.order_ns < extents->first.order_ns)
            extents->first = extent->first;
        if (found == 0)
            extents->last = extent->last;
        raise_stamp(&extents->last, extent->last);
        times[found] = extent->first.order_ns;
        times[count + found++] = extent->last.order_ns;
    }
    extents->most_at_once = count_overlap(times, times + count, found);
    free(times);
}

void extents_free(Extents *extents)
{
    free(extents->of_streams);
    extents->of_streams = NULL;
}

/* The first chunk from `index` on that has a say, if it is all earlier than that. Or else `end`. */
static size_t earlier_chunk(const Stream *stream, size_t index, size_t end, int64_t order_ns,
                            Chunk *scratch)
{
    for (; index < end; index++) {
        Stamp latest = before_all;
        read_into(scratch, stream, index);
        if (raise_to_chunk(&latest, scratch))
            return latest.order_ns < order_ns ? index : end;
    }
    return end;
}

size_t seek_chunk(const Stream *stream, int64_t order_ns, Chunk *scratch)
{
    size_t low = 0;
    for (size_t high = stream->chunk_count, stride = 1; low < high;) {
        size_t half = (high - low + 1) / 2;
        size_t probe = high - (stride < half ? stride : half);
        size_t earlier = earlier_chunk(stream, probe, high, order_ns, scratch);
        if (earlier < high)
            low = earlier + 1;
        else
            high = probe;
        stride += stride < half ? stride : 0;
    }
    return low;
}
