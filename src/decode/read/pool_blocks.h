/* Finds the blocks of each thread in a pool. */
#ifndef DECODE_READ_POOL_BLOCKS_H
#define DECODE_READ_POOL_BLOCKS_H

#include "decode/read/pool.h"

typedef struct FoundBlock {
    uint64_t stamp;
    uint64_t claim;
    uint64_t before;      /* the thread's records in earlier blocks */
    uint64_t overwritten; /* of those, since the last block that is kept */
    uint32_t index;
    uint32_t process;
    uint32_t thread_id;
    uint16_t records;
    bool has_records; /* by its kind */
} FoundBlock;

/* The blocks of one thread, oldest first. */
typedef struct Run {
    FoundBlock *first;
    FoundBlock *last;
} Run;

/* Neighbours that are lost for one reason get one notice. */
typedef struct LostBlocks {
    const char *why;
    uint32_t first;
    uint32_t count;
} LostBlocks;

typedef struct BlockIndex {
    PoolTrace *pool;
    const uint8_t *slots;
    Map damaged;     /* the claims of blocks that are lost to damage */
    Map seated;      /* the handles of the processes that have a thread in a slot */
    LostBlocks lost; /* those that have no notice yet */
    ARRAY_OF(Run *) runs;
} BlockIndex;

/*
 * Fills in the runs, by process and thread, and reports damage. The blocks are in the set's arena.
 */
void find_blocks(BlockIndex *index, Arena *scratch);
/* Whether the thread still has its slot, and if so the sequence that the slot knows. */
bool find_newest(const BlockIndex *index, uint64_t stamp, uint32_t *newest);

#endif
