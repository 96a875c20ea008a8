/* A record with its time, its tracepoint and its values: what filters and output formats take. */
#ifndef DECODE_BIND_BOUND_RECORD_H
#define DECODE_BIND_BOUND_RECORD_H

#include "decode/bind/points.h"

typedef struct BoundRecord {
    const Record *record;
    int64_t time_ns;
    const Point *point; /* NULL for a notice */
    TdfMessage *values; /* valid if the point has a plan */
    Problem problem;
    bool has_pair_duration; /* then --where takes the next for `duration` */
    int64_t pair_duration_ns;
} BoundRecord;

/* Room for the values of any record. Each thread that decodes needs its own. */
TdfMessage *record_values_new(Arena *arena);

static inline const Trace *trace_of(const BoundRecord *bound)
{
    return bound->record->thread->trace;
}

/* Fills in the values and the problem, once the point is known. */
static inline void read_values(BoundRecord *bound)
{
    const Point *point = bound->point;
    const Record *record = bound->record;
    bound->problem = is_emptied(record) ? PROBLEM_NONE : point->problem;
    if (!point->plan)
        return;
    const Trace *trace = point->module->trace;
    bound->values->plan = point->plan;
    bound->values->ticks_per_second = trace->ticks_per_second;
    TdfStatus status = has_removals(record) ? read_remaining_values(bound->values, record)
                                            : tdf_message_read(bound->values, trace->encoding,
                                                               record->bytes, values_size(record));
    if (status == TDF_ERROR_TEMPLATE)
        bound->problem = PROBLEM_TEMPLATE;
    /* OMR records no arguments for a tracepoint that is switched on as "minimal". */
    else if (status != TDF_OK && (values_size(record) || (trace->encoding & TDF_ENCODING_NATIVE)))
        bound->problem = PROBLEM_MISFIT;
}

/* Of a timed event, whose record is stamped with its end. 0 for any other. */
static inline int64_t duration_ns_of(const BoundRecord *bound)
{
    if (!bound->point || !is_timed(bound->point))
        return 0;
    uint64_t ticks = tdf_message_duration(bound->values);
    int64_t duration = clock_span_ns(&trace_of(bound)->clock, (int64_t)(ticks & INT64_MAX));
    return duration < bound->time_ns ? duration : bound->time_ns;
}

/* The text of a record of application trace, which passes for its one argument. */
#define APPLICATION_ARGUMENT "text"

static inline size_t application_text_length(const Record *record)
{
    return strnlen((const char *)record->bytes, values_size(record));
}

/* Adds the record's message, or says why there is none. It is not escaped. */
void add_message(Buffer *out, const BoundRecord *bound);
/* Adds a field's value as its meaning has it: "busy", "read|sync", "192.0.2.1". Not escaped. */
void add_value_text(Buffer *out, const TdfMessage *values, uint32_t index);
void add_hex_bytes(Buffer *out, const void *bytes, size_t size, const char *separator);

#endif
