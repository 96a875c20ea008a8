/* Lines for a screen: escaped, wrapped or cut to its width, counted, and perhaps in colour. */
#ifndef DECODE_REPORT_SHEET_H
#define DECODE_REPORT_SHEET_H

#include "decode/calendar.h"

#include <stdbool.h>

enum { SHEET_LINES = 50, SHEET_COLUMNS = 100 };

typedef enum Ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_YELLOW, INK_CYAN } Ink;

typedef struct Sheet {
    Arena *arena;
    Buffer *out;
    bool colour;
    bool is_endless; /* no line is wrapped or cut */
    size_t columns;
    size_t lines;
} Sheet;

typedef struct LineStyle {
    Ink ink;
    unsigned rows;    /* over which it may wrap before it is cut; 0 leaves it whole, on one */
    unsigned hanging; /* the indentation of the rows after the first */
} LineStyle;

/* The text is not escaped yet, and may hold NULs. */
void sheet_add(Sheet *sheet, LineStyle style, const char *text, size_t length);
void sheet_format(Sheet *sheet, LineStyle style, const char *format, ...) PRINTF_LIKE(3, 4);
void sheet_skip_line(Sheet *sheet);

/* "12:00:00.123", or "2026-01-31 12:00:00.123 UTC". */
void add_moment(Buffer *out, Calendar *calendar, int64_t ns, bool with_date);
/* As add_duration writes it. */
const char *duration_text(Arena *arena, int64_t ns);
/* "1 thread", "3,000 threads". */
const char *count_text(Arena *arena, uint64_t count, const char *noun);

#endif
