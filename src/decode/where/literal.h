/* The value in a comparison. What it means depends on the argument, so it has several readings. */
#ifndef DECODE_WHERE_LITERAL_H
#define DECODE_WHERE_LITERAL_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* It compares exactly with any integer of 64 bits, signed or not. */
typedef struct Number {
    bool is_negative;
    uint64_t whole;  /* of its magnitude, and at most UINT64_MAX */
    bool has_excess; /* its magnitude is more than that */
    double real;
} Number;

typedef struct Literal {
    const char *text; /* without quotes, and with a NUL after it */
    size_t length;
    bool is_quoted; /* then it has none of these readings */
    bool is_number;
    bool is_size;
    bool is_duration; /* 10M is this and a size */
    Number number;    /* or the size */
    Number ns;
} Literal;

/* Takes a token. A pattern keeps the backslash of an escaped backslash. */
Literal read_literal(Arena *arena, const char *token, bool is_pattern);
/* Reads pairs of hex digits, after an optional 0x. Returns NULL if there is anything else. */
const char *read_hex_bytes(Arena *arena, const char *text, size_t *size);

Number number_of(uint64_t bits, bool is_signed);
Number number_divided(Number number, uint64_t divisor);

/* -1, 0 or 1, as the integer is below, at or above the number. */
static inline int compare_integer(uint64_t bits, bool is_signed, const Number *number)
{
    bool is_negative = is_signed && (int64_t)bits < 0;
    if (is_negative != number->is_negative)
        return is_negative ? -1 : 1;
    uint64_t magnitude = is_negative ? -bits : bits;
    int order =
        magnitude == number->whole ? -(int)number->has_excess : COMPARE(magnitude, number->whole);
    return is_negative ? -order : order;
}

#endif
