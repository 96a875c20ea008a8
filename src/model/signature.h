/* What a tracepoint's macro takes and what its records hold. */
#ifndef MODEL_SIGNATURE_H
#define MODEL_SIGNATURE_H

#include "base/bounds.h"
#include "format/prefix.h"
#include "model/model.h"

typedef enum ArgumentRole {
    ROLE_VALUE,
    ROLE_WIDTH,
    ROLE_PRECISION,
} ArgumentRole;

typedef struct Argument {
    const Field *field;
    ArgumentRole role;
} Argument;

/* The C arguments for a template, stars included, as printf would take them. */
typedef struct Arguments {
    size_t count;
    Argument items[MAX_EVENT_FIELDS + 2 * MAX_SPECIFIERS];
} Arguments;

void template_arguments(const Tracepoint *tracepoint, Arguments *arguments);

/* The parameters P1, P2 and so on that an assertion's condition uses. */
typedef struct ConditionParameters {
    uint64_t used;   /* bit n - 1 for Pn */
    size_t count;    /* the highest n, or 0 */
    bool past_limit; /* there is one beyond MAX_SPECIFIERS, which the other members leave out */
} ConditionParameters;

ConditionParameters condition_parameters(const char *condition);
/* The last byte of the C comment or literal at `text`; `text` if none, and NULL if unclosed. */
const char *skip_comment_or_literal(const char *text);

/* How many arguments a call passes, the thread and the span included. */
size_t macro_arity(const Tracepoint *tracepoint);

/* A tracepoint's macros. Only a span has the last two. */
typedef enum Macro {
    MACRO_RECORD,
    MACRO_BEGIN,
    MACRO_SCOPE,
    MACRO_COUNT,
} Macro;

/* What follows the tracepoint's name in that of the macro. */
const char *macro_suffix(Macro macro);

/* One letter for each stored value. Tracepoints with equal letters read each other's records. */
typedef struct Storage {
    size_t length;
    char letters[PREFIX_COUNT + 3 * MAX_EVENT_FIELDS + 1];
} Storage;

void record_storage(const Tracepoint *tracepoint, Storage *storage);
bool same_storage(const Tracepoint *a, const Tracepoint *b);
/* What its records hold, for a message: "duration, %d, %s". */
const char *describe_arguments(Arena *arena, const Tracepoint *tracepoint);
bool has_known_arguments(const Tracepoint *tracepoint);

/* A fingerprint starts from the module's name and takes in each tracepoint's storage in turn. */
uint64_t fingerprint_start(const Module *module);
uint64_t fingerprint_add(uint64_t fingerprint, const Tracepoint *tracepoint);
uint64_t module_fingerprint(const Module *module);

#endif
