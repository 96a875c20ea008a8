/* Which records a command is about. Every command that reads traces takes the same filters. */
#ifndef DECODE_FILTER_H
#define DECODE_FILTER_H

#include "decode/bind/bound_record.h"
#include "decode/by_thread.h"
#include "decode/moment.h"

/* As the user gave them. */
typedef struct Filters {
    const char *selection; /* NULL for all */
    const Where *where;    /* NULL for all; it reaches the points by way of the catalogs */
    StringList threads;    /* ids or names; none for all */
    Moment since;
    Moment until;
    bool has_last;
    uint64_t last;
    int64_t now_ns; /* if more records and threads are to come, it stands for the end; or else 0 */
} Filters;

/* The same, resolved against the traces. */
typedef struct Filter {
    Points *points; /* which apply the selection */
    StringList threads;
    bool *was_met;                /* for each of those */
    ARRAY_OF(bool) thread_wanted; /* by index */
    int64_t since;
    int64_t until;
    uint64_t to_skip; /* of the records that pass the rest */
} Filter;

/* It reads the traces through if a time or --last depends on their records. */
void filter_init(Filter *filter, const Filters *filters, Points *points, Calendar *calendar);
/* For a thread that is new or renamed since then. */
void filter_meet(Filter *filter, const TraceThread *thread);
/* Warns of the threads that were asked for and never met. Without now_ns, filter_init does it. */
void filter_report_unknown_threads(const Filter *filter);
/* Keeps only the choice of threads, for the notices that follow all records. */
void filter_open_range(Filter *filter);

/* Binds a record, and returns whether it passes all filters but --last. */
__attribute__((always_inline)) static inline bool filter_matches(const Filter *filter,
                                                                 BoundRecord *bound)
{
    const Record *record = bound->record;
    bound->point = NULL;
    bound->problem = PROBLEM_NONE;
    if (!filter->thread_wanted.items[record->thread->index] || bound->time_ns < filter->since ||
        bound->time_ns > filter->until)
        return false;
    if (record->type != RECORD_TRACEPOINT)
        return true;
    const Point *point = bound->point = points_find(filter->points, record);
    if (!point->selected.on)
        return false;
    read_values(bound);
    if (point->condition && !filter->points->defers_where &&
        !where_matches(point->condition, bound, NULL))
        return false;
    return !point->selected.threshold_ns || !is_timed(point) ||
           (uint64_t)duration_ns_of(bound) >= point->selected.threshold_ns;
}

/* The same with --last, so the records must come in order. */
__attribute__((always_inline)) static inline bool filter_passes(Filter *filter, BoundRecord *bound)
{
    if (!filter_matches(filter, bound))
        return false;
    if (filter->to_skip == 0)
        return true;
    filter->to_skip -= bound->point != NULL;
    return false;
}

#endif
