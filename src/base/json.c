#include "base/json.h"

#include "base/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void json_bool(Json *json, const char *key, bool value)
{
    buffer_add_string(json_value(json, key), value ? "true" : "false");
}

void json_null(Json *json, const char *key)
{
    json_string(json, key, NULL);
}

void json_hex(Json *json, const char *key, uint64_t value)
{
    Buffer *out = json_begin_string(json, key);
    buffer_add_string(out, "0x");
    out->length = (size_t)(put_hex(buffer_reserve(out, MAX_DIGITS), value) - out->data);
    json_end_string(json);
}

void json_real(Json *json, const char *key, double value, bool is_float)
{
    if (!isfinite(value)) {
        json_string(json, key, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[32];
    for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_float ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    buffer_add_string(json_value(json, key), text);
}

void json_key(Json *json, const char *name)
{
    json_string(json, NULL, name);
    buffer_add_char(json->out, ':');
    json->needs_comma = false;
}

void json_members(Json *json, const char *members)
{
    buffer_add_string(json_value(json, NULL), members);
}

void json_break_line(Json *json)
{
    json_value(json, NULL);
    json_end_line(json);
}

void json_end_line(Json *json)
{
    buffer_add_char(json->out, '\n');
    json->needs_comma = false;
}
