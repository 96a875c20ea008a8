/* Integers as digits, for paths where printf is too slow or not safe to call. */
#ifndef BASE_DIGITS_H
#define BASE_DIGITS_H

#include <stdint.h>

enum { MAX_DIGITS = 22 }; /* 64 bits in octal */

static inline uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Writes the digits so that they stop before `end`, and returns the first. */
static inline char *decimal_digits(char *end, uint64_t value)
{
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + (unsigned)value % 10);
    if (value >= 10)
        *--end = (char)('0' + (unsigned)value / 10);
    return end;
}

#define LOWER_HEX "0123456789abcdef"
#define UPPER_HEX "0123456789ABCDEF"

/* The same for a base of 2 to the power of `bits`. */
static inline char *binary_digits(char *end, uint64_t value, unsigned bits, const char *alphabet)
{
    do {
        *--end = alphabet[value & ((1U << bits) - 1)];
        value >>= bits;
    } while (value);
    return end;
}

#endif
