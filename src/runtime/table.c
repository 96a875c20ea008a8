/*
 * The table: entries that stay for as long as the file. A process appends one by swapping its size
 * into the first head that is still zero, so a kill leaves an unfinished entry and never a hole.
 */
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

#include <stdarg.h>

enum { MOST_NOTICES = 16, MOST_NOTICE_BYTES = 255 };

typedef union Head {
    TableEntry entry;
    uint64_t word;
} Head;

static Atomic64 *head_at(const Pool *pool, uint32_t offset)
{
    return (Atomic64 *)(void *)(pool->table + offset);
}

bool tdfrt__next_entry(const Pool *pool, TableWalk *walk)
{
    uint32_t left = pool_count(pool, REGION_TABLE) - walk->end;
    Head head = {.word = left ? LOAD(head_at(pool, walk->end)) : 0};
    if (head.entry.size == 0 || head.entry.size > left || head.entry.size % sizeof head)
        return false;
    *walk = (TableWalk){pool->table + walk->end, head.entry.kind, head.entry.size,
                        walk->end + head.entry.size};
    return true;
}

void *tdfrt__begin_entry(const Pool *pool, size_t size, size_t spare)
{
    size = padded(size);
    Head head = {.entry = {TABLE_UNFINISHED, (uint32_t)size}};
    TableWalk walk = {0};
    do {
        while (tdfrt__next_entry(pool, &walk))
            continue;
        if (size + spare > pool_count(pool, REGION_TABLE) - walk.end)
            return NULL;
        if (SWAP(head_at(pool, walk.end), &(uint64_t){0}, head.word))
            return pool->table + walk.end;
    } while (tdfrt__next_entry(pool, &walk));
    return NULL;
}

void tdfrt__finish_entry(void *entry, TableEntryKind kind)
{
    Head head = {.word = LOAD((Atomic64 *)entry)};
    head.entry.kind = kind;
    STORE((Atomic64 *)entry, head.word);
}

static bool has_room_for_notice(const Pool *pool, const char *text, size_t size)
{
    unsigned notices = 0;
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);) {
        notices += walk.kind == TABLE_NOTICE;
        if (walk.kind == TABLE_NOTICE && walk.size >= sizeof(NoticeEntry) + size &&
            memcmp((NoticeEntry *)walk.entry + 1, text, size) == 0)
            return false;
    }
    return notices < MOST_NOTICES;
}

void tdfrt__add_notice(const Pool *pool, int error, const char *first, ...)
{
    char text[MOST_NOTICE_BYTES + 1];
    size_t size = 0;
    va_list rest;
    va_start(rest, first);
    for (const char *part = first; part; part = va_arg(rest, const char *))
        while (*part && size < MOST_NOTICE_BYTES)
            text[size++] = *part++;
    va_end(rest);
    text[size++] = '\0';

    NoticeEntry *notice = NULL;
    if (has_room_for_notice(pool, text, size))
        notice = tdfrt__begin_entry(pool, sizeof *notice + size, 0);
    if (!notice)
        return;
    notice->process_id = LOAD(&pool->pid);
    notice->error = (uint32_t)error;
    notice->ticks = tdfrt__pool_ticks(pool, tdfrt_now());
    memcpy(notice + 1, text, size);
    tdfrt__finish_entry(notice, TABLE_NOTICE);
}
