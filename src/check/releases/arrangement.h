/* The order that a module's lines should have, and the edits that bring it about. */
#ifndef CHECK_RELEASES_ARRANGEMENT_H
#define CHECK_RELEASES_ARRANGEMENT_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "check/releases/pairing.h"

/* The finding that asks for a change: its index plus one, or 0 if there is none to carry edits. */
typedef uint32_t Cause;

static inline Cause cause_of(const Diagnostics *diagnostics, const Diagnostic *found)
{
    return found == &diagnostics->discarded ? 0 : (Cause)(found - diagnostics->found.items) + 1;
}

/* A number of the reference, and what is to have it. */
typedef struct Slot {
    uint32_t line;     /* the module's tracepoint that answers to it, or UNPAIRED */
    bool is_anchor;    /* that line is in order already */
    Cause moved_by;    /* or else it is brought here */
    Cause restored_by; /* the reference's line takes the number instead, as obsolete */
} Slot;

/* What becomes of a tracepoint of the module that keeps no slot. */
typedef struct Surplus {
    Cause appended_by;
    Cause dropped_by;
} Surplus;

typedef struct Arrangement {
    const Module *module;
    const Module *reference; /* a release, or a newer branch */
    Slot *slots;             /* by the reference's number */
    Surplus *lines;          /* by the module's number */
    Cause other_moves; /* for lines that have their number, but only until the rest is mended */
    Arena *arena;
    bool comments_read;
    Map comments; /* name -> Location of the comment that holds its definition */
} Arrangement;

/* With every slot empty. */
Arrangement arrangement_new(const Module *module, const Module *reference, Arena *arena);

/* The comment in the module that holds a tracepoint's definition, or NULL. */
const Location *commented_out(Arrangement *arrangement, const Tracepoint *tracepoint);

/* Gives each cause its edits, if the module is a .tdf. They can be made alone or together. */
void add_arranging_edits(Arrangement *arrangement, Diagnostics *diagnostics);

#endif
