#include "base/source.h"

#include "base/text.h"

Source *source_new(Arena *arena, const char *path, const char *text, size_t size)
{
    Source *source = ARENA_NEW(arena, Source, 1);
    source->path = arena_copy(arena, path, strlen(path));
    source->text = arena_copy(arena, text, size);
    source->size = size;
    source->arena = arena;
    source->latest.offset = NO_OFFSET;
    return source;
}

const char *source_begin(const Source *source)
{
    return source->text + (starts_with(source->text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
}

bool source_is_utf16(const Source *source)
{
    const char *text = source->text;
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
        return true;
    return source->size >= 4 && !text[0] == !text[2] && !text[1] == !text[3] &&
           !text[0] != !text[1];
}

bool source_next_line(const Source *source, Line *line)
{
    const char *limit = source->text + source->size;
    const char *cursor = source_begin(source);
    if (line->end) {
        if (line->end == limit)
            return false;
        cursor = line->end + (starts_with(line->end, "\r\n") ? 2 : 1);
    }
    line->begin = cursor;
    cursor += strcspn(cursor, "\r\n");
    while (cursor < limit && !*cursor)
        cursor += 1 + strcspn(cursor + 1, "\r\n");
    line->end = cursor;
    return true;
}

Line trim_line(Line line)
{
    while (line.begin < line.end && is_blank(*line.begin))
        line.begin++;
    while (line.begin < line.end && is_blank(line.end[-1]))
        line.end--;
    return line;
}

static size_t line_index(Source *source, uint32_t offset)
{
    if (source->line_starts.count == 0)
        for (Line line = {0}; source_next_line(source, &line);)
            *ARRAY_ADD(source->arena, &source->line_starts) = (uint32_t)(line.begin - source->text);

    size_t low = 0;
    size_t high = source->line_starts.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (source->line_starts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

Position source_position(Source *source, uint32_t offset)
{
    size_t index = line_index(source, offset);
    Position position = {(uint32_t)index + 1, 1, source->line_starts.items[index]};
    uint32_t counted = position.line_begin;
    /* Counting on keeps many findings in one long line from taking quadratic time. */
    if (source->latest.offset >= counted && source->latest.offset <= offset) {
        counted = source->latest.offset;
        position.column = source->latest.column;
    }
    for (; counted < offset; counted++)
        position.column += (source->text[counted] & 0xC0) != 0x80;
    source->latest.offset = offset;
    source->latest.column = position.column;
    return position;
}

char *location_text(Location location, Arena *arena)
{
    if (!is_located(location))
        return arena_copy(arena, "", 0);
    return arena_copy(arena, location.source->text + location.begin, location.end - location.begin);
}
