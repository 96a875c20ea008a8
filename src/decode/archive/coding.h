/* The numbers and texts that an archive's frames are made of. */
#ifndef DECODE_ARCHIVE_CODING_H
#define DECODE_ARCHIVE_CODING_H

#include "base/buffer.h"

enum { MAX_NUMBER_SIZE = 10 };

/* Seven bits to a byte, the lowest first. */
static inline void put_number(Buffer *out, uint64_t value)
{
    uint8_t *at = (uint8_t *)buffer_reserve(out, MAX_NUMBER_SIZE);
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        at[size++] = (uint8_t)(value | 0x80);
    at[size++] = (uint8_t)value;
    out->length += size;
}

static inline void put_word(Buffer *out, uint64_t value)
{
    buffer_add(out, &(uint64_t){load_u64(&value, false)}, sizeof value);
}

/* NULL is told from no bytes. */
static inline void put_bytes(Buffer *out, const void *bytes, size_t size)
{
    put_number(out, bytes ? size + 1 : 0);
    if (bytes)
        buffer_add(out, bytes, size);
}

static inline void put_text(Buffer *out, const char *text)
{
    put_bytes(out, text, text ? strlen(text) : 0);
}

/* Makes a small difference of either sign a small number. */
static inline uint64_t fold_sign(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* Past its end it gives zeros, so one look at `failed` does for many reads. */
typedef struct Input {
    uint8_t *at;
    uint8_t *end;
    bool failed;
} Input;

static inline bool expect(Input *in, bool holds)
{
    in->failed |= !holds;
    return !in->failed;
}

static inline size_t input_left(const Input *in)
{
    return (size_t)(in->end - in->at);
}

static inline uint64_t get_number(Input *in)
{
    if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1))
        return *in->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        value |= (uint64_t)(*in->at & 0x7F) << shift;
        if (*in->at++ < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

static inline uint64_t get_at_most(Input *in, uint64_t most)
{
    uint64_t value = get_number(in);
    return expect(in, value <= most) ? value : 0;
}

/* The next `size` bytes, as an input of their own. */
static inline Input get_part(Input *in, uint64_t size)
{
    uint8_t *start = in->at;
    if (expect(in, size <= input_left(in)))
        in->at += size;
    return (Input){start, in->at, in->failed};
}

static inline uint64_t get_word(Input *in)
{
    Input part = get_part(in, sizeof(uint64_t));
    return part.failed ? 0 : load_u64(part.at, false);
}

/* Points into the input, or is NULL. */
static inline const char *get_bytes(Input *in, size_t *size)
{
    uint64_t stored = get_number(in);
    Input part = get_part(in, stored ? stored - 1 : 0);
    *size = input_left(&part);
    return stored && !part.failed ? (const char *)part.at : NULL;
}

#endif
