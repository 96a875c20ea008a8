/* Finds what covers an address. */
#ifndef DECODE_SYMBOLS_RANGES_H
#define DECODE_SYMBOLS_RANGES_H

#include "base/memory.h"

#include <stdint.h>

typedef struct Range {
    uint64_t start;
    uint64_t end; /* past its last address */
    void *owner;
    uint64_t rank;  /* among ranges with one start, the highest wins */
    uint64_t reach; /* the greatest end of this range and those before it */
} Range;

typedef ARRAY_OF(Range) Ranges;

/* Call it once all have been added. */
void ranges_sort(Ranges *ranges);
/* The owner of the range that starts last among those that cover the address, or NULL. */
void *ranges_find(const Ranges *ranges, uint64_t address);

#endif
