/* Reads the numbers of DWARF from a loaded object. Past its end there are only zeros. */
#ifndef RUNTIME_STACK_CURSOR_H
#define RUNTIME_STACK_CURSOR_H

#include "base/bytes.h"

typedef struct Cursor {
    const uint8_t *bytes;
    size_t size;
    size_t at;
} Cursor;

static inline Cursor moved_by(Cursor cursor, size_t distance)
{
    cursor.at += distance;
    return cursor;
}

static inline uintptr_t cursor_address(Cursor cursor)
{
    return (uintptr_t)cursor.bytes + cursor.at;
}

static inline bool has_more(const Cursor *cursor)
{
    return cursor->at < cursor->size;
}

/* Passes so many bytes, and returns a cursor that ends with them. */
static inline Cursor take_part(Cursor *cursor, uint64_t size)
{
    Cursor part = *cursor;
    if (has_more(cursor) && size < cursor->size - cursor->at)
        part.size = cursor->at + (size_t)size;
    cursor->at = part.size;
    return part;
}

static inline uint64_t take_fixed(Cursor *cursor, size_t size, bool is_signed)
{
    Cursor part = take_part(cursor, size);
    if (!has_more(&part) || part.size - part.at < size)
        return 0;
    uint64_t value = load_integer(part.bytes + part.at, size, HOST_IS_BIG_ENDIAN);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return (value ^ sign) - sign;
}

static inline uint8_t take_byte(Cursor *cursor)
{
    return has_more(cursor) ? cursor->bytes[cursor->at++] : 0;
}

static inline uint64_t take_uleb(Cursor *cursor)
{
    uint64_t value = 0;
    for (size_t shift = 0;; shift += 7) {
        uint8_t byte = take_byte(cursor);
        value |= shift < 64 ? (uint64_t)(byte & 0x7F) << shift : 0;
        if (byte < 0x80)
            return value;
    }
}

static inline int64_t take_sleb(Cursor *cursor)
{
    size_t start = cursor->at;
    uint64_t value = take_uleb(cursor);
    size_t top_bit = 7 * (cursor->at - start) - 1;
    uint64_t sign = top_bit < 63 ? UINT64_C(1) << top_bit : 0;
    return (int64_t)((value ^ sign) - sign);
}

/* One that starts with its size. */
static inline Cursor take_block(Cursor *cursor)
{
    uint64_t size = take_uleb(cursor);
    return take_part(cursor, size);
}

#endif
