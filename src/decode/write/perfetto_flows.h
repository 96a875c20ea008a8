/* Arrows between the events of a process that have a key of the same name and value. */
#ifndef DECODE_WRITE_PERFETTO_FLOWS_H
#define DECODE_WRITE_PERFETTO_FLOWS_H

#include "decode/write/perfetto_tracks.h"

/* Where an event starts. A viewer fastens an arrow to what it finds there. */
typedef struct Anchor {
    const Track *track;
    int64_t time_ns;
} Anchor;

/* Those of a point. */
typedef ARRAY_OF(struct FlowKey) FlowKeys;

/* Zero-initialise it. */
typedef struct Flows {
    struct Chain *chains; /* NULL until there is a key */
    uint64_t last_id;
} Flows;

FlowKeys flow_keys_of(Arena *arena, const Point *point);
/* For the event that was just written. */
void link_keys(Flows *flows, const Tracks *tracks, const FlowKeys *keys, const TdfMessage *values,
               Anchor anchor);

#endif
