/* The parts of the reader of version 2 of the native trace. docs/pool.md explains the terms. */
#ifndef DECODE_READ_POOL_H
#define DECODE_READ_POOL_H

#include "decode/read/native.h"
#include "format/pool.h"

/* A process, and the account of its records. */
typedef struct PoolProcess {
    TraceProcess *process;
    ProcessSlot slot; /* zeros if its slot has passed to another */
    uint64_t written;
    uint64_t kept;
    bool moved_on; /* while the file was copied */
} PoolProcess;

typedef struct PoolTrace {
    NativeTrace native;
    PoolHeader header; /* in the trace's byte order */
    Region regions[REGIONS_KNOWN];
    uint32_t ring_blocks;
    bool is_moving; /* it is, or was copied while it was, being written */
    bool has_damage;
    ARRAY_OF(PoolProcess *) processes;
    Map by_handle;
    Map by_pid;
} PoolTrace;

#define HEADER_U32(pool, member) U32_OF(&(pool)->native, &(pool)->header, PoolHeader, member)
#define HEADER_U64(pool, member) U64_OF(&(pool)->native, &(pool)->header, PoolHeader, member)

static inline uint64_t pool_block_offset(const PoolTrace *pool, uint32_t index)
{
    return pool->regions[REGION_BLOCKS].offset + (uint64_t)index * BLOCK_SIZE;
}

/* pool.c */
/* Replaces the buffer's contents with a region's, and returns its first entry. */
const uint8_t *read_region(const PoolTrace *pool, RegionKind kind, Buffer *bytes);

/* pool_processes.c */
/* Whether one of the processes goes on recording, as far as can be told from outside. */
bool has_running_process(const PoolTrace *pool, bool locked);
void read_processes(PoolTrace *pool, bool locked);
/* The one that wrote a block. It is added if its slot has passed to another. */
PoolProcess *process_of_block(PoolTrace *pool, uint32_t handle, uint32_t pid);
/* Settles their accounts and endings, and adds their closing notices. */
void close_processes(PoolTrace *pool);

/* pool_threads.c */
/* Adds a stream for each thread. */
void index_blocks(PoolTrace *pool);

/* pool_crashes.c; it needs the threads */
void read_crashes(PoolTrace *pool);

/* pool_clock.c */
void read_pool_clock(PoolTrace *pool);

/* pool_live.c */
/* Makes the file a temporary copy in which each block is whole. Returns false after a report. */
bool freeze_live_pool(PoolTrace *pool);

#endif
