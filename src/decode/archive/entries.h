/*
 * The entries of descriptions that wait for a flush. Each has only its latest form, and is left out
 * if the flush before had the same. Nothing older is remembered, which keeps memory flat.
 */
#ifndef DECODE_ARCHIVE_ENTRIES_H
#define DECODE_ARCHIVE_ENTRIES_H

#include "base/buffer.h"
#include "base/map.h"
#include "decode/archive/layout.h"

typedef struct EntryName {
    uint64_t kind;
    uint64_t trace;
    uint64_t key;
} EntryName;

typedef struct Entry {
    EntryName name;
    char *bytes;
    size_t size;
    size_t room;
    const struct Entry *before; /* its form in the flush before, or NULL */
} Entry;

typedef struct EntryTable {
    Arena arena;
    Map by_name;
    ARRAY_OF(Entry *) list;
} EntryTable;

/* Zero-initialise it. */
typedef struct Entries {
    EntryTable tables[2];
    unsigned current;
    Buffer draft; /* the members of the next entry */
} Entries;

/* Takes the draft, and leaves it empty. */
void entries_put(Entries *entries, EntryKind kind, uint64_t trace, uint64_t key);
/* Replaces `out` with a frame's worth of entries from `*next` on. False if none is left. */
bool entries_take(const Entries *entries, size_t *next, Buffer *out);
void entries_flushed(Entries *entries);
/* Forgets the flush before. */
void entries_restart(Entries *entries);
void entries_free(Entries *entries);

#endif
