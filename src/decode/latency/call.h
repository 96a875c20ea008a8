/* What has a latency: an entry with its exit, a span, or a timed event. */
#ifndef DECODE_LATENCY_CALL_H
#define DECODE_LATENCY_CALL_H

#include "decode/bind/record_copy.h"

typedef struct Call {
    BoundRecord *first; /* the entry, or the only record */
    BoundRecord *last;  /* the exit, or the same */
    int64_t start_ns;
    int64_t duration_ns;
    int64_t self_ns;
    uint64_t identity; /* see OpenPair */
    bool is_keyed;
} Call;

#endif
