/*
 * How to copy a pool that is being written, for a snapshot and for a reader.
 *
 * First come the threads' slots and the claims, so that a reader can tell which threads moved on
 * meanwhile. Then the blocks, backwards from the cursor: the newest are then safe before a writer
 * can come round to them. Each is kept only if its stamp is the same before and after. The rest
 * comes last, so that it has every process and module that the blocks name.
 */
#ifndef FORMAT_POOL_COPY_H
#define FORMAT_POOL_COPY_H

#include "format/pool.h"

/* How often to try a block that is being reused. */
enum { COPY_ATTEMPTS = 8 };

/* The blocks that the cursor has not reached yet are left out. */
typedef struct CopyOrder {
    uint32_t count;
    uint32_t end; /* just past the newest */
} CopyOrder;

static inline CopyOrder copy_order(uint64_t cursor, uint32_t usable, uint32_t blocks)
{
    usable = usable - 1 < blocks ? usable : blocks;
    if (cursor <= usable || usable == 0)
        return (CopyOrder){(uint32_t)(usable ? cursor : 0), (uint32_t)(usable ? cursor : 0)};
    return (CopyOrder){usable, (uint32_t)((cursor - 1) % usable) + 1};
}

/* Steps to the next piece, of up to `most` blocks, and returns its size; 0 after the last. */
static inline uint32_t next_piece(CopyOrder order, uint32_t done, uint32_t most, uint32_t *first)
{
    uint32_t end = done < order.end ? order.end - done : order.count - (done - order.end);
    uint32_t left = done < order.end ? end : order.count - done;
    uint32_t size = left < most ? left : most;
    *first = end - size;
    return size;
}

#endif
