/* Ties records to their tracepoints in the catalogs, and says once what does not fit. */
#ifndef DECODE_BIND_POINTS_H
#define DECODE_BIND_POINTS_H

#include "catalog/message.h"
#include "decode/bind/catalogs.h"
#include "decode/bind/removals.h"
#include "decode/read/trace.h"
#include "format/selection.h"

/* Why a record cannot be shown in full. */
typedef enum Problem {
    PROBLEM_NONE,
    PROBLEM_NO_CATALOG,
    PROBLEM_NO_TRACEPOINT,
    PROBLEM_MISFIT,
    PROBLEM_TEMPLATE,
    PROBLEM_TOO_NEW,
} Problem;

/* What is known of a trace's module. */
typedef struct Binding {
    Fit fit;
    bool is_application_trace;
    const char *assumed_groups; /* each after a comma; see assume_groups */
    bool problem_reported;
    bool blindness_reported; /* see where_bind */
} Binding;

/* The records of OMR's engine that no catalog describes. */
typedef enum BuiltIn { BUILT_IN_NONE, BUILT_IN_END_OF_THREAD, BUILT_IN_APPLICATION } BuiltIn;

/* The expression of --where, and what is left of it once a tracepoint is known. Neither changes. */
typedef struct Where Where;
typedef struct Condition Condition;
struct BoundRecord;

/*
 * Takes a record whose values have been read. Any thread may call it, with a scratch buffer of its
 * own or with NULL, which costs an allocation where a text must be rendered.
 */
bool where_matches(const Condition *condition, const struct BoundRecord *bound, Buffer *scratch);

/* A tracepoint that a trace's records name. It does not change once it is made. */
typedef struct Point {
    const TraceModule *module;
    uint32_t number;
    uint32_t index; /* among all points */
    Binding *binding;
    const TdfTracepoint *tracepoint; /* these two are NULL if it cannot be decoded */
    Plan *plan;
    const char *name; /* NULL if no catalog has it */
    TdfKind kind;
    unsigned flags;
    BuiltIn built_in;
    Problem problem;            /* of all its records, if it has no plan */
    Selected selected;          /* by the user; off also if no record can meet --where */
    const Condition *condition; /* NULL if there is nothing to evaluate */
} Point;

enum { POINT_CACHE_SIZE = 4096 };

typedef struct Points {
    Arena *arena;
    const TraceSet *traces;
    Catalogs *catalogs;
    const char *selection; /* NULL selects all */
    const Where *where;    /* NULL for none; points_init takes it from the catalogs */
    /*
     * Set it before the first record, to pair records before --where judges them. Then --where puts
     * no point off, an entry counts as having a duration, and filter_matches leaves each condition
     * to the caller, who gives the pair's duration in the BoundRecord.
     */
    bool defers_where;
    Map bindings;
    Map module_contents; /* see is_application_trace */
    Map by_place;
    ARRAY_OF(Point *) all;
    const Point *cache[POINT_CACHE_SIZE];
    const char *fate_of_unknown; /* in messages: what becomes of records without a catalog */
    const char *catalog_option;  /* and the option that names one */
    bool incomplete;             /* some record was not decoded in full */
} Points;

void points_init(Points *points, const TraceSet *traces, Catalogs *catalogs, const char *selection);
void points_free(Points *points);

const Point *points_look_up(Points *points, const Record *record);

static inline size_t cache_place(const Record *record)
{
    return ((uintptr_t)record->module / 16 * 31 + record->number) % POINT_CACHE_SIZE;
}

/* For any thread: the point if points_find has found it lately, or else NULL. */
static inline const Point *points_peek(const Points *points, const Record *record)
{
    const Point *point = __atomic_load_n(&points->cache[cache_place(record)], __ATOMIC_ACQUIRE);
    return point && point->module == record->module && point->number == record->number ? point
                                                                                       : NULL;
}

static inline const Point *points_find(Points *points, const Record *record)
{
    const Point *point = points_peek(points, record);
    if (!point) {
        point = points_look_up(points, record);
        __atomic_store_n(&points->cache[cache_place(record)], point, __ATOMIC_RELEASE);
    }
    return point;
}

/* Reports the problem, if it is the first of the point's module. */
void points_report(Points *points, const Point *point, Problem problem);

static inline bool is_timed(const Point *point)
{
    return point->flags & TDF_TRACEPOINT_TIMED;
}

static inline bool has_known_kind(const Point *point)
{
    return point->tracepoint || point->built_in;
}

#endif
