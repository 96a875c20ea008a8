/*
 * The constant pools of a chunk: the threads and stack traces that events name by key.
 *
 * The JDK takes a key that the chunk before had too for the same value, even if that chunk came
 * from another file. So an entry's key is a hash of its contents.
 */
#ifndef DECODE_WRITE_JFR_POOLS_H
#define DECODE_WRITE_JFR_POOLS_H

#include "decode/output_format.h"
#include "decode/write/jfr_metadata.h"

typedef struct JfrPool {
    Buffer entries;
    uint32_t count;
} JfrPool;

typedef struct JfrPools {
    Job *job;
    uint64_t *thread_keys; /* by thread; 0 while it has no entry */
    Arena arena;           /* of the chunk, like all that follows */
    JfrPool of_type[JFR_STACK_TRACE + 1];
    size_t size;  /* about, in bytes */
    Map keys;     /* those that have an entry */
    Map stacks;   /* a record's frames, or its call site -> the key */
    Buffer entry; /* those being made, the innermost last */
} JfrPools;

void jfr_pools_init(JfrPools *pools, Job *job);

/* These give an entry's key, and add the entry if it is new. Key 0 stands for none. */
uint64_t jfr_thread_key(JfrPools *pools, const TraceThread *thread);
/*
 * An event's own call site is the innermost frame if no debug information gives that, and the only
 * one if the record has no stack.
 */
uint64_t jfr_stack_key(JfrPools *pools, const BoundRecord *bound);

/* Writes the checkpoint record, and leaves the pools empty, with nothing to free. */
void jfr_pools_flush(JfrPools *pools, Buffer *out);

#endif
