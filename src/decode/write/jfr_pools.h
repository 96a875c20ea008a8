/* The constant pools of a recording: the threads and stack traces that events name by key. */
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
    JfrPool of_type[JFR_STACK_TRACE + 1];
    bool *has_thread;
    /* These lead to keys. */
    Map methods; /* by file and function */
    Map sites;   /* by file, function and line */
    Map stacks;  /* by the record's frames */
} JfrPools;

void jfr_pools_init(JfrPools *pools, Job *job);

/* These give an entry's key, and add the entry if it is new. Key 0 stands for none. */
uint64_t jfr_thread_key(JfrPools *pools, const TraceThread *thread);
/*
 * An event's own call site is the innermost frame if no debug information gives that, and the only
 * one if the record has no stack.
 */
uint64_t jfr_stack_key(JfrPools *pools, const BoundRecord *bound);

/* Writes the checkpoint record, and frees the buffers. */
void jfr_pools_finish(JfrPools *pools, Buffer *out);

#endif
