/* Where decoded bytes go: to the output, or first to a scratch file if their header comes last. */
#ifndef DECODE_SINK_H
#define DECODE_SINK_H

#include "base/output.h"

typedef struct Sink {
    const Output *output;
    Output spool; /* its descriptor is -1 if there is none */
    uint64_t size;
    bool failed; /* and has been reported */
} Sink;

/* Returns false after a report. */
bool sink_open(Sink *sink, const Output *output, bool spooled);
/* Writes the buffer out, and empties it. */
void sink_flush(Sink *sink, Buffer *bytes);
/* Passes what was spooled on to the output, with `header` in place of its first bytes. */
void sink_replace_header(Sink *sink, const Buffer *header);
void sink_close(Sink *sink);

#endif
