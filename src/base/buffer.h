/* A growing run of bytes, in which output is finished before it is written. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/memory.h"

#include <stdint.h>
#include <string.h>

/* Zero-initialise it. The data has no terminating NUL. */
typedef struct Buffer {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go. The length stays. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->length)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t size)
{
    copy_bytes(buffer_reserve(buffer, size), bytes, size);
    buffer->length += size;
}

/*
 * For the hottest paths: reserve room once, put pieces there, and end the buffer after the last.
 * Each call of buffer_add has to load the buffer anew, since its bytes might be the buffer itself.
 */
static inline char *put_piece(char *text, const void *bytes, size_t size)
{
    copy_bytes(text, bytes, size);
    return text + size;
}

#define PUT_LITERAL(text, literal) put_piece(text, "" literal, sizeof(literal) - 1)

static inline void buffer_end_at(Buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_add_string(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(Buffer *buffer, char character)
{
    *buffer_reserve(buffer, 1) = character;
    buffer->length++;
}

void buffer_repeat(Buffer *buffer, char character, size_t count);
/* Adds a decimal number, padded with zeros to `digits`, which is at most 20. */
void buffer_add_decimal(Buffer *buffer, uint64_t value, size_t digits);
void buffer_add_signed(Buffer *buffer, int64_t value);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* The contents as a C string, valid until the next change. */
const char *buffer_string(Buffer *buffer);
/* Moves the contents to the arena as a C string, and frees the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

#endif
