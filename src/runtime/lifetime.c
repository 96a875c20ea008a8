/*
 * What becomes of a recording at fork, at exit, and when the recorder itself is unloaded.
 *
 * A child must never write to its parent's open block, and _Fork runs no handler. So every fast
 * path reads the key from a page that the kernel zeroes in a child.
 *
 * An exit is marked as late as can be, so that a crash in a destructor is still a crash: by a
 * handler that our destructor registers, which runs after all others. That would dangle if the
 * destructor came from dlclose, as it may where libtdfrt.a is part of a plugin, so the two are told
 * apart.
 */
#include "runtime/recorder.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static bool exit_has_begun;
static bool is_being_unloaded;
static bool can_be_unloaded;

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

static bool has_flag_nodelete(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(object->dlpi_addr + segment->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_FLAGS_1)
        entry++;
    return entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE);
}

/* An object that is listed before the dynamic loader came with the program, and stays. */
static int find_own_object(struct dl_phdr_info *object, size_t size, void *past_loader)
{
    (void)size;
    bool is_own = false;
    bool stays = !*(bool *)past_loader;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t offset = (uintptr_t)&can_be_unloaded - object->dlpi_addr - segment->p_vaddr;
        is_own |= segment->p_type == PT_LOAD && offset < segment->p_memsz;
        stays |= segment->p_type == PT_DYNAMIC && has_flag_nodelete(object, segment);
    }
    /* A static program has no loader, and only the program itself is sure to stay. */
    *(bool *)past_loader |= object->dlpi_addr == getauxval(AT_BASE) || !getauxval(AT_BASE);
    can_be_unloaded = !stays;
    return is_own;
}

static void note_exit(void)
{
    exit_has_begun = true;
}

/* Before any lock of ours is taken, since the loader calls constructors with its own. */
__attribute__((constructor(101))) static void at_load(void)
{
    dl_iterate_phdr(find_own_object, &(bool){false});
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
    atexit(note_exit);
    return true;
}

/* Recording goes on, for the threads that still run. */
static void mark_exit(int status, void *unused)
{
    (void)unused;
    Pool *pool = tdfrt__current_pool();
    if (pool)
        tdfrt__mark_end(pool, PROCESS_EXITED, (uint8_t)status);
}

/* exit runs a plugin's atexit handlers before this, and dlclose after it. */
__attribute__((destructor)) static void before_own_handlers(void)
{
    is_being_unloaded = can_be_unloaded && !exit_has_begun;
}

__attribute__((destructor(101))) static void at_unload(void)
{
    if (!tdfrt__recorder.sentinel)
        return;
    tdfrt__lock();
    if (tdfrt__recorder.from_environment)
        tdfrt__all_terms_settled(UNMATCHED_LEAVES_NOTICE);
    tdfrt__unlock();
    if (is_being_unloaded) {
        tdfrt__unwatch_threads();
        tdfrt_stop();
    } else {
        on_exit(mark_exit, NULL);
    }
}
