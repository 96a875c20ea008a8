/* From a trace's ticks to wall time. */
#ifndef DECODE_CLOCK_H
#define DECODE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_SECOND INT64_C(1000000000)
/* Times are held to the years 1970 to 2116, so that sums cannot overflow in a damaged trace. */
#define LATEST_NS (INT64_MAX / 2)

typedef struct Clock {
    uint64_t base_ticks;
    int64_t base_ns; /* since 1970 */
    double ns_per_tick;
    bool is_split;   /* ticks have seconds in the high word and nanoseconds in the low */
    bool is_counter; /* ticks only order the records */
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

static inline int64_t clock_time_ns(const Clock *clock, uint64_t ticks)
{
    uint64_t since = clock->is_split ? joined_ticks(ticks) - joined_ticks(clock->base_ticks)
                                     : ticks - clock->base_ticks;
    int64_t time = clock->base_ns + clock_span_ns(clock, (int64_t)since);
    return time < 0 ? 0 : time < LATEST_NS ? time : LATEST_NS;
}

#endif
