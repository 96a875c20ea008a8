/* The tables of -statistics: records and their bytes, by component and by tracepoint. */
#ifndef DECODE_WRITE_TRACEFORMAT_STATISTICS_H
#define DECODE_WRITE_TRACEFORMAT_STATISTICS_H

#include "decode/bind/points.h"

typedef struct PointTally {
    const Point *point;
    uint64_t records;
    uint64_t argument_bytes;
} PointTally;

typedef ARRAY_OF(const PointTally *) PointTallies;

/* Call it once for each point. */
PointTally *start_tally(PointTallies *tallies, const Point *point, Arena *arena);

static inline void tally_record(PointTally *tally, const Record *record)
{
    tally->records++;
    tally->argument_bytes += record->size;
}

void add_traceformat_statistics(Buffer *out, const PointTallies *tallies, Arena *arena);

#endif
