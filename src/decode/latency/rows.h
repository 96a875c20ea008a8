/* The table of latencies: a row for each name, or for each name and value of --by. */
#ifndef DECODE_LATENCY_ROWS_H
#define DECODE_LATENCY_ROWS_H

#include "decode/latency/call.h"
#include "decode/latency/histogram.h"
#include "decode/spans.h"

/* Those that come later share a row. */
enum { MOST_METHODS = 10000, MOST_VALUES = 10000, MOST_VALUES_OF_NAME = 1000 };
enum { MOST_VALUE_LENGTH = 200 };

typedef struct Row {
    const struct CallName *name;
    const char *value; /* NULL if it is not split, or its calls have no such argument */
    size_t value_length;
    bool is_number;
    bool is_rest; /* of the values */
    Histogram durations;
    uint64_t total_ns;
    uint64_t self_ns;
    size_t order;
} Row;

typedef struct CallName {
    const char *module;
    const char *text;
    Row *unsplit;
    Row *rest;
    size_t values;
    uint64_t total_ns;
    uint64_t without_exit;
    uint64_t without_entry;
    size_t order;
} CallName;

typedef struct Rows {
    Arena *arena;
    Spans *spans;
    const char *by; /* NULL for none */
    ARRAY_OF(CallName *) names;
    ARRAY_OF(Row *) all;
    ARRAY_OF(struct PointRows) points; /* by index */
    Map by_name;
    Map by_method;
    Map by_value;
    Buffer key;
} Rows;

void rows_init(Rows *rows, Spans *spans, const char *by);
/* Of the call that a record begins or ends. `identity` is the pair's, or 0 if it has none. */
CallName *name_of_call(Rows *rows, const BoundRecord *bound, uint64_t identity);
/* Needs the values of both records only for --by. */
void rows_add(Rows *rows, const Call *call);
/* Puts the names with the most time first, and their rows likewise. No more can be added. */
void rows_finish(Rows *rows);

/*
 * Returns NULL if --by is a name that calls of the points' modules have. Otherwise it returns a
 * hint, which may be empty.
 */
const char *hint_for_unknown_argument(const char *by, const Points *points);

#endif
