/*
 * The headers of all blocks are read first, since any of them may show that the file is a copy of a
 * running one. That goes a batch at a time, on all cores, and keeps only those that were ever used,
 * so a large pool costs what was written to it. The blocks are then counted by thread and dealt to
 * their threads' runs, which leaves a run in order unless the pool has wrapped.
 */
#include "decode/read/pool_blocks.h"

enum { BATCH_SIZE = 4096 };

/* Neighbouring blocks. */
typedef struct Batch {
    const PoolTrace *pool;
    uint32_t first;
    const uint8_t *claims;
    FoundBlock *blocks;
} Batch;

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

static void read_block_headers(void *context, size_t first, size_t end)
{
    const Batch *batch = context;
    const PoolTrace *pool = batch->pool;
    const NativeTrace *native = &pool->native;
    for (size_t i = first; i < end; i++) {
        uint32_t number = batch->first + (uint32_t)i;
        uint64_t claim = load_u64(batch->claims + i * pool->regions[REGION_CLAIMS].entry_size,
                                  native->big_endian);
        uint8_t header[BLOCK_HEADER_SIZE] = {0};
        if (claim || number < HEADER_U64(pool, block_cursor))
            read_at(native->file, pool_block_offset(pool, number), header, sizeof header);
        batch->blocks[i] = (FoundBlock){
            .stamp = U64_OF(native, header, PoolBlock, stamp),
            .claim = claim,
            .before = U64_OF(native, header, PoolBlock, thread_records),
            .index = number,
            .process = U32_OF(native, header, PoolBlock, process),
            .thread_id = U32_OF(native, header, PoolBlock, thread_id),
            .records = (uint16_t)fill_records(U32_OF(native, header, PoolBlock, fill)),
            .has_records = U32_OF(native, header, PoolBlock, kind) == BLOCK_OF_RECORDS};
    }
}

static uint64_t claim_offset(const PoolTrace *pool, uint64_t number)
{
    const Region *claims = &pool->regions[REGION_CLAIMS];
    return claims->offset + number * claims->entry_size;
}

/* How many blocks from this one on are known to have neither a claim nor a header that counts. */
static uint64_t count_unused(const PoolTrace *pool, uint64_t number)
{
    const TraceFile *file = pool->native.file;
    uint64_t unclaimed =
        hole_size(file, claim_offset(pool, number)) / pool->regions[REGION_CLAIMS].entry_size;
    if (!unclaimed || number >= HEADER_U64(pool, block_cursor))
        return unclaimed;
    uint64_t blank = hole_size(file, pool_block_offset(pool, (uint32_t)number)) / BLOCK_SIZE;
    return blank < unclaimed ? blank : unclaimed;
}

/* Adds a FoundBlock for each of the first `count` that has a stamp or a claim. */
static void read_used_blocks(const PoolTrace *pool, uint32_t count, Buffer *used)
{
    Buffer claims = {0};
    for (uint64_t first = 0; first < count; first += count_unused(pool, first)) {
        size_t size = count - first < BATCH_SIZE ? (size_t)(count - first) : BATCH_SIZE;
        size_t claim_bytes = size * pool->regions[REGION_CLAIMS].entry_size;
        read_at(pool->native.file, claim_offset(pool, first), buffer_reserve(&claims, claim_bytes),
                claim_bytes);
        Batch batch = {pool, (uint32_t)first, (const uint8_t *)claims.data,
                       (FoundBlock *)(void *)buffer_reserve(used, size * sizeof(FoundBlock))};
        if (HEADER_U64(pool, block_cursor) < first + FEWEST_DIVIDED)
            read_block_headers(&batch, 0, size);
        else
            divide_reading(pool->native.set, size, read_block_headers, &batch);
        size_t kept = 0;
        for (size_t i = 0; i < size; i++)
            if (batch.blocks[i].stamp || batch.blocks[i].claim)
                batch.blocks[kept++] = batch.blocks[i];
        used->length += kept * sizeof(FoundBlock);
        first += size;
    }
    buffer_free(&claims);
}

static bool shows_movement(const BlockIndex *index, const FoundBlock *block)
{
    uint32_t newest;
    return block->records && find_newest(index, block->stamp, &newest) &&
           claim_age(block->stamp, newest) < 0;
}

/* Reports one that is damaged. */
static bool is_usable(BlockIndex *index, const FoundBlock *block)
{
    uint32_t number = block->index;
    uint64_t stamp = block->stamp;
    uint64_t unpinned = block->claim & ~CLAIM_PINNED;
    if (stamp == STAMP_VOID)
        return false;
    if (!stamp)
        lose_block(index, number, unpinned, "a block is blank");
    else if (stamp == unpinned || has_sound_stamp(index->pool, number, stamp))
        return block->has_records;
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
    Buffer used = {0};
    read_used_blocks(pool, present < region->count ? (uint32_t)present : region->count, &used);
    FoundBlock *blocks = (FoundBlock *)(void *)used.data;
    size_t count = used.length / sizeof *blocks;

    for (size_t i = 0; i < count && !pool->is_moving; i++)
        pool->is_moving = shows_movement(index, &blocks[i]);
    size_t usable = 0;
    for (size_t i = 0; i < count; i++)
        if (is_usable(index, &blocks[i]))
            blocks[usable++] = blocks[i];
    report_lost_blocks(index);
    deal_blocks(index, blocks, usable, scratch);
    buffer_free(&used);

    uint64_t end = pool_block_offset(pool, region->count);
    pool->has_damage |= native->file->size < end;
    if (native->file->size < end)
        trace_add_damage(native->set, &native->trace, native->file, native->file->size,
                         end - native->file->size, "the file is cut short");
}
