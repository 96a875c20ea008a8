/* From a trace's ticks to wall time. */
#ifndef DECODE_CLOCK_H
#define DECODE_CLOCK_H

#include "base/now.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times are held to the years 1970 to 2116, so that sums cannot overflow in a damaged trace. */
#define LATEST_NS (INT64_MAX / 2)

/* A straight line from ticks to wall time, or a series of them if the trace has many anchors. */
typedef struct Clock {
    uint64_t base_ticks;
    int64_t base_ns; /* since 1970 */
    double ns_per_tick;
    bool is_split;              /* ticks have seconds in the high word and nanoseconds in the low */
    bool is_counter;            /* ticks only order the records */
    const struct Clock *pieces; /* by rising ticks; they take the place of the base */
    size_t piece_count;

    /* Of a piece. */
    uint64_t from_ticks;
    uint64_t until_ticks;   /* 0 for no end */
    int64_t order_shift_ns; /* undoes the later steps back, so that records can be put in order */
} Clock;

static inline int64_t clock_span_ns(const Clock *clock, int64_t ticks)
{
    double ns = (double)ticks * clock->ns_per_tick;
    if (ns > (double)-LATEST_NS && ns < (double)LATEST_NS)
        return (int64_t)ns;
    return ns > 0 ? LATEST_NS : -LATEST_NS;
}

static inline uint64_t joined_ticks(uint64_t split)
{
    return (split >> 32) * NS_PER_SECOND + (uint32_t)split;
}

static inline bool piece_covers(const Clock *piece, uint64_t ticks)
{
    return ticks - piece->from_ticks <= piece->until_ticks - 1 - piece->from_ticks;
}

/* The straight line that holds for these ticks. */
static inline const Clock *clock_piece(const Clock *clock, uint64_t ticks)
{
    size_t low = 0;
    for (size_t high = clock->piece_count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        *(clock->pieces[middle].from_ticks <= ticks ? &low : &high) = middle;
    }
    return clock->piece_count ? &clock->pieces[low] : clock;
}

static inline int64_t piece_time_ns(const Clock *clock, uint64_t ticks)
{
    uint64_t since = clock->is_split ? joined_ticks(ticks) - joined_ticks(clock->base_ticks)
                                     : ticks - clock->base_ticks;
    int64_t time = clock->base_ns + clock_span_ns(clock, (int64_t)since);
    return time < 0 ? 0 : time < LATEST_NS ? time : LATEST_NS;
}

static inline int64_t clock_time_ns(const Clock *clock, uint64_t ticks)
{
    return piece_time_ns(clock_piece(clock, ticks), ticks);
}

/* Gives each piece its end, and the shift by which it comes before all later ones. */
static inline void join_clock_pieces(Clock *pieces, size_t count)
{
    for (size_t i = count ? count - 1 : 0; i-- > 0;) {
        const Clock *next = &pieces[i + 1];
        pieces[i].until_ticks = next->from_ticks;
        int64_t back =
            piece_time_ns(&pieces[i], next->from_ticks) - piece_time_ns(next, next->from_ticks);
        int64_t shift = next->order_shift_ns - (back > 0 ? back : 0);
        pieces[i].order_shift_ns = shift > -LATEST_NS ? shift : -LATEST_NS;
    }
}

#endif
