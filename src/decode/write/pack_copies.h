/*
 * The traces as a pack has them. They are copies, since they differ from those that are being read:
 * none is running, they list no module, and their records may have another encoding.
 */
#ifndef DECODE_WRITE_PACK_COPIES_H
#define DECODE_WRITE_PACK_COPIES_H

#include "decode/read/trace.h"
#include "decode/stack.h"

typedef struct TraceCopies {
    Trace *traces; /* these three go by index */
    TraceProcess *processes;
    TraceThread **threads;
    Map crashes;
} TraceCopies;

TraceCopies copy_traces(const TraceSet *set, unsigned added_encoding);

/* The record with the copies of its thread and of any crash. Its module is left to the caller. */
Record record_in_copies(const TraceCopies *copies, Record record);

#endif
