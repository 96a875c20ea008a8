/* Finds the word that was probably meant. */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include "base/memory.h"

typedef struct Speller {
    const char *typed;
    const char *best; /* the closest candidate so far, or NULL if none is close */
    size_t distance;  /* edits from `typed` to `best`; a candidate must beat it */
} Speller;

/* The longer the word, the more slips it may have: one to three. */
Speller speller_for(const char *typed);
void speller_consider(Speller *speller, const char *candidate);

/* "; did you mean 'WORD'?", or "" if no candidate was close. */
const char *speller_hint(const Speller *speller, Arena *arena);

/*
 * Insertions, deletions, replacements and swaps of neighbours, ignoring letter case. Any distance
 * of `limit` or more is given as `limit`.
 */
size_t edit_distance(const char *a, const char *b, size_t limit);

#endif
