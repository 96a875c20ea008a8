/*
 * The original lists ids, and the names of a reused id, as they lie in Java's hash tables: by
 * bucket, and within one by arrival. The same order here lets `diff` compare the two outputs. Java
 * rearranges a bucket of more than eight in a large table, and that is not followed.
 */
#include "decode/write/traceformat_threads.h"

#include "base/escape.h"
#include "base/map.h"
#include "catalog/tdf.h"

#include <inttypes.h>

enum { INDENT = 8, FIRST_TABLE_SIZE = 16, LARGE_TABLE_SIZE = 64, FULL_BUCKET = 8 };

typedef struct HashedKey HashedKey;
typedef ARRAY_OF(HashedKey *) HashedKeys;

/* An id, or one of its names. */
struct HashedKey {
    const TraceThread *thread;
    uint32_t hash;
    uint32_t bucket;
    size_t arrival;
    HashedKeys names; /* of an id */
};

int thread_id_width(const Trace *trace)
{
    return (int)strlen("0x") + (trace->encoding & TDF_ENCODING_POINTER_32 ? 8 : 16);
}

void add_thread_id(Buffer *out, const TraceThread *thread)
{
    buffer_format(out, "0x%0*" PRIx64, thread_id_width(thread->trace) - (int)strlen("0x"),
                  thread->id);
}

/* Java's, for a name in ASCII. */
static uint32_t hash_of_name(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = 31 * hash + (uint8_t)*name;
    return hash;
}

static HashedKey *add_key(HashedKeys *keys, const TraceThread *thread, uint32_t hash, Arena *arena)
{
    HashedKey *key = ARENA_NEW(arena, HashedKey, 1);
    *key = (HashedKey){.thread = thread, .hash = hash ^ hash >> 16, .arrival = keys->count};
    return *ARRAY_ADD(arena, keys) = key;
}

static bool overfills_bucket(const HashedKeys *keys, size_t newest, size_t table_size)
{
    size_t earlier = 0;
    for (size_t i = 0; i < newest; i++)
        earlier += (keys->items[i]->hash ^ keys->items[newest]->hash) % table_size == 0;
    return earlier >= FULL_BUCKET;
}

/* A table doubles when it is three quarters full, and a small one also when a bucket is. */
static size_t table_size_for(const HashedKeys *keys)
{
    size_t size = FIRST_TABLE_SIZE;
    for (size_t i = 0; i < keys->count; i++) {
        if (size < LARGE_TABLE_SIZE && overfills_bucket(keys, i, size))
            size *= 2;
        if (i >= size / 4 * 3)
            size *= 2;
    }
    return size;
}

static int compare_keys(const void *left, const void *right)
{
    const HashedKey *a = *(const HashedKey *const *)left;
    const HashedKey *b = *(const HashedKey *const *)right;
    return a->bucket != b->bucket ? COMPARE(a->bucket, b->bucket) : COMPARE(a->arrival, b->arrival);
}

static void put_in_hash_order(HashedKeys *keys)
{
    size_t size = table_size_for(keys);
    for (size_t i = 0; i < keys->count; i++)
        keys->items[i]->bucket = (uint32_t)(keys->items[i]->hash % size);
    ARRAY_SORT(keys, compare_keys);
}

static void add_id(Buffer *out, HashedKey *id)
{
    bool is_reused = id->names.count > 1;
    buffer_repeat(out, ' ', INDENT);
    add_thread_id(out, id->thread);
    buffer_add_string(out, is_reused ? "  (id reused)\n" : "");
    put_in_hash_order(&id->names);
    for (size_t i = 0; i < id->names.count; i++) {
        buffer_format(out, "%*s  ", is_reused ? INDENT + thread_id_width(id->thread->trace) : 0,
                      "");
        escape_string_for_terminal(out, id->names.items[i]->thread->name);
        buffer_add_char(out, '\n');
    }
}

void add_thread_list(Buffer *out, const Trace *trace, Arena *arena)
{
    Map by_id = {.arena = arena};
    HashedKeys ids = {0};
    for (size_t i = 0; i < trace->threads.count; i++) {
        const TraceThread *thread = trace->threads.items[i];
        void **slot = map_slot(&by_id, &thread->id, sizeof thread->id);
        if (!*slot)
            *slot = add_key(&ids, thread, (uint32_t)(thread->id ^ thread->id >> 32), arena);
        HashedKey *id = *slot;
        add_key(&id->names, thread, hash_of_name(thread->name), arena);
    }
    put_in_hash_order(&ids);
    for (size_t i = 0; i < ids.count; i++)
        add_id(out, ids.items[i]);
}
