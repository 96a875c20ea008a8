/* Gives the unnamed threads of an OMR trace the names that a javacore has for them. */
#ifndef DECODE_READ_OMR_NAMES_H
#define DECODE_READ_OMR_NAMES_H

#include "decode/read/javacore.h"
#include "decode/read/omr.h"

/* A thread of the trace, and what its buffers say about who it was. */
typedef struct ThreadIdentity {
    TraceThread *thread;
    uint64_t handle; /* its omrthread_t, or 0 */
    uint64_t last_ticks;
    bool is_several;    /* threads that had the id in turn, and that the trace names alike */
    bool is_superseded; /* a later thread had both its id and its handle */
} ThreadIdentity;

typedef struct Roster {
    OmrTrace *omr;
    ARRAY_OF(ThreadIdentity) identities;
    int64_t end_ms; /* the latest time in its buffers, since 1970 */
} Roster;

size_t count_unnamed_threads(const Trace *trace);

/* Reads the header of each buffer of a finished trace. */
Roster read_roster(Arena *arena, OmrTrace *omr);

/* Ids are addresses that repeat from run to run, so only a thread's handle confirms one. */
typedef struct Overlap {
    size_t ids;
    size_t threads;
} Overlap;

Overlap overlap_with(const Roster *roster, const Javacore *javacore);

/* Call it before any record is read. Returns how many threads it has named. */
size_t adopt_names(const Roster *roster, const Javacore *javacore);

#endif
