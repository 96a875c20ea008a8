#include "check/edits.h"

#include "base/buffer.h"

Source *apply_edits(const Source *source, const Diagnostics *diagnostics, Arena *arena)
{
    ARRAY_OF(Edit) edits = {0};
    for (size_t i = 0; i < diagnostics->found.count; i++)
        for (size_t j = 0; j < diagnostics->found.items[i].edits.count; j++)
            *ARRAY_ADD(arena, &edits) = diagnostics->found.items[i].edits.items[j];
    ARRAY_SORT(&edits, compare_edits);

    Buffer text = {0};
    size_t copied = 0;
    for (size_t i = 0; i < edits.count; i++) {
        Location location = edits.items[i].location;
        if (location.begin > copied)
            buffer_add(&text, source->text + copied, location.begin - copied);
        buffer_add_string(&text, edits.items[i].text);
        copied = location.end > copied ? location.end : copied;
    }
    buffer_add(&text, source->text + copied, source->size - copied);
    Source *edited = source_new(arena, source->path, text.data, text.length);
    buffer_free(&text);
    return edited;
}

Line line_at(const Source *source, uint32_t offset)
{
    const char *first = source_begin(source);
    Line line = {source->text + offset, source->text + offset};
    while (line.begin > first && !is_line_end(line.begin[-1]))
        line.begin--;
    line.end += strcspn(line.end, "\r\n");
    return line;
}

LineChange edit_as_lines(const Edit *edit, Arena *arena)
{
    Source *source = edit->location.source;
    const char *begin = source->text + edit->location.begin;
    const char *end = source->text + edit->location.end;
    Line first = line_at(source, edit->location.begin);
    Line last = line_at(source, edit->location.end);
    LineChange change = {source_position(source, edit->location.begin).line,
                         location_text(edit->location, arena), edit->text};
    if (begin == first.begin && end == last.begin)
        return change;
    if (begin == first.end && end == last.end && (!*edit->text || is_line_end(*edit->text)))
        return (LineChange){change.line + 1, after_line_end(change.before),
                            after_line_end(change.after)};
    change.before = arena_copy(arena, first.begin, (size_t)(last.end - first.begin));
    change.after = arena_format(arena, "%.*s%s%.*s", (int)(begin - first.begin), first.begin,
                                edit->text, (int)(last.end - end), end);
    return change;
}
