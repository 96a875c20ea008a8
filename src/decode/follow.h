/* Decodes a trace while it is being written. */
#ifndef DECODE_FOLLOW_H
#define DECODE_FOLLOW_H

#include "decode/decoder.h"
#include "decode/read/tail.h"

/*
 * The tail is one of TAIL_IN_ORDER that has not been polled. It goes on until the run is over,
 * --until has passed, the request is interrupted, or nobody reads the output any more. The
 * writer must be one that can meet threads.
 */
Status follow_trace(Tail *tail, const TraceSet *traces, Catalogs *catalogs, const Request *request,
                    const Output *output);

#endif
