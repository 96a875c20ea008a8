/*
 * The one writer of JSON. It places the punctuation and escapes the values.
 *
 * A `key` names the member of an object. It is the program's own word, which needs no escape. It is
 * NULL for an element of an array, for the outermost value, and after json_key.
 */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/escape.h"

/* Zero-initialise it, except for the buffer, which may be emptied at any time. */
typedef struct Json {
    Buffer *out;
    bool needs_comma;
} Json;

/* Inline, so that a literal key becomes a few stores. */
#define JSON_INLINE __attribute__((always_inline)) static inline

/* Starts a value, which the caller adds to the buffer that this returns. */
JSON_INLINE Buffer *json_value(Json *json, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    char *start = buffer_reserve(json->out, length + sizeof ",\"\":");
    char *end = start + json->needs_comma;
    *start = ',';
    if (key) {
        *end++ = '"';
        memcpy(end, key, length);
        end += length;
        *end++ = '"';
        *end++ = ':';
    }
    json->out->length += (size_t)(end - start);
    json->needs_comma = true;
    return json->out;
}

JSON_INLINE void json_begin_object(Json *json, const char *key)
{
    buffer_add_char(json_value(json, key), '{');
    json->needs_comma = false;
}

JSON_INLINE void json_end_object(Json *json)
{
    buffer_add_char(json->out, '}');
    json->needs_comma = true;
}

JSON_INLINE void json_begin_array(Json *json, const char *key)
{
    buffer_add_char(json_value(json, key), '[');
    json->needs_comma = false;
}

JSON_INLINE void json_end_array(Json *json)
{
    buffer_add_char(json->out, ']');
    json->needs_comma = true;
}

/* Bytes that are not UTF-8 become U+FFFD. Returns whether there were none. */
JSON_INLINE bool json_text(Json *json, const char *key, const char *text, size_t length)
{
    return escape_for_json(json_value(json, key), text, length);
}

/* NULL becomes null. */
JSON_INLINE void json_string(Json *json, const char *key, const char *text)
{
    escape_string_for_json(json_value(json, key), text);
}

/* For text that needs no escape, such as digits: add it to the buffer, and end the string. */
JSON_INLINE Buffer *json_begin_string(Json *json, const char *key)
{
    buffer_add_char(json_value(json, key), '"');
    return json->out;
}

JSON_INLINE void json_end_string(Json *json)
{
    buffer_add_char(json->out, '"');
}

JSON_INLINE void json_signed(Json *json, const char *key, int64_t value)
{
    buffer_add_signed(json_value(json, key), value);
}

JSON_INLINE void json_unsigned(Json *json, const char *key, uint64_t value)
{
    buffer_add_decimal(json_value(json, key), value, 1);
}

void json_bool(Json *json, const char *key, bool value);
void json_null(Json *json, const char *key);
/* A string such as "0x7f00". */
void json_hex(Json *json, const char *key, uint64_t value);
/* With the fewest digits that identify it. NaN and the infinities become strings. */
void json_real(Json *json, const char *key, double value, bool is_float);

/* A key that is the user's text. The next value is its own. */
void json_key(Json *json, const char *name);
/* Members that another Json has written, without braces, and that are the same for many objects. */
void json_members(Json *json, const char *members);
/* Puts the next element of an array on a line of its own. */
void json_break_line(Json *json);
/* Ends the outermost value. Another may follow, as in JSON lines. */
void json_end_line(Json *json);
/* An *entry* is an object on a line of its own, whose first member is its "type". */
void json_begin_entry(Json *json, const char *type);
void json_end_entry(Json *json);

#endif
