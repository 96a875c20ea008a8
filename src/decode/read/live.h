/* Takes a still copy of a native trace whose process is writing to it. */
#ifndef DECODE_READ_LIVE_H
#define DECODE_READ_LIVE_H

#include "decode/read/trace.h"

typedef struct RingLayout {
    uint64_t offset; /* of the first ring */
    uint32_t ring_blocks;
    uint32_t ring_count; /* in use */
} RingLayout;

/* The recorder holds a lock on its file for as long as its process lives. */
bool is_being_written(TraceFile *file);

/* Makes `file` a temporary copy in which each ring is whole. Returns false after a report. */
bool freeze_live_trace(TraceFile *file, const RingLayout *layout, bool big_endian,
                       const Reporter *reporter);

#endif
