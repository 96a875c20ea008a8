/* Allocation for the program. Running out of memory ends it, so nothing here returns NULL. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* To mingw's gcc, printf means Microsoft's, though its own library follows the standard. */
#if defined __MINGW32__ && !defined __clang__
#define PRINTF_LIKE(format, first) __attribute__((__format__(gnu_printf, format, first)))
#else
#define PRINTF_LIKE(format, first) __attribute__((__format__(printf, format, first)))
#endif

/* Names what is called just before that end, to say why. It must not allocate. */
void on_out_of_memory(void (*handler)(void));

/* Returns what an allocation returned, unless that is NULL. */
void *must_have(void *block);
void *must_reallocate(void *block, size_t size);

/* Owns many allocations that are freed together. Zero-initialise it. */
typedef struct Arena {
    struct ArenaChunk *chunks;
    char *free;
    size_t room;
} Arena;

/* Returns zeroed memory, aligned for any type. */
void *arena_allocate(Arena *arena, size_t size);
/* Copies `length` bytes and adds a NUL. */
char *arena_copy(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))

/* A growing array in an arena. Growing moves the items. Zero-initialise it. */
#define ARRAY_OF(Type)                                                                             \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends an item and evaluates to its address. */
#define ARRAY_ADD(arena, array)                                                                    \
    ((array)->items = arena_grow(arena, (array)->items, (array)->count, &(array)->capacity,        \
                                 sizeof *(array)->items),                                          \
     &(array)->items[(array)->count++])

/* Gives an empty array room for `room` items. */
#define ARRAY_RESERVE(arena, array, room)                                                          \
    ((array)->capacity = (room),                                                                   \
     (array)->items = arena_allocate(arena, (array)->capacity * sizeof *(array)->items))

/* Returns `items`, or a larger copy if there is no room for one more. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

/* As qsort, but equal items keep their order, on every system. An empty array may be NULL. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define ARRAY_SORT(array, compare)                                                                 \
    sort_items((array)->items, (array)->count, sizeof *(array)->items, compare)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef ARRAY_OF(const char *) StringList;

#endif
