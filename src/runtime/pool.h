/*
 * A process's view of one trace file, and the lock-free operations on it. docs/pool.md has the
 * protocol. All of it is safe in a signal handler, and may be abandoned at any instruction.
 *
 * Any process may scribble on the file, so whatever is read from it is bounded by the counts here
 * before it serves as an index.
 */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "format/changes.h"

#include <stddef.h>

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define ADD(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)
/* Returns whether `*place` was `*expected`. If not, it stores there what it was. */
#define SWAP(place, expected, value)                                                               \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

enum { NO_BLOCK = MAX_POOL_BLOCKS };
/* Bytes of the table that modules leave free. */
enum { ROOM_FOR_NOTICES = 1024 };

/* It is never freed, nor its address space reused, since a thread may be in mid-record. */
typedef struct Pool {
    PoolHeader *header;
    size_t size;
    Region regions[REGIONS_KNOWN];
    uint8_t *table;
    StoredAnchor *anchors;
    ProcessSlot *processes;
    CrashSlot *crashes;
    uint8_t *history;
    ThreadSlot *threads;
    Atomic64 *claims;
    PoolBlock *blocks;
    uint32_t ring_blocks;
    uint32_t table_kept; /* bytes that the names of tracepoints leave free */
    bool sandboxed;
    bool shared;          /* children record here by design */
    bool reserves_lazily; /* blocks get their space as they are first used */

    /* These are of this process, and a child finds its parent's. */
    uint32_t key;
    uint32_t creator_key;
    Atomic64 membership; /* the key << 32 | the handle with which the process has joined */
    uint32_t pid;
    uint32_t pid_namespace;
} Pool;

static inline uint32_t pool_count(const Pool *pool, RegionKind kind)
{
    return pool->regions[kind].count;
}

static inline uint32_t epoch_of(uint64_t ticks)
{
    return (uint32_t)(ticks >> EPOCH_SHIFT);
}

static inline void raise_to(uint32_t *place, uint32_t least)
{
    for (uint32_t seen = LOAD(place); seen < least && !SWAP(place, &seen, least);)
        continue;
}

/* Whether a request may take what is kept for a failed assertion or a crash. */
typedef enum Urgency { ORDINARY, URGENT } Urgency;

/* clock.c */
void tdfrt__choose_clock(bool counter_allowed);
uint64_t tdfrt__boot_ns(void);
Anchor tdfrt__read_anchor(void);

/* anchors.c */
enum { ANCHOR_COUNT = 116 };
/* The clock as the file has it, which never goes back. */
uint64_t tdfrt__pool_ticks(const Pool *pool, uint64_t ticks);
/* Adds an anchor and returns its ticks. */
uint64_t tdfrt__add_anchor(Pool *pool);
/* Does so unless the epoch has one. Returns the ticks of the moment. */
uint64_t tdfrt__keep_time(Pool *pool);

/* history.c */
/* The link to it. The caller's stores so far are seen by whoever makes a later one. */
static inline uint64_t latest_change(const Pool *pool)
{
    return __atomic_fetch_add(&pool->header->latest_change, 0, __ATOMIC_SEQ_CST);
}
/* Completes a change that has its text and its maker. Returns its sequence, or 0. */
uint32_t tdfrt__add_change(Pool *pool, Change *change);
/* From the link back: the latest past the sequence `after` whose source is at most `most`. */
bool tdfrt__find_change(const Pool *pool, uint64_t link, uint32_t after, ChangeSource most,
                        Change *change);

/* processes.c; `now` is in the pool's ticks */
/* The slot of a process that is here, or NULL. */
ProcessSlot *tdfrt__process(const Pool *pool, uint32_t handle);
/* The caller's handle, or 0 if it has not joined since it was forked. */
uint32_t tdfrt__own_handle(const Pool *pool);
/* Joins the pool if need be, and renews the pulse. Returns the handle, or 0 if there is no slot. */
uint32_t tdfrt__join(Pool *pool, uint64_t now, Urgency urgency);
/* Whether another process has ended, in which case it is reaped. It asks once in an epoch. */
bool tdfrt__has_ended(Pool *pool, uint32_t handle, uint64_t now);
/* Frees what it can of others' slots, at most once in an epoch. Returns whether it tried. */
bool tdfrt__relieve_pressure(Pool *pool, uint64_t now);
/* Says how the caller ends, if it has joined. */
void tdfrt__mark_end(Pool *pool, ProcessEnding ending, uint32_t status);
/* Where a thread of the process, which may have no handle, counts the records that it drops. */
Atomic64 *tdfrt__drop_counter(const Pool *pool, uint32_t process);

/* seats.c */
uint32_t tdfrt__thread_id(bool sandboxed);
/* The slot of a thread that is seated, or NULL. */
static inline ThreadSlot *seat_of(const Pool *pool, uint32_t thread, uint32_t *process)
{
    uint32_t index = handle_slot(thread);
    if (index >= pool_count(pool, REGION_THREADS))
        return NULL;
    uint64_t tenant = LOAD(&pool->threads[index].tenant);
    *process = seated_process(tenant);
    return *process && seated_thread(tenant, index) == thread ? &pool->threads[index] : NULL;
}
/* Returns the calling thread's new handle, or 0 if there is no slot. */
uint32_t tdfrt__take_seat(Pool *pool, uint32_t process, uint64_t now, Urgency urgency);
/* Gives the thread's slot, and so its blocks, back to the pool. */
void tdfrt__leave_seat(Pool *pool, uint32_t thread);
/*
 * Does so for the threads of all processes that are gone, if need be also for those that crashed.
 */
void tdfrt__free_orphaned_seats(Pool *pool, bool under_pressure);
/* Does so for those among so many slots whose threads, of this process, have ended unnoticed. */
void tdfrt__free_ended_seats(Pool *pool, uint32_t process, uint32_t most);

/* blocks.c */
/* Gives the first `count` blocks their space. Fails with errno set. */
bool tdfrt__reserve_blocks(Pool *pool, uint32_t count);
/*
 * Claims, holds and opens the block that follows `previous`, which is NULL for a thread's first.
 * Returns NULL if there is none to be had.
 */
PoolBlock *tdfrt__open_block(Pool *pool, uint32_t thread, PoolBlock *previous, uint64_t ticks,
                             const char name[static THREAD_NAME_SIZE]);

/* Counts so many blocks as lost to records. Returns false if that would make too many. */
bool tdfrt__set_blocks_aside(Pool *pool, size_t count);
/*
 * Puts up to BLOCK_CAPACITY bytes in a block that is never reused. Returns its index or NO_BLOCK.
 */
uint32_t tdfrt__store_for_good(Pool *pool, const uint8_t *bytes, size_t size);

/* crash.c */
/* Whether the pool has the thread's crash. Its last records then outlast its process. */
bool tdfrt__has_crashed(const Pool *pool, uint32_t thread);

/* table.c */
/* A place in the table. Start from zeros. */
typedef struct TableWalk {
    void *entry;
    uint32_t kind;
    uint32_t size;
    uint32_t end;
} TableWalk;

/* What an entry of so many bytes takes in the table. */
static inline size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

bool tdfrt__next_entry(const Pool *pool, TableWalk *walk);
/* Returns zeroed room that leaves `spare` bytes of the table free, or NULL. */
void *tdfrt__begin_entry(const Pool *pool, size_t size, size_t spare);
void tdfrt__finish_entry(void *entry, TableEntryKind kind);
/* Leaves a notice of the strings, which end with NULL, unless it is there already. */
void tdfrt__add_notice(const Pool *pool, int error, const char *first, ...)
    __attribute__((sentinel));

#endif
