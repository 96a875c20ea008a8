#include "decode/report/sheet.h"

#include "base/escape.h"

#include <inttypes.h>

#define CUT_MARK "..."

/* The bytes of valid UTF-8 that fill so many columns. From U+3000 on, a character may take two. */
static size_t bytes_within(const char *text, size_t length, size_t columns)
{
    for (size_t at = 0; at < length; at++) {
        uint8_t byte = (uint8_t)text[at];
        size_t width = (byte & 0xC0) == 0x80 ? 0 : byte >= 0xE3 ? 2 : 1;
        if (width > columns)
            return at;
        columns -= width;
    }
    return length;
}

/* At a blank, unless that wastes half the row. */
static size_t break_before(const char *text, size_t limit)
{
    for (size_t at = limit; at > limit / 2; at--)
        if (text[at] == ' ')
            return at;
    return limit;
}

static void add_row(Sheet *sheet, Ink ink, size_t indentation, const char *text, size_t length,
                    bool is_cut)
{
    static const char *const codes[] = {[INK_BOLD] = "1",
                                        [INK_DIM] = "2",
                                        [INK_RED] = "31",
                                        [INK_YELLOW] = "33",
                                        [INK_CYAN] = "36"};
    bool is_coloured = sheet->colour && ink != INK_PLAIN;
    if (is_coloured)
        buffer_format(sheet->out, "\033[%sm", codes[ink]);
    buffer_repeat(sheet->out, ' ', indentation);
    buffer_add(sheet->out, text, length);
    buffer_add_string(sheet->out, is_cut ? CUT_MARK : "");
    buffer_add_string(sheet->out, is_coloured ? "\033[0m\n" : "\n");
    sheet->lines++;
}

void sheet_add(Sheet *sheet, LineStyle style, const char *text, size_t length)
{
    Buffer escaped = {0};
    escape_for_terminal(&escaped, text, length);
    const char *rest = buffer_string(&escaped);
    size_t left = escaped.length;
    for (size_t row = 1, indentation = 0;; row++, indentation = style.hanging) {
        size_t columns = sheet->columns - indentation;
        size_t fitting = bytes_within(rest, left, columns);
        if (fitting == left || sheet->is_endless || !style.rows) {
            add_row(sheet, style.ink, indentation, rest, left, false);
            break;
        }
        if (row == style.rows) {
            add_row(sheet, style.ink, indentation, rest,
                    bytes_within(rest, left, columns - strlen(CUT_MARK)), true);
            break;
        }
        size_t taken = break_before(rest, fitting);
        size_t shown = taken;
        while (shown > 0 && rest[shown - 1] == ' ')
            shown--;
        add_row(sheet, style.ink, indentation, rest, shown, false);
        taken += rest[taken] == ' ';
        rest += taken;
        left -= taken;
    }
    buffer_free(&escaped);
}

void sheet_format(Sheet *sheet, LineStyle style, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    sheet_add(sheet, style, text.data, text.length);
    buffer_free(&text);
}

void sheet_skip_line(Sheet *sheet)
{
    add_row(sheet, INK_PLAIN, 0, "", 0, false);
}

const char *duration_text(Arena *arena, int64_t ns)
{
    Buffer text = {0};
    add_duration(&text, ns);
    return buffer_finish(&text, arena);
}

const char *count_text(Arena *arena, uint64_t count, const char *noun)
{
    Buffer text = {0};
    uint64_t scale = 1;
    while (count / scale >= 1000)
        scale *= 1000;
    buffer_add_decimal(&text, count / scale, 1);
    while ((scale /= 1000)) {
        buffer_add_char(&text, ',');
        buffer_add_decimal(&text, count / scale % 1000, 3);
    }
    buffer_format(&text, " %s", noun);
    char ending = text.data[text.length - 1];
    if (count != 1) {
        text.length -= ending == 'y';
        buffer_add_string(&text, ending == 'y' ? "ies" : ending == 's' ? "es" : "s");
    }
    return buffer_finish(&text, arena);
}

void add_moment(Buffer *out, Calendar *calendar, int64_t ns, bool with_date)
{
    const int date_length = (int)strlen("2000-01-01");
    calendar_turn_to(calendar, ns / NS_PER_SECOND);
    if (with_date)
        buffer_format(out, "%.*s ", date_length, calendar->date_time);
    buffer_format(out, "%s.%03d", calendar->date_time + date_length + 1,
                  (int)(ns % NS_PER_SECOND / 1000000));
    if (with_date)
        buffer_format(out, " %s", calendar->offset_minutes ? calendar->zone : "UTC");
}
