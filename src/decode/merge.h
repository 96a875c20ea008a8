/* Merges streams by time, keeping only a slice of each in memory. */
#ifndef DECODE_MERGE_H
#define DECODE_MERGE_H

#include "decode/read/trace.h"

typedef struct Merge {
    struct Cursor *cursors;
    struct Cursor **heap; /* the earliest first */
    size_t count;
    size_t quota; /* of bytes for each cursor */
    Chunk chunk;
    bool started;
    int64_t rival_ns; /* until this time, no other stream comes before the first */
    uint64_t chunks_done;
    uint64_t chunk_total;
} Merge;

void merge_start(Merge *merge, const TraceSet *set);
/* NULL after the last. The record lasts until the next call. */
const Record *merge_next(Merge *merge, int64_t *time_ns);
void merge_end(Merge *merge);

#endif
