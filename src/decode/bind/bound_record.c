#include "decode/bind/bound_record.h"

#include "base/bounds.h"
#include "base/digits.h"

#define EMPTIED_MARK "[its bytes were removed]"

enum { USUAL_LENGTH = 256 };

TdfMessage *record_values_new(Arena *arena)
{
    return arena_allocate(arena, message_size(MAX_EVENT_FIELDS));
}

void add_hex_bytes(Buffer *out, const void *bytes, size_t size, const char *separator)
{
    for (size_t i = 0; i < size; i++) {
        char digits[8];
        store_eight_hex_digits(digits, ((const uint8_t *)bytes)[i], 'a');
        buffer_add_string(out, i ? separator : "");
        buffer_add(out, digits + 6, 2);
    }
}

static void add_rendered(Buffer *out, const TdfMessage *message)
{
    char *end = buffer_reserve(out, USUAL_LENGTH);
    size_t room = out->capacity - out->length;
    size_t length = tdf_message_text(message, end, room);
    if (length >= room)
        tdf_message_text(message, buffer_reserve(out, length + 1), length + 1);
    out->length += length;
}

void add_value_text(Buffer *out, const TdfMessage *values, uint32_t index)
{
    char *end = buffer_reserve(out, USUAL_LENGTH);
    size_t room = out->capacity - out->length;
    size_t length = tdf_message_value_text(values, index, end, room);
    if (length >= room)
        tdf_message_value_text(values, index, buffer_reserve(out, length + 1), length + 1);
    out->length += length;
}

void add_message(Buffer *out, const BoundRecord *bound)
{
    static const char *const reasons[] = {
        [PROBLEM_NO_CATALOG] = "[no catalog fits",
        [PROBLEM_NO_TRACEPOINT] = "[not in the catalog",
        [PROBLEM_MISFIT] = " [does not fit the template",
        [PROBLEM_TEMPLATE] = " [bad template",
        [PROBLEM_TOO_NEW] = "[needs a later release of tdfc",
    };
    const Record *record = bound->record;
    if (!bound->point) {
        buffer_add_string(out, (const char *)record->bytes);
        return;
    }
    if (bound->point->plan)
        add_rendered(out, bound->values);
    else if (bound->point->built_in == BUILT_IN_END_OF_THREAD)
        buffer_add_string(out, "end of thread");
    else if (bound->point->built_in == BUILT_IN_APPLICATION)
        buffer_add(out, record->bytes, application_text_length(record));
    if (is_emptied(record))
        buffer_add_string(out, bound->point->plan ? " " EMPTIED_MARK : EMPTIED_MARK);
    if (bound->problem == PROBLEM_NONE)
        return;
    buffer_add_string(out, reasons[bound->problem]);
    buffer_add_string(out, values_size(record) ? ": " : "");
    add_hex_bytes(out, record->bytes, values_size(record), " ");
    buffer_add_char(out, ']');
}
