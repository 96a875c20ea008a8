/* Merges streams by time, keeping only a little of each in memory. */
#ifndef DECODE_MERGE_H
#define DECODE_MERGE_H

#include "decode/runs.h"

typedef struct Merge {
    const TraceSet *set;
    RunRules rules;
    bool reads_ahead;
    bool favours_latest; /* among streams that tie; set it before the first record */
    int64_t lowest_rank;
    struct Cursor *cursors; /* by the time at which they start */
    size_t cursor_count;
    size_t prepared;      /* so many have begun to read */
    size_t admitted;      /* and so many have been in the heap */
    struct Cursor **heap; /* the earliest first */
    size_t count;

    /* Of the first in the heap. Until the rival's time, no other stream comes before it. */
    RunEntry *current;
    const char *end;
    int64_t rival_ns;

    uint64_t chunks_done;
    uint64_t chunk_total;
} Merge;

/* With all records. */
void merge_start(Merge *merge, const TraceSet *set);
/* `sieve` and `from_ns` are those of RunRules. The extents are found if they are needed. */
void merge_start_at(Merge *merge, const TraceSet *set, Extents *extents, const Filter *sieve,
                    int64_t from_ns);
void merge_end(Merge *merge);

/* For merge_next. */
RunEntry *merge_turn(Merge *merge);

/* NULL after the last. The record lasts until the next call. */
static inline const Record *merge_next(Merge *merge, int64_t *time_ns)
{
    RunEntry *next = merge->current ? entry_after(merge->current) : NULL;
    if (!next || (char *)next == merge->end || next->stamp.order_ns >= merge->rival_ns)
        next = merge_turn(merge);
    merge->current = next;
    if (!next)
        return NULL;
    __builtin_prefetch((const char *)next + PREFETCH_DISTANCE);
    *time_ns = next->stamp.time_ns;
    return &next->record;
}

#endif
