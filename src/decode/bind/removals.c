#include "decode/bind/removals.h"

/* `starts` is as for tdf__read_without. */
static TdfStatus read_record(TdfMessage *values, const Record *record, const uint8_t **starts)
{
    FieldSet removed = {0};
    size_t size = values_size(record);
    for (size_t i = size; i + 1 < record->size; i++)
        field_set_add(&removed, record->bytes[i]);
    if (is_emptied(record))
        memset(&removed, 0xFF, sizeof removed);
    return tdf__read_without(values, record->thread->trace->encoding, record->bytes, size, &removed,
                             starts);
}

TdfStatus read_remaining_values(TdfMessage *values, const Record *record)
{
    TdfStatus status = read_record(values, record, NULL);
    return is_emptied(record) ? TDF_OK : status;
}

static void add_between(Buffer *out, const uint8_t *begin, const uint8_t *end)
{
    buffer_add(out, begin, (size_t)(end - begin));
}

/* Gives the record the bytes in `room`, and puts its frames after them. */
static Record with_bytes(const Record *record, Buffer *room)
{
    if (room->length > MAX_RECORD_SIZE)
        return without_bytes(record);
    Record changed = *record;
    changed.size = room->length & MAX_RECORD_SIZE;
    add_between(room, record->bytes + record->size, record->bytes + record_extent(record));
    changed.bytes = (const uint8_t *)room->data;
    return changed;
}

Record without_fields(const Record *record, TdfMessage *values, FieldSet fields, Buffer *room)
{
    const uint8_t *starts[PREFIX_COUNT + FIELD_SET_SIZE];
    const uint8_t *const *field_starts = starts + PREFIX_COUNT;
    read_record(values, record, starts);

    uint8_t list[FIELD_SET_SIZE];
    uint8_t count = 0;
    room->length = 0;
    add_between(room, starts[0], field_starts[0]);
    for (uint32_t i = 0; i < values->plan->field_count; i++) {
        if (is_removed(values, i) || field_set_has(&fields, i))
            list[count++] = (uint8_t)i;
        else
            add_between(room, field_starts[i], field_starts[i + 1]);
    }
    buffer_add(room, list, count);
    buffer_add_char(room, (char)count);
    return with_bytes(record, room);
}

Record without_bytes(const Record *record)
{
    Record changed = *record;
    changed.bytes += changed.size;
    changed.size = 0;
    return changed;
}

Record with_all_values(const Record *record, Buffer *room)
{
    if (lists_removals(record))
        return *record;
    room->length = 0;
    buffer_add(room, record->bytes, record->size);
    buffer_add_char(room, 0);
    return with_bytes(record, room);
}
