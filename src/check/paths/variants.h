/* The texts that the preprocessor can make of one function body by its choice of #if branches. */
#ifndef CHECK_PATHS_VARIANTS_H
#define CHECK_PATHS_VARIANTS_H

#include "base/map.h"
#include "check/paths/conditions.h"

/* A conditional directive or an #error, and the code up to the next one. */
typedef struct Stretch {
    CTokenKind directive; /* C_END for the first stretch */
    const Condition *condition;
    size_t begin;
    size_t end;
} Stretch;

typedef struct Variants {
    size_t count;
    ARRAY_OF(Token) code;
    ARRAY_OF(Stretch) stretches;
    Map switches;                      /* the comparisons of the directives, each with its number */
    const struct MacroSwitch *windows; /* the one that asks for Windows, or NULL */
} Variants;

typedef enum VariantStatus {
    VARIANT_READ,
    VARIANT_IMPOSSIBLE, /* it meets an #error */
    VARIANT_UNBALANCED,
} VariantStatus;

/* The lexer stands before the body's opening brace, and `end` is after its closing one. */
void read_variants(Arena *arena, CLexer lexer, const char *end, Variants *variants);

/* Gives the body with its braces. The index is below the count. */
VariantStatus select_variant(Arena *arena, const Variants *variants, size_t index, Tokens *body);

#endif
