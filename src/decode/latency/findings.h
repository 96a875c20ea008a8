/* What the two forms of output take. */
#ifndef DECODE_LATENCY_FINDINGS_H
#define DECODE_LATENCY_FINDINGS_H

#include "decode/latency/rows.h"
#include "decode/latency/slowest.h"
#include "decode/output_format.h"

/* With slowest.wanted, there are no rows but only names. */
typedef struct Latencies {
    Rows rows;
    Slowest slowest;
    uint64_t at_losses; /* of the entries without an exit */
    TdfMessage *values; /* for whoever needs room */
} Latencies;

void write_latencies_as_text(Job *job, Latencies *latencies);
void write_latencies_as_json(Job *job, Latencies *latencies);

#endif
