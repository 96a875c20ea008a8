/*
 * Sorts the blocks of a pool into a stream for each thread.
 *
 * Each block says how many records its thread had written before it, so a gap shows what was
 * overwritten. A thread that has blocks newer than its slot knows moved on while the file was
 * copied. Its blocks are then from different moments, and only one unbroken run of them is kept:
 * that which ends where the thread was when the copying began, or else the last.
 */
#include "decode/read/pool.h"

typedef struct FoundBlock {
    uint64_t stamp;
    uint64_t before;      /* the thread's records in earlier blocks */
    uint64_t overwritten; /* of those, since the last block that is kept */
    uint32_t index;
    uint32_t process;
    uint32_t thread_id;
    uint16_t records;
    bool is_pinned;
} FoundBlock;

typedef struct PoolStream {
    Stream stream;
    PoolTrace *pool;
    const TraceThread *thread;
    const FoundBlock *blocks;
} PoolStream;

/* Neighbours that are lost for one reason get one notice. */
typedef struct LostBlocks {
    const char *why;
    uint32_t first;
    uint32_t count;
} LostBlocks;

typedef struct Index {
    PoolTrace *pool;
    const uint8_t *slots;
    Buffer found;    /* FoundBlock */
    Map damaged;     /* the claims of blocks that are lost to damage */
    Map seated;      /* the handles of the processes that have a thread in a slot */
    LostBlocks lost; /* those that have no notice yet */
} Index;

static uint64_t last_stamp_in(const PoolTrace *pool, const void *block)
{
    return U64_OF(&pool->native, block, PoolBlock, last_stamp);
}

/* A writer that was not known to be there has been at it, or at the end of its copy. */
static bool was_reused(const PoolTrace *pool, const FoundBlock *found, const uint8_t *bytes)
{
    uint64_t stamp = U64_OF(&pool->native, bytes, PoolBlock, stamp);
    uint64_t last = last_stamp_in(pool, bytes);
    if (stamp == found->stamp)
        return last != stamp && pool->is_moving;
    return stamp == STAMP_VOID || (stamp && last);
}

static void read_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const PoolStream *stream = (const PoolStream *)base;
    PoolTrace *pool = stream->pool;
    const FoundBlock *found = &stream->blocks[index];
    uint8_t *bytes = (uint8_t *)buffer_reserve(&chunk->bytes, BLOCK_SIZE);
    NativeBlock block = {.thread = stream->thread,
                         .offset = pool_block_offset(pool, found->index),
                         .bytes = bytes,
                         .overwritten = found->overwritten};
    block.got = read_at(pool->native.file, block.offset, bytes, BLOCK_SIZE);
    bool is_whole = block.got == BLOCK_SIZE;
    block.is_sound = U64_OF(&pool->native, bytes, PoolBlock, stamp) == found->stamp &&
                     (!is_whole || last_stamp_in(pool, bytes) == found->stamp);
    if (is_whole && !block.is_sound && was_reused(pool, found, bytes)) {
        store_integer(bytes, sizeof(uint32_t), BLOCK_HEADER_SIZE, pool->native.big_endian);
        block.is_sound = true;
        block.overwritten += found->records;
    }
    native_read_block(&pool->native, &block, chunk);
}

static void report_lost_blocks(const Index *index)
{
    NativeTrace *native = &index->pool->native;
    if (index->lost.count)
        trace_add_damage(native->set, &native->trace, native->file,
                         pool_block_offset(index->pool, index->lost.first),
                         (uint64_t)index->lost.count * BLOCK_SIZE, index->lost.why);
}

static void lose_block(Index *index, uint32_t number, uint64_t claim, const char *why)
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

static void examine_block(Index *index, uint32_t number, uint64_t claim, const uint8_t *header)
{
    const NativeTrace *native = &index->pool->native;
    uint64_t stamp = U64_OF(native, header, PoolBlock, stamp);
    uint64_t unpinned = claim & ~CLAIM_PINNED;
    if (stamp == STAMP_VOID || (!stamp && !claim))
        return;
    if (!stamp) {
        lose_block(index, number, unpinned, "a block is blank");
    } else if (stamp != unpinned && !has_sound_stamp(index->pool, number, stamp)) {
        if (!index->pool->is_moving)
            lose_block(index, number, unpinned, "the header of a block is damaged");
    } else if (U32_OF(native, header, PoolBlock, kind) == BLOCK_OF_RECORDS) {
        FoundBlock found = {.stamp = stamp,
                            .before = U64_OF(native, header, PoolBlock, thread_records),
                            .index = number,
                            .process = U32_OF(native, header, PoolBlock, process),
                            .thread_id = U32_OF(native, header, PoolBlock, thread_id),
                            .records =
                                (uint16_t)fill_records(U32_OF(native, header, PoolBlock, fill)),
                            .is_pinned = claim == (stamp | CLAIM_PINNED)};
        buffer_add(&index->found, &found, sizeof found);
    }
}

/* Whether the thread still has its slot, and if so the sequence that the slot knows. */
static bool find_newest(const Index *index, uint64_t stamp, uint32_t *newest)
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

static bool shows_movement(const Index *index, const uint8_t *header)
{
    const NativeTrace *native = &index->pool->native;
    uint64_t stamp = U64_OF(native, header, PoolBlock, stamp);
    uint32_t newest;
    return fill_records(U32_OF(native, header, PoolBlock, fill)) &&
           find_newest(index, stamp, &newest) && claim_age(stamp, newest) < 0;
}

/* The headers are read first, since any of them may show that the file is a copy of a running one.
 */
static void find_blocks(Index *index)
{
    PoolTrace *pool = index->pool;
    NativeTrace *native = &pool->native;
    Buffer claims = {0};
    Buffer headers = {0};
    read_region(pool, REGION_CLAIMS, &claims);
    size_t stride = pool->regions[REGION_CLAIMS].entry_size;
    uint32_t count = 0;
    for (; count < pool->regions[REGION_BLOCKS].count &&
           pool_block_offset(pool, count) + BLOCK_HEADER_SIZE <= native->file->size;
         count++) {
        buffer_repeat(&headers, 0, BLOCK_HEADER_SIZE);
        uint8_t *header = (uint8_t *)headers.data + (size_t)count * BLOCK_HEADER_SIZE;
        if (count < HEADER_U64(pool, block_cursor) || load_u64(claims.data + count * stride, false))
            read_at(native->file, pool_block_offset(pool, count), header, BLOCK_HEADER_SIZE);
        pool->is_moving |= shows_movement(index, header);
    }
    for (uint32_t i = 0; i < count; i++)
        examine_block(index, i, load_u64(claims.data + i * stride, native->big_endian),
                      (const uint8_t *)headers.data + (size_t)i * BLOCK_HEADER_SIZE);
    report_lost_blocks(index);
    buffer_free(&claims);
    buffer_free(&headers);

    uint64_t end = pool_block_offset(pool, pool->regions[REGION_BLOCKS].count);
    pool->has_damage |= native->file->size < end;
    if (native->file->size < end)
        trace_add_damage(native->set, &native->trace, native->file, native->file->size,
                         end - native->file->size, "the file is cut short");
}

static int compare_threads(const FoundBlock *a, const FoundBlock *b)
{
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (claim_thread(a->stamp) != claim_thread(b->stamp))
        return COMPARE(claim_thread(a->stamp), claim_thread(b->stamp));
    return COMPARE(a->thread_id, b->thread_id);
}

/* A jump out of a record may leave an empty block with the same stamp as the next. */
static int compare_blocks(const void *left, const void *right)
{
    const FoundBlock *a = left;
    const FoundBlock *b = right;
    int order = compare_threads(a, b);
    if (order == 0)
        order = COMPARE(a->before, b->before);
    if (order == 0)
        order = COMPARE(a->stamp, b->stamp);
    return order ? order : COMPARE(a->records, b->records);
}

/* The blocks of one thread, oldest first. */
typedef struct Run {
    FoundBlock *first;
    FoundBlock *last;
} Run;

/* A record that was interrupted and finished late is not in the next block's count. */
static uint64_t gap_before(const FoundBlock *block)
{
    uint64_t expected = block[-1].before + block[-1].records;
    return block->before > expected ? block->before - expected : 0;
}

static Run run_of_one_moment(Run all, uint32_t newest)
{
    FoundBlock *last = all.last;
    while (last > all.first && claim_age(last->stamp, newest) != 0)
        last--;
    if (claim_age(last->stamp, newest) != 0)
        for (last = all.last; last > all.first && last->records == 0;)
            last--;
    FoundBlock *first = last;
    while (first > all.first && !gap_before(first))
        first--;
    return (Run){first, last};
}

/* A ring may have left blocks behind, which a signal handler had pinned. */
static Run within_ring(Run run, uint32_t ring_blocks)
{
    while (ring_blocks && run.first < run.last &&
           claim_age(run.first->stamp, (uint32_t)run.last->stamp) >= (int64_t)ring_blocks)
        run.first++;
    return run;
}

static void account_for(const Index *index, Run run, PoolProcess *account)
{
    for (FoundBlock *block = run.first; block <= run.last; block++) {
        uint64_t earlier = make_claim(claim_thread(block->stamp), (uint32_t)block->stamp - 1);
        if (!map_find(&index->damaged, &earlier, sizeof earlier))
            block->overwritten = block == run.first ? block->before : gap_before(block);
        account->process->overwritten += block->overwritten;
        account->kept += block->records;
        /* Its process has not yet counted a late record in a block that is still pinned. */
        account->written += block < run.last && block->is_pinned &&
                            block->before + block->records > block[1].before;
    }
}

static void find_seated_processes(Index *index)
{
    const Region *region = &index->pool->regions[REGION_THREADS];
    for (size_t i = 0; i < region->count; i++) {
        const uint8_t *slot = index->slots + i * region->entry_size;
        uint32_t process = seated_process(U64_OF(&index->pool->native, slot, ThreadSlot, tenant));
        if (process)
            map_mark(&index->seated, &process, sizeof process);
    }
}

/* A process that is gone, or presumed so, loses all its slots at once. That says nothing. */
static ThreadLife life_of(const Index *index, const PoolProcess *account, uint32_t handle,
                          bool is_seated)
{
    if (is_seated)
        return account->process->ending == ENDING_RUNNING ? THREAD_RUNS : THREAD_STAYED;
    bool keeps_slots = tenant_presence(account->slot.tenant) == PRESENCE_HERE ||
                       map_find(&index->seated, &handle, sizeof handle);
    return keeps_slots ? THREAD_ENDED : THREAD_UNKNOWN;
}

static void add_thread(const Index *index, Run run)
{
    PoolTrace *pool = index->pool;
    TraceSet *set = pool->native.set;
    uint32_t newest;
    bool is_seated = find_newest(index, run.last->stamp, &newest);
    bool moved_on = false;
    for (const FoundBlock *block = run.first; is_seated && block <= run.last; block++)
        moved_on |= block->records && claim_age(block->stamp, newest) < 0;

    /* Its name is that of its newest block, since it may have been renamed. */
    char header[BLOCK_HEADER_SIZE + 1] = "";
    read_at(pool->native.file, pool_block_offset(pool, run.last->index), header, BLOCK_HEADER_SIZE);
    PoolProcess *account = process_of_block(pool, run.last->process,
                                            U32_OF(&pool->native, header, PoolBlock, process_id));
    TraceThread *thread = trace_add_thread(set, &pool->native.trace, run.last->thread_id,
                                           header + offsetof(PoolBlock, thread_name));
    thread->process = account->process;
    thread->life = life_of(index, account, run.last->process, is_seated);

    /* One that started during the copy has no slot in it yet. */
    if (moved_on || (pool->is_moving && !is_seated))
        run = run_of_one_moment(run, is_seated ? newest : (uint32_t)run.last->stamp + 1);
    run = within_ring(run, pool->ring_blocks);
    account->moved_on |= moved_on;
    account->written += is_seated ? run.last->before + run.last->records : 0;
    account_for(index, run, account);

    PoolStream *stream = ARENA_NEW(set->arena, PoolStream, 1);
    *stream =
        (PoolStream){{.chunk_count = (size_t)(run.last - run.first) + 1, .read_chunk = read_chunk},
                     pool,
                     thread,
                     run.first};
    *ARRAY_ADD(set->arena, &set->streams) = &stream->stream;
}

void index_blocks(PoolTrace *pool)
{
    Arena *arena = pool->native.set->arena;
    Buffer slots = {0};
    Index index = {.pool = pool,
                   .slots = read_region(pool, REGION_THREADS, &slots),
                   .damaged = {.arena = arena},
                   .seated = {.arena = arena}};
    find_seated_processes(&index);
    find_blocks(&index);
    size_t count = index.found.length / sizeof(FoundBlock);
    FoundBlock *blocks = (void *)buffer_finish(&index.found, arena);
    sort_items(blocks, count, sizeof *blocks, compare_blocks);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || compare_threads(&blocks[first], &blocks[end]) != 0) {
            add_thread(&index, (Run){&blocks[first], &blocks[end - 1]});
            first = end;
        }
    }
    buffer_free(&slots);
}
