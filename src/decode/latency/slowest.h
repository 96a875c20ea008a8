/*
 * The slowest calls, and what happened inside them.
 *
 * The first pass keeps only their own records, in a heap. A second pass, over the time that they
 * cover, collects the records between those: the ones of the call's thread, and any of its process
 * that have its key. Of too many, those stay that border the longest silences, since the time went
 * there.
 */
#ifndef DECODE_LATENCY_SLOWEST_H
#define DECODE_LATENCY_SLOWEST_H

#include "decode/latency/call.h"

enum { MOST_SLOWEST = 10000, MOST_INSIDE = 20 };

typedef struct InnerRecord {
    RecordCopy copy;
    uint32_t depth;
    uint64_t omitted;   /* just before it */
    int64_t silence_ns; /* the longer of those before and after it */
} InnerRecord;

typedef struct SlowCall {
    RecordCopy first;
    RecordCopy last;
    bool is_pair;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t self_ns;
    uint64_t identity;
    bool is_keyed;
    uint64_t order;

    ARRAY_OF(InnerRecord) inside;
    uint64_t omitted;            /* after those */
    int64_t latest_ns;           /* of a record inside, kept or not */
    int64_t shortest_silence_ns; /* once it is full: a record must beat it to stay */
    bool has_begun;
} SlowCall;

/* Zero-initialise it, except for the first two. */
typedef struct Slowest {
    Arena *arena;
    size_t wanted;
    uint64_t offered;
    ARRAY_OF(SlowCall *) calls;
} Slowest;

/* Needs no values. */
void slowest_offer(Slowest *slowest, const Call *call);
/* Reads the traces again for what is inside, and puts the slowest first. */
void slowest_finish(Slowest *slowest, Points *points);

#endif
