/*
 * The filters that go by whole calls, after the pairing. Of a selection, the last term decides that
 * matches the entry, the exit or their stem. A thread or --where may match at either end.
 */
#ifndef DECODE_LATENCY_CHOICE_H
#define DECODE_LATENCY_CHOICE_H

#include "decode/filter.h"
#include "decode/latency/call.h"

typedef struct Choice {
    Points *points;
    Points *selecting;         /* has only the selection, for text catalogs */
    const bool *thread_wanted; /* by index */
    bool starts_with_all;
    ARRAY_OF(bool) has_matched;      /* by term */
    ARRAY_OF(struct LastTerm) terms; /* by point */
    Buffer scratch;
} Choice;

/* The points must be free of the selection, and defer --where. */
void choice_init(Choice *choice, const Filters *filters, Points *points);
/* Needs the values of both records only if there is a --where. */
bool is_chosen(Choice *choice, const Call *call);
/* Warns of what has matched nothing, and frees it. */
void choice_finish(Choice *choice);

#endif
