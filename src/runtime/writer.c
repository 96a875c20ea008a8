/*
 * The slow path of a record. It takes over for a thread's first record, in each new epoch, when the
 * block is full, and when a record has been interrupted.
 *
 * While a record is written, the thread *holds* its block. A record that finds a block held comes
 * from a signal handler, or follows a handler that jumped out; nothing tells which. Either way it
 * *pins* the held block, so that nobody reuses it, and opens a fresh one. If the interrupted record
 * is ever finished, it lands at the end of its own block, in order. A pin goes when that has been
 * seen, or when later ones displace it. The slow path holds a block too, and starts again if a
 * handler has moved the thread on.
 */
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>

enum { PINS = 4 };

typedef struct Pin {
    uint32_t block;   /* its index plus one, or 0 */
    uint32_t records; /* that it had when it was pinned */
} Pin;

typedef struct ThreadState {
    Atomic64 seat;    /* the key << 32 | the thread's handle */
    uint64_t renewed; /* the lease for which the seat and the pulse were last seen to */
    uint64_t refused; /* the lease in which the thread found no room, and need not ask again */
    Atomic64 *drops;  /* where it counts its records meanwhile */
    Pin pins[PINS];
    uint8_t next_pin;
    uint8_t exit_rounds;
    bool was_named; /* by the program, through us */
    char name[THREAD_NAME_SIZE];
} ThreadState;

static const uint32_t no_key;
__thread TdfrtCursor tdfrt_cursor = {.key = &no_key};
static __thread ThreadState self TDFRT_TLS_MODEL;

static pthread_key_t exit_key;
static bool has_exit_key;

static uint32_t index_of(const Pool *pool, const uint32_t *fill)
{
    uintptr_t index = ((uintptr_t)fill - (uintptr_t)pool->blocks) / BLOCK_SIZE;
    return index < pool_count(pool, REGION_BLOCKS) ? (uint32_t)index : NO_BLOCK;
}

/* NULL if the pointer is left over from another recording or process. */
static PoolBlock *own_block(const Pool *pool, uint32_t thread, const uint32_t *fill)
{
    uint32_t index = index_of(pool, fill);
    return index != NO_BLOCK && claim_thread(LOAD(&pool->blocks[index].stamp)) == thread
               ? &pool->blocks[index]
               : NULL;
}

uint32_t tdfrt__own_thread(const Pool *pool)
{
    uint64_t seat = LOAD(&self.seat);
    uint32_t process;
    bool is_seated = seat >> 32 == LOAD(&pool->key) && seat_of(pool, (uint32_t)seat, &process) &&
                     process == tdfrt__own_handle(pool);
    return is_seated ? (uint32_t)seat : 0;
}

static bool was_finished(const Pool *pool, Pin pin)
{
    return pin.block - 1 < pool_count(pool, REGION_BLOCKS) &&
           fill_records(LOAD(&pool->blocks[pin.block - 1].fill)) == pin.records + 1;
}

/* A record that was finished late is in no later block's count, so its process accounts for it. */
static void unpin(const Pool *pool, uint32_t thread, Pin *place)
{
    Pin pin = *place;
    if (pin.block - 1 < pool_count(pool, REGION_BLOCKS)) {
        Atomic64 *claim = &pool->claims[pin.block - 1];
        uint64_t seen = LOAD(claim) | CLAIM_PINNED;
        bool finished = was_finished(pool, pin);
        ProcessSlot *process = tdfrt__process(pool, tdfrt__own_handle(pool));
        if (claim_thread(seen) == thread && SWAP(claim, &seen, seen & ~CLAIM_PINNED) && finished &&
            process)
            ADD(&process->retired, 1);
    }
    place->block = 0;
}

static void unpin_finished(const Pool *pool, uint32_t thread)
{
    for (Pin *pin = self.pins; pin < self.pins + PINS; pin++)
        if (pin->block && was_finished(pool, *pin))
            unpin(pool, thread, pin);
}

static void pin(const Pool *pool, uint32_t thread, const uint32_t *fill)
{
    uint32_t index = index_of(pool, fill);
    uint64_t claim = index == NO_BLOCK ? 0 : LOAD(&pool->claims[index]);
    if (claim_thread(claim) != thread || (claim & CLAIM_PINNED))
        return;
    unpin_finished(pool, thread);
    Pin *place = self.pins;
    while (place < self.pins + PINS && place->block)
        place++;
    if (place == self.pins + PINS)
        unpin(pool, thread, place = &self.pins[self.next_pin++ % PINS]);
    *place = (Pin){index + 1, fill_records(LOAD(fill))};
    SWAP(&pool->claims[index], &claim, claim | CLAIM_PINNED);
}

/*
 * Returns whether a record was interrupted. One that holds a fresh block is about to swap it for
 * the open one. That is pinned too, or it might be reused, and be the open one again by then.
 */
static bool pin_interrupted(const Pool *pool, uint32_t thread)
{
    const uint32_t *held = LOAD(&tdfrt_cursor.held);
    const uint32_t *old = tdfrt__take_interrupted_old_record();
    if (held) {
        pin(pool, thread, LOAD(&tdfrt_cursor.block));
        pin(pool, thread, held);
    }
    if (old)
        pin(pool, thread, old);
    return held || old;
}

/* Makes room in the open block, with a mark if the high word of the ticks has changed. */
static bool continue_block(PoolBlock *block, size_t size, uint64_t ticks)
{
    uint32_t mark[] = {ID_CLOCK << RECORD_SIZE_BITS, (uint32_t)(ticks >> 32)};
    bool needs_mark = block->latest_high != mark[1];
    uint32_t fill = LOAD(&block->fill);
    if (!tdfrt_has_room(fill, size + (needs_mark ? sizeof mark : 0)))
        return false;
    if (needs_mark) {
        memcpy((uint8_t *)block + (uint16_t)fill, mark, sizeof mark);
        STORE(&block->fill, fill + (uint32_t)sizeof mark);
        block->latest_high = mark[1];
    }
    return true;
}

/* Tells the others which block is the open one, which ends the protection of an old one. */
static void publish_open_block(const Pool *pool, uint32_t thread)
{
    ThreadSlot *slot = &pool->threads[handle_slot(thread)];
    for (const uint32_t *told = NULL; told != LOAD(&tdfrt_cursor.block);) {
        told = LOAD(&tdfrt_cursor.block);
        const PoolBlock *block = own_block(pool, thread, told);
        if (block) {
            STORE(&slot->block, index_of(pool, told));
            STORE(&slot->newest, (uint32_t)LOAD(&block->stamp));
        }
    }
}

/* `ticks` are the pool's. */
static PoolBlock *hold_block(Pool *pool, uint32_t thread, size_t size, uint64_t ticks)
{
    static uint32_t no_block; /* to hold while there is none */
    for (;; tdfrt_hold(NULL)) {
        bool interrupted = pin_interrupted(pool, thread);
        uint32_t *open = LOAD(&tdfrt_cursor.block);
        tdfrt_hold(open ? open : &no_block);
        if (LOAD(&tdfrt_cursor.block) != open)
            continue;
        PoolBlock *previous = own_block(pool, thread, open);
        if (previous && !interrupted && continue_block(previous, size, ticks))
            return previous;
        tdfrt_cursor.lease = 0;
        if (!interrupted)
            unpin_finished(pool, thread);
        PoolBlock *fresh = tdfrt__open_block(pool, thread, previous, ticks, self.name);
        if (!fresh) {
            if (!interrupted)
                tdfrt_hold(NULL);
            return NULL;
        }
        if (SWAP(&tdfrt_cursor.block, &open, &fresh->fill)) {
            publish_open_block(pool, thread);
            return fresh;
        }
        STORE(&fresh->stamp, STAMP_VOID);
    }
}

/* It waits for the third round of destructors, so that the host's own can still record. */
static void at_thread_exit(void *value)
{
    if (++self.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(exit_key, value);
        return;
    }
    Pool *pool = tdfrt__current_pool();
    if (!tdfrt__recorder.settings.sandboxed)
        tdfrt__take_spare_stack();
    uint32_t thread = pool ? tdfrt__own_thread(pool) : 0;
    if (!thread)
        return;
    unpin_finished(pool, thread);
    STORE(&self.seat, 0);
    self.renewed = tdfrt_cursor.lease = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    tdfrt__leave_seat(pool, thread);
}

/* For a key past its first 32, glibc allocates, which a signal handler must not. */
void tdfrt__watch_threads(void)
{
    if (pthread_key_create(&exit_key, at_thread_exit) != 0)
        return;
    has_exit_key = exit_key < 32;
    if (!has_exit_key)
        pthread_key_delete(exit_key);
}

void tdfrt__unwatch_threads(void)
{
    if (has_exit_key)
        pthread_key_delete(exit_key);
    has_exit_key = false;
}

static void take_seat(Pool *pool, uint32_t process, uint64_t now, Urgency urgency)
{
    uint64_t seat = LOAD(&self.seat);
    if (tdfrt__own_thread(pool))
        return;
    if (has_exit_key)
        pthread_setspecific(exit_key, &self);
    else
        tdfrt__free_ended_seats(pool, process, 2);
    if (!*self.name && !pool->sandboxed)
        prctl(PR_GET_NAME, self.name);
    if (has_exit_key && !self.exit_rounds && !pool->sandboxed)
        tdfrt__give_spare_stack();
    uint32_t thread = tdfrt__take_seat(pool, process, now, urgency);
    if (thread && !SWAP(&self.seat, &seat, (uint64_t)LOAD(&pool->key) << 32 | thread))
        tdfrt__leave_seat(pool, thread); /* a handler has taken one meanwhile */
}

/* What is due once in an epoch, or for a new pool. Returns the pool to use, or NULL. */
static Pool *renew(Pool *pool, Urgency urgency)
{
    /* While another thread makes the child's file, this one records into the parent's. */
    if (is_due_own_file(pool) && tdfrt__try_lock()) {
        tdfrt__move_to_own_file();
        tdfrt__unlock();
        if (!(pool = tdfrt__current_pool()))
            return NULL;
    }
    uint64_t now = tdfrt__keep_time(pool);
    uint32_t process = tdfrt__join(pool, now, urgency);
    if (process)
        take_seat(pool, process, now, urgency);
    tdfrt_cursor.key = &tdfrt__recorder.sentinel->key;
    return pool;
}

static uint32_t *reserve_in(Pool *pool, size_t size, uint64_t ticks, Urgency urgency)
{
    uint32_t thread = tdfrt__own_thread(pool);
    if (!thread || self.renewed != tdfrt_lease(ticks, LOAD(&pool->key))) {
        if (!(pool = renew(pool, urgency)))
            return NULL;
        thread = tdfrt__own_thread(pool);
    }
    uint64_t lease = self.renewed = tdfrt_lease(ticks, LOAD(&pool->key));
    PoolBlock *block =
        thread ? hold_block(pool, thread, size, tdfrt__pool_ticks(pool, ticks)) : NULL;
    tdfrt_cursor.lease = block ? lease : 0;
    if (block)
        return &block->fill;
    self.drops = tdfrt__drop_counter(pool, tdfrt__own_handle(pool));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.refused = lease;
    ADD(self.drops, 1);
    return NULL;
}

__attribute__((noinline)) uint32_t *tdfrt__reserve(size_t size, uint64_t ticks, Urgency urgency)
{
    int error = errno;
    Pool *pool = tdfrt__current_pool();
    uint32_t *block =
        pool && size <= MAX_ARGUMENT_BYTES ? reserve_in(pool, size, ticks, urgency) : NULL;
    errno = error;
    return block;
}

uint32_t *tdfrt_reserve(size_t size, uint64_t ticks)
{
    if (self.refused != tdfrt_lease(ticks, LOAD(tdfrt_cursor.key)))
        return tdfrt__reserve(size, ticks, ORDINARY);
    ADD(self.drops, 1);
    return NULL;
}

void tdfrt_prepare_thread(void)
{
    int error = errno;
    Pool *pool = tdfrt__current_pool();
    pool = pool ? renew(pool, ORDINARY) : NULL;
    uint32_t thread = pool ? tdfrt__own_thread(pool) : 0;
    if (thread && hold_block(pool, thread, 0, tdfrt__pool_ticks(pool, tdfrt_now()))) {
        tdfrt_cursor.lease = 0;
        tdfrt_hold(NULL);
    }
    errno = error;
}

void tdfrt__read_own_name(const Pool *pool, char name[static THREAD_NAME_SIZE])
{
    if (self.was_named || pool->sandboxed || prctl(PR_GET_NAME, name) != 0)
        memcpy(name, self.name, THREAD_NAME_SIZE);
}

void tdfrt_name_thread(const char *name)
{
    char padded[THREAD_NAME_SIZE] = "";
    memcpy(padded, name, strnlen(name, sizeof padded - 1));
    memcpy(self.name, padded, sizeof padded);
    self.was_named = true;
    const Pool *pool = tdfrt__current_pool();
    uint32_t thread = pool ? tdfrt__own_thread(pool) : 0;
    PoolBlock *block = thread ? own_block(pool, thread, LOAD(&tdfrt_cursor.block)) : NULL;
    if (block)
        memcpy(block->thread_name, padded, sizeof padded);
}
