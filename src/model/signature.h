/* What a tracepoint's macro takes and what its records hold. */
#ifndef MODEL_SIGNATURE_H
#define MODEL_SIGNATURE_H

#include "base/bounds.h"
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
    Argument items[3 * MAX_SPECIFIERS];
} Arguments;

void template_arguments(const Tracepoint *tracepoint, Arguments *arguments);

/* Bit n - 1 is set if the condition uses Pn. A Pn past MAX_SPECIFIERS counts as the last. */
uint64_t condition_parameters(const char *condition);
/* The highest n among them, or 0. */
size_t condition_arity(const char *condition);

/* How many arguments a call passes, the thread included. */
size_t macro_arity(const Tracepoint *tracepoint);

/* One letter for each stored value. Tracepoints with equal letters read each other's records. */
typedef struct Storage {
    char letters[3 * MAX_EVENT_FIELDS + 3];
} Storage;

void record_storage(const Tracepoint *tracepoint, Storage *storage);
bool same_storage(const Tracepoint *a, const Tracepoint *b);

/* A fingerprint starts from the module's name and takes in each tracepoint's storage in turn. */
uint64_t fingerprint_start(const Module *module);
uint64_t fingerprint_add(uint64_t fingerprint, const Tracepoint *tracepoint);
uint64_t module_fingerprint(const Module *module);

#endif
