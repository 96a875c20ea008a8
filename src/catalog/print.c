#include "catalog/print.h"

#include "base/digits.h"
#include "base/text.h"
#include "catalog/meaning.h"

#include <stdarg.h>
#include <stdio.h>

/* A specifier with its stars resolved. */
typedef struct Style {
    unsigned flags;
    size_t width;
    int precision; /* negative for none */
    char conversion;
} Style;

void tdf__print_format(Printer *printer, const char *format, ...)
{
    size_t room = printer_room(printer);
    va_list arguments;
    va_start(arguments, format);
    locale_t callers = uselocale(printer->c_locale);
    int length = vsnprintf(room ? printer->text + printer->length : NULL, room, format, arguments);
    uselocale(callers);
    va_end(arguments);
    printer->length += length > 0 ? (size_t)length : 0;
}

void tdf__print_hex(Printer *printer, uint64_t value)
{
    char digits[MAX_BINARY_DIGITS];
    char *end = digits + sizeof digits;
    const char *first = hex_digits(end, value, 'a');
    print_string(printer, "0x");
    print_bytes(printer, first, (size_t)(end - first));
}

static inline void print_run(Printer *printer, char filler, size_t count)
{
    size_t room = printer_room(printer);
    if (count && room)
        memset(printer->text + printer->length, filler, count < room ? count : room);
    printer->length += count;
}

/* What a conversion prints, before it is padded to the width. */
typedef struct Body {
    char prefix[2]; /* a sign, or 0x */
    size_t prefix_length;
    size_t zeros;
    const char *text;
    size_t length;
} Body;

static inline void print_padded(Printer *printer, const Style *style, const Body *body, bool zeros)
{
    size_t used = body->prefix_length + body->zeros + body->length;
    size_t padding = style->width > used ? style->width - used : 0;
    bool left = style->flags & FLAG_LEFT;
    zeros = zeros && !left && (style->flags & FLAG_ZERO);
    if (!left && !zeros)
        print_run(printer, ' ', padding);
    print_bytes(printer, body->prefix, body->prefix_length);
    print_run(printer, '0', body->zeros + (zeros ? padding : 0));
    print_bytes(printer, body->text, body->length);
    if (left)
        print_run(printer, ' ', padding);
}

static void add_sign(Body *body, const Style *style, bool negative)
{
    if (negative || (style->flags & (FLAG_PLUS | FLAG_SPACE)))
        body->prefix[body->prefix_length++] = (char)(negative                   ? '-'
                                                     : style->flags & FLAG_PLUS ? '+'
                                                                                : ' ');
}

static void add_base_prefix(Body *body, char letter)
{
    body->prefix[body->prefix_length++] = '0';
    body->prefix[body->prefix_length++] = letter;
}

static void print_integer(Printer *printer, const Style *style, const Part *part, uint64_t value)
{
    char digits[MAX_BINARY_DIGITS];
    char *end = digits + sizeof digits;
    bool alternate = style->flags & FLAG_ALTERNATE;
    bool prints_zero = style->precision != 0;
    Body body = {0};
    switch (style->conversion) {
    case 'd':
    case 'i':
        add_sign(&body, style, (int64_t)value < 0);
        body.text = decimal_digits(end, magnitude_of((int64_t)value));
        break;
    case 'u':
        body.text = decimal_digits(end, value);
        break;
    case 'o':
        body.text = octal_digits(end, value);
        body.zeros = alternate && value;
        prints_zero |= alternate;
        break;
    case 'b':
    case 'B':
        if (alternate && value)
            add_base_prefix(&body, style->conversion);
        body.text = binary_digits(end, value);
        break;
    case 'x':
    case 'X':
        if (alternate && value)
            add_base_prefix(&body, style->conversion);
        body.text = hex_digits(end, value, style->conversion == 'x' ? 'a' : 'A');
        break;
    default:
        if (!part->writes_hex_prefix)
            add_base_prefix(&body, 'x');
        body.text = hex_digits(end, value, 'a');
        prints_zero = true;
    }
    body.length = value || prints_zero ? (size_t)(end - body.text) : 0;
    if (style->precision > (int)body.length)
        body.zeros = (size_t)style->precision - body.length;
    print_padded(printer, style, &body, style->precision < 0);
}

/*
 * %f of an everyday number, which the C library takes several times longer over than all the rest
 * of a record. It is exact: the scaled mantissa fits 128 bits and is rounded to even.
 */
static bool print_everyday_fixed(Printer *printer, const Style *style, double value)
{
#ifdef __SIZEOF_INT128__
    __extension__ typedef unsigned __int128 Wide;
    enum { MOST_DECIMALS = 9, MANTISSA_BITS = 52, EXPONENT_BIAS = 1023, LEAST_SHIFT = 20 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int shift = EXPONENT_BIAS + MANTISSA_BITS - (int)(bits >> MANTISSA_BITS & 0x7FF);
    int decimals = style->precision < 0 ? 6 : style->precision;
    if (decimals == 0 || decimals > MOST_DECIMALS || shift < LEAST_SHIFT || shift > 127)
        return false;

    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    uint64_t implied = UINT64_C(1) << MANTISSA_BITS;
    Wide scaled = (Wide)((bits & (implied - 1)) | implied) * scale;
    Wide below_half = ((Wide)1 << (shift - 1)) - 1;
    uint64_t rounded = (uint64_t)((scaled + below_half + (scaled >> shift & 1)) >> shift);

    char digits[2 * MAX_DIGITS];
    char *end = digits + sizeof digits;
    char *point = decimal_digits(end, scale + rounded % scale);
    *point = '.';
    Body body = {.text = decimal_digits(point, rounded / scale)};
    body.length = (size_t)(end - body.text);
    add_sign(&body, style, value < 0);
    print_padded(printer, style, &body, true);
    return true;
#else
    (void)printer, (void)style, (void)value;
    return false;
#endif
}

static void print_real(Printer *printer, const Style *style, const Value *value, bool is_long)
{
    if (!is_long && style->conversion == 'f' && print_everyday_fixed(printer, style, value->real))
        return;

    char format[sizeof "%" SPECIFIER_FLAGS "*.*Lf"] = "%";
    char *end = format + 1;
    for (unsigned bit = 0; SPECIFIER_FLAGS[bit]; bit++)
        if (style->flags & 1U << bit)
            *end++ = SPECIFIER_FLAGS[bit];
    memcpy(end, "*.*L", sizeof "*.*L");
    end += strlen("*.*") + is_long;
    *end = style->conversion;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (is_long) {
        long double whole = (long double)value->real;
        if (value->remainder != 0) /* adding zero would lose the sign of -0 */
            whole += (long double)value->remainder;
        tdf__print_format(printer, format, (int)style->width, style->precision, whole);
    } else {
        tdf__print_format(printer, format, (int)style->width, style->precision, value->real);
    }
#pragma GCC diagnostic pop
}

static void print_text(Printer *printer, const Style *style, const Value *value)
{
    static const char null_text[] = NULL_MARK;
    Body body = {.text = value->string, .length = value->length};
    bool cut = value->value_class == TDF_VALUE_CUT_STRING;
    if (value->value_class == TDF_VALUE_NULL_STRING)
        body = (Body){.text = null_text, .length = sizeof null_text - 1};
    if (style->precision >= 0 && (size_t)style->precision < body.length) {
        body.length = body.text == null_text ? 0 : (size_t)style->precision;
        cut = false;
    }
    print_padded(printer, style, &body, false);
    if (cut)
        print_string(printer, TDF_CUT_MARK);
}

static Style style_of(const Specifier *specifier, const Value *value)
{
    Style style = {specifier->flags, 0, specifier->precision, specifier->conversion};
    if (specifier->width == AMOUNT_STAR) {
        style.flags |= value->width < 0 ? FLAG_LEFT : 0;
        uint64_t width = magnitude_of(value->width);
        style.width = width < MAX_AMOUNT ? width : MAX_AMOUNT;
    } else if (specifier->width > 0) {
        style.width = (size_t)specifier->width;
    }
    if (specifier_field_flags(specifier) & TDF_FIELD_STAR_PRECISION)
        style.precision = value->precision < MAX_AMOUNT ? value->precision : MAX_AMOUNT;
    return style;
}

__attribute__((noinline)) static void print_styled(Printer *printer, const Part *part,
                                                   const Value *value)
{
    Style style = style_of(&part->specifier, value);
    if (value->value_class == TDF_VALUE_REAL) {
        print_real(printer, &style, value, part->specifier.type == TDF_TYPE_LONG_DOUBLE);
    } else if (style.conversion == 's') {
        print_text(printer, &style, value);
    } else if (style.conversion == 'c') {
        char character = (char)value->integer;
        print_padded(printer, &style, &(Body){.text = &character, .length = 1}, false);
    } else {
        print_integer(printer, &style, part, value->integer);
    }
}

/* The length of a 0x or 0b that the template has put before an integer's digits; else 0. */
static size_t written_prefix_length(const Part *part)
{
    const char *end = part->text + part->length;
    bool has_prefix = part->length >= 2 && end[-2] == '0' && strchr("xXbB", end[-1]) &&
                      (part->length == 2 || !is_digit(end[-3]));
    return has_prefix && part->specifier.conversion != 's' ? 2 : 0;
}

/* A name takes the place of the digits, of their leading zeros and of a 0x before them. */
__attribute__((noinline)) static void print_meant(Printer *printer, const TdfMessage *message,
                                                  const Part *part, const Value *value)
{
    uint32_t field = (uint32_t)(part - message->plan->parts);
    Printer measure = {0};
    if (!tdf__print_meaning(&measure, message, field)) {
        print_styled(printer, part, value);
        return;
    }
    Style style = style_of(&part->specifier, value);
    bool left = style.flags & FLAG_LEFT;
    bool is_padded = style.width > measure.length && (left || !(style.flags & FLAG_ZERO));
    size_t padding = is_padded ? style.width - measure.length : 0;
    printer->length -= written_prefix_length(part);
    print_run(printer, ' ', left ? 0 : padding);
    tdf__print_meaning(printer, message, field);
    print_run(printer, ' ', left ? padding : 0);
}

void tdf__fill_specifier(Printer *printer, const TdfMessage *message, uint32_t field)
{
    const Part *part = &message->plan->parts[field];
    if (part->has_meaning)
        print_meant(printer, message, part, field_value(message, field));
    else
        print_styled(printer, part, field_value(message, field));
}

/*
 * Returns the end, or NULL unless the value is an integer that a bare specifier prints as digits.
 */
static inline char *put_bare_integer(char *text, const Part *part, const Value *value)
{
    char conversion = part->specifier.conversion;
    bool is_natural = value->value_class == TDF_VALUE_UNSIGNED ||
                      (value->value_class == TDF_VALUE_SIGNED && (int64_t)value->integer >= 0);
    if (!part->is_bare || !is_natural)
        return NULL;
    if (conversion != 'p' && conversion != 'x')
        return put_decimal(text, value->integer);
    text[0] = '0';
    text[1] = 'x';
    return put_hex(text + (conversion == 'p' && !part->writes_hex_prefix ? 2 : 0), value->integer);
}

/*
 * Most parts are a few words and a bare specifier. With room to spare, they are written with copies
 * of a fixed size, which spares the branches that would otherwise be mispredicted.
 */
void tdf__fill_template(Printer *printer, const TdfMessage *message)
{
    const Value *value = field_value(message, 0);
    for (const Part *part = message->plan->parts;; part++, value++) {
        bool is_roomy = part->length <= PART_PADDING &&
                        printer_room(printer) > PART_PADDING + strlen("0x") + MAX_DIGITS;
        if (is_roomy) {
            memcpy(printer->text + printer->length, part->text, PART_PADDING);
            printer->length += part->length;
        } else {
            print_bytes(printer, part->text, part->length);
        }
        if (!part->specifier.conversion)
            return;
        const char *end =
            is_roomy ? put_bare_integer(printer->text + printer->length, part, value) : NULL;
        if (end)
            printer->length = (size_t)(end - printer->text);
        else if (part->is_bare && value->value_class == TDF_VALUE_STRING)
            print_bytes(printer, value->string, value->length);
        else if (value->value_class == TDF_VALUE_MISSING)
            print_string(printer, missing_mark(message, (uint32_t)(part - message->plan->parts)));
        else
            tdf__fill_specifier(printer, message, (uint32_t)(part - message->plan->parts));
    }
}
