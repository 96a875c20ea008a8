#include "base/buffer.h"

#include "base/digits.h"

#include <stdio.h>
#include <stdlib.h>

void buffer_grow(Buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    buffer->capacity = needed > 2 * buffer->capacity ? needed + 64 : 2 * buffer->capacity;
    buffer->data = must_reallocate(buffer->data, buffer->capacity);
}

void buffer_repeat(Buffer *buffer, char character, size_t count)
{
    memset(buffer_reserve(buffer, count), character, count);
    buffer->length += count;
}

void buffer_add_decimal(Buffer *buffer, uint64_t value, size_t digits)
{
    if (digits <= 1 && value < 10) {
        buffer_add_char(buffer, (char)('0' + value));
        return;
    }
    if (digits <= 1) {
        char *end = put_decimal(buffer_reserve(buffer, MAX_DIGITS), value);
        buffer->length = (size_t)(end - buffer->data);
        return;
    }
    char text[MAX_DIGITS];
    char *end = text + sizeof text;
    char *first = decimal_digits(end, value);
    while ((size_t)(end - first) < digits)
        *--first = '0';
    buffer_add(buffer, first, (size_t)(end - first));
}

void buffer_add_signed(Buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_add_char(buffer, '-');
    buffer_add_decimal(buffer, magnitude_of(value), 1);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    char *end = buffer_reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->length;
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(end, room, format, again);
    va_end(again);
    if (length >= room)
        vsnprintf(buffer_reserve(buffer, length), length + 1, format, arguments);
    buffer->length += length;
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_string(Buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

char *buffer_finish(Buffer *buffer, Arena *arena)
{
    char *text = arena_copy(arena, buffer->data, buffer->length);
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
