/* Input files in memory, and byte ranges in them. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Where files lie that are not on the disk. `read` returns NULL with errno set. */
typedef struct SourceStore {
    struct Source *(*read)(const struct SourceStore *store, const char *path);
} SourceStore;

typedef struct Source {
    const char *path;
    const char *text; /* followed by a NUL */
    size_t size;
    Arena *arena;
    const SourceStore *store;       /* that has it and what it includes, or NULL */
    ARRAY_OF(uint32_t) line_starts; /* found when a position is first asked for */
    const uint32_t
        *character_counts; /* at even steps; found for the first position in a long line */
} Source;

typedef struct Location {
    Source *source;
    uint32_t begin;
    uint32_t end;
} Location;

/* For a finding about a file as a whole. */
#define NO_OFFSET UINT32_MAX

static inline Location whole_file(Source *source)
{
    return (Location){source, NO_OFFSET, NO_OFFSET};
}

static inline Location location_of(Source *source, const char *begin, const char *end)
{
    return (Location){source, (uint32_t)(begin - source->text), (uint32_t)(end - source->text)};
}

static inline bool is_located(Location location)
{
    return location.source && location.begin != NO_OFFSET;
}

typedef struct Position {
    uint32_t line;   /* from 1 */
    uint32_t column; /* from 1, in characters */
    uint32_t line_begin;
} Position;

/* Copies the path and the text. */
Source *source_new(Arena *arena, const char *path, const char *text, size_t size);
/* Where the text starts, after any byte order mark. */
const char *source_begin(const Source *source);
bool source_is_utf16(const Source *source);
Position source_position(Source *source, uint32_t offset);

/* A copy of the bytes at a location. */
char *location_text(Location location, Arena *arena);

/* A line without its end, which may be LF, CRLF or CR. */
typedef struct Line {
    const char *begin;
    const char *end;
} Line;

/* Steps to the next line, or from a zeroed Line to the first. Returns false after the last. */
bool source_next_line(const Source *source, Line *line);
/* Drops blanks at both ends. */
Line trim_line(Line line);

#endif
