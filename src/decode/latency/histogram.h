/*
 * Durations in bounded memory. The first few are kept as they are. After that, each doubling of the
 * duration has 64 buckets of equal width, which are allocated when the first falls there. The
 * middle of a bucket is within 1/128 of anything in it.
 */
#ifndef DECODE_LATENCY_HISTOGRAM_H
#define DECODE_LATENCY_HISTOGRAM_H

#include "base/memory.h"

#include <stdint.h>

enum { EXACT_DURATIONS = 32, DOUBLINGS = 64 };

/* Zero-initialise it. */
typedef struct Histogram {
    uint64_t count;
    uint64_t least;
    uint64_t most;
    uint64_t first[EXACT_DURATIONS]; /* in rising order */
    uint64_t **pages;                /* NULL while those are all */
} Histogram;

void histogram_add(Histogram *histogram, Arena *arena, uint64_t ns);
/* The least duration that so many percent do not exceed. The histogram is not empty. */
uint64_t histogram_percentile(const Histogram *histogram, unsigned percent);
/* Exact if `ns` has no more than seven significant bits. */
uint64_t histogram_count_below(const Histogram *histogram, uint64_t ns);

#endif
