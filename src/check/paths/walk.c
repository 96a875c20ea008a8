/*
 * One depth-first walk for each pair that has an entry in the graph. A path's state is its facts
 * and the entry that is open, if any. A join remembers the states that have passed it, and stops a
 * path that brings nothing new. It also stops one when it is full: a path that is dropped can hide
 * a fault, whereas merging states would invent some.
 */
#include "check/paths/walk.h"

enum { MAX_PAIRS = 32, MAX_VISITS = 16 };

typedef struct Path {
    Node *node;
    const Node *open;
    Facts facts;
} Path;

typedef struct Visit {
    const Symbol *open;
    Facts facts;
    struct Visit *next;
} Visit;

/* Paths with an open entry have room of their own, so the others cannot crowd them out. */
typedef struct Visits {
    const Pair *pair;
    Visit *first[2];
} Visits;

typedef struct Walk {
    Arena *arena;
    const Pair *pairs[MAX_PAIRS];
    size_t pair_count;
    const Pair *pair;
    bool has_exit;
    ARRAY_OF(Path) pending;
    FaultHandler *handle;
    void *context;
} Walk;

static bool is_entered(const Walk *walk, const Pair *pair)
{
    for (size_t i = 0; i < walk->pair_count; i++)
        if (walk->pairs[i] == pair)
            return true;
    return false;
}

/* An exit whose stem no entry here has is misnamed or shared, and may be meant for any of them. */
static bool closes(const Walk *walk, const Symbol *symbol)
{
    return symbol->role != ROLE_ENTRY &&
           (symbol->pair == walk->pair || !is_entered(walk, symbol->pair));
}

static bool is_new_at_join(Walk *walk, Path *path)
{
    Node *join = path->node;
    Facts facts = {path->facts.known & join->live, path->facts.holding & join->live};
    const Symbol *open = path->open ? path->open->symbol : NULL;
    path->facts = facts;
    if (!join->visits)
        join->visits = ARENA_NEW(walk->arena, Visits, 1);
    if (join->visits->pair != walk->pair)
        *join->visits = (Visits){.pair = walk->pair};
    Visit **link = &join->visits->first[open != NULL];
    for (size_t count = 1; *link; link = &(*link)->next, count++) {
        Facts seen = (*link)->facts;
        if (count == MAX_VISITS || ((*link)->open == open && !(seen.known & ~facts.known) &&
                                    (facts.holding & seen.known) == seen.holding))
            return false;
    }
    *link = ARENA_NEW(walk->arena, Visit, 1);
    **link = (Visit){open, facts, NULL};
    return true;
}

static void report(const Walk *walk, Check check, const Path *path)
{
    walk->handle(walk->context, (PathFault){check, path->node->token->text, path->open->token->text,
                                            path->open->symbol});
}

static void pass_call(const Walk *walk, Path *path)
{
    const Symbol *symbol = path->node->symbol;
    if (closes(walk, symbol)) {
        path->open = NULL;
    } else if (symbol->pair == walk->pair) {
        /* A loop that only enters starts many things, which end somewhere else. */
        if (path->open && path->open->symbol == symbol &&
            (walk->has_exit || path->open != path->node))
            report(walk, CHECK_REPEATED_ENTRY, path);
        path->open = path->node;
    }
}

/* Leaves the way to `other` for later. Returns whether the way to `next` is possible. */
static bool pass_branch(Walk *walk, const Path *path)
{
    const Node *node = path->node;
    Facts facts = path->facts;
    if (node->other && !(facts.holding & node->tested))
        *ARRAY_ADD(walk->arena, &walk->pending) =
            (Path){node->other, path->open, {facts.known | node->tested, facts.holding}};
    return !(facts.known & node->learnt.known & (facts.holding ^ node->learnt.holding));
}

static void follow(Walk *walk, Path path, size_t *budget)
{
    for (; path.node && *budget; path.node = path.node->next) {
        const Node *node = path.node;
        --*budget;
        if ((node->kind == NODE_JOIN && !is_new_at_join(walk, &path)) ||
            (node->kind == NODE_BRANCH && !pass_branch(walk, &path)))
            return;
        if (node->kind == NODE_CALL)
            pass_call(walk, &path);
        if (node->kind == NODE_RETURN && path.open && walk->has_exit)
            report(walk, CHECK_MISSING_EXIT, &path);
        FactSet kept = ~(node->forgotten | node->learnt.known);
        path.facts = (Facts){(path.facts.known & kept) | node->learnt.known,
                             (path.facts.holding & kept) | node->learnt.holding};
    }
}

static bool has_exit(const Walk *walk, const Graph *graph)
{
    for (size_t n = 0; n < graph->nodes.count; n++) {
        const Symbol *symbol = graph->nodes.items[n]->symbol;
        if (symbol && symbol->role == ROLE_EXIT &&
            (symbol->pair == walk->pair || walk->pair_count == 1))
            return true;
    }
    return false;
}

void walk_graph(Arena *arena, const Graph *graph, size_t *budget, FaultHandler *handle,
                void *context)
{
    Walk walk = {.arena = arena, .handle = handle, .context = context};
    for (size_t n = 0; n < graph->nodes.count; n++) {
        const Symbol *symbol = graph->nodes.items[n]->symbol;
        if (!symbol || symbol->role != ROLE_ENTRY || is_entered(&walk, symbol->pair))
            continue;
        if (walk.pair_count == MAX_PAIRS)
            return;
        walk.pairs[walk.pair_count++] = symbol->pair;
    }
    for (size_t i = 0; i < walk.pair_count && *budget; i++) {
        walk.pair = walk.pairs[i];
        walk.has_exit = has_exit(&walk, graph);
        *ARRAY_ADD(arena, &walk.pending) = (Path){.node = graph->nodes.items[0]};
        while (walk.pending.count)
            follow(&walk, walk.pending.items[--walk.pending.count], budget);
    }
}
