#include "base/escape.h"
#include "check/edits.h"
#include "check/report.h"

/* Of a long line, only this many bytes on each side of the caret are shown. */
enum { CONTEXT_BYTES = 120 };
/* Of a finding's edits, only so many lines are shown. */
enum { MOST_EDIT_LINES = 12 };

typedef struct Palette {
    const char *place;
    const char *label;
    const char *caret;
    const char *removed;
    const char *plain;
} Palette;

static bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Adds source text with tabs as blanks, and returns how many characters that made. */
static size_t add_excerpt(Buffer *out, Line part)
{
    const char *begin = part.begin;
    const char *end = part.end;
    size_t start = out->length;
    while (begin < end) {
        const char *tab = memchr(begin, '\t', (size_t)(end - begin));
        escape_for_terminal(out, begin, (size_t)((tab ? tab : end) - begin));
        if (!tab)
            break;
        buffer_add_char(out, ' ');
        begin = tab + 1;
    }
    size_t characters = 0;
    for (size_t i = start; i < out->length; i++)
        characters += !is_continuation(out->data[i]);
    return characters;
}

static void add_source_line(Buffer *out, Location location, Position position,
                            const Palette *palette)
{
    const char *text = location.source->text;
    const char *limit = text + location.source->size;
    const char *mark = text + location.begin;
    const char *first =
        text + (position.line_begin < location.begin ? position.line_begin : location.begin);
    bool cut_before = mark - first > CONTEXT_BYTES;
    if (cut_before)
        first = mark - CONTEXT_BYTES;
    while (first < mark && is_continuation(*first))
        first++;
    const char *last = mark;
    while (last < limit && *last != '\r' && *last != '\n' && last - mark < CONTEXT_BYTES)
        last++;
    while (last > mark && is_continuation(*last))
        last--;
    const char *mark_end = text + location.end < last ? text + location.end : last;

    size_t gutter = out->length;
    buffer_format(out, "%5u ", position.line);
    gutter = out->length - gutter;
    buffer_add_string(out, cut_before ? "| ..." : "| ");
    size_t indent = (cut_before ? strlen("...") : 0) + add_excerpt(out, (Line){first, mark});
    size_t width = add_excerpt(out, (Line){mark, mark_end});
    add_excerpt(out, (Line){mark_end, last});
    buffer_add_string(out, last < limit && *last != '\r' && *last != '\n' ? "...\n" : "\n");

    buffer_format(out, "%*s| %*s%s^", (int)gutter, "", (int)indent, "", palette->caret);
    buffer_repeat(out, '~', width ? width - 1 : 0);
    buffer_format(out, "%s\n", palette->plain);
}

static void add_message(Buffer *out, Location location, const char *label, const char *message,
                        const char *check, const Palette *palette)
{
    Position position = {0};
    buffer_add_string(out, palette->place);
    escape_string_for_terminal(out, location.source->path);
    if (is_located(location)) {
        position = source_position(location.source, location.begin);
        buffer_format(out, ":%u:%u", position.line, position.column);
    }
    buffer_format(out, ":%s %s%s:%s ", palette->plain, palette->label, label, palette->plain);
    escape_string_for_terminal(out, message);
    if (check)
        buffer_format(out, " [%s]", check);
    buffer_add_char(out, '\n');
    if (is_located(location))
        add_source_line(out, location, position, palette);
}

/* Adds lines of a diff. `*shown` counts them, and those that there was no more room for. */
static void add_changed_lines(Buffer *out, const char *text, char sign, uint32_t number,
                              size_t *shown, const Palette *palette)
{
    for (; *text; number += sign == '-') {
        const char *end = text + strcspn(text, "\r\n");
        const char *cut =
            end - text > 2 * (ptrdiff_t)CONTEXT_BYTES ? text + 2 * (ptrdiff_t)CONTEXT_BYTES : end;
        while (cut > text && is_continuation(*cut))
            cut--;
        if (++*shown <= MOST_EDIT_LINES) {
            buffer_format(out, "%5u %s%c ", number, sign == '-' ? palette->removed : palette->caret,
                          sign);
            add_excerpt(out, (Line){text, cut});
            buffer_format(out, "%s%s\n", cut < end ? "..." : "", palette->plain);
        }
        text = after_line_end(end);
    }
}

static void add_edits(Buffer *out, const Diagnostic *diagnostic, const Palette *palette)
{
    Arena scratch = {0};
    size_t shown = 0;
    for (size_t i = 0; i < diagnostic->edits.count; i++) {
        LineChange change = edit_as_lines(&diagnostic->edits.items[i], &scratch);
        add_changed_lines(out, change.before, '-', change.line, &shown, palette);
        add_changed_lines(out, change.after, '+', change.line, &shown, palette);
    }
    if (shown > MOST_EDIT_LINES)
        buffer_format(out, "      ... and %zu more\n", shown - MOST_EDIT_LINES);
    arena_free(&scratch);
}

void report_as_text(const Diagnostic *diagnostic, bool colour, Buffer *out)
{
    Palette palette = {"", "", "", "", ""};
    if (colour)
        palette = (Palette){"\033[1m",
                            diagnostic->severity == SEVERITY_ERROR ? "\033[1;31m" : "\033[1;35m",
                            "\033[1;32m", "\033[31m", "\033[0m"};
    add_message(out, diagnostic->location, severity_name(diagnostic->severity), diagnostic->message,
                check_table[diagnostic->check].name, &palette);
    add_edits(out, diagnostic, &palette);
    if (!diagnostic->note)
        return;
    palette.label = colour ? "\033[1;36m" : "";
    add_message(out, diagnostic->note_location, "note", diagnostic->note, NULL, &palette);
}
