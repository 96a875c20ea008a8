/* The parts of the reader of version 2 of the native trace. docs/pool.md explains the terms. */
#ifndef DECODE_READ_POOL_H
#define DECODE_READ_POOL_H

#include "decode/read/core.h"
#include "decode/read/native.h"
#include "decode/stack.h"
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
    DumpedProcess dumped; /* if the trace is from a core */
    ARRAY_OF(PoolProcess *) processes;
    Map by_handle;
    Map by_pid;
} PoolTrace;

#define HEADER_U32(pool, member) U32_OF(&(pool)->native, &(pool)->header, PoolHeader, member)
#define HEADER_U64(pool, member) U64_OF(&(pool)->native, &(pool)->header, PoolHeader, member)

/* A core is one too: the pool's other processes go on while it is written. */
static inline bool is_snapshot(const PoolTrace *pool)
{
    return HEADER_U32(pool, state) == STATE_SNAPSHOT || pool->native.trace.is_from_core;
}

static inline uint64_t pool_block_offset(const PoolTrace *pool, uint32_t index)
{
    return pool->regions[REGION_BLOCKS].offset + (uint64_t)index * BLOCK_SIZE;
}

/* pool.c */
/* Replaces the buffer's contents with a region's, and returns its first entry. */
const uint8_t *read_region(const PoolTrace *pool, RegionKind kind, Buffer *bytes);
/* Returns NULL, or why nothing can be decoded. */
const char *read_pool_header(PoolTrace *pool);
/* Adds the trace to its set, with what the header says. */
void describe_pool(PoolTrace *pool);

/* pool_processes.c */
/* `slots` are the bytes of the region. */
ProcessSlot load_process_slot(const PoolTrace *pool, const uint8_t *slots, uint32_t index);
FileIdentity pool_identity(const PoolTrace *pool);
/* Gives a process what its slot says. */
void settle_process(const PoolTrace *pool, TraceProcess *process, const ProcessSlot *slot,
                    bool is_running);
/* What a closing notice says in place of the ending, or NULL. */
const char *process_departure(const ProcessSlot *slot);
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

/* pool_crashes.c */
/* The crash in a slot, all in the arena. It becomes its process's if it is the earliest. */
const TraceCrash *load_crash(const NativeTrace *native, Arena *arena, const uint8_t *slot,
                             const TraceThread *thread, TraceProcess *process);
/* It needs the threads. */
void read_crashes(PoolTrace *pool);

/* pool_selections.c */
/*
 * Adds a RECORD_SELECTION for each change past the sequence `after`, oldest first, behind a notice
 * if some are forgotten. Returns the latest sequence. It reads the file anew each time. The count
 * of such a record is 0 for tdfrt_select, and for `tdfc control` its user id << 32 | process id.
 */
uint64_t read_selections(PoolTrace *pool, uint64_t after, Chunk *chunk);
/* Adds all as a stream, and makes the latest the trace's selection. It needs the processes. */
void add_selection_stream(PoolTrace *pool);

/* pool_clock.c */
void read_pool_clock(PoolTrace *pool);

/* The latest anchors of a pool that is being written, about one a second. */
typedef struct GrowingClock {
    Anchor anchors[256];
    size_t count;
    Arena pieces;
} GrowingClock;

/* Takes in any new anchors. The trace's earlier pieces are then gone. */
void extend_pool_clock(PoolTrace *pool, GrowingClock *clock);

/* pool_live.c */
/* Makes the file a temporary copy in which each block is whole. Returns false after a report. */
bool freeze_live_pool(PoolTrace *pool);

#endif
