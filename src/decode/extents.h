/* Where streams lie in time, which is found from a few of their chunks. */
#ifndef DECODE_EXTENTS_H
#define DECODE_EXTENTS_H

#include "decode/read/trace.h"

/* A record's *order* is its time, but for steps back of the wall clock, which it undoes. */
typedef struct Stamp {
    int64_t order_ns;
    int64_t time_ns;
} Stamp;

/* `*piece` is that of the clock for the record before, or NULL. */
static inline Stamp stamp_of(const Record *record, const Clock **piece)
{
    if (!*piece || !piece_covers(*piece, record->ticks))
        *piece = clock_piece(&record->thread->trace->clock, record->ticks);
    int64_t time_ns = piece_time_ns(*piece, record->ticks);
    return (Stamp){time_ns + (*piece)->order_shift_ns, time_ns};
}

typedef struct Extent {
    Stamp first;
    Stamp last;
    const TraceThread *last_thread; /* NULL if the stream is empty */
    uint64_t last_ticks;
} Extent;

typedef struct Extents {
    Extent *of_streams; /* NULL until they are found */
    Stamp first;        /* of all; these two are zero if there is no record */
    Stamp last;
    size_t most_at_once; /* of the streams */
} Extents;

bool has_fleeting_streams(const TraceSet *set);
/* Does nothing if they have been found. No stream may be fleeting. */
void extents_find(Extents *extents, const TraceSet *set);
void extents_free(Extents *extents);

/* A thread's times may go back a little, as when a signal handler records in mid-record. */
enum { SEEK_MARGIN_NS = 1000 };

/* The first chunk that may have a record of that order or later. The search starts at the end. */
size_t seek_chunk(const Stream *stream, int64_t order_ns, Chunk *scratch);

#endif
