/*
 * A record from which a pack has removed values says so itself, so that no catalog can hide it. In
 * a trace with ENCODING_LISTS_REMOVALS, its bytes are the values that are left, the index of each
 * removed field, and the count of those. If it has no bytes, all were removed.
 */
#ifndef DECODE_BIND_REMOVALS_H
#define DECODE_BIND_REMOVALS_H

#include "catalog/message.h"
#include "decode/record.h"

enum { ENCODING_LISTS_REMOVALS = 1 << 16 };

/* These take only records of tracepoints. */

static inline bool lists_removals(const Record *record)
{
    return record->thread->trace->encoding & ENCODING_LISTS_REMOVALS;
}

static inline bool is_emptied(const Record *record)
{
    return record->size == 0 && lists_removals(record);
}

static inline bool has_removals(const Record *record)
{
    return lists_removals(record) && (record->size == 0 || record->bytes[record->size - 1]);
}

/* Of its bytes, without the list. */
static inline size_t values_size(const Record *record)
{
    size_t list_size =
        lists_removals(record) && record->size ? 1U + record->bytes[record->size - 1] : 0;
    return list_size < record->size ? record->size - list_size : 0;
}

/* As tdf_message_read, for a record that has removals. */
TdfStatus read_remaining_values(TdfMessage *values, const Record *record);

/*
 * These return a record for a trace that lists removals, with its bytes and frames in `room`. To
 * lose fields, it must fit the plan of `values`, which are overwritten.
 */
Record without_fields(const Record *record, TdfMessage *values, FieldSet fields, Buffer *room);
Record without_bytes(const Record *record);
Record with_all_values(const Record *record, Buffer *room);

#endif
