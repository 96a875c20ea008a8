/* A record that outlasts its chunk. */
#ifndef DECODE_BIND_RECORD_COPY_H
#define DECODE_BIND_RECORD_COPY_H

#include "decode/bind/bound_record.h"

/* Zero-initialise it. It may be moved, and used again. */
typedef struct RecordCopy {
    Record record;
    const Point *point;
    int64_t time_ns;
    uint8_t *room;
    size_t room_size;
} RecordCopy;

static inline void copy_record(RecordCopy *copy, Arena *arena, const BoundRecord *bound)
{
    size_t size = record_extent(bound->record);
    if (size >= copy->room_size) {
        copy->room_size = size + size / 2 + 1;
        copy->room = arena_allocate(arena, copy->room_size);
    }
    copy->record = *bound->record;
    copy->point = bound->point;
    copy->time_ns = bound->time_ns;
    copy_bytes(copy->room, bound->record->bytes, size);
    copy->record.bytes = copy->room;
}

/* Without its values. */
static inline BoundRecord bind_copy(const RecordCopy *copy)
{
    return (BoundRecord){.record = &copy->record, .time_ns = copy->time_ns, .point = copy->point};
}

static inline BoundRecord read_copy(const RecordCopy *copy, TdfMessage *values)
{
    BoundRecord bound = bind_copy(copy);
    bound.values = values;
    if (bound.point)
        read_values(&bound);
    return bound;
}

#endif
