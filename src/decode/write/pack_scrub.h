/* Takes out of records what a pack must not hold, and keeps the account of it. */
#ifndef DECODE_WRITE_PACK_SCRUB_H
#define DECODE_WRITE_PACK_SCRUB_H

#include "decode/bind/bound_record.h"

/* Zero-initialise it, except for the first three. */
typedef struct Scrubber {
    Arena *arena;
    bool keeps_secrets;
    bool lists_removals; /* as the traces of the pack do, unless nothing is ever to go */
    ARRAY_OF(struct Tally *) tallies; /* by point */
    Buffer room;
} Scrubber;

/*
 * The record of a tracepoint as the pack may hold it, valid until the next call. `secrets` may be
 * NULL. If it redacts, the strings and blobs go too. The bytes of a record that no catalog explains
 * might be anything, so they all go. It overwrites the bound values.
 */
Record scrub(Scrubber *scrubber, const BoundRecord *bound, const FieldSet *secrets, bool redacts);

/* A phrase for each tracepoint and argument of the trace that was removed, or kept on request. */
StringList scrubbed_phrases(const Scrubber *scrubber, const Trace *trace);

#endif
