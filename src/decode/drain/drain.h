/* Moves the records of one pool into the segments of a repository. Times are monotonic. */
#ifndef DECODE_DRAIN_DRAIN_H
#define DECODE_DRAIN_DRAIN_H

#include "decode/drain/repository.h"
#include "decode/read/tail.h"

#define LONGEST_PAUSE_NS (NS_PER_SECOND / 10)

typedef struct Drain Drain;

/* Of tracepoints' records. Each that was written is in just one count. */
typedef struct DrainTally {
    uint64_t taken;     /* into a segment */
    uint64_t missed;    /* overwritten or dropped before the drain came to it */
    uint64_t unwritten; /* read, but there was no room for it */
} DrainTally;

/*
 * It goes on from what the repository has of the same run, and adds to the tally, which several may
 * share. Returns NULL after a report, with the status.
 */
Drain *drain_open(Repository *repository, const char *path, DrainTally *tally, Status *status);
/* Takes what is left, unless the run was over. Returns false if the pool could not be read. */
bool drain_close(Drain *drain);

const Trace *drain_trace(const Drain *drain);
Tail *drain_tail(const Drain *drain);

/* When the next poll should come. An earlier one does no harm. */
int64_t drain_due_ns(const Drain *drain);
/* Returns false once the run is over. */
bool drain_poll(Drain *drain);

#endif
