#include "decode/where/literal.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/selection.h"

#include <errno.h>
#include <stdlib.h>

#define TWO_TO_THE_64 0x1p64

static int hex_digit(char c)
{
    char lower = to_lower(c);
    return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static bool add_hex_pair(Buffer *out, const char *digits)
{
    int high = hex_digit(digits[0]);
    int low = high < 0 ? -1 : hex_digit(digits[1]);
    if (low >= 0)
        buffer_add_char(out, (char)(high * 16 + low));
    return low >= 0;
}

static bool has_hex_prefix(const char *text)
{
    return text[0] == '0' && to_lower(text[1]) == 'x';
}

const char *read_hex_bytes(Arena *arena, const char *text, size_t *size)
{
    Buffer bytes = {0};
    text += has_hex_prefix(text) ? 2 : 0;
    while (add_hex_pair(&bytes, text))
        text += 2;
    *size = bytes.length;
    const char *result = buffer_finish(&bytes, arena);
    return *text ? NULL : result;
}

/* It takes the escapes that text output has. Any other backslash stands for itself. */
static Literal unquote(Arena *arena, const char *token, bool is_pattern)
{
    static const char letters[] = "ntr\"'\\";
    static const char meanings[] = "\n\t\r\"'\\";
    Buffer text = {0};
    for (const char *c = token + 1; c[1]; c++) {
        const char *letter = *c == '\\' ? strchr(letters, c[1]) : NULL;
        if (letter) {
            buffer_repeat(&text, meanings[letter - letters], is_pattern && *letter == '\\' ? 2 : 1);
            c++;
        } else if (*c == '\\' && c[1] == 'x' && add_hex_pair(&text, c + 2)) {
            c += 3;
        } else {
            buffer_add_char(&text, *c);
        }
    }
    size_t length = text.length;
    return (Literal){.text = buffer_finish(&text, arena), .length = length, .is_quoted = true};
}

Number number_of(uint64_t bits, bool is_signed)
{
    if (is_signed && (int64_t)bits < 0)
        return (Number){true, -bits, false, (double)(int64_t)bits};
    return (Number){false, bits, false, (double)bits};
}

Number number_divided(Number number, uint64_t divisor)
{
    return (Number){number.is_negative, number.whole / divisor, number.whole % divisor != 0,
                    number.real / (double)divisor};
}

static Number number_of_real(double magnitude)
{
    if (magnitude >= TWO_TO_THE_64)
        return (Number){false, UINT64_MAX, true, magnitude};
    uint64_t whole = (uint64_t)magnitude;
    return (Number){false, whole, (double)whole < magnitude, magnitude};
}

static Number negated(Number number)
{
    number.is_negative = number.whole || number.has_excess;
    number.real = -number.real;
    return number;
}

/* Returns what follows it. A double would round a long integer, so that is read on its own. */
static const char *scan_magnitude(const char *text, Number *number)
{
    char *end;
    char *integer_end;
    *number = number_of_real(strtod(text, &end));
    errno = 0;
    uint64_t whole = strtoull(text, &integer_end, has_hex_prefix(text) ? 16 : 10);
    if (errno == 0 && integer_end == end)
        *number = number_of(whole, false);
    return end;
}

/* The power of two for B, K, KB, KiB and so on, or -1. A small m alone is for minutes. */
static int size_shift(const char *unit)
{
    static const char prefixes[] = "kmgt";
    const char *end = unit + strlen(unit);
    const char *prefix = *unit ? strchr(prefixes, to_lower(*unit)) : NULL;
    if (spells(unit, end, "b"))
        return 0;
    if (!prefix || same_text(unit, "m") ||
        (unit[1] && !spells(unit + 1, end, "b") && !spells(unit + 1, end, "ib")))
        return -1;
    return 10 * (int)(prefix - prefixes + 1);
}

static void read_quantity(Literal *literal, const char *digits)
{
    const char *unit = scan_magnitude(digits, &literal->number);
    int shift = size_shift(unit);
    literal->is_number = !*unit;
    literal->is_size = shift >= 0;
    if (shift > 0)
        literal->number = number_of_real(literal->number.real * (double)(UINT64_C(1) << shift));
    uint64_t ns = 0;
    literal->is_duration = *unit && tdfrt__scan_duration(&digits, &ns) && !*digits;
    literal->ns = number_of(ns, false);
}

Literal read_literal(Arena *arena, const char *token, bool is_pattern)
{
    if ((*token == '"' || *token == '\'') && token[1])
        return unquote(arena, token, is_pattern);
    Literal literal = {.text = token, .length = strlen(token)};
    const char *digits = token + (*token == '-' || *token == '+');
    if (is_digit(digits[*digits == '.']))
        read_quantity(&literal, *digits == '.' ? arena_format(arena, "0%s", digits) : digits);
    if (*token == '-') {
        literal.number = negated(literal.number);
        literal.ns = negated(literal.ns);
    }
    return literal;
}
