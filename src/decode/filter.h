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
    bool looks_at_points;
    Buffer scratch;
} Filter;

/* Its range of time is open, and it has met no thread. */
void filter_init(Filter *filter, const Filters *filters, Points *points);
void filter_free(Filter *filter);
/* For each thread before its records, and again when it is renamed. */
void filter_meet(Filter *filter, const TraceThread *thread);
/* Warns of the threads that were asked for and never met. */
void filter_report_unknown_threads(const Filter *filter);
/* By index, for a set that does not grow. It warns of the names that no thread has. */
bool *find_wanted_threads(StringList names, Points *points);

bool filter_can_reject(const Filter *filter);

static inline bool filter_wants_thread(const Filter *filter, const Record *record)
{
    return filter->thread_wanted.items[record->thread->index];
}

static inline bool is_in_scope(const Filter *filter, const BoundRecord *bound)
{
    return filter_wants_thread(filter, bound->record) && bound->time_ns >= filter->since &&
           bound->time_ns <= filter->until;
}

/* The part that goes by the tracepoint. It reads the values only if they decide. */
__attribute__((always_inline)) static inline bool point_passes(const Filter *filter,
                                                               BoundRecord *bound, Buffer *scratch)
{
    const Point *point = bound->point;
    if (!point->selected.on)
        return false;
    bool has_threshold = point->selected.threshold_ns && is_timed(point);
    bool has_condition = point->condition && !filter->points->defers_where;
    if (has_threshold || has_condition)
        read_values(bound);
    return (!has_threshold || (uint64_t)duration_ns_of(bound) >= point->selected.threshold_ns) &&
           (!has_condition || where_matches(point->condition, bound, scratch));
}

/* Finds the record's point, and returns whether it passes all filters but --last. */
__attribute__((always_inline)) static inline bool filter_matches(Filter *filter, BoundRecord *bound)
{
    bound->point = NULL;
    bound->problem = PROBLEM_NONE;
    if (!is_in_scope(filter, bound))
        return false;
    if (bound->record->type != RECORD_TRACEPOINT)
        return true;
    bound->point = points_find(filter->points, bound->record);
    return point_passes(filter, bound, &filter->scratch);
}

/* For any thread. It needs no time, and spares notices, and points that are yet to be found. */
__attribute__((always_inline)) static inline bool
filter_surely_rejects(const Filter *filter, BoundRecord *bound, Buffer *scratch)
{
    if (bound->record->type != RECORD_TRACEPOINT)
        return false;
    if (!filter_wants_thread(filter, bound->record))
        return true;
    bound->point = points_peek(filter->points, bound->record);
    return bound->point && !point_passes(filter, bound, scratch);
}

#endif
