/*
 * Anchors never move, so every edit is placed by them and none depends on another. The slots are
 * walked in order with a cursor, which is after the latest anchor: a line that has strayed or is
 * missing goes in there. Then the surplus goes after the last tracepoint, and every line that was
 * written elsewhere is cut out.
 *
 * Edits take whole lines, each with its line end. If the last line has none, they take the line end
 * before each line instead, so that the file ends as it did.
 */
#include "check/releases/arrangement.h"

#include "base/bounds.h"
#include "base/text.h"
#include "check/edits.h"
#include "check/releases/tdf_lines.h"

typedef struct Editor {
    Arrangement *arrangement;
    Diagnostics *diagnostics;
    Source *source;
    const Tracepoint *points;
    uint32_t count;
    bool ends_open; /* the last line has no line end */
    Cause *cut_by;  /* by the module's number: why the line leaves its place */
    bool *replaced; /* likewise: another takes that place */
    Destination destination;
    /* The edit that is being put together. Its text is the destination's. */
    Cause cause;
    uint32_t begin;
    uint32_t end;
} Editor;

Arrangement arrangement_new(const Module *module, const Module *reference, Arena *arena)
{
    Slot *slots = ARENA_NEW(arena, Slot, reference->tracepoints.count);
    for (size_t i = 0; i < reference->tracepoints.count; i++)
        slots[i].line = UNPAIRED;
    return (Arrangement){.module = module,
                         .reference = reference,
                         .slots = slots,
                         .lines = ARENA_NEW(arena, Surplus, module->tracepoints.count),
                         .arena = arena,
                         .comments = {.arena = arena}};
}

/* The name in "// TraceEvent=NAME". It is empty for any other line. */
static Line name_in_comment(Line whole)
{
    Line line = trim_line(whole);
    const char *kind = line.begin + strspn(line.begin, "/ \t");
    const char *equals = kind + strcspn(kind, "= \t\r\n");
    equals += strspn(equals, " \t");
    if (!starts_with(line.begin, "//") || *equals != '=' || to_lower(*kind) != 't')
        return (Line){line.end, line.end};
    Line name = {equals + 1 + strspn(equals + 1, " \t"), NULL};
    for (name.end = name.begin; is_word_char(*name.end);)
        name.end++;
    return name;
}

static void read_comments(Arrangement *arrangement)
{
    Source *source = arrangement->module->name.location.source;
    for (Line line = {0}; source_next_line(source, &line);) {
        Line name = name_in_comment(line);
        if (name.begin == name.end)
            continue;
        Location *location = ARENA_NEW(arrangement->arena, Location, 1);
        *location = location_of(source, trim_line(line).begin, name.end);
        *map_slot(&arrangement->comments, name.begin, (size_t)(name.end - name.begin)) = location;
    }
}

const Location *commented_out(Arrangement *arrangement, const Tracepoint *tracepoint)
{
    if (!arrangement->comments_read && is_tdf(arrangement->module))
        read_comments(arrangement);
    arrangement->comments_read = true;
    return map_get(&arrangement->comments, tracepoint->name.text);
}

static Line line_of(const Editor *editor, uint32_t number)
{
    return line_at(editor->source, editor->points[number].name.location.begin);
}

/* For a line that is not the first. */
static Line line_above(const Editor *editor, const char *begin)
{
    const char *text = editor->source->text;
    const char *end = begin - (begin - text >= 2 && starts_with(begin - 2, "\r\n") ? 2 : 1);
    return line_at(editor->source, (uint32_t)(end - text));
}

static uint32_t offset_before(const Editor *editor, const char *begin)
{
    return (uint32_t)((editor->ends_open ? line_above(editor, begin).end : begin) -
                      editor->source->text);
}

static uint32_t offset_after(const Editor *editor, Line line)
{
    return (uint32_t)((editor->ends_open ? line.end : after_line_end(line.end)) -
                      editor->source->text);
}

static bool is_remark(Line line)
{
    Line name = name_in_comment(line);
    return starts_with(trim_line(line).begin, "//") && name.begin == name.end;
}

static bool comes_right_after(const Editor *editor, uint32_t number, const char *begin)
{
    return after_line_end(line_of(editor, number).end) == begin;
}

/*
 * Where a line begins with the comment lines that belong to it. Those at the top of a paragraph are
 * its heading, unless the whole paragraph leaves.
 */
static const char *begin_with_remarks(const Editor *editor, uint32_t number)
{
    const char *own = line_of(editor, number).begin;
    const char *begin = own;
    while (is_remark(line_above(editor, begin)))
        begin = line_above(editor, begin).begin;
    if (begin == own || (number > 0 && comes_right_after(editor, number - 1, begin)))
        return begin;
    for (uint32_t next = number + 1;
         next < editor->count && comes_right_after(editor, next - 1, line_of(editor, next).begin);
         next++)
        if (!editor->cut_by[next])
            return own;
    return begin;
}

/* An obsolete line that gives way leaves its comments to the one that takes its place. */
static const char *begin_of_cut(const Editor *editor, uint32_t number)
{
    return editor->arrangement->lines[number].dropped_by ? line_of(editor, number).begin
                                                         : begin_with_remarks(editor, number);
}

static void finish_edit(Editor *editor)
{
    if (!editor->cause)
        return;
    Diagnostics *diagnostics = editor->diagnostics;
    const char *line_end = editor->destination.line_end;
    Buffer *lines = &editor->destination.text;
    const char *text = editor->ends_open && lines->length
                           ? arena_format(diagnostics->arena, "%s%.*s", line_end,
                                          (int)(lines->length - strlen(line_end)), lines->data)
                           : arena_format(diagnostics->arena, "%s", buffer_string(lines));
    add_edit(diagnostics, &diagnostics->found.items[editor->cause - 1],
             (Location){editor->source, editor->begin, editor->end}, text);
    lines->length = 0;
    editor->cause = 0;
}

/*
 * Starts to replace a range, with what is then written to the result. Neighbours become one edit.
 */
static Destination *edit(Editor *editor, Cause cause, uint32_t begin, uint32_t end)
{
    /* Insertions at one place are made in turn, and one that grew into a cut would lose its own. */
    bool was_insertion = editor->begin == editor->end;
    if (cause != editor->cause || begin != editor->end || (was_insertion && begin != end)) {
        finish_edit(editor);
        editor->cause = cause;
        editor->begin = begin;
    }
    editor->end = end;
    editor->destination.offset = end;
    return &editor->destination;
}

static Destination *cut(Editor *editor, uint32_t number)
{
    return edit(editor, editor->cut_by[number], offset_before(editor, begin_of_cut(editor, number)),
                offset_after(editor, line_of(editor, number)));
}

static void move_line(Editor *editor, uint32_t number, uint32_t offset)
{
    write_moved_line(edit(editor, editor->cut_by[number], offset, offset), &editor->points[number],
                     begin_with_remarks(editor, number));
}

static void find_cuts(Editor *editor)
{
    const Arrangement *arrangement = editor->arrangement;
    for (uint32_t i = 0; i < editor->count; i++) {
        Surplus surplus = arrangement->lines[i];
        editor->cut_by[i] = surplus.appended_by ? surplus.appended_by : surplus.dropped_by;
    }
    for (size_t i = 0; i < arrangement->reference->tracepoints.count; i++) {
        Slot slot = arrangement->slots[i];
        if (slot.line != UNPAIRED && !slot.is_anchor && !slot.restored_by)
            editor->cut_by[slot.line] = slot.moved_by ? slot.moved_by : arrangement->other_moves;
    }
}

/* By slot: the offset of the next anchor, which nothing that belongs before it may pass. */
static const uint32_t *find_limits(const Editor *editor)
{
    const Arrangement *arrangement = editor->arrangement;
    size_t count = arrangement->reference->tracepoints.count;
    uint32_t *limits = ARENA_NEW(arrangement->arena, uint32_t, count);
    uint32_t limit = UINT32_MAX;
    uint32_t first_new = 0;
    for (size_t i = 0; i < count; i++)
        if (arrangement->slots[i].is_anchor)
            first_new = arrangement->slots[i].line + 1;
    if (first_new < editor->count)
        limit = editor->points[first_new].name.location.begin;
    for (size_t i = count; i-- > 0;) {
        if (arrangement->slots[i].is_anchor)
            limit = editor->points[arrangement->slots[i].line].name.location.begin;
        limits[i] = limit;
    }
    return limits;
}

/* Before the first tracepoint, or the first that is commented out. */
static uint32_t first_offset(const Editor *editor)
{
    Source *source = editor->source;
    const char *first = editor->count ? begin_with_remarks(editor, 0) : NULL;
    Line line = line_at(source, editor->arrangement->module->name.location.begin);
    while (source_next_line(source, &line) && line.begin != first) {
        Line name = name_in_comment(line);
        if (name.begin != name.end)
            return offset_before(editor, line.begin);
    }
    return first ? offset_before(editor, first) : (uint32_t)source->size;
}

/* In place of the line that had the number, or of its commented-out self, or else at the cursor. */
static Destination *place_of_restored(Editor *editor, uint32_t number, uint32_t cursor,
                                      uint32_t limit)
{
    Arrangement *arrangement = editor->arrangement;
    Slot slot = arrangement->slots[number];
    if (slot.is_anchor) {
        editor->replaced[slot.line] = true;
        return cut(editor, slot.line);
    }
    const Location *comment =
        commented_out(arrangement, &arrangement->reference->tracepoints.items[number]);
    if (!comment || comment->begin < cursor || comment->begin > limit)
        return edit(editor, slot.restored_by, cursor, cursor);
    Line line = line_at(editor->source, comment->begin);
    return edit(editor, slot.restored_by, offset_before(editor, line.begin),
                offset_after(editor, line));
}

/* Returns the offset after the last. */
static uint32_t fill_slots(Editor *editor)
{
    const Module *reference = editor->arrangement->reference;
    const uint32_t *limits = find_limits(editor);
    uint32_t cursor = first_offset(editor);
    for (uint32_t i = 0; i < reference->tracepoints.count; i++) {
        Slot slot = editor->arrangement->slots[i];
        if (slot.restored_by) {
            write_obsolete_line(place_of_restored(editor, i, cursor, limits[i]), reference,
                                &reference->tracepoints.items[i]);
            cursor = editor->end;
        } else if (slot.is_anchor) {
            cursor = offset_after(editor, line_of(editor, slot.line));
        } else if (slot.line != UNPAIRED && editor->cut_by[slot.line]) {
            move_line(editor, slot.line, cursor);
        }
    }
    return cursor;
}

static bool can_edit(const Arrangement *arrangement)
{
    const Module *module = arrangement->module;
    const Module *reference = arrangement->reference;
    if (!is_tdf(module) || (reference->flags & TDF_MODULE_EVENTS))
        return false;
    for (size_t i = 0; i < reference->tracepoints.count; i++)
        if (arrangement->slots[i].restored_by &&
            !can_write_line(reference, &reference->tracepoints.items[i]))
            return false;
    /* Every search upwards ends at the Executable line. */
    return !module->tracepoints.count ||
           module->tracepoints.items[0].name.location.begin > module->name.location.begin;
}

/* A line that moves may bring a copy of a Defaults line along, which must not flood the file. */
static bool has_room_for_defaults(const Editor *editor)
{
    const Module *module = editor->arrangement->module;
    uint64_t longest = 0;
    for (size_t i = 0; i < module->defaults.count; i++) {
        Line line = line_at(editor->source, module->defaults.items[i].name.location.begin);
        uint64_t length = (uint64_t)(line.end - line.begin);
        longest = length > longest ? length : longest;
    }
    uint64_t moves = 0;
    for (uint32_t i = 0; i < editor->count; i++)
        moves += editor->cut_by[i] != 0;
    return moves * longest <= MAX_FILE_SIZE;
}

static const char *line_end_of(const Source *source)
{
    const char *end = line_at(source, 0).end;
    return *end != '\r' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
}

void add_arranging_edits(Arrangement *arrangement, Diagnostics *diagnostics)
{
    if (!can_edit(arrangement))
        return;
    const Module *module = arrangement->module;
    Source *source = module->name.location.source;
    Map types = {.arena = arrangement->arena};
    for (size_t i = 0; i < module->declared_types.count; i++)
        map_add(&types, module->declared_types.items[i]->type_name, module);
    uint32_t count = (uint32_t)module->tracepoints.count;
    Editor editor = {
        .arrangement = arrangement,
        .diagnostics = diagnostics,
        .source = source,
        .points = module->tracepoints.items,
        .count = count,
        .ends_open = !is_line_end(source->text[source->size - 1]),
        .cut_by = ARENA_NEW(arrangement->arena, Cause, count),
        .replaced = ARENA_NEW(arrangement->arena, bool, count),
        .destination = {.module = module, .types = &types, .line_end = line_end_of(source)},
    };
    find_cuts(&editor);
    if (!has_room_for_defaults(&editor))
        return;
    uint32_t end = fill_slots(&editor);
    uint32_t after_last = count ? offset_after(&editor, line_of(&editor, count - 1)) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (arrangement->lines[i].appended_by)
            move_line(&editor, i, end > after_last ? end : after_last);
    finish_edit(&editor);
    for (uint32_t i = 0; i < count; i++)
        if (editor.cut_by[i] && !editor.replaced[i])
            cut(&editor, i);
    finish_edit(&editor);
    buffer_free(&editor.destination.text);
}
