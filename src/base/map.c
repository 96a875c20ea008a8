#include "base/map.h"

#include "base/hash.h"

/* The key's entry, or the free one where it belongs. The table is never full. */
static MapEntry *probe(const Map *map, const void *key, size_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && entry->length == length && memcmp(entry->key, key, length) == 0)
            return entry;
    }
}

static bool has_room(const Map *map, size_t count)
{
    return 4 * count <= 3 * map->capacity;
}

void map_reserve(Map *map, size_t count)
{
    if (has_room(map, count))
        return;
    Map old = *map;
    while (!has_room(map, count))
        map->capacity = map->capacity ? 2 * map->capacity : 16;
    map->entries = ARENA_NEW(map->arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->key, entry->length, entry->hash) = *entry;
    }
}

void *map_find(const Map *map, const void *key, size_t length)
{
    return map->count ? probe(map, key, length, (uint32_t)XXH64(key, length, 0))->value : NULL;
}

void **map_slot(Map *map, const void *key, size_t length)
{
    if (!has_room(map, map->count + 1))
        map_reserve(map, map->count + 1);
    uint32_t hash = (uint32_t)XXH64(key, length, 0);
    MapEntry *entry = probe(map, key, length, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_copy(map->arena, key, length), (uint32_t)length, hash, NULL};
        map->count++;
    }
    return &entry->value;
}

void *map_add(Map *map, const char *key, const void *value)
{
    void **slot = map_slot(map, key, strlen(key));
    void *earlier = *slot;
    if (!earlier)
        *slot = (void *)value;
    return earlier;
}

bool map_mark(Map *map, const void *key, size_t length)
{
    size_t before = map->count;
    *map_slot(map, key, length) = map;
    return map->count != before;
}
