/* Reads the argument list of one call, along every #if branch that runs through it. */
#ifndef CHECK_CALLS_CALL_ARGUMENTS_H
#define CHECK_CALLS_CALL_ARGUMENTS_H

#include "check/c_lexer.h"

#include <stddef.h>

enum { MAX_READINGS = 32 };

typedef struct CallArguments {
    size_t readings[MAX_READINGS]; /* the count for each choice of branches */
    size_t reading_count;          /* 0 if the count cannot be known */
    /* Several conditionals may depend on each other, so that some readings never occur. */
    bool all_occur;
    bool body_follows; /* as in the definition of a function */
    CToken change;     /* the first side effect, or a C_END */
    CToken call;       /* the first function that is called and may do work, or a C_END */
} CallArguments;

/* How many bytes the calls of a file may read in all. */
int64_t argument_budget(size_t file_size);

/*
 * The lexer stands after the opening parenthesis. `variadic` is a macro's rest parameter. What is
 * read is taken from the file's `budget`, and once that is spent, no count can be known.
 */
void read_call_arguments(CLexer lexer, CToken variadic, int64_t *budget, CallArguments *arguments);

#endif
