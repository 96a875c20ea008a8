/*
 * The tracepoint macros, as far as both targets share them. Each has the checks of its arguments,
 * and a statement that the gate of its Overhead compiles in or out. Keeping everything else in a
 * few helper macros keeps the header small, and every source file of the module parses it.
 */
#ifndef EMIT_C_MACROS_H
#define EMIT_C_MACROS_H

#include "emit/c/emitter.h"
#include "model/expectation.h"

enum { MOST_MACRO_ARGUMENTS = 3 * MAX_SPECIFIERS };

/*
 * A macro's parameters after the thread and the span. One that is handed to another macro goes in
 * parentheses, since by then it may have expanded to commas.
 */
typedef struct Parameters {
    const char *span; /* what stands for that, in a span's macro */
    Arguments arguments;
    const char *names[MOST_MACRO_ARGUMENTS];
} Parameters;

typedef struct MacroStyle {
    /* Defines ut_M_onOVERHEAD(number), and whatever else the opening needs. */
    void (*emit_gate)(Emitter *emitter, unsigned overhead);
    /* What comes before the statement, the checks included. */
    void (*emit_opening)(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named);
    const char *closing;
    void (*emit_record)(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named);
    void (*emit_assertion)(Emitter *emitter, const Tracepoint *tracepoint);
} MacroStyle;

/* Defines what the checks of argument types expand to. */
void emit_type_checks(Emitter *emitter);
void emit_check_call(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *parameters);
/* The sorts of types, and TDFC_FITS. */
void emit_sorts(Emitter *emitter);
/* The sorts that the target takes for the argument, as a C expression. */
const char *accepted_sorts(const Emitter *emitter, Argument argument);
/* What a macro of a survey's header expands to. */
void emit_survey_statement(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named);
void emit_macros(Emitter *emitter, const MacroStyle *style);
/* Defines UT_MODULE_LOADED and its kin as `load` and `unload`, which may name `interface`. */
void emit_load_macros(Emitter *emitter, const char *load, const char *unload);

/* Whether the tracepoint has a macro that records a template's arguments. */
static inline bool records_arguments(const Tracepoint *tracepoint)
{
    return is_live(tracepoint) && tracepoint->kind != TDF_KIND_ASSERT;
}

/* Assertions of level 1 are on before anyone selects them. */
static inline bool starts_active(const Tracepoint *tracepoint)
{
    return tracepoint->kind == TDF_KIND_ASSERT && tracepoint->level == 1;
}

/* For each count of arguments, whether some macro records so many. */
typedef struct Arities {
    bool used[MOST_MACRO_ARGUMENTS + 1];
    bool used_by_span[MOST_MACRO_ARGUMENTS + 1];
} Arities;

Arities find_arities(const Module *module);
/* An array with a byte for each tracepoint, and at least one. */
void emit_byte_table(Emitter *emitter, unsigned (*value_of)(const Tracepoint *tracepoint));
unsigned initial_state(const Tracepoint *tracepoint);

#endif
