/* Splits a template into text and printf specifiers. */
#include "catalog/template.h"

#include "base/text.h"

typedef struct IntegerLength {
    const char *length;
    TdfType signed_type;
    TdfType unsigned_type;
} IntegerLength;

/* `long` is recorded as 64 bits everywhere, so that a catalog fits every platform. */
static const IntegerLength integer_lengths[] = {
    {"", TDF_TYPE_INT32, TDF_TYPE_UINT32},    {"z", TDF_TYPE_INTPTR, TDF_TYPE_UINTPTR},
    {"ll", TDF_TYPE_INT64, TDF_TYPE_UINT64},  {"l", TDF_TYPE_INT64, TDF_TYPE_UINT64},
    {"L", TDF_TYPE_INT64, TDF_TYPE_UINT64},   {"j", TDF_TYPE_INT64, TDF_TYPE_UINT64},
    {"P", TDF_TYPE_INTPTR, TDF_TYPE_UINTPTR}, {"t", TDF_TYPE_INTPTR, TDF_TYPE_UINTPTR},
    {"h", TDF_TYPE_INT16, TDF_TYPE_UINT16},   {"hh", TDF_TYPE_INT8, TDF_TYPE_UINT8},
};

static TdfType integer_type(const Specifier *specifier)
{
    const IntegerLength *row = integer_lengths;
    while (!same_text(row->length, specifier->length))
        row++;
    return strchr("di", specifier->conversion) ? row->signed_type : row->unsigned_type;
}

static TdfType type_of(const Specifier *specifier)
{
    switch (specifier->conversion) {
    case 'c':
        return TDF_TYPE_CHAR;
    case 's':
        return specifier->precision == AMOUNT_STAR ? TDF_TYPE_COUNTED_STRING : TDF_TYPE_STRING;
    case 'p':
    case 'J':
        return TDF_TYPE_POINTER;
    default:
        if (strchr("bBdiouxX", specifier->conversion))
            return integer_type(specifier);
        return *specifier->length == 'L' ? TDF_TYPE_LONG_DOUBLE : TDF_TYPE_DOUBLE;
    }
}

static bool scan_amount(const char **cursor, int16_t *amount)
{
    if (**cursor == '*') {
        ++*cursor;
        *amount = AMOUNT_STAR;
    } else if (is_digit(**cursor)) {
        uint64_t value;
        if (!scan_number(cursor, MAX_AMOUNT, &value))
            return false;
        *amount = (int16_t)value;
    }
    return true;
}

static Piece with_text(PieceKind kind, const char *begin, const char *end, const char *text)
{
    return (Piece){.kind = kind, .begin = begin, .end = end, .text = text, .length = strlen(text)};
}

static Piece verbatim(const char *begin, const char *end)
{
    return (Piece){PIECE_TEXT, begin, end, begin, (size_t)(end - begin), {0}};
}

/* Takes apart a specifier that the rules below have accepted. */
static Piece specifier_piece(const char *begin, const char *end)
{
    static const char flags[] = SPECIFIER_FLAGS;
    Specifier specifier = {.width = AMOUNT_NONE, .precision = AMOUNT_NONE, .conversion = end[-1]};
    const char *cursor = begin + 1;
    for (const char *flag; (flag = strchr(flags, *cursor)); cursor++)
        specifier.flags |= (uint8_t)(1 << (flag - flags));
    bool fits = scan_amount(&cursor, &specifier.width);
    if (fits && *cursor == '.') {
        cursor++;
        specifier.precision = 0;
        fits = scan_amount(&cursor, &specifier.precision);
    }
    if (!fits)
        return with_text(PIECE_BAD, begin, end, "has a width or precision above the limit of 4096");
    memcpy(specifier.length, cursor, (size_t)(end - 1 - cursor));
    specifier.type = type_of(&specifier);
    return (Piece){.kind = PIECE_SPECIFIER, .begin = begin, .end = end, .specifier = specifier};
}

Piece tdf__template_piece(const char *cursor)
{
    const char *begin = cursor;
    const char *problem = NULL;
    /*!re2c
        re2c:api:style = free-form;
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:yych:conversion = 1;
        re2c:yyfill:enable = 0;

        opening = "%" [-+ #0]* ([1-9][0-9]* | "*")? ("." ([0-9]* | "*"))?;
        length = "hh" | "ll" | [hlLjztP];
        conversion = length? [bBdiouxX] | [lL]? [aAeEfFgG] | [hl]? [cs] | [pJ];
        character = [^\x00] [\x80-\xBF]*;

        "\x00"             { return with_text(PIECE_END, begin, begin, ""); }
        [^%\\\x00]+ | "\\" { return verbatim(begin, cursor); }
        "%%"               { return with_text(PIECE_TEXT, begin, cursor, "%"); }
        "\\\""             { return with_text(PIECE_TEXT, begin, cursor, "\""); }
        "\\\\"             { return with_text(PIECE_TEXT, begin, cursor, "\\"); }
        "\\n"              { return with_text(PIECE_TEXT, begin, cursor, "\n"); }
        "\\t"              { return with_text(PIECE_TEXT, begin, cursor, "\t"); }
        opening conversion { return specifier_piece(begin, cursor); }

        opening length? "n" {
            problem = "writes to memory, so it cannot be recorded";
            goto refused;
        }
        "%" [0-9]+ "$" {
            problem = "picks an argument by position; list the specifiers in the arguments' order";
            goto refused;
        }
        "%'" {
            problem = "depends on the locale; leave out the apostrophe";
            goto refused;
        }
        opening length? character? {
            problem = "is not a specifier; write %% for a percent sign";
            goto refused;
        }
    */
refused:
    return with_text(PIECE_BAD, begin, cursor, problem);
}
