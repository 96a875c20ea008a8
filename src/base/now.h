/* The time, in nanoseconds. */
#ifndef BASE_NOW_H
#define BASE_NOW_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000
#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_DAY (NS_PER_SECOND * 3600 * 24)

static inline int64_t now_by(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t monotonic_ns(void)
{
    return now_by(CLOCK_MONOTONIC);
}

/* Since 1970. */
static inline int64_t wall_ns(void)
{
    return now_by(CLOCK_REALTIME);
}

#endif
