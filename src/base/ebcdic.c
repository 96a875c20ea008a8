#include "base/ebcdic.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/text.h"

enum { SAMPLE_SIZE = 4096, EBCDIC_BLANK = 0x40 };

/* A blank, tab, form feed, CR, NL or LF. */
static bool is_ebcdic_space(uint8_t byte)
{
    return byte && strchr("\x40\x05\x0C\x0D\x15\x25", byte);
}

static bool is_ebcdic_letter_or_digit(uint8_t byte)
{
    unsigned row = byte >> 4U;
    return row >= 0x8 && row != 0xB && (byte & 0xFU) <= 9;
}

/* What lies below EBCDIC's blank is control codes there, and blanks, digits and LF in ASCII. */
bool looks_like_ebcdic(const char *text, size_t size)
{
    size = size < SAMPLE_SIZE ? size : SAMPLE_SIZE;
    size_t spaces = 0;
    size_t letters = 0;
    size_t controls = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)text[i];
        if (byte == '\n' || byte == ' ' || !byte)
            return false;
        spaces += is_ebcdic_space(byte);
        letters += is_ebcdic_letter_or_digit(byte);
        controls += byte < EBCDIC_BLANK && !is_ebcdic_space(byte);
    }
    return spaces && controls * 32 < size && letters * 4 > size - spaces && !is_utf8(text, size);
}

static void add_shell_word(Buffer *command, const char *word)
{
    const char *end = word;
    while (*end && (is_word_char(*end) || strchr("./-", *end)))
        end++;
    if (!*end) {
        buffer_add_string(command, word);
        return;
    }
    buffer_add_char(command, '\'');
    for (; *word; word++)
        if (*word == '\'')
            buffer_add_string(command, "'\\''");
        else
            buffer_add_char(command, *word);
    buffer_add_char(command, '\'');
}

/*
 * z/OS ends lines with NL, of which iconv makes U+0085, so tr first turns that into EBCDIC's LF.
 * The copy keeps the suffix, which may tell its format.
 */
const char *ebcdic_advice(Arena *arena, const char *path)
{
    Buffer advice = {0};
    buffer_add_string(&advice, "convert it with: tr '\\025' '\\045' < ");
    add_shell_word(&advice, path);
    buffer_add_string(&advice, " | iconv -f IBM-1047 -t UTF-8 > utf8-");
    add_shell_word(&advice, path_name(path));
    return buffer_finish(&advice, arena);
}
