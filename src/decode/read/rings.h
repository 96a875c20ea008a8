/* The parts of the reader of version 1 of the native trace. */
#ifndef DECODE_READ_RINGS_H
#define DECODE_READ_RINGS_H

#include "decode/read/native.h"
#include "format/trace_v1.h"

typedef struct RingLayout {
    uint64_t offset; /* of the first ring */
    uint32_t ring_blocks;
    uint32_t ring_count; /* in use */
} RingLayout;

/* Makes `file` a temporary copy in which each ring is whole. Returns false after a report. */
bool freeze_live_rings(TraceFile *file, const RingLayout *layout, bool big_endian,
                       const Reporter *reporter);

#endif
