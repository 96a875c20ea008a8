/* Which C arguments a specifier takes. */
#ifndef MODEL_EXPECTATION_H
#define MODEL_EXPECTATION_H

#include "model/signature.h"

/* What generated code can tell about a type. Each has the value of its TDFC_ macro there. */
typedef enum Sort {
    SORT_INT32 = 1,
    SORT_INT64 = 2,
    SORT_DOUBLE = 4,
    SORT_LONG_DOUBLE = 8,
    SORT_POINTER = 16,
    SORT_BYTES = 32,
    SORT_OTHER = 64,
    SORT_VIEW = 128,
} Sort;

/*
 * In a survey, the compiler's error for an argument that does not fit holds this, and then:
 * SORT POINTER_SIZE IS_I386 LINE MODULE NUMBER INDEX FILE, this again, and the argument's text.
 */
#define MISFIT_MARK "<tdfc-misfit>"

typedef enum Wanted {
    WANTS_INT32,
    WANTS_LENGTH,
    WANTS_INT64,
    WANTS_INTPTR,
    WANTS_POINTER,
    WANTS_BLOB,
    WANTS_STRING,
    WANTS_DOUBLE,
    WANTS_LONG_DOUBLE,
} Wanted;

/* The sorts are C expressions, since a pointer's size is known only to the compiler. */
typedef struct Expectation {
    Wanted wanted;
    const char *exact;     /* for OMR's engine, which reads varargs */
    const char *converted; /* NULL if it is the same */
    const char *description;
} Expectation;

Expectation expectation_of(Argument argument);

static inline bool is_string_length(Argument argument)
{
    return argument.role == ROLE_PRECISION && is_string_type(argument.field->type);
}

/* A blob or an address, in which a NUL ends nothing. */
static inline bool takes_bytes(Argument argument)
{
    return argument.role == ROLE_VALUE && is_bytes_meaning(field_meaning(argument.field));
}

#endif
