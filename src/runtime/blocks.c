/*
 * Finds a block for a thread, and opens it.
 *
 * Whose a block is stands in the array of claims, and passes by one compare-and-swap. A cursor goes
 * round the pool and passes over *protected* blocks: the newest few of each seated thread, and
 * those that it has pinned. Nothing is ever given back: when a thread ends, or opens more blocks,
 * the old claims simply stop being protected. With a ring size, a thread that has so many blocks
 * reuses its own oldest instead, which it finds by a circular list through their headers.
 *
 * Each step of the cursor moves several cache lines between cores. So a busy thread takes a number
 * of steps at once, and *books* those blocks for later.
 */
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

#include <errno.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    PROTECTED_BLOCKS = (256 << 10) / BLOCK_SIZE + 1, /* the open one may be empty */
    CATALOG_SHARE = 8, /* catalogs take at most one block in so many */
    BOOKED_SHARE = 64, /* and bookings likewise */
    BLOCKS_FOR_A_BOOKING = 16,
    MOST_BOOKED = 32,
    RESERVE_STEP = 32,
    LARGEST_PAGE = 64 << 10,
};

static uint32_t usable_blocks(const Pool *pool)
{
    uint32_t usable = LOAD(&pool->header->blocks_usable);
    return usable - 1 < pool_count(pool, REGION_BLOCKS) ? usable : pool_count(pool, REGION_BLOCKS);
}

/*
 * Unlike a store, this fails without a signal if the file system is full, and needs no descriptor.
 */
bool tdfrt__reserve_blocks(Pool *pool, uint32_t count)
{
    uint32_t reserved = LOAD(&pool->header->blocks_reserved);
    if (count <= reserved)
        return true;
    count = (count + RESERVE_STEP - 1) / RESERVE_STEP * RESERVE_STEP;
    count = count < pool_count(pool, REGION_BLOCKS) ? count : pool_count(pool, REGION_BLOCKS);
    char *file = (char *)pool->header;
    size_t begin = (size_t)((char *)&pool->blocks[reserved] - file) / LARGEST_PAGE * LARGEST_PAGE;
    size_t end = (size_t)((char *)&pool->blocks[count] - file);
    if (madvise(file + begin, end - begin, MADV_POPULATE_WRITE) != 0)
        return false;
    raise_to(&pool->header->blocks_reserved, count);
    return true;
}

static bool has_space(Pool *pool, uint32_t index)
{
    if (!pool->reserves_lazily || tdfrt__reserve_blocks(pool, index + 1))
        return true;
    int error = errno == EFAULT ? ENOSPC : errno;
    STORE(&pool->header->blocks_usable, LOAD(&pool->header->blocks_reserved));
    tdfrt__add_notice(pool, error, "only part of the file is used, since the rest got no space",
                      NULL);
    return false;
}

/* How many of each thread's newest blocks are protected. */
static int32_t protected_share(const Pool *pool)
{
    uint32_t blocks = usable_blocks(pool);
    uint32_t aside = LOAD(&pool->header->catalog_blocks);
    blocks -= aside < blocks ? aside : 0;
    uint32_t most = pool->ring_blocks ? pool->ring_blocks : PROTECTED_BLOCKS;
    uint32_t shared = pool->ring_blocks ? blocks - blocks / 16 - 1 : blocks / 2;
    uint32_t threads = LOAD(&pool->header->live_threads);
    if ((uint64_t)threads * most <= shared)
        return (int32_t)most;
    return threads < shared ? (int32_t)(shared / threads) : 1;
}

static bool is_protected(Pool *pool, uint64_t claim, uint64_t ticks)
{
    uint32_t process;
    const ThreadSlot *slot = seat_of(pool, claim_thread(claim), &process);
    if (!slot)
        return claim == CLAIM_FOR_GOOD;
    if (!(claim & CLAIM_PINNED) && claim_age(claim, LOAD(&slot->newest)) >= protected_share(pool))
        return false;
    return process == tdfrt__own_handle(pool) || tdfrt__has_crashed(pool, claim_thread(claim)) ||
           !tdfrt__has_ended(pool, process, ticks);
}

/* So that a reader can tell a claimed block that was blanked. */
static void mark_as_used(PoolBlock *block, uint64_t claim)
{
    if (!claim)
        SWAP(&block->stamp, &(uint64_t){0}, STAMP_VOID);
}

/* The block is held once it is ours. A handler that came in between may have let it go again. */
static bool try_claim(Pool *pool, uint32_t index, uint64_t seen, uint64_t claim)
{
    PoolBlock *block = &pool->blocks[index];
    mark_as_used(block, seen);
    if (!SWAP(&pool->claims[index], &seen, claim))
        return false;
    if (claim == CLAIM_FOR_GOOD)
        return true;
    tdfrt_hold(&block->fill);
    return (LOAD(&pool->claims[index]) & ~CLAIM_PINNED) == claim;
}

static uint32_t claim_from_pool(Pool *pool, uint64_t claim, uint64_t ticks)
{
    for (uint32_t tried = 0; tried < 2 * usable_blocks(pool); tried++) {
        uint32_t index = (uint32_t)(ADD(&pool->header->block_cursor, 1) % usable_blocks(pool));
        uint64_t seen = LOAD(&pool->claims[index]);
        if (has_space(pool, index) && !is_protected(pool, seen, ticks) &&
            try_claim(pool, index, seen, claim))
            return index;
    }
    return NO_BLOCK;
}

/*
 * A block that is booked is emptied at once, so that the oldest records are still the first to go.
 */
static uint32_t book_blocks(Pool *pool, uint32_t thread, uint32_t count, uint64_t ticks)
{
    uint32_t usable = usable_blocks(pool);
    uint32_t first = (uint32_t)(ADD(&pool->header->block_cursor, count) % usable);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&pool->blocks[(first + i) % usable].stamp, 1);
        __builtin_prefetch(&pool->blocks[(first + i) % usable].last_stamp, 1);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = (first + i) % usable;
        uint64_t seen = LOAD(&pool->claims[index]);
        if (!has_space(pool, index) || is_protected(pool, seen, ticks))
            continue;
        PoolBlock *block = &pool->blocks[index];
        mark_as_used(block, seen);
        uint64_t stamp = LOAD(&block->stamp);
        if (SWAP(&pool->claims[index], &seen, make_booking(thread)))
            SWAP(&block->stamp, &stamp, STAMP_VOID);
    }
    return first;
}

static uint32_t claim_booked(Pool *pool, uint32_t first, uint32_t count, uint64_t claim)
{
    uint64_t booking = make_booking(claim_thread(claim));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = (first + i) % usable_blocks(pool);
        if (LOAD(&pool->claims[index]) == booking && try_claim(pool, index, booking, claim))
            return index;
    }
    return NO_BLOCK;
}

/* What is booked may never be used, so it is little beside the pool and the thread's past. */
static uint32_t blocks_to_book(const Pool *pool, uint32_t sequence)
{
    uint32_t share = usable_blocks(pool) / BOOKED_SHARE / (LOAD(&pool->header->live_threads) | 1);
    uint32_t earned = sequence / BLOCKS_FOR_A_BOOKING;
    uint32_t count = share < earned ? share : earned;
    return count < MOST_BOOKED ? count : MOST_BOOKED;
}

static uint32_t claim_after(Pool *pool, const PoolBlock *previous, uint64_t claim, uint64_t ticks)
{
    uint32_t count = blocks_to_book(pool, (uint32_t)claim);
    uint32_t index = NO_BLOCK;
    if (previous && count > 1) {
        index = claim_booked(pool, (uint32_t)(previous - pool->blocks) + 1, count - 1, claim);
        if (index == NO_BLOCK)
            index = claim_booked(pool, book_blocks(pool, claim_thread(claim), count, ticks), count,
                                 claim);
    }
    return index == NO_BLOCK ? claim_from_pool(pool, claim, ticks) : index;
}

/* The newest block of a ring leads to the oldest. One that is pinned is left out from then on. */
static uint32_t claim_in_ring(Pool *pool, PoolBlock *previous, uint64_t claim, uint64_t ticks)
{
    uint32_t oldest = previous ? previous->next_in_ring : NO_BLOCK;
    uint64_t seen = oldest < pool_count(pool, REGION_BLOCKS) ? LOAD(&pool->claims[oldest]) : 0;
    bool is_own = claim_thread(seen) == claim_thread(claim);
    bool is_due = is_own && claim_age(seen, (uint32_t)claim) >= (int32_t)pool->ring_blocks;
    if (is_due && !(seen & CLAIM_PINNED) && try_claim(pool, oldest, seen, claim))
        return oldest;
    uint32_t index = claim_from_pool(pool, claim, ticks);
    if (index == NO_BLOCK)
        return index;
    /* A pool that is smaller than the ring hands back the thread's own oldest. */
    if (!is_own || index != oldest)
        pool->blocks[index].next_in_ring = !is_own  ? index
                                           : is_due ? pool->blocks[oldest].next_in_ring
                                                    : oldest;
    if (previous)
        previous->next_in_ring = index;
    return index;
}

/* A reader, or a kill, sees the old block, none, or the new one, whose stamp is stored last. */
static PoolBlock *empty_block(const Pool *pool, uint32_t index, uint64_t stamp, BlockKind kind)
{
    PoolBlock *block = &pool->blocks[index];
    STORE(&block->stamp, STAMP_VOID);
    STORE(&block->last_stamp, stamp);
    __atomic_thread_fence(__ATOMIC_RELEASE); /* no later store may pass those two */
    __atomic_store_n(&block->fill, BLOCK_HEADER_SIZE, __ATOMIC_RELAXED);
    block->kind = kind;
    return block;
}

PoolBlock *tdfrt__open_block(Pool *pool, uint32_t thread, PoolBlock *previous, uint64_t ticks,
                             const char name[static THREAD_NAME_SIZE])
{
    const ThreadSlot *slot = &pool->threads[handle_slot(thread)];
    uint32_t sequence = (previous ? (uint32_t)LOAD(&previous->stamp) : LOAD(&slot->newest)) + 1;
    uint64_t records =
        previous ? previous->thread_records + fill_records(LOAD(&previous->fill)) : 0;
    uint64_t claim = make_claim(thread, sequence);
    uint32_t index = pool->ring_blocks ? claim_in_ring(pool, previous, claim, ticks)
                                       : claim_after(pool, previous, claim, ticks);
    if (index == NO_BLOCK)
        return NULL;

    PoolBlock *block = empty_block(pool, index, claim, BLOCK_OF_RECORDS);
    block->high_ticks = block->latest_high = (uint32_t)(ticks >> 32);
    block->thread_records = records;
    block->process = seated_process(LOAD(&slot->tenant));
    block->process_id = LOAD(&pool->pid);
    block->thread_id = LOAD(&slot->thread_id);
    memcpy(block->thread_name, name, THREAD_NAME_SIZE);
    STORE(&block->stamp, claim);
    return block;
}

bool tdfrt__set_blocks_aside(Pool *pool, size_t count)
{
    uint32_t most = usable_blocks(pool) / CATALOG_SHARE;
    for (uint32_t taken = LOAD(&pool->header->catalog_blocks);
         taken <= most && count <= most - taken;)
        if (SWAP(&pool->header->catalog_blocks, &taken, taken + (uint32_t)count))
            return true;
    return false;
}

uint32_t tdfrt__store_for_good(Pool *pool, const uint8_t *bytes, size_t size)
{
    const uint64_t stamp = CLAIM_FOR_GOOD & ~CLAIM_PINNED;
    uint32_t index = claim_from_pool(pool, CLAIM_FOR_GOOD, tdfrt__pool_ticks(pool, tdfrt_now()));
    if (index != NO_BLOCK) {
        PoolBlock *block = empty_block(pool, index, stamp, BLOCK_OF_CATALOG);
        memcpy(block->records, bytes, size);
        STORE(&block->stamp, stamp);
    }
    return index;
}
