/* What becomes of an argument that does not fit its specifier. */
#ifndef CHECK_COMPILER_VERDICT_H
#define CHECK_COMPILER_VERDICT_H

#include "model/expectation.h"
#include "model/target.h"

typedef enum Verdict {
    VERDICT_HARMLESS,
    VERDICT_CUT,
    VERDICT_WRONG_CLASS,
    VERDICT_TOO_NARROW,
    VERDICT_TOO_WIDE,
} Verdict;

typedef struct Passing {
    Wanted wanted;
    Sort given;
    bool is_last;
    bool has_wide_pointers;
    bool is_i386;
} Passing;

Verdict judge_passing(Passing passing, Target target);

#endif
