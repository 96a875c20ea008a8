/* Places as text and as JSON. */
#include "base/files.h"
#include "decode/symbols/symbols.h"

#include <inttypes.h>

void add_place(Buffer *out, const Place *place)
{
    if (place->function) {
        escape_string_for_terminal(out, place->function);
        buffer_add_string(out, place->file ? " at " : " in ");
    }
    if (place->file) {
        escape_string_for_terminal(out, place->file);
        if (place->line) {
            buffer_add_char(out, ':');
            buffer_add_decimal(out, place->line, 1);
        }
        return;
    }
    if (place->frame.object) {
        escape_string_for_terminal(out, path_name(place->frame.object->path));
        buffer_add_char(out, '+');
    }
    buffer_format(out, "0x%" PRIx64, place->frame.offset);
}

void json_stack(Json *json, const char *key, Places places)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        json_begin_object(json, NULL);
        json_string(json, "object", place->frame.object ? place->frame.object->path : NULL);
        json_hex(json, "offset", place->frame.offset);
        if (place->function)
            json_string(json, "function", place->function);
        if (place->file)
            json_string(json, "file", place->file);
        if (place->line)
            json_unsigned(json, "line", place->line);
        if (place->is_inlined)
            json_bool(json, "inlined", true);
        json_end_object(json);
    }
    json_end_array(json);
}

const char *build_id_text(Arena *arena, const uint8_t *id, size_t size)
{
    char *text = ARENA_NEW(arena, char, 2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++)
        text[i] = "0123456789abcdef"[i % 2 ? id[i / 2] & 0xF : id[i / 2] >> 4];
    return text;
}
