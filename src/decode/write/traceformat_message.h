/* A record's text as OpenJ9's formatter words it, with the values that printf would show. */
#ifndef DECODE_WRITE_TRACEFORMAT_MESSAGE_H
#define DECODE_WRITE_TRACEFORMAT_MESSAGE_H

#include "decode/bind/bound_record.h"

/* What the records of a point share. It never changes. */
typedef struct TraceformatMessage {
    const char *marks; /* of its kind, which go before the text */
    const Plan *plan;  /* NULL if it has no template */
} TraceformatMessage;

/* The result lasts as long as both the point and the arena. */
TraceformatMessage prepare_traceformat_message(const Point *point, Arena *arena);

/* Takes a record whose values have been read. The text is not escaped. */
void add_traceformat_message(Buffer *out, const TraceformatMessage *message,
                             const BoundRecord *bound);

#endif
