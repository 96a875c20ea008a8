/* The times of spans, timed events and pairs. */
#ifndef DECODE_LATENCY_LATENCY_H
#define DECODE_LATENCY_LATENCY_H

#include "decode/decoder.h"

typedef struct LatencyRequest {
    uint64_t slowest; /* 0 for the table */
    const char *by;   /* NULL for none */
    Filters filters;  /* see ask_for_latency */
    /* Set if no call has the argument of `by`, and nothing was written. It may be empty. */
    const char *hint_for_by;
} LatencyRequest;

/*
 * Makes the request one for latencies. It leaves the decoder only the range of time, and takes over
 * the filters that would part entries from exits.
 */
void ask_for_latency(Request *request, LatencyRequest *latency);

#endif
