/* The control flow of one variant of a function, reduced to what bears on entries and exits. */
#ifndef CHECK_PATHS_GRAPH_H
#define CHECK_PATHS_GRAPH_H

#include "check/paths/conditions.h"
#include "check/symbols.h"

/* A set of the comparisons that are tracked in a graph, a bit for each. */
typedef uint64_t FactSet;

/* What is known to hold, and not to hold, at a point of a path. */
typedef struct Facts {
    FactSet known;
    FactSet holding;
} Facts;

typedef enum NodeKind {
    NODE_JOIN,   /* the only kind that several edges lead to */
    NODE_BRANCH, /* to `next` if the comparison holds, or else to `other`; without one, to both */
    NODE_ASSIGN,
    NODE_REPEAT, /* ends a round of a loop, after which its calls may give other results */
    NODE_CALL,   /* of an entry or an exit */
    NODE_RETURN,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    struct Node *next; /* NULL where the path ends */
    struct Node *other;
    const Token *token; /* the name that is called or assigned, the return, or a loop's start */
    const Symbol *symbol;
    /* Of an assignment: the target equals the value, or NULL if that is not a constant. */
    const Comparison *comparison;
    bool repeats_subject; /* it is a later case of a switch */

    /* Set by derive_facts. */
    FactSet tested;
    FactSet forgotten;
    Facts learnt; /* on the way to `next` */
    FactSet live; /* those that may yet be tested */

    struct Visits *visits; /* of the current walk */
} Node;

typedef struct Graph {
    ARRAY_OF(Node *) nodes; /* in the order of the text, so the first is the start */
} Graph;

/* Fails if the body has something that cannot be followed. */
bool build_graph(Arena *arena, const Symbols *symbols, Tokens body, Graph *graph);

/* Works out what each node does to the facts. Fails if there are too many to track. */
bool derive_facts(Arena *arena, Graph *graph);

#endif
