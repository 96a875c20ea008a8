/* Reads the condition of an if, a loop or an #if as a formula over comparisons. */
#ifndef CHECK_PATHS_CONDITIONS_H
#define CHECK_PATHS_CONDITIONS_H

#include "base/memory.h"
#include "check/paths/tokens.h"

typedef enum OperandKind {
    OPERAND_VARIABLE, /* any expression that is not one of the others */
    OPERAND_NAMED,    /* a constant of unknown value, by its upper-case name */
    OPERAND_NUMBER,
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    uint64_t identity; /* a number's value, or else a hash of the tokens */
    Tokens tokens;
} Operand;

typedef enum Relation {
    RELATION_EQUAL,
    RELATION_LESS,
    RELATION_GREATER,
} Relation;

/* In a normal form: `!x`, `x == NULL` and `0 == x` are one comparison. A constant goes right. */
typedef struct Comparison {
    Operand left;
    Relation relation;
    Operand right;
} Comparison;

typedef enum ConditionKind {
    CONDITION_TRUE,
    CONDITION_COMPARISON,
    CONDITION_ALL,
    CONDITION_ANY,
} ConditionKind;

typedef struct Condition {
    ConditionKind kind;
    bool negated;
    Comparison comparison;
    struct Condition *parts; /* of ALL and ANY */
    struct Condition *next;  /* the next part */
} Condition;

typedef enum Truth {
    TRUTH_UNKNOWN,
    TRUTH_FALSE,
    TRUTH_TRUE,
} Truth;

/* What it cannot take apart is one comparison with 0. No tokens, as in for (;;), are true. */
Condition *read_condition(Arena *arena, Tokens tokens);
Operand read_operand(Tokens tokens);

/* Equal for comparisons that say the same. */
uint64_t comparison_identity(const Comparison *comparison);
/* What the comparison gives if its left side has this value. */
Truth compare_value(const Comparison *comparison, const Operand *value);

#endif
