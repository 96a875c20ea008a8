/* Ties records to their tracepoints in the catalogs, and says once what does not fit. */
#ifndef DECODE_BIND_POINTS_H
#define DECODE_BIND_POINTS_H

#include "catalog/types.h"
#include "decode/bind/catalogs.h"
#include "format/selection.h"

typedef struct Binding {
    Fit fit;
    bool reported;
} Binding;

/* A tracepoint that a trace's records name. */
typedef struct Point {
    const TraceModule *module;
    uint32_t number;
    Binding *binding;
    const TdfTracepoint *tracepoint; /* NULL if no catalog has it */
    TdfMessage *message;             /* parsed once, and holds the record last read */
    const char *name;                /* NULL if no catalog has it */
    TdfKind kind;
    unsigned flags;
    bool is_built_in;  /* the engine's own, so it needs no catalog */
    Selected selected; /* of the user's selection */
    void *writer_data;
} Point;

enum { POINT_CACHE_SIZE = 4096 };

typedef struct Points {
    Arena *arena;
    Catalogs *catalogs;
    const char *selection; /* NULL selects all */
    Map bindings;
    Map by_place;
    ARRAY_OF(Point *) all;
    Point *cache[POINT_CACHE_SIZE];
    bool incomplete; /* some record was not decoded in full */
} Points;

void points_init(Points *points, Arena *arena, Catalogs *catalogs, const char *selection);
void points_free(Points *points);

Point *points_look_up(Points *points, const TraceModule *module, uint32_t number);

static inline Point *points_find(Points *points, const TraceModule *module, uint32_t number)
{
    Point **cached = &points->cache[((uintptr_t)module / 16 * 31 + number) % POINT_CACHE_SIZE];
    if (!*cached || (*cached)->module != module || (*cached)->number != number)
        *cached = points_look_up(points, module, number);
    return *cached;
}

Subject point_subject(const Point *point, Arena *arena);

typedef enum Problem {
    PROBLEM_NONE,
    PROBLEM_NO_CATALOG,
    PROBLEM_NO_TRACEPOINT,
    PROBLEM_MISFIT,
    PROBLEM_TEMPLATE,
} Problem;

/* Reads a record's values into the point's message. */
Problem point_read(Point *point, const Record *record);
/* Reports the problem, if it is the first problem of the point's module. */
void points_report(Points *points, const Point *point, Problem problem);
/* Adds the message of the record last read, or says why there is none. It is not escaped. */
void add_message(Buffer *out, const Point *point, const Record *record, Problem problem);
void add_hex_bytes(Buffer *out, const Record *record, const char *separator);

#endif
