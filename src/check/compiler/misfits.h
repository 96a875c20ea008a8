/* Turns what a compiler says about a survey's headers into findings. */
#ifndef CHECK_COMPILER_MISFITS_H
#define CHECK_COMPILER_MISFITS_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "model/expectation.h"
#include "model/target.h"

typedef struct Misfits {
    Diagnostics *diagnostics;
    Target target;
    Map modules; /* by name; the caller adds them */
    Map sources; /* by real path */
    Map reported;
} Misfits;

Misfits misfits_new(Diagnostics *diagnostics, Target target);

/*
 * Reports each misfit in the output of a compiler that ran in `directory`, unless an earlier output
 * had it too. Returns the first error of another kind, or NULL; sets *any if there was a misfit.
 */
const char *read_misfits(Misfits *misfits, const char *directory, const char *output, bool *any);

/* Reports a file that could not be surveyed in full. */
void report_uncompiled(Misfits *misfits, const char *file, const char *error);

/* The file under the name that findings give it. It is empty if it cannot be read. */
Source *surveyed_source(Misfits *misfits, const char *path);

#endif
