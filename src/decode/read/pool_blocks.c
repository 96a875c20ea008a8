/*
 * The headers of all blocks are read first, on all cores, since any of them may show that the file
 * is a copy of a running one. The blocks are then counted by thread and dealt to their threads'
 * runs, which leaves a run in order unless the pool has wrapped.
 */
#include "decode/read/pool_blocks.h"

#include <stdlib.h>

typedef struct Search {
    BlockIndex *index;
    Buffer claims;
    FoundBlock *blocks; /* one for each that the file has */
    uint32_t count;
} Search;

typedef struct Writer {
    Run run;
    uint64_t name[2]; /* in the order of threads */
    size_t count;
} Writer;

typedef struct Writers {
    Map by_name;
    Writer *cache[64];
} Writers;

static void report_lost_blocks(const BlockIndex *index)
{
    NativeTrace *native = &index->pool->native;
    if (index->lost.count)
        trace_add_damage(native->set, &native->trace, native->file,
                         pool_block_offset(index->pool, index->lost.first),
                         (uint64_t)index->lost.count * BLOCK_SIZE, index->lost.why);
}

static void lose_block(BlockIndex *index, uint32_t number, uint64_t claim, const char *why)
{
    index->pool->has_damage = true;
    map_mark(&index->damaged, &claim, sizeof claim);
    if (why != index->lost.why || number != index->lost.first + index->lost.count) {
        report_lost_blocks(index);
        index->lost = (LostBlocks){why, number, 0};
    }
    index->lost.count++;
}

/* Its stamp differs from its claim if it has just passed to another, or if that is damaged. */
static bool has_sound_stamp(const PoolTrace *pool, uint32_t number, uint64_t stamp)
{
    uint8_t last[sizeof stamp];
    read_at(pool->native.file, pool_block_offset(pool, number) + offsetof(PoolBlock, last_stamp),
            last, sizeof last);
    return load_u64(last, pool->native.big_endian) == stamp;
}

bool find_newest(const BlockIndex *index, uint64_t stamp, uint32_t *newest)
{
    const Region *region = &index->pool->regions[REGION_THREADS];
    uint32_t number = handle_slot(claim_thread(stamp));
    if (number >= region->count)
        return false;
    const uint8_t *slot = index->slots + (size_t)number * region->entry_size;
    uint64_t tenant = U64_OF(&index->pool->native, slot, ThreadSlot, tenant);
    *newest = U32_OF(&index->pool->native, slot, ThreadSlot, newest);
    return seated_process(tenant) && seated_thread(tenant, number) == claim_thread(stamp);
}

static uint64_t claim_of(const Search *search, size_t number)
{
    const PoolTrace *pool = search->index->pool;
    return load_u64(search->claims.data + number * pool->regions[REGION_CLAIMS].entry_size,
                    pool->native.big_endian);
}

static void read_headers(void *context, size_t first, size_t end)
{
    const Search *search = context;
    const PoolTrace *pool = search->index->pool;
    const NativeTrace *native = &pool->native;
    for (uint32_t number = (uint32_t)first; number < end; number++) {
        uint64_t claim = claim_of(search, number);
        if (number >= HEADER_U64(pool, block_cursor) && !claim)
            continue;
        uint8_t header[BLOCK_HEADER_SIZE];
        read_at(native->file, pool_block_offset(pool, number), header, sizeof header);
        uint64_t stamp = U64_OF(native, header, PoolBlock, stamp);
        search->blocks[number] =
            (FoundBlock){.stamp = stamp,
                         .before = U64_OF(native, header, PoolBlock, thread_records),
                         .index = number,
                         .process = U32_OF(native, header, PoolBlock, process),
                         .thread_id = U32_OF(native, header, PoolBlock, thread_id),
                         .records = (uint16_t)fill_records(U32_OF(native, header, PoolBlock, fill)),
                         .has_records = U32_OF(native, header, PoolBlock, kind) == BLOCK_OF_RECORDS,
                         .is_pinned = claim == (stamp | CLAIM_PINNED)};
    }
}

static bool shows_movement(const BlockIndex *index, const FoundBlock *block)
{
    uint32_t newest;
    return block->records && find_newest(index, block->stamp, &newest) &&
           claim_age(block->stamp, newest) < 0;
}

/* Reports one that is damaged. */
static bool is_usable(const Search *search, uint32_t number)
{
    BlockIndex *index = search->index;
    uint64_t stamp = search->blocks[number].stamp;
    uint64_t claim = claim_of(search, number);
    uint64_t unpinned = claim & ~CLAIM_PINNED;
    if (stamp == STAMP_VOID || (!stamp && !claim))
        return false;
    if (!stamp)
        lose_block(index, number, unpinned, "a block is blank");
    else if (stamp == unpinned || has_sound_stamp(index->pool, number, stamp))
        return search->blocks[number].has_records;
    else if (!index->pool->is_moving)
        lose_block(index, number, unpinned, "the header of a block is damaged");
    return false;
}

static Writer *writer_of(Writers *writers, BlockIndex *index, const FoundBlock *block)
{
    const uint64_t name[] = {(uint64_t)block->process << 32 | claim_thread(block->stamp),
                             block->thread_id};
    Writer **cached = &writers->cache[block->thread_id % COUNT_OF(writers->cache)];
    if (*cached && memcmp((*cached)->name, name, sizeof name) == 0)
        return *cached;
    void **slot = map_slot(&writers->by_name, name, sizeof name);
    if (!*slot) {
        Writer *writer = *slot = ARENA_NEW(writers->by_name.arena, Writer, 1);
        memcpy(writer->name, name, sizeof name);
        *ARRAY_ADD(writers->by_name.arena, &index->runs) = &writer->run;
    }
    return *cached = *slot;
}

static int compare_writers(const void *left, const void *right)
{
    const uint64_t *a = (*(const Writer *const *)left)->name;
    const uint64_t *b = (*(const Writer *const *)right)->name;
    return a[0] != b[0] ? COMPARE(a[0], b[0]) : COMPARE(a[1], b[1]);
}

/* A jump out of a record may leave an empty block with the same stamp as the next. */
static int compare_blocks(const void *left, const void *right)
{
    const FoundBlock *a = left;
    const FoundBlock *b = right;
    if (a->before != b->before)
        return COMPARE(a->before, b->before);
    if (a->stamp != b->stamp)
        return COMPARE(a->stamp, b->stamp);
    return a->records != b->records ? COMPARE(a->records, b->records) : COMPARE(a->index, b->index);
}

static void sort_run(Run run)
{
    const FoundBlock *block = run.first;
    while (block < run.last && compare_blocks(block, block + 1) < 0)
        block++;
    if (block < run.last)
        sort_items(run.first, (size_t)(run.last - run.first) + 1, sizeof *block, compare_blocks);
}

static void deal_blocks(BlockIndex *index, const FoundBlock *blocks, size_t count, Arena *scratch)
{
    Writers writers = {.by_name = {.arena = scratch}};
    for (size_t i = 0; i < count; i++)
        writer_of(&writers, index, &blocks[i])->count++;
    FoundBlock *room = ARENA_NEW(index->pool->native.set->arena, FoundBlock, count);
    for (size_t i = 0; i < count; i++) {
        Writer *writer = writer_of(&writers, index, &blocks[i]);
        if (writer->run.first) {
            writer->run.last++;
        } else {
            writer->run = (Run){room, room};
            room += writer->count;
        }
        *writer->run.last = blocks[i];
    }
    ARRAY_SORT(&index->runs, compare_writers);
    for (size_t i = 0; i < index->runs.count; i++)
        sort_run(*index->runs.items[i]);
}

void find_blocks(BlockIndex *index, Arena *scratch)
{
    PoolTrace *pool = index->pool;
    NativeTrace *native = &pool->native;
    const Region *region = &pool->regions[REGION_BLOCKS];
    uint64_t present =
        (native->file->size - region->offset + BLOCK_SIZE - BLOCK_HEADER_SIZE) / BLOCK_SIZE;
    Search search = {.index = index,
                     .count = present < region->count ? (uint32_t)present : region->count};
    search.blocks = must_have(calloc((size_t)search.count + 1, sizeof *search.blocks));
    read_region(pool, REGION_CLAIMS, &search.claims);
    if (HEADER_U64(pool, block_cursor) < FEWEST_DIVIDED)
        read_headers(&search, 0, search.count);
    else
        divide_reading(native->set, search.count, read_headers, &search);
    for (uint32_t i = 0; i < search.count && !pool->is_moving; i++)
        pool->is_moving = shows_movement(index, &search.blocks[i]);
    size_t usable = 0;
    for (uint32_t i = 0; i < search.count; i++)
        if (is_usable(&search, i))
            search.blocks[usable++] = search.blocks[i];
    report_lost_blocks(index);
    buffer_free(&search.claims);
    deal_blocks(index, search.blocks, usable, scratch);
    free(search.blocks);

    uint64_t end = pool_block_offset(pool, region->count);
    pool->has_damage |= native->file->size < end;
    if (native->file->size < end)
        trace_add_damage(native->set, &native->trace, native->file, native->file->size,
                         end - native->file->size, "the file is cut short");
}
