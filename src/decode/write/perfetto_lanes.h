/* Viewers drop a slice that crosses another on its track. These find one where it does not. */
#ifndef DECODE_WRITE_PERFETTO_LANES_H
#define DECODE_WRITE_PERFETTO_LANES_H

#include "decode/write/perfetto_tracks.h"

typedef struct Interval {
    int64_t start_ns;
    int64_t end_ns;
} Interval;

/* A track, and when a slice is on it. */
typedef struct Lane {
    const Track *track;
    Interval busy;
} Lane;

/* Those of a thread's spans and timed events, which come in the order of their ends. */
typedef struct TimedLanes {
    const Track *nesting;
    ARRAY_OF(Lane) outermost; /* of the slices there, the earliest first */
    ARRAY_OF(Lane) others;    /* each with its last slice, the earliest end first */
    size_t count;
} TimedLanes;

const Track *place_timed(Tracks *tracks, TimedLanes *lanes, const TraceThread *thread,
                         Interval slice);

/* Those of a process's keyed pairs of one name. A pair has its lane to itself while it is open. */
typedef struct KeyedLanes {
    const char *name;
    uint32_t pid;
    ARRAY_OF(Lane) idle;
    size_t count;
} KeyedLanes;

const Track *take_lane(Tracks *tracks, KeyedLanes *lanes, int64_t time_ns);
void return_lane(Tracks *tracks, KeyedLanes *lanes, Lane lane);

#endif
