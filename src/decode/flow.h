/* The one stream between readers and writers: the records that pass the filters, in order. */
#ifndef DECODE_FLOW_H
#define DECODE_FLOW_H

#include "decode/delay.h"
#include "decode/merge.h"

typedef struct FlowHooks {
    void *context;
    /* Hears each notice that is read, before the filters. If it returns false, the flow ends. */
    bool (*on_notice)(void *context, const Record *notice);
    /* Hears each record that the filters reject, so none is passed over unread. May be NULL. */
    void (*on_rejected)(void *context, BoundRecord *bound);
    void (*on_progress)(uint64_t done, uint64_t total); /* may be NULL */
} FlowHooks;

typedef struct Flow {
    Filter filter;
    FlowHooks hooks;
    Extents extents;
    int64_t from_ns;  /* the order at which reading starts */
    uint64_t to_skip; /* of the records that pass the rest, for --last */
    Merge merge;
    Delay *delay;        /* NULL unless the selection has a threshold */
    bool is_drained;     /* all that is left of this pass waits there */
    bool favours_latest; /* see Merge; set it before flow_start */
    uint64_t chunks_shown;
    ARRAY_OF(uint64_t) latest_ticks; /* of a record, by process, whether it passes or not */
} Flow;

/* It reads what it must to resolve the times and --last. */
void flow_open(Flow *flow, const Filters *filters, Points *points, Calendar *calendar,
               FlowHooks hooks);
void flow_close(Flow *flow);
/* For a thread that is new or renamed since then. */
void flow_meet(Flow *flow, const TraceThread *thread, Meeting meeting);

/* Goes through the streams that the set has now. A second time, --last is over. */
void flow_start(Flow *flow);
/* Fills in the record, its time and its point, but not always its values. False after the last. */
bool flow_next(Flow *flow, BoundRecord *bound);
void flow_end(Flow *flow);

#endif
