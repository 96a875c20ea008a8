/* Checks that each path through a function pairs its entries with exits. */
#ifndef CHECK_PATHS_PATHS_H
#define CHECK_PATHS_PATHS_H

#include "base/diagnostics.h"
#include "check/paths/functions.h"
#include "check/scanned_file.h"

/* Zero-initialise it, except for the first two members. */
typedef struct PathChecker {
    const Symbols *symbols;
    Diagnostics *diagnostics;
    PairCalls calls; /* of the file being scanned */
    ARRAY_OF(struct PathFinding) findings;
} PathChecker;

/* Takes every call of a file, in order. */
void paths_add_call(PathChecker *checker, const Symbol *symbol, CToken name);

/* Follows the paths of the file whose calls have been added. */
void paths_end_file(PathChecker *checker, ScannedFile *scanned);

/* After the last file, since any of them may define a macro or fire an exit that matters. */
void paths_report(const PathChecker *checker);

#endif
