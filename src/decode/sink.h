/* Where decoded bytes go. After a write has failed, no other is tried. */
#ifndef DECODE_SINK_H
#define DECODE_SINK_H

#include "base/buffer.h"
#include "base/output.h"

/* So many bytes are worth a write. */
enum { FLUSH_SIZE = 64 << 10 };

typedef struct Sink {
    const Output *output;
    bool failed; /* and has been reported */
} Sink;

/* Writes the buffer out, and empties it. */
static inline void sink_flush(Sink *sink, Buffer *bytes)
{
    sink->failed = sink->failed || !output_write(sink->output, bytes->data, bytes->length);
    bytes->length = 0;
}

#endif
