#include "decode/archive/entries.h"

#include "decode/archive/coding.h"

enum { FULL_FRAME_SIZE = 1 << 20, ROOM_TO_GROW = 16 };

static void clear_table(EntryTable *table)
{
    arena_free(&table->arena);
    *table = (EntryTable){0};
}

void entries_put(Entries *entries, EntryKind kind, uint64_t trace, uint64_t key)
{
    EntryTable *table = &entries->tables[entries->current];
    EntryName name = {kind, trace, key};
    table->by_name.arena = &table->arena;
    void **slot = map_slot(&table->by_name, &name, sizeof name);
    Entry *entry = *slot;
    if (!entry) {
        entry = *slot = ARENA_NEW(&table->arena, Entry, 1);
        entry->name = name;
        entry->before = map_find(&entries->tables[!entries->current].by_name, &name, sizeof name);
        *ARRAY_ADD(&table->arena, &table->list) = entry;
    }
    entry->size = entries->draft.length;
    if (entry->size >= entry->room) {
        entry->room = entry->size + ROOM_TO_GROW;
        entry->bytes = arena_allocate(&table->arena, entry->room);
    }
    copy_bytes(entry->bytes, entries->draft.data, entry->size);
    entries->draft.length = 0;
}

static bool is_news(const Entry *entry)
{
    return !entry->before || entry->before->size != entry->size ||
           memcmp(entry->before->bytes, entry->bytes, entry->size) != 0;
}

bool entries_take(const Entries *entries, size_t *next, Buffer *out)
{
    const EntryTable *table = &entries->tables[entries->current];
    out->length = 0;
    while (*next < table->list.count && out->length < FULL_FRAME_SIZE) {
        const Entry *entry = table->list.items[(*next)++];
        if (!is_news(entry))
            continue;
        put_number(out, entry->name.kind);
        put_word(out, entry->name.trace);
        put_word(out, entry->name.key);
        put_number(out, entry->size);
        buffer_add(out, entry->bytes, entry->size);
    }
    return out->length != 0;
}

void entries_flushed(Entries *entries)
{
    entries->current = !entries->current;
    clear_table(&entries->tables[entries->current]);
}

void entries_restart(Entries *entries)
{
    EntryTable *table = &entries->tables[entries->current];
    for (size_t i = 0; i < table->list.count; i++)
        table->list.items[i]->before = NULL;
    clear_table(&entries->tables[!entries->current]);
}

void entries_free(Entries *entries)
{
    clear_table(&entries->tables[0]);
    clear_table(&entries->tables[1]);
    buffer_free(&entries->draft);
}
