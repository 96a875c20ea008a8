/* Version 1 of the native trace file: one process, with a ring of blocks for each thread. */
#ifndef FORMAT_TRACE_V1_H
#define FORMAT_TRACE_V1_H

#include "format/trace.h"

enum { MAX_RINGS = 65535 };

/* What changes during a recording is kept twice, and an index is switched to the finished copy. */
typedef struct RingsHeader {
    TracePreamble preamble;
    uint32_t ring_blocks;
    uint32_t ring_count;
    uint32_t table_offset;
    uint32_t rings_offset;
    uint32_t process_id;
    uint32_t clock;
    uint32_t state;
    uint32_t table_used;
    uint32_t rings_used;
    uint32_t modules_omitted;
    uint32_t latest_index;
    uint32_t selection_index;
    uint32_t reserved;
    Atomic64 dropped;
    Anchor start;
    Anchor latest[2];
    char program[PROGRAM_NAME_SIZE];
    char selections[2][MAX_SELECTION_LENGTH + 1];
} RingsHeader;

typedef struct RingBlock {
    uint32_t fill;
    uint32_t high_ticks;
    Atomic64 sequence;       /* in its ring, from 1; 0 while the block is unused or being reset */
    uint64_t ring_records;   /* written to the ring before this block */
    uint64_t thread_records; /* how many of those were this thread's */
    uint64_t thread_serial;  /* unlike its id, no later thread has it */
    uint32_t thread_id;
    uint32_t reserved;
    char thread_name[THREAD_NAME_SIZE];
} RingBlock;

static_assert(sizeof(RingsHeader) == 3296, "the header's layout is fixed");
static_assert(sizeof(RingBlock) == 64, "a block's layout is fixed");

#endif
