/*
 * Turns a pool's anchors into a clock of straight pieces.
 *
 * Between two anchors, time is interpolated. Where the wall clock was stepped or the machine slept
 * between them, each is instead extrapolated at the run's mean rate, and they meet where the later
 * one's epoch begins: a record of that epoch would have been the one to add it.
 */
#include "decode/read/pool.h"

/* Anchors that are closer say less about the rate than their noise does. */
enum { LEAST_DISTANCE_NS = 50000 };

typedef ARRAY_OF(Anchor) Anchors;

static int compare_anchors(const void *a, const void *b)
{
    return COMPARE(((const Anchor *)a)->ticks, ((const Anchor *)b)->ticks);
}

static bool is_smooth(Anchor a, Anchor b)
{
    return !has_step_between(a, b) && b.monotonic_ns >= a.monotonic_ns;
}

static Anchors read_anchors(const PoolTrace *pool, Arena *arena)
{
    const NativeTrace *native = &pool->native;
    const Region *region = &pool->regions[REGION_ANCHORS];
    Anchors anchors = {0};
    *ARRAY_ADD(arena, &anchors) = load_anchor(native, &pool->header.start);
    Buffer bytes = {0};
    const uint8_t *stored = read_region(pool, REGION_ANCHORS, &bytes);
    for (uint32_t i = 0; i < region->count; i++, stored += region->entry_size)
        if (U64_OF(native, stored, StoredAnchor, check) ==
            anchor_check(load_anchor(native, stored)))
            *ARRAY_ADD(arena, &anchors) = load_anchor(native, stored);
    buffer_free(&bytes);
    ARRAY_SORT(&anchors, compare_anchors);

    size_t kept = 1;
    for (size_t i = 1; i < anchors.count; i++) {
        Anchor last = anchors.items[kept - 1];
        Anchor next = anchors.items[i];
        if (next.ticks > last.ticks &&
            (!is_smooth(last, next) || next.monotonic_ns - last.monotonic_ns >= LEAST_DISTANCE_NS))
            anchors.items[kept++] = next;
    }
    anchors.count = kept;
    return anchors;
}

static double mean_ns_per_tick(const Anchors *anchors)
{
    double ns = 0;
    double ticks = 0;
    for (const Anchor *a = anchors->items; a + 1 < anchors->items + anchors->count; a++) {
        if (is_smooth(a[0], a[1])) {
            ns += (double)(a[1].monotonic_ns - a[0].monotonic_ns);
            ticks += (double)(a[1].ticks - a[0].ticks);
        }
    }
    return ticks > 0 ? ns / ticks : 1;
}

static Clock piece_through(Anchor anchor, uint64_t from_ticks, double ns_per_tick)
{
    return (Clock){.base_ticks = anchor.ticks,
                   .base_ns = (int64_t)(anchor.wall_ns < LATEST_NS ? anchor.wall_ns : LATEST_NS),
                   .ns_per_tick = ns_per_tick,
                   .from_ticks = from_ticks};
}

static void set_clock(PoolTrace *pool, Anchors anchors, Arena *arena)
{
    Trace *trace = &pool->native.trace;
    double rate = HEADER_U32(pool, clock) == CLOCK_IS_COUNTER ? mean_ns_per_tick(&anchors) : 1;
    Clock *pieces = ARENA_NEW(arena, Clock, 2 * anchors.count);
    size_t count = 0;
    pieces[count++] = piece_through(anchors.items[0], 0, rate);
    const Anchor *a = anchors.items;
    for (; a + 1 < anchors.items + anchors.count; a++) {
        bool smooth = is_smooth(a[0], a[1]);
        double slope =
            (double)(int64_t)(a[1].wall_ns - a[0].wall_ns) / (double)(a[1].ticks - a[0].ticks);
        pieces[count++] = piece_through(a[0], a[0].ticks, smooth && slope > 0 ? slope : rate);
        uint64_t epoch_start = a[1].ticks >> EPOCH_SHIFT << EPOCH_SHIFT;
        if (!smooth)
            pieces[count++] =
                piece_through(a[1], epoch_start > a[0].ticks ? epoch_start : a[1].ticks, rate);
    }
    pieces[count++] = piece_through(*a, a->ticks, rate);
    join_clock_pieces(pieces, count);
    trace->clock = (Clock){.ns_per_tick = rate, .pieces = pieces, .piece_count = count};
    trace->start_ticks = HEADER_U64(pool, start.ticks);
}

void read_pool_clock(PoolTrace *pool)
{
    Arena *arena = pool->native.set->arena;
    set_clock(pool, read_anchors(pool, arena), arena);
}

/* The last one gives way to a later one until it is a second from the one before. */
static void add_anchor(GrowingClock *clock, Anchor anchor)
{
    const Anchor *end = clock->anchors + clock->count;
    if (clock->count >= 2 && is_smooth(end[-2], end[-1]) && is_smooth(end[-1], anchor) &&
        end[-1].monotonic_ns - end[-2].monotonic_ns < NS_PER_SECOND)
        clock->count--;
    if (clock->count == COUNT_OF(clock->anchors))
        memmove(clock->anchors, clock->anchors + 1, --clock->count * sizeof anchor);
    clock->anchors[clock->count++] = anchor;
}

void extend_pool_clock(PoolTrace *pool, GrowingClock *clock)
{
    Arena scratch = {0};
    Anchors stored = read_anchors(pool, &scratch);
    size_t known = 0;
    while (clock->count && known < stored.count &&
           stored.items[known].ticks <= clock->anchors[clock->count - 1].ticks)
        known++;
    bool is_first = clock->count == 0 && stored.count <= COUNT_OF(clock->anchors);
    for (size_t i = known; i < stored.count; i++) {
        if (is_first)
            clock->anchors[clock->count++] = stored.items[i];
        else
            add_anchor(clock, stored.items[i]);
    }
    if (known < stored.count) {
        arena_free(&clock->pieces);
        set_clock(pool, (Anchors){clock->anchors, clock->count, 0}, &clock->pieces);
        pool->native.trace.ticks_per_second = 1e9 / pool->native.trace.clock.ns_per_tick;
    }
    arena_free(&scratch);
}
