/*
 * The pool of a running process, mapped from outside, since changing it takes atomic operations.
 * It may hold anything, and change or shrink at any time.
 */
#ifndef DECODE_CONTROL_MAPPED_POOL_H
#define DECODE_CONTROL_MAPPED_POOL_H

#include "base/reporter.h"
#include "base/status.h"
#include "runtime/pool.h"

typedef struct MappedPool {
    const char *path;
    Pool pool;         /* of its regions, only the table, the anchors and the history */
    PoolHeader header; /* as it was at first */
    uint64_t inode;
    uint64_t file_size;
    bool is_locked;
} MappedPool;

/* Only one may be open at a time. Reports a failure, which leaves nothing to close. */
Status map_pool(MappedPool *mapped, const char *path, bool to_write, const Reporter *reporter);
/* Returns false, after a report, if the file has shrunk meanwhile. It has then read as zeros. */
bool unmap_pool(MappedPool *mapped, const Reporter *reporter);

/* The slot of a process, of which there are header.regions[REGION_PROCESSES].count. */
ProcessSlot mapped_process(const MappedPool *mapped, uint32_t index);

#endif
