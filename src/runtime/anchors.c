/*
 * The series of anchors by which a reader turns ticks into wall time.
 *
 * The first thread to record in an epoch adds one. To cover a run of any length in a fixed space,
 * they thin out with age: the latest few are kept, and each *tier* keeps one for each of its last
 * 16 intervals, which are 16 times as long as those of the tier before. When the wall clock has
 * been stepped or the machine suspended, the anchors on both sides of that are kept apart from the
 * rest. An anchor's place follows from its time, so writers need not agree on anything.
 */
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

enum {
    RECENT = 4,
    TIERS = 5,
    TIER_BITS = 4,
    FIRST_INTERVAL_BITS = 30, /* of nanoseconds: about a second */
    FIRST_STEP = RECENT + (TIERS << TIER_BITS),
    STEPS = ANCHOR_COUNT - FIRST_STEP,
};

/* All zeros if it is absent or torn. */
static Anchor load_anchor(const StoredAnchor *stored)
{
    Anchor anchor = {LOAD(&stored->ticks), LOAD(&stored->monotonic_ns), LOAD(&stored->wall_ns)};
    return LOAD(&stored->check) == anchor_check(anchor) ? anchor : (Anchor){0};
}

static void store_anchor(StoredAnchor *stored, Anchor anchor)
{
    STORE(&stored->ticks, anchor.ticks);
    STORE(&stored->monotonic_ns, anchor.monotonic_ns);
    STORE(&stored->wall_ns, anchor.wall_ns);
    STORE(&stored->check, anchor_check(anchor));
}

static Anchor latest_anchor(const Pool *pool)
{
    Anchor latest = {0};
    for (size_t i = 0; i < RECENT; i++) {
        Anchor anchor = load_anchor(&pool->anchors[i]);
        latest = anchor.ticks > latest.ticks ? anchor : latest;
    }
    return latest;
}

uint64_t tdfrt__pool_ticks(const Pool *pool, uint64_t ticks)
{
    return ticks + ((uint64_t)LOAD(&pool->header->tick_offset) << 32);
}

/* Some machines restart the counter when they wake. The offset then carries the ticks on. */
static Anchor read_anchor_after(const Pool *pool, Anchor before)
{
    uint32_t offset = LOAD(&pool->header->tick_offset);
    Anchor anchor = tdfrt__read_anchor();
    uint64_t ticks = anchor.ticks + ((uint64_t)offset << 32);
    if (ticks + (1U << EPOCH_SHIFT) < before.ticks)
        SWAP(&pool->header->tick_offset, &offset,
             offset + (uint32_t)((before.ticks - ticks) >> 32) + 2);
    anchor.ticks = tdfrt__pool_ticks(pool, anchor.ticks);
    return anchor;
}

uint64_t tdfrt__add_anchor(Pool *pool)
{
    Anchor before = latest_anchor(pool);
    Anchor anchor = read_anchor_after(pool, before);
    if (before.ticks && has_step_between(before, anchor)) {
        uint32_t next = ADD(&pool->header->step_anchors, 2);
        store_anchor(&pool->anchors[FIRST_STEP + next % STEPS], before);
        store_anchor(&pool->anchors[FIRST_STEP + (next + 1) % STEPS], anchor);
    }
    for (unsigned tier = 0; tier < TIERS; tier++) {
        unsigned shift = FIRST_INTERVAL_BITS + tier * TIER_BITS;
        uint64_t interval = anchor.monotonic_ns >> shift;
        StoredAnchor *stored =
            &pool->anchors[RECENT + (tier << TIER_BITS) + interval % (1U << TIER_BITS)];
        Anchor held = load_anchor(stored);
        if (!held.ticks || held.monotonic_ns >> shift != interval)
            store_anchor(stored, anchor);
    }
    store_anchor(&pool->anchors[epoch_of(anchor.ticks) % RECENT], anchor);
    return anchor.ticks;
}

uint64_t tdfrt__keep_time(Pool *pool)
{
    uint64_t now = tdfrt__pool_ticks(pool, tdfrt_now());
    Anchor recent = load_anchor(&pool->anchors[epoch_of(now) % RECENT]);
    return epoch_of(recent.ticks) == epoch_of(now) ? now : tdfrt__add_anchor(pool);
}
