/*
 * The one pairing of entries with exits.
 *
 * Definitions do not say which exit ends which entry, so names decide. A *family* is the
 * tracepoints of a module that share a *stem*: Trc_open_Entry, Trc_open_Exit1 and so on. Entries
 * and exits whose names match nothing form one more family. Each thread has a stack of open
 * entries. An exit closes the innermost one of its family, and abandons those inside that, whose
 * exits never came. So a missing record does not shift all the others.
 */
#ifndef DECODE_SPANS_H
#define DECODE_SPANS_H

#include "decode/bind/bound_record.h"
#include "decode/by_thread.h"

/* A thread's stack is limited, so that missing exits cannot use up time and memory. */
enum { SPANS_DEPTH = 256, SPANS_OUTER = 64, SPANS_FORGOTTEN = 128 };

typedef struct Spans {
    Arena *arena;
    ARRAY_OF(struct OpenEntries) threads; /* by index */
    Map families;                         /* module and stem -> Family */
    ARRAY_OF(struct Member) members;      /* by the index of a point */
    /* What the trace recorded. If it is set, an entry whose exits were all off opens nothing. */
    const char *recorded;
    bool keeps_innermost; /* of too many open entries; otherwise the new ones pair with nothing */
} Spans;

typedef enum SpanRole {
    SPAN_NONE,
    SPAN_OPENS,
    SPAN_CLOSES,
    /* With keeps_innermost: it opens, once the SPANS_FORGOTTEN after the SPANS_OUTER are gone. */
    SPAN_DISPLACES,
} SpanRole;

/* What a record does to its thread's stack. */
typedef struct SpanStep {
    SpanRole role;
    size_t depth;     /* of the entries that stay open around the record */
    size_t abandoned; /* entries that end before it, without an exit */
} SpanStep;

void spans_init(Spans *spans, const TraceSet *traces);
/* For a thread that is new since then. It has no open entries. */
void spans_meet(Spans *spans, const TraceThread *thread);
/* Takes each record in turn. A notice of lost records abandons all of its thread's entries. */
SpanStep spans_step(Spans *spans, const BoundRecord *bound);
/* How many of a thread's entries are open. */
size_t spans_depth(const Spans *spans, const TraceThread *thread);

/* The length of what an entry's name has in common with its exits, or else of its whole name. */
size_t span_name_length(Spans *spans, const Point *point);

#endif
