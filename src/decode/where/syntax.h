/* The tree of an expression, and what grammar/where_* build it with. */
#ifndef DECODE_WHERE_SYNTAX_H
#define DECODE_WHERE_SYNTAX_H

#include "decode/where/literal.h"
#include "decode/where/where.h"

typedef enum Operator {
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
    OPERATOR_LIKE,
} Operator;

/* What a name stands for. These words win over arguments, which `args.` always reaches. */
typedef enum Topic {
    TOPIC_MESSAGE,
    TOPIC_NAME,
    TOPIC_MODULE,
    TOPIC_LEVEL,
    TOPIC_THREAD,
    TOPIC_PID,
    TOPIC_DURATION,
    TOPIC_ARGUMENT,
} Topic;

#define ARGUMENT_PREFIX "args."

extern const char *const topic_names[TOPIC_ARGUMENT];

typedef struct Comparison {
    Topic topic;
    const char *path; /* the name, without the prefix */
    Operator relation;
    Literal literal;
    Excerpt name_at;
    Excerpt value_at;
} Comparison;

typedef enum Junction { JUNCTION_NONE, JUNCTION_NOT, JUNCTION_ALL, JUNCTION_ANY } Junction;

/* A chain of && or of || is one node, so only nesting makes a tree deep. */
struct Where {
    Junction junction;
    ARRAY_OF(const Where *) parts;
    Comparison comparison; /* without a junction */
};

typedef struct WhereParser {
    Arena *arena;
    Excerpt token;    /* the latest */
    Excerpt previous; /* the one before */
    bool wants_value;
    unsigned depth;
    WhereError error;
} WhereParser;

/* Keeps the first error. */
void where_fail(WhereParser *parser, Excerpt at, const char *message);
void where_fail_depth(WhereParser *parser);
/* The latest token is not the `expected`. */
void where_fail_syntax(WhereParser *parser, const char *expected);

Where *where_compare(WhereParser *parser, Excerpt name, Operator relation, Excerpt value);
Where *where_negate(Arena *arena, const Where *part);
/* It extends `left` if that has the same junction. */
Where *where_join(Arena *arena, Junction junction, Where *left, const Where *right);

#endif
