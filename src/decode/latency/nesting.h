/*
 * How much of a call lies inside other calls of its thread.
 *
 * A span is known only at its end, when what it holds is past. So each thread keeps the *stretches*
 * of its finished calls that no finished call holds, with a running sum of their time. A new call
 * takes the place of those that began within it. When there are too many, the older half are joined
 * in twos. A pair stays exact, since it has noted the sum at its entry. A span that began within a
 * joined stretch takes a share of that in proportion.
 */
#ifndef DECODE_LATENCY_NESTING_H
#define DECODE_LATENCY_NESTING_H

#include "base/memory.h"

#include <stdint.h>

/* Of one thread. Zero-initialise it. */
typedef struct Nesting {
    ARRAY_OF(struct Stretch) stretches;
    int64_t busy_ns; /* the running sum */
} Nesting;

enum { BUSY_UNKNOWN = -1 };

/* How many stretches each of so many threads may keep. */
size_t nesting_limit(size_t threads);

/* Takes calls in the order of their ends, and returns the time of those nested in this one. */
int64_t nesting_add(Nesting *nesting, Arena *arena, size_t limit, int64_t start_ns, int64_t end_ns,
                    int64_t busy_at_start_ns);

#endif
