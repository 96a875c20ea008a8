/* What the readers of statements and of expressions share while they lay out a graph. */
#ifndef CHECK_PATHS_BUILDER_H
#define CHECK_PATHS_BUILDER_H

#include "check/paths/graph.h"

typedef struct Switch {
    Operand subject;
    Node *unmatched; /* where a value goes that no case so far has */
    Node *fallback;
    bool has_case;
} Switch;

/* Where the statements that jump lead to. Each may be NULL. */
typedef struct Targets {
    Node *on_break;
    Node *on_continue;
    Node *on_throw;
    Switch *cases;
} Targets;

typedef struct Builder {
    Arena *arena;
    const Symbols *symbols;
    Graph *graph;
    const Token *at;
    Node *last; /* NULL after a jump */
    Map labels;
    size_t depth;
    bool returns_value;
    bool lost;
} Builder;

static inline Node *new_label(Builder *builder)
{
    return ARENA_NEW(builder->arena, Node, 1);
}

static inline void jump(Builder *builder, Node *target)
{
    if (builder->last)
        builder->last->next = target;
    builder->last = NULL;
}

static inline Node *place(Builder *builder, Node *node)
{
    jump(builder, node);
    *ARRAY_ADD(builder->arena, &builder->graph->nodes) = node;
    return builder->last = node;
}

static inline Node *add(Builder *builder, Node node)
{
    Node *added = new_label(builder);
    *added = node;
    return place(builder, added);
}

/* Goes on where the condition holds, and elsewhere to `otherwise`, which may be NULL. */
void add_condition(Builder *builder, const Condition *condition, Node *otherwise);
/* Adds the tracepoints, assignments and possible throws of an expression. */
void add_effects(Builder *builder, Tokens expression, const Targets *targets);
/* Both, for what an if or a loop tests. */
void add_test(Builder *builder, Tokens tokens, Node *otherwise, const Targets *targets);

#endif
