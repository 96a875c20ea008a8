/* From a trace's ticks to wall time, and from that to text. */
#ifndef DECODE_CLOCK_H
#define DECODE_CLOCK_H

#include "base/buffer.h"

#include <stdbool.h>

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

/* A time zone, and the text of the second last formatted in it. Zero-initialised, it is UTC. */
typedef struct Calendar {
    bool is_local;
    int offset_minutes;
    int64_t second; /* plus one */
    char date_time[sizeof "2000-01-01T00:00:00"];
    char zone[sizeof "+00:00"];
} Calendar;

/* Takes UTC, local, or an offset such as +05:30. */
bool parse_time_zone(const char *text, Calendar *calendar);

/* 12:34:56.123456789 */
void add_time_of_day(Buffer *out, Calendar *calendar, int64_t ns);
/* RFC 3339, with nanoseconds. */
void add_date_time(Buffer *out, Calendar *calendar, int64_t ns);

typedef enum MomentKind {
    MOMENT_NONE,
    MOMENT_ABSOLUTE,
    MOMENT_TIME_OF_DAY,
    MOMENT_AFTER_START,
    MOMENT_BEFORE_END,
} MomentKind;

/* A bound of a time range, as the user gave it. */
typedef struct Moment {
    MomentKind kind;
    int64_t ns;
} Moment;

/* Whether resolve_moment looks at the times of the records. */
static inline bool needs_records(Moment moment)
{
    return moment.kind == MOMENT_TIME_OF_DAY || moment.kind == MOMENT_BEFORE_END;
}

/* Takes 2026-01-31T12:00:00.5Z, with or without the zone; 12:00:00.5; +1.5s; or -200ms. */
bool parse_moment(const char *text, const Calendar *calendar, Moment *moment);
/* A time of day is the one nearest to the records, which go from `first` to `last`. */
int64_t resolve_moment(Moment moment, Calendar *calendar, int64_t start, int64_t first,
                       int64_t last);

#endif
