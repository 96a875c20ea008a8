/* Turns the frames of a stack into functions, files and lines. */
#ifndef DECODE_SYMBOLS_SYMBOLS_H
#define DECODE_SYMBOLS_SYMBOLS_H

#include "base/json.h"
#include "base/reporter.h"
#include "decode/stack.h"

typedef struct Symbols Symbols;

/* A call in a stack. Its names are not escaped, and last until symbols_close. */
typedef struct Place {
    const char *function; /* NULL if unknown */
    const char *file;     /* likewise */
    unsigned line;        /* 0 if unknown */
    bool is_inlined;      /* into the next place, which has the same frame */
    Frame frame;
} Place;

typedef struct Places {
    const Place *items;
    size_t count;
} Places;

/*
 * Opens nothing until a frame needs it. `directories` are searched for objects and debug files, and
 * may be NULL. The reporter hears once of each object that cannot be used.
 */
Symbols *symbols_open(Arena *arena, const StringList *directories, const Reporter *reporter);
void symbols_close(Symbols *symbols);

/* Innermost first. A pack's own places come before any file of this machine. */
Places symbols_of_frame(Symbols *symbols, Frame frame, const Trace *trace);
/*
 * Innermost first, with a place for each inlined call, and valid until the next call. The stack of
 * a tracepoint starts at its call site, not in generated code.
 */
Places symbols_of_stack(Symbols *symbols, const Record *record);
/* Adds bytes that are equal only for records that have the same places, as a key for a cache. */
void add_stack_identity(Buffer *out, const Record *record);

/*
 * "function at file:line", "function in object+0xoffset" or "object+0xoffset", escaped for a
 * terminal.
 */
void add_place(Buffer *out, const Place *place);
/* An array with an object for each place. */
void json_stack(Json *json, const char *key, Places places);
/* In hex, as `file` and `readelf -n` show it. */
const char *build_id_text(Arena *arena, const uint8_t *id, size_t size);

#endif
