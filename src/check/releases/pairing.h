/* Works out which tracepoint of a module is which of an earlier release. */
#ifndef CHECK_RELEASES_PAIRING_H
#define CHECK_RELEASES_PAIRING_H

#include "model/model.h"

#define UNPAIRED UINT32_MAX

typedef struct Side {
    const Tracepoint *points;
    uint32_t count;
    uint32_t *partner; /* the number on the other side, or UNPAIRED */
} Side;

/* With nothing paired yet. */
Side side_of(const Module *module, Arena *arena);

/* Fills in the partners of both. Returns, by old number, whether a tracepoint is an anchor. */
const bool *pair_sides(Side old, Side new, Arena *arena);

typedef struct BranchPairing {
    const bool *anchored; /* by the newer number */
    /* For a placeholder, the backport that it stood for; or UNPAIRED. */
    const uint32_t *displaced_by;
} BranchPairing;

/* The same for a release branch. It asks more of a rename, since a backport can look like one. */
BranchPairing pair_with_newer(Side newer, Side branch, Arena *arena);

#endif
