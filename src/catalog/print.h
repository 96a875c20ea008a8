/* Prints recorded values as printf would in the C locale. */
#ifndef CATALOG_PRINT_H
#define CATALOG_PRINT_H

#include "base/bytes.h"
#include "catalog/message.h"

#include <string.h>

#define MISSING_MARK "???"
#define NULL_MARK "(null)"

/* Stores what fits, and counts everything. */
typedef struct Printer {
    char *text;
    size_t capacity;
    size_t length;
    locale_t c_locale;
} Printer;

static inline size_t printer_room(const Printer *printer)
{
    return printer->length < printer->capacity ? printer->capacity - printer->length : 0;
}

static inline void print_bytes(Printer *printer, const char *bytes, size_t size)
{
    size_t room = printer_room(printer);
    if (room)
        copy_bytes(printer->text + printer->length, bytes, size < room ? size : room);
    printer->length += size;
}

static inline void print_string(Printer *printer, const char *text)
{
    print_bytes(printer, text, strlen(text));
}

static inline const char *missing_mark(const TdfMessage *message, uint32_t field)
{
    return is_removed(message, field) ? REMOVED_MARK : MISSING_MARK;
}

/* With 0x before it. */
void tdf__print_hex(Printer *printer, uint64_t value);

/* The format must be the library's own, never a catalog's. */
void tdf__print_format(Printer *printer, const char *format, ...)
    __attribute__((__format__(printf, 2, 3)));

/* What the field's specifier makes of its value, which must not be missing. */
void tdf__fill_specifier(Printer *printer, const TdfMessage *message, uint32_t field);
void tdf__fill_template(Printer *printer, const TdfMessage *message);

#endif
