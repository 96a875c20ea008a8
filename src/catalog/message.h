/* The inside of a TdfMessage, for the code that reads values and the code that prints them. */
#ifndef CATALOG_MESSAGE_H
#define CATALOG_MESSAGE_H

#include "catalog/template.h"
#include "catalog/types.h"

#include <locale.h>

typedef struct Value {
    const TypeInfo *type;
    unsigned flags; /* TDF_FIELD_ */
    TdfValueClass value_class;
    int32_t width; /* what was recorded for a star */
    int32_t precision;
    union {
        uint64_t integer; /* sign-extended if signed */
        struct {
            double real;
            double remainder; /* of a long double */
        };
        struct {
            const char *string;
            size_t length;
        };
    };
} Value;

/* What an event's record may hold before its fields. */
enum { VALUE_DURATION, VALUE_SITE_FILE, VALUE_SITE_FUNCTION, VALUE_SITE_LINE, FIRST_FIELD_VALUE };

/* So many bytes can be read at the text of any part. */
enum { PART_PADDING = 32 };

/* Text, with its escapes resolved, and then a specifier, except in the last part. */
typedef struct Part {
    const char *text;
    size_t length;
    Specifier specifier;
    bool is_bare;           /* %d, %i, %u, %x, %p or %s, with nothing but a length */
    bool writes_hex_prefix; /* the text ends with 0x */
} Part;

struct TdfMessage {
    const TdfTracepoint *tracepoint;
    Part *parts; /* one for each field and one more; NULL without a template */
    locale_t c_locale;
    double ticks_per_second;
    bool template_is_bad;
    uint32_t field_count;
    uint32_t first_value; /* that a record holds */
    Value values[];
};

static inline const Value *field_value(const TdfMessage *message, uint32_t field)
{
    return &message->values[FIRST_FIELD_VALUE + field];
}

#endif
