#include "base/json.h"

#include "base/digits.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void json_bool(Json *json, const char *key, bool value)
{
    buffer_add_string(json_value(json, key), value ? "true" : "false");
}

void json_null(Json *json, const char *key)
{
    json_string(json, key, NULL);
}

void json_hex(Json *json, const char *key, uint64_t value)
{
    Buffer *out = json_begin_string(json, key);
    buffer_add_string(out, "0x");
    out->length = (size_t)(put_hex(buffer_reserve(out, MAX_DIGITS), value) - out->data);
    json_end_string(json);
}

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 Wide;

/* `digits` divided by 10^decimals, without zeros at its end. */
static void add_fixed(Buffer *out, uint64_t digits, size_t decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    size_t start = out->length;
    buffer_add_decimal(out, digits, 1);
    size_t count = out->length - start;
    size_t zeros = count <= decimals ? decimals + 1 - count : 0;
    char *first = buffer_reserve(out, zeros + 1) - count;
    memmove(first + zeros, first, count);
    memset(first, '0', zeros);
    char *point = first + zeros + count - decimals;
    memmove(point + 1, point, decimals);
    *point = '.';
    out->length += zeros + (decimals > 0);
}

/*
 * The same digits as the loop in json_real finds, for a number that needs no exponent. The C
 * library takes longer over one than the decoder over three records. All here is exact: a candidate
 * identifies the number if it is less than half of the last place away.
 */
static bool add_everyday_real(Buffer *out, double value)
{
    enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };
    const uint64_t implied = UINT64_C(1) << MANTISSA_BITS;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (!(fabs(value) > 1e-4 && fabs(value) < 1e14) || !(bits & (implied - 1)))
        return false;
    unsigned shift = EXPONENT_BIAS + MANTISSA_BITS - (unsigned)(bits >> MANTISSA_BITS & 0x7FF);
    Wide scaled = (bits & (implied - 1)) | implied;
    Wide scale = 1;
    size_t decimals = 0;
    for (;; decimals++, scaled *= 10, scale *= 10) {
        if (scaled >> shift < UINT64_C(100000000000000))
            continue;
        Wide digits = (scaled + ((Wide)1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
        Wide error =
            digits << shift > scaled ? (digits << shift) - scaled : scaled - (digits << shift);
        if (2 * error == scale)
            return false;
        if (2 * error < scale) {
            buffer_add_string(out, value < 0 ? "-" : "");
            add_fixed(out, (uint64_t)digits, decimals);
            return true;
        }
    }
}
#else
#define add_everyday_real(out, value) false
#endif

void json_real(Json *json, const char *key, double value, bool is_float)
{
    /* mingw's isfinite and isnan do not pass -Wconversion. */
    if (!(fabs(value) <= DBL_MAX)) {
        json_string(json, key, value > 0 ? "Infinity" : value < 0 ? "-Infinity" : "NaN");
        return;
    }
    Buffer *out = json_value(json, key);
    if (!is_float && add_everyday_real(out, value))
        return;
    char text[32];
    for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
        if (snprintf(text, sizeof text, "%.*g", digits, value) < (int)sizeof text &&
            (is_float ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value))
            break;
    }
    buffer_add_string(out, text);
}

void json_key(Json *json, const char *name)
{
    json_string(json, NULL, name);
    buffer_add_char(json->out, ':');
    json->needs_comma = false;
}

void json_members(Json *json, const char *members)
{
    buffer_add_string(json_value(json, NULL), members);
}

void json_break_line(Json *json)
{
    json_value(json, NULL);
    json_end_line(json);
}

void json_end_line(Json *json)
{
    buffer_add_char(json->out, '\n');
    json->needs_comma = false;
}

void json_begin_entry(Json *json, const char *type)
{
    json_begin_object(json, NULL);
    json_string(json, "type", type);
}

void json_end_entry(Json *json)
{
    json_end_object(json);
    json_end_line(json);
}
