/* Applies the edits that findings carry, and turns them into whole lines. */
#ifndef CHECK_EDITS_H
#define CHECK_EDITS_H

#include "base/diagnostics.h"

/* The source with the edits of all findings made, which must be in it and must not overlap. */
Source *apply_edits(const Source *source, const Diagnostics *diagnostics, Arena *arena);

/* The lines that an edit touches. Either text may be empty. */
typedef struct LineChange {
    uint32_t line; /* the number of the first */
    const char *before;
    const char *after;
} LineChange;

LineChange edit_as_lines(const Edit *edit, Arena *arena);

static inline bool is_line_end(char byte)
{
    return byte == '\r' || byte == '\n';
}

/* Steps over one line end, if there is one. */
static inline const char *after_line_end(const char *text)
{
    return text + (text[0] == '\r' && text[1] == '\n' ? 2 : is_line_end(*text));
}

/* The line that holds an offset, or that ends at it. */
Line line_at(const Source *source, uint32_t offset);

#endif
