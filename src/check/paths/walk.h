/* Follows the paths of a graph, and finds where its entries and exits do not pair. */
#ifndef CHECK_PATHS_WALK_H
#define CHECK_PATHS_WALK_H

#include "base/checks.h"
#include "check/paths/graph.h"

typedef struct PathFault {
    Check check;
    CToken place;
    CToken entry; /* the one that is open there */
    const Symbol *symbol;
} PathFault;

typedef void FaultHandler(void *context, PathFault fault);

/* A fault may be handed over more than once. Each step takes one from `budget`, down to 0. */
void walk_graph(Arena *arena, const Graph *graph, size_t *budget, FaultHandler *handle,
                void *context);

#endif
