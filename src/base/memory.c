#include "base/memory.h"

#include "base/bytes.h"
#include "base/status.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK_SIZE = 2 << 10, CHUNK_SIZE = 256 << 10 };

struct ArenaChunk {
    struct ArenaChunk *next;
    alignas(max_align_t) char bytes[];
};

static void (*out_of_memory_handler)(void);

void on_out_of_memory(void (*handler)(void))
{
    out_of_memory_handler = handler;
}

void *must_have(void *block)
{
    if (!block) {
        if (out_of_memory_handler)
            out_of_memory_handler();
        exit(STATUS_FAILURE);
    }
    return block;
}

void *must_reallocate(void *block, size_t size)
{
    return must_have(realloc(block, size ? size : 1));
}

static char *add_chunk(Arena *arena, size_t size)
{
    struct ArenaChunk *chunk = must_have(calloc(1, sizeof *chunk + size));
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > CHUNK_SIZE / 8)
        return add_chunk(arena, size);
    if (size >= arena->room) {
        /* Many arenas only ever hold a line or two. */
        arena->room = arena->chunks || size >= FIRST_CHUNK_SIZE ? CHUNK_SIZE : FIRST_CHUNK_SIZE;
        arena->free = add_chunk(arena, arena->room);
    }
    char *block = arena->free;
    arena->free += size;
    arena->room -= size;
    return block;
}

char *arena_copy(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_allocate(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 1;
    void *larger = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        struct ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    *arena = (Arena){0};
}

/* `spare` has room for half of the items. */
static void merge_sort(char *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *), char *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    char *right = items + half * size;
    merge_sort(items, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);
    if (compare(right - size, right) <= 0)
        return;
    const char *right_end = items + count * size;
    const char *left_end = spare + half * size;
    for (char *left = memcpy(spare, items, half * size); left < left_end; items += size) {
        bool takes_right = right < right_end && compare(left, right) > 0;
        copy_bytes(items, takes_right ? right : left, size);
        right += takes_right ? size : 0;
        left += takes_right ? 0 : size;
    }
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    char *spare = must_reallocate(NULL, count / 2 * size);
    merge_sort(items, count, size, compare, spare);
    free(spare);
}
