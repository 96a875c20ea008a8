/* A hash table from byte strings to pointers. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct MapEntry {
    const char *key;
    uint32_t length;
    uint32_t hash;
    void *value;
} MapEntry;

/* Zero-initialise it, except for the arena. */
typedef struct Map {
    Arena *arena;
    MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

/* Makes room for so many keys in all, which spares the arena the tables that it would outgrow. */
void map_reserve(Map *map, size_t count);

/* The value of a key, or NULL. */
void *map_find(const Map *map, const void *key, size_t length);
/* Where the value of a key is kept, until the next new key. A new key is copied; it has NULL. */
void **map_slot(Map *map, const void *key, size_t length);

static inline void *map_get(const Map *map, const char *key)
{
    return map_find(map, key, strlen(key));
}

/* Gives the key this value unless it has one. Returns the earlier value, or NULL. */
void *map_add(Map *map, const char *key, const void *value);
/* Uses the map as a set. Returns whether the key is new. */
bool map_mark(Map *map, const void *key, size_t length);

#endif
