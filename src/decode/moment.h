/* The times that --since and --until take. */
#ifndef DECODE_MOMENT_H
#define DECODE_MOMENT_H

#include "decode/calendar.h"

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
