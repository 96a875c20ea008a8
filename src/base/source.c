#include "base/source.h"

#include "base/text.h"

Source *source_new(Arena *arena, const char *path, const char *text, size_t size)
{
    Source *source = ARENA_NEW(arena, Source, 1);
    source->path = arena_copy(arena, path, strlen(path));
    source->text = arena_copy(arena, text, size);
    source->size = size;
    source->arena = arena;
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

/* Characters are counted on from the nearest multiple of this, however long the line is. */
enum { COUNTING_STEP = 256 };

static uint32_t count_characters(const Source *source, size_t begin, size_t end)
{
    uint32_t count = 0;
    for (; begin < end; begin++)
        count += (source->text[begin] & 0xC0) != 0x80;
    return count;
}

static uint32_t characters_before(Source *source, uint32_t offset)
{
    if (!source->character_counts) {
        size_t steps = source->size / COUNTING_STEP;
        uint32_t *counts = ARENA_NEW(source->arena, uint32_t, steps + 1);
        for (size_t i = 0; i < steps; i++)
            counts[i + 1] =
                counts[i] + count_characters(source, i * COUNTING_STEP, (i + 1) * COUNTING_STEP);
        source->character_counts = counts;
    }
    return source->character_counts[offset / COUNTING_STEP] +
           count_characters(source, offset - offset % COUNTING_STEP, offset);
}

Position source_position(Source *source, uint32_t offset)
{
    size_t index = line_index(source, offset);
    uint32_t begin = source->line_starts.items[index];
    uint32_t before = offset <= begin + COUNTING_STEP
                          ? count_characters(source, begin, offset)
                          : characters_before(source, offset) - characters_before(source, begin);
    return (Position){(uint32_t)index + 1, before + 1, begin};
}

char *location_text(Location location, Arena *arena)
{
    if (!is_located(location))
        return arena_copy(arena, "", 0);
    return arena_copy(arena, location.source->text + location.begin, location.end - location.begin);
}
