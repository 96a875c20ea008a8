/*
 * What becomes of a recording at fork.
 *
 * A child must never write to its parent's open block, and _Fork runs no handler. So every fast
 * path reads the key from a page that the kernel zeroes in a child.
 */
#include "runtime/recorder.h"

#include <pthread.h>
#include <sys/mman.h>

uint32_t tdfrt__new_key(void)
{
    /* It stays below the bits of an epoch, so that no lease is 0. */
    return ADD(&tdfrt__recorder.keys_used, 1) % ((1U << EPOCH_SHIFT) - 2) + 1;
}

/* Several threads may be here at once, and all store the same. */
void tdfrt__notice_fork(Pool *pool)
{
    ForkSentinel *sentinel = tdfrt__recorder.sentinel;
    if (SWAP(&sentinel->first_key, &(uint32_t){0}, tdfrt__new_key()) && pool->sandboxed)
        STORE(&pool->pid, tdfrt__thread_id(true)); /* a child's first thread has its id */
    uint32_t key = LOAD(&sentinel->first_key);
    raise_to(&pool->key, key);
    SWAP(&sentinel->key, &(uint32_t){0}, key);
}

/* Another thread may have held the lock. The lists change by single stores, so they are whole. */
static void after_fork_in_child(void)
{
    Recorder *recorder = &tdfrt__recorder;
    tdfrt__reset_lock();
    *recorder->sentinel = (ForkSentinel){0};                /* for a kernel before 4.14 */
    memset(recorder->settled, 1, sizeof recorder->settled); /* warning of them is for the parent */
    const Pool *pool = tdfrt__current_pool();
    if (pool && !pool->shared)
        tdfrt__become_heir(pool);
}

bool tdfrt__watch_process(void)
{
    Recorder *recorder = &tdfrt__recorder;
    if (recorder->sentinel)
        return true;
    ForkSentinel *sentinel =
        mmap(NULL, sizeof *sentinel, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sentinel == MAP_FAILED)
        return false;
    madvise(sentinel, sizeof *sentinel, MADV_WIPEONFORK);
    recorder->sentinel = sentinel;
    pthread_atfork(tdfrt__note_heir, NULL, after_fork_in_child);
    tdfrt__watch_threads();
    tdfrt__watch_exit();
    return true;
}
