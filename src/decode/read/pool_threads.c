/*
 * Makes a stream of each thread's blocks in a pool.
 *
 * Each block says how many records its thread had written before it, so a gap shows what was
 * overwritten. A thread that has blocks newer than its slot knows moved on while the file was
 * copied. Its blocks are then from different moments, and only one unbroken run of them is kept:
 * that which ends where the thread was when the copying began, or else the last.
 */
#include "decode/read/pool_blocks.h"

typedef struct PoolStream {
    Stream stream;
    PoolTrace *pool;
    const TraceThread *thread;
    const FoundBlock *blocks;
} PoolStream;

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

static void account_for(const BlockIndex *index, Run run, PoolProcess *account)
{
    for (FoundBlock *block = run.first; block <= run.last; block++) {
        uint64_t earlier = make_claim(claim_thread(block->stamp), (uint32_t)block->stamp - 1);
        if (!map_find(&index->damaged, &earlier, sizeof earlier))
            block->overwritten = block == run.first ? block->before : gap_before(block);
        account->process->overwritten += block->overwritten;
        account->kept += block->records;
        /* Its process has not yet counted a late record in a block that is still pinned. */
        account->written += block < run.last && block->claim == (block->stamp | CLAIM_PINNED) &&
                            block->before + block->records > block[1].before;
    }
}

static void find_seated_processes(BlockIndex *index)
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
static ThreadLife life_of(const BlockIndex *index, const PoolProcess *account, uint32_t handle,
                          bool is_seated)
{
    if (is_seated)
        return account->process->ending == ENDING_RUNNING ? THREAD_RUNS : THREAD_STAYED;
    bool keeps_slots = tenant_presence(account->slot.tenant) == PRESENCE_HERE ||
                       map_find(&index->seated, &handle, sizeof handle);
    return keeps_slots ? THREAD_ENDED : THREAD_UNKNOWN;
}

static void add_thread(const BlockIndex *index, Run run)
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
    Arena scratch = {0};
    Buffer slots = {0};
    BlockIndex index = {.pool = pool,
                        .slots = read_region(pool, REGION_THREADS, &slots),
                        .damaged = {.arena = &scratch},
                        .seated = {.arena = &scratch}};
    find_seated_processes(&index);
    find_blocks(&index, &scratch);
    for (size_t i = 0; i < index.runs.count; i++)
        add_thread(&index, *index.runs.items[i]);
    buffer_free(&slots);
    arena_free(&scratch);
}
