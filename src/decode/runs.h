/* A *run* is the next records of a stream, copied and stamped by whichever thread is free. */
#ifndef DECODE_RUNS_H
#define DECODE_RUNS_H

#include "decode/extents.h"
#include "decode/filter.h"

#include <pthread.h>

/* Its record's bytes follow it. Its order is the latest so far in the stream. */
typedef struct RunEntry {
    Stamp stamp;
    Record record;
} RunEntry;

/* Another core wrote the entries, and each says where the next one is. */
enum { PREFETCH_DISTANCE = 512 };

static inline size_t padded_extent(const Record *record)
{
    return (record_extent(record) + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static inline RunEntry *entry_after(RunEntry *entry)
{
    return (RunEntry *)(void *)((char *)(entry + 1) + padded_extent(&entry->record));
}

/* What all runs of a merge share. Zero-initialise the spare desks, and initialise the lock. */
typedef struct RunRules {
    const Filter *sieve; /* records that it surely rejects may be left out; or NULL */
    int64_t from_ns;     /* those of an earlier order are; or INT64_MIN */
    size_t quota;        /* of bytes, past which a run takes only a slice of its chunk */
    pthread_mutex_t lock;
    struct Desk *spare_desks;
} RunRules;

typedef struct StreamPlace {
    size_t chunk;
    size_t taken;      /* of its records */
    size_t chunk_size; /* in records, when it was first read */
    uint64_t latest_ticks;
} StreamPlace;

typedef struct Run {
    Task task;
    RunRules *rules;
    const Stream *stream;
    StreamPlace place; /* where it starts, and once it is read, where it ends */
    bool seeks;        /* and so starts at `from_ns` */
    Buffer entries;    /* it may have none, even before the stream's end */
} Run;

/* The task of a run. */
void read_run(Task *task);
void run_rules_free(RunRules *rules);

#endif
