/*
 * The threads' slots. A thread is *seated* from its first record until it or its process ends, and
 * only a seated thread's blocks are protected. There are fewer slots than blocks, so a seated
 * thread always finds a block: it is slots that run out. The last few are kept for failures.
 */
#include "runtime/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_KEPT_SEATS = 8, CACHE_LINE_STRIDE = 5 };

/* A thread's CPU clock is named by its id, which the C library knows without asking. */
uint32_t tdfrt__thread_id(bool sandboxed)
{
    clockid_t clock = 0;
    if (!sandboxed)
        return (uint32_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> 3;
}

static uint32_t ordinary_seats(const Pool *pool)
{
    uint32_t count = pool_count(pool, REGION_THREADS);
    uint32_t kept = count / 64 + 1;
    return count - (kept < MOST_KEPT_SEATS ? kept : MOST_KEPT_SEATS);
}

static uint32_t sit_down(Pool *pool, uint32_t index, uint32_t process)
{
    ThreadSlot *slot = &pool->threads[index];
    uint64_t tenant = LOAD(&slot->tenant);
    if (seated_process(tenant) || !SWAP(&slot->tenant, &tenant, (uint64_t)process << 32 | tenant))
        return 0;
    ADD(&pool->header->live_threads, 1);
    STORE(&slot->newest, 0);
    STORE(&slot->thread_id, tdfrt__thread_id(pool->sandboxed));
    return seated_thread(tenant, index);
}

/* Threads that start together get slots apart, since each writes to its own at every block. */
static uint32_t find_seat(Pool *pool, uint32_t process)
{
    uint32_t count = ordinary_seats(pool);
    if (count == 0 || LOAD(&pool->header->live_threads) >= count)
        return 0;
    uint32_t first = ADD(&pool->header->thread_cursor, CACHE_LINE_STRIDE) % count;
    uint32_t thread = 0;
    for (uint32_t tried = 0; tried < count && !thread; tried++)
        thread = sit_down(pool, (first + tried) % count, process);
    return thread;
}

/* If all are taken, one passes on in turn: its thread has failed, and needs it no more. */
static uint32_t find_kept_seat(Pool *pool, uint32_t process)
{
    uint32_t first = ordinary_seats(pool);
    uint32_t kept = pool_count(pool, REGION_THREADS) - first;
    uint32_t thread = 0;
    for (uint32_t i = 0; i < kept && !thread; i++)
        thread = sit_down(pool, first + i, process);
    for (uint32_t tried = 0; tried < kept && !thread; tried++) {
        uint32_t index = first + ADD(&pool->header->thread_cursor, 1) % kept;
        tdfrt__leave_seat(pool, seated_thread(LOAD(&pool->threads[index].tenant), index));
        thread = sit_down(pool, index, process);
    }
    return thread;
}

uint32_t tdfrt__take_seat(Pool *pool, uint32_t process, uint64_t now, Urgency urgency)
{
    uint32_t thread = find_seat(pool, process);
    if (!thread && tdfrt__relieve_pressure(pool, now)) {
        tdfrt__free_ended_seats(pool, process, 64);
        thread = find_seat(pool, process);
    }
    return thread || urgency == ORDINARY ? thread : find_kept_seat(pool, process);
}

static uint64_t records_written(const Pool *pool, const ThreadSlot *slot, uint32_t thread)
{
    uint32_t index = LOAD(&slot->block);
    if (index >= pool_count(pool, REGION_BLOCKS) ||
        claim_thread(LOAD(&pool->claims[index])) != thread)
        return 0;
    const PoolBlock *block = &pool->blocks[index];
    if (claim_thread(LOAD(&block->stamp)) != thread)
        return 0;
    return block->thread_records + fill_records(LOAD(&block->fill));
}

void tdfrt__leave_seat(Pool *pool, uint32_t thread)
{
    uint32_t process;
    ThreadSlot *slot = seat_of(pool, thread, &process);
    if (!slot)
        return;
    uint64_t tenant = LOAD(&slot->tenant);
    uint64_t records = records_written(pool, slot, thread);
    uint32_t id = LOAD(&slot->thread_id);
    if (seated_thread(tenant, handle_slot(thread)) != thread)
        return;
    SWAP(&slot->thread_id, &id, 0); /* or the next tenant might be taken for this one, and ended */
    if (!SWAP(&slot->tenant, &tenant, (uint32_t)(tenant + 1)))
        return;
    ADD(&pool->header->live_threads, UINT32_MAX);
    ProcessSlot *owner =
        &pool->processes[handle_slot(process) % pool_count(pool, REGION_PROCESSES)];
    bool is_remembered = tenant_handle(LOAD(&owner->tenant), handle_slot(process)) == process;
    ADD(is_remembered ? &owner->retired : &pool->header->forgotten, records);
}

/* It also counts the seated threads afresh, since a kill can come between a slot and the count. */
void tdfrt__free_orphaned_seats(Pool *pool, bool under_pressure)
{
    uint32_t seated = 0;
    for (uint32_t index = 0; index < pool_count(pool, REGION_THREADS); index++) {
        uint64_t tenant = LOAD(&pool->threads[index].tenant);
        if (!seated_process(tenant))
            continue;
        if (tdfrt__process(pool, seated_process(tenant)) ||
            (!under_pressure && tdfrt__has_crashed(pool, seated_thread(tenant, index))))
            seated++;
        else
            tdfrt__leave_seat(pool, seated_thread(tenant, index));
    }
    STORE(&pool->header->live_threads, seated);
}

void tdfrt__free_ended_seats(Pool *pool, uint32_t process, uint32_t most)
{
    static uint32_t next; /* where the last call stopped */
    uint32_t count = pool_count(pool, REGION_THREADS);
    for (uint32_t tried = 0; tried < count && most > 0 && !pool->sandboxed; tried++) {
        uint32_t index = ADD(&next, 1) % count;
        uint64_t tenant = LOAD(&pool->threads[index].tenant);
        uint32_t id = LOAD(&pool->threads[index].thread_id);
        if (seated_process(tenant) != process || !id)
            continue;
        if (syscall(SYS_tgkill, LOAD(&pool->pid), id, 0) != 0 && errno == ESRCH)
            tdfrt__leave_seat(pool, seated_thread(tenant, index));
        else
            most--;
    }
}
