#include "base/escape.h"

#include "base/digits.h"
#include "base/system.h"
#include "base/text.h"

size_t utf8_sequence_length(const char *text, const char *end)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)*text;
    if (lead < 0x80)
        return 1;
    size_t length = (size_t)(lead >= 0xC0) * 2 + (lead >= 0xE0) + (lead >= 0xF0);
    if (length == 0 || lead > 0xF4 || length > (size_t)(end - text))
        return 0;
    uint32_t code = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

bool is_utf8(const char *text, size_t length)
{
    size_t size = 1;
    for (const char *end = text + length; text < end && size; text += size)
        size = utf8_sequence_length(text, end);
    return size != 0;
}

static bool is_printable_ascii(char c)
{
    return c >= ' ' && c <= '~';
}

/* C0, DEL, and the C1 controls, which terminals obey in UTF-8 too. */
static bool is_control(const char *sequence, size_t length)
{
    if (length == 1)
        return !is_printable_ascii(*sequence);
    return (uint8_t)sequence[0] == 0xC2 && (uint8_t)sequence[1] < 0xA0;
}

/* The letter that follows the backslash in C and JSON, or 0. */
static char escape_letter(char c)
{
    switch (c) {
    case '\n':
        return 'n';
    case '\t':
        return 't';
    case '\r':
        return 'r';
    case '"':
    case '\\':
        return c;
    default:
        return 0;
    }
}

static inline bool is_plain_word(const char *text, bool for_json)
{
    uint64_t word = load_u64(text, HOST_IS_BIG_ENDIAN);
    uint64_t flagged = word | (word + EACH_BYTE(1)) | (word - EACH_BYTE(' '));
    if (for_json)
        flagged |=
            ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) | ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1));
    return !(flagged & EACH_BYTE(0x80));
}

/*
 * Skips the ASCII that needs no escape. Nearly all of a decoded trace passes through here, so it
 * looks at eight bytes at a time, and the last eight overlap those before.
 */
static inline const char *skip_plain(const char *text, const char *end, bool for_json)
{
    bool has_word = end - text >= 8;
    while (end - text > 8 && is_plain_word(text, for_json))
        text += 8;
    if (has_word && end - text <= 8 && is_plain_word(end - 8, for_json))
        return end;
    while (text < end && is_printable_ascii(*text) && !(for_json && escape_letter(*text)))
        text++;
    return text;
}

bool is_plain_text(const char *text, size_t length)
{
    return skip_plain(text, text + length, false) == text + length;
}

bool is_plain_json(const char *text, size_t length)
{
    return skip_plain(text, text + length, true) == text + length;
}

void escape_for_terminal(Buffer *out, const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end) {
        const char *special = skip_plain(text, end, false);
        buffer_add(out, text, (size_t)(special - text));
        if (special == end)
            return;
        size_t size = utf8_sequence_length(special, end);
        bool harmless = size && !is_control(special, size);
        if (harmless)
            buffer_add(out, special, size);
        else if (escape_letter(*special))
            buffer_format(out, "\\%c", escape_letter(*special));
        else
            buffer_format(out, "\\x%02x", (uint8_t)*special);
        text = special + (harmless ? size : 1);
    }
}

void escape_all_but_layout(Buffer *out, const char *text, size_t length)
{
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\n' && text[i] != '\t' && text[i] != '\x7F')
            continue;
        escape_for_terminal(out, text + start, i - start);
        buffer_add_char(out, text[i]);
        start = i + 1;
    }
    escape_for_terminal(out, text + start, length - start);
}

void escape_string_for_terminal(Buffer *out, const char *text)
{
    escape_for_terminal(out, text, strlen(text));
}

bool escape_for_json(Buffer *out, const char *text, size_t length)
{
    const char *end = text + length;
    bool lossless = true;
    buffer_add_char(out, '"');
    while (text < end) {
        const char *special = skip_plain(text, end, true);
        buffer_add(out, text, (size_t)(special - text));
        if (special == end)
            break;
        size_t size = utf8_sequence_length(special, end);
        lossless &= size != 0;
        if (size == 0)
            buffer_add_string(out, "\\ufffd");
        else if (escape_letter(*special))
            buffer_format(out, "\\%c", escape_letter(*special));
        else if (is_control(special, size))
            buffer_format(out, "\\u%04x", (uint8_t)special[size - 1]);
        else
            buffer_add(out, special, size);
        text = special + (size ? size : 1);
    }
    buffer_add_char(out, '"');
    return lossless;
}

void escape_string_for_json(Buffer *out, const char *text)
{
    if (text)
        escape_for_json(out, text, strlen(text));
    else
        buffer_add_string(out, "null");
}

void escape_for_c(Buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (; *text; text++) {
        if (escape_letter(*text))
            buffer_format(out, "\\%c", escape_letter(*text));
        else if (is_printable_ascii(*text) && *text != '?')
            buffer_add_char(out, *text);
        else
            buffer_format(out, "\\%03o", (uint8_t)*text);
    }
    buffer_add_char(out, '"');
}

void escape_for_make(Buffer *out, const char *path)
{
    /* make knows the colon of a drive. */
    size_t drive = path_root_length(path) > 1 && path[1] == ':' ? 2 : 0;
    buffer_add(out, path, drive);
    size_t backslashes = 0;
    for (path += drive; *path; path++) {
        /* Backslashes are literal, except before a character that a backslash quotes. */
        if (strchr(" \t#:*?[", *path))
            buffer_repeat(out, '\\', backslashes + 1);
        else if (*path == '$')
            buffer_add_char(out, '$');
        backslashes = *path == '\\' ? backslashes + 1 : 0;
        buffer_add_char(out, *path);
    }
}

void escape_for_uri(Buffer *out, const char *path)
{
    for (; *path; path++) {
        if (is_word_char(*path) || strchr("/.-~", *path))
            buffer_add_char(out, *path);
        else
            buffer_format(out, "%%%02X", (uint8_t)*path);
    }
}
