/*
 * Writes a module's binary catalog as a C array. It is one string, which compilers read many times
 * faster than a list of numbers, and in which a template can still be read.
 */
#include "base/text.h"
#include "catalog/layout.h"
#include "emit/c/emitter.h"

enum { LINE_LENGTH = 90, SHORTEST_TEXT = 4 };

/* A question mark could start a trigraph. */
static bool stands_for_itself(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
}

static void add_escape(Buffer *out, uint8_t byte, bool before_digit)
{
    buffer_add_char(out, '\\');
    if (byte == '"' || byte == '\\' || byte == '?') {
        buffer_add_char(out, (char)byte);
        return;
    }
    for (int shift = 6; shift >= 0; shift -= 3)
        if (before_digit || byte >> shift || shift == 0)
            buffer_add_char(out, (char)('0' + (byte >> shift & 7)));
}

/* A line ends when it is full, or after the NUL of a text. */
static void add_literals(Buffer *out, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        buffer_add_string(out, "\n    \"");
        size_t full = out->length + LINE_LENGTH;
        size_t text_length = 0;
        bool ends_text = false;
        while (at < size && out->length < full && !ends_text) {
            char c = bytes[at++];
            if (stands_for_itself(c))
                buffer_add_char(out, c);
            else
                add_escape(out, (uint8_t)c, at < size && is_digit(bytes[at]));
            ends_text = c == '\0' && text_length >= SHORTEST_TEXT;
            text_length = c == '\0' ? 0 : text_length + 1;
        }
        buffer_add_char(out, '"');
    }
}

void emit_embedded_catalog(Emitter *emitter)
{
    emit(emitter,
         "\n/* A mark that tdfc finds in the program, and then the bytes of ut_$m.dat. */\n"
         "#pragma GCC diagnostic push\n"
         "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
         "static const char ut_$m_catalog[] = \"" EMBEDDING_MARK "\"");
    add_literals(emitter->out, emitter->catalog->data, emitter->catalog->length);
    emit(emitter, ";\n#pragma GCC diagnostic pop\n");
}
