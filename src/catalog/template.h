/* The one parser of templates. grammar/template.re implements it. */
#ifndef CATALOG_TEMPLATE_H
#define CATALOG_TEMPLATE_H

#include "catalog/tdf.h"

#include <stdbool.h>

enum {
    FLAG_LEFT = 1 << 0,
    FLAG_PLUS = 1 << 1,
    FLAG_SPACE = 1 << 2,
    FLAG_ALTERNATE = 1 << 3,
    FLAG_ZERO = 1 << 4,
};

/* The flag characters, in the order of their bits. */
#define SPECIFIER_FLAGS "-+ #0"

/* For a width or a precision. */
enum { AMOUNT_NONE = -1, AMOUNT_STAR = -2, MAX_AMOUNT = 4096 };

typedef struct Specifier {
    int16_t width;
    int16_t precision;
    uint8_t flags;
    char length[3]; /* "", "h", "ll" and so on */
    char conversion;
    TdfType type;
} Specifier;

typedef enum PieceKind {
    PIECE_END,
    PIECE_TEXT,
    PIECE_SPECIFIER,
    PIECE_BAD,
} PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *begin; /* in the template */
    const char *end;
    const char *text; /* PIECE_TEXT: what it prints. PIECE_BAD: why it is refused */
    size_t length;    /* of the text */
    Specifier specifier;
} Piece;

/* The piece that starts at `cursor`. The next one starts at its end. */
Piece tdf__template_piece(const char *cursor);

/* The TDF_FIELD_ flags of the field that a specifier stands for. */
static inline unsigned specifier_field_flags(const Specifier *specifier)
{
    bool star_precision =
        specifier->precision == AMOUNT_STAR && specifier->type != TDF_TYPE_COUNTED_STRING;
    return (specifier->width == AMOUNT_STAR ? TDF_FIELD_STAR_WIDTH : 0U) |
           (star_precision ? TDF_FIELD_STAR_PRECISION : 0U);
}

#endif
