/* Puts together what is alike in a survey, and decides what the reader should see first. */
#ifndef DECODE_REPORT_FOLDS_H
#define DECODE_REPORT_FOLDS_H

#include "decode/report/survey.h"

/* Why a thread may matter, the strongest reason first. */
typedef enum Rank {
    RANK_CRASHED,
    RANK_ASSERTED,
    RANK_DEADLOCKED,
    RANK_WROTE_LAST,  /* in a trace that does not say how it ended, such as a Snap */
    RANK_HOLDS_MUTEX, /* that others wait for */
    RANK_AWAITS_MUTEX,
    RANK_INSIDE, /* an entry */
    RANK_OUTSIDE,
    RANK_ENDED,
} Rank;

/* Threads that crashed with the same stack, or that are in the same place. */
typedef struct Fold {
    Rank rank;
    ARRAY_OF(const Story *) stories; /* the first is the most suspicious, and stands for all */
} Fold;

typedef ARRAY_OF(Fold *) Folds;

/*
 * The most suspicious come first. `wanted` is by the index of a thread. With `apart`, each thread
 * has a fold of its own.
 */
Folds fold_threads(const Survey *survey, Arena *arena, const bool *wanted, bool apart);

/* Processes that ended alike. */
typedef struct Outcome {
    const char *words; /* "died of SIGSEGV" */
    bool is_failure;
    bool vanished; /* without a word */
    ARRAY_OF(const Fate *) fates;
} Outcome;

typedef ARRAY_OF(Outcome *) Outcomes;

/* The worst come first. */
Outcomes fold_processes(const Survey *survey, Arena *arena);

#endif
