/* Finds the function that each entry and exit of a file stands in. */
#ifndef CHECK_PATHS_FUNCTIONS_H
#define CHECK_PATHS_FUNCTIONS_H

#include "check/c_lexer.h"
#include "check/symbols.h"

/* A call of an entry or an exit. */
typedef struct PairCall {
    const Symbol *symbol;
    CToken name;
    bool is_dead;                    /* in a branch that is left out, such as #if 0 */
    const struct Function *function; /* the innermost, or NULL in a macro */
} PairCall;

typedef ARRAY_OF(PairCall) PairCalls;

/* The body of a function, a method or a lambda, with its braces. */
typedef struct Function {
    const char *begin;
    const char *end; /* NULL if it is not closed */
    bool has_entry;
} Function;

typedef ARRAY_OF(Function *) Functions;

/* Places the calls, which are in the order of the text, and lists the functions with an entry. */
void find_functions(Arena *arena, CLexer lexer, PairCalls *calls, Functions *functions);

#endif
