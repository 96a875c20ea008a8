/* Integers as digits, for paths where printf is too slow or not safe to call. */
#ifndef BASE_DIGITS_H
#define BASE_DIGITS_H

#include "base/bytes.h"

enum { MAX_DIGITS = 24 }; /* 64 bits in octal, in whole groups of eight */
enum { MAX_BINARY_DIGITS = 64 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Stores a word so that its lowest byte comes first. */
static inline void store_characters(char *text, uint64_t word)
{
    word = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(word) : word;
    memcpy(text, &word, sizeof word);
}

/* The eight digits of a value below 10^8, the first in the lowest byte. All are found at once. */
static inline uint64_t eight_decimal_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - 10 * tens) << 8;
}

/*
 * Writes the digits so that they stop before `end`, and returns the first. The MAX_DIGITS bytes
 * before `end` may all be overwritten.
 */
static inline char *decimal_digits(char *end, uint64_t value)
{
    const uint32_t group = 100000000;
    for (; value >= group; value /= group)
        store_characters(end -= 8,
                         eight_decimal_digits((uint32_t)(value % group)) | EACH_BYTE('0'));
    uint64_t digits = eight_decimal_digits((uint32_t)value);
    store_characters(end - 8, digits | EACH_BYTE('0'));
    return end - 8 + __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
}

static inline void store_eight_hex_digits(char *text, uint32_t value, char ten)
{
    uint64_t nibbles = value >> 16 | (uint64_t)(value & 0xFFFF) << 32;
    nibbles = (nibbles >> 8 | nibbles << 16) & UINT64_C(0x00FF00FF00FF00FF);
    nibbles = (nibbles >> 4 | nibbles << 8) & EACH_BYTE(0x0F);
    uint64_t letters = (nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
    store_characters(text, nibbles + EACH_BYTE('0') + letters * (uint8_t)(ten - '9' - 1));
}

/* The same in hex, with `ten` as 'a' or 'A'. */
static inline char *hex_digits(char *end, uint64_t value, char ten)
{
    store_eight_hex_digits(end - 16, (uint32_t)(value >> 32), ten);
    store_eight_hex_digits(end - 8, (uint32_t)value, ten);
    return end - 16 + __builtin_clzll(value | 1) / 4;
}

/* The next two write forwards instead, and return the end. They may overwrite MAX_DIGITS bytes. */
static inline char *put_decimal(char *text, uint64_t value)
{
    const uint32_t group = 100000000;
    uint32_t lower[2];
    size_t count = 0;
    for (; value >= group; value /= group)
        lower[count++] = (uint32_t)(value % group);
    uint64_t digits = eight_decimal_digits((uint32_t)value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_characters(text, (digits | EACH_BYTE('0')) >> 8 * zeros);
    for (text += 8 - zeros; count > 0; text += 8)
        store_characters(text, eight_decimal_digits(lower[--count]) | EACH_BYTE('0'));
    return text;
}

static inline char *put_hex(char *text, uint64_t value)
{
    int zeros = __builtin_clzll(value | 1) / 4;
    hex_digits(text + 16, value << 4 * zeros, 'a');
    return text + 16 - zeros;
}

static inline char *octal_digits(char *end, uint64_t value)
{
    do
        *--end = (char)('0' + (value & 7));
    while (value >>= 3);
    return end;
}

static inline char *binary_digits(char *end, uint64_t value)
{
    do
        *--end = (char)('0' + (value & 1));
    while (value >>= 1);
    return end;
}

#endif
