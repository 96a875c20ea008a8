/*
 * The processes that share a pool: how they join it, and how those that have ended are *reaped*.
 *
 * A process joins at its first record, and renews its *pulse* in each epoch in which it records.
 * Nobody is told when it is killed, so the others ask the kernel: about a few whenever one joins,
 * and about the owner of a protected block that stands in the cursor's way. A sandbox, or another
 * PID namespace, cannot ask. Then, once the slots run out, those that have long been silent are
 * presumed gone. That is safe, since a thread's lease ends with the epoch: it will look at its slot
 * before it writes again, and join anew.
 */
#include "format/liveness.h"
#include "runtime/pool.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { CHECKED_AT_JOIN = 4, CHECKED_FOR_ZOMBIES = 64, GENERATION = 1 << 16 };

ProcessSlot *tdfrt__process(const Pool *pool, uint32_t handle)
{
    uint32_t index = handle_slot(handle);
    if (index >= pool_count(pool, REGION_PROCESSES))
        return NULL;
    uint64_t tenant = __atomic_load_n(&pool->processes[index].tenant, __ATOMIC_SEQ_CST);
    bool is_here =
        tenant_presence(tenant) == PRESENCE_HERE && tenant_handle(tenant, index) == handle;
    return is_here ? &pool->processes[index] : NULL;
}

uint32_t tdfrt__own_handle(const Pool *pool)
{
    uint64_t membership = LOAD(&pool->membership);
    return membership >> 32 == LOAD(&pool->key) ? (uint32_t)membership : 0;
}

static uint32_t handle_at(const Pool *pool, uint32_t index)
{
    return tenant_handle(LOAD(&pool->processes[index].tenant), index);
}

/* The slot of another process that is here, or NULL. */
static ProcessSlot *other_at(const Pool *pool, uint32_t index)
{
    uint32_t handle = handle_at(pool, index);
    return handle == tdfrt__own_handle(pool) ? NULL : tdfrt__process(pool, handle);
}

static bool is_silent(const ProcessSlot *process, uint64_t now)
{
    uint64_t pulse = __atomic_load_n(&process->pulse, __ATOMIC_SEQ_CST);
    return (pulse >> EPOCH_SHIFT) + 2 <= now >> EPOCH_SHIFT;
}

/* Returns false if it was gone already, or if it has just shown that it is alive. */
static bool mark_gone(ProcessSlot *process, uint64_t pulse)
{
    uint64_t tenant = LOAD(&process->tenant);
    uint64_t gone = tenant - PRESENCE_HERE + PRESENCE_GONE;
    if (tenant_presence(tenant) != PRESENCE_HERE || !SWAP(&process->tenant, &tenant, gone))
        return false;
    return __atomic_load_n(&process->pulse, __ATOMIC_SEQ_CST) == pulse ||
           !SWAP(&process->tenant, &gone, tenant);
}

static bool can_ask_about(const Pool *pool, const ProcessSlot *process)
{
    uint32_t ours = LOAD(&pool->pid_namespace);
    return !pool->sandboxed && ours && ours == LOAD(&process->pid_namespace);
}

static bool has_left(const ProcessSlot *process)
{
    uint32_t ending = LOAD(&process->ending);
    return ending != PROCESS_RECORDING && ending != PROCESS_CRASHED;
}

/* Reading /proc has cancellation points, which a record must not. */
static bool is_zombie(const ProcessSlot *process)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    bool answer = tdfrt__is_zombie(tenant_pid(LOAD(&process->tenant)));
    pthread_setcancelstate(state, &state);
    return answer;
}

/* Marks it as gone if it has ended. Its threads' slots are still to be freed. */
static bool reap(const Pool *pool, ProcessSlot *process, uint64_t now)
{
    uint64_t pulse = LOAD(&process->pulse);
    uint32_t pid = tenant_pid(LOAD(&process->tenant));
    bool ended = (has_left(process) && is_silent(process, now)) ||
                 (can_ask_about(pool, process) && pid - 1 < INT32_MAX && kill((pid_t)pid, 0) != 0 &&
                  errno == ESRCH);
    return ended && mark_gone(process, pulse);
}

bool tdfrt__has_ended(Pool *pool, uint32_t handle, uint64_t now)
{
    ProcessSlot *process = tdfrt__process(pool, handle);
    if (process) {
        if (LOAD(&process->checked_epoch) == epoch_of(now))
            return false;
        STORE(&process->checked_epoch, epoch_of(now));
        if (!reap(pool, process, now))
            return false;
    }
    tdfrt__free_orphaned_seats(pool, false);
    return true;
}

static void reap_a_few(Pool *pool, uint64_t now)
{
    uint32_t count = pool_count(pool, REGION_PROCESSES);
    uint32_t index = LOAD(&pool->header->sweep_cursor) % count;
    bool reaped = false;
    for (uint32_t tried = 0, checked = 0; tried < count && checked < CHECKED_AT_JOIN; tried++) {
        index = (index + 1) % count;
        ProcessSlot *process = other_at(pool, index);
        checked += process != NULL;
        reaped |= process && reap(pool, process, now);
    }
    STORE(&pool->header->sweep_cursor, index);
    if (reaped)
        tdfrt__free_orphaned_seats(pool, false);
}

bool tdfrt__relieve_pressure(Pool *pool, uint64_t now)
{
    if (__atomic_exchange_n(&pool->header->swept_epoch, epoch_of(now), __ATOMIC_RELAXED) ==
        epoch_of(now))
        return false;
    /*
     * kill takes a zombie for alive. /proc knows better, but is slow, so a few are asked in turn.
     */
    uint32_t count = pool_count(pool, REGION_PROCESSES);
    uint32_t first = LOAD(&pool->header->sweep_cursor);
    for (uint32_t tried = 0, checked = 0; tried < count; tried++) {
        uint32_t index = (first + tried) % count;
        ProcessSlot *process = other_at(pool, index);
        uint64_t pulse = process ? LOAD(&process->pulse) : 0;
        if (!process || reap(pool, process, now) || !is_silent(process, now))
            continue;
        if (!can_ask_about(pool, process)) {
            mark_gone(process, pulse);
        } else if (checked++ < CHECKED_FOR_ZOMBIES) {
            STORE(&pool->header->sweep_cursor, index);
            if (is_zombie(process))
                mark_gone(process, pulse);
        }
    }
    tdfrt__free_orphaned_seats(pool, true);
    return true;
}

/* Returns the handle, or 0 if another took the slot first. */
static uint32_t move_in(Pool *pool, uint32_t index, uint64_t tenant, uint64_t now)
{
    ProcessSlot *process = &pool->processes[index];
    uint32_t generation = (tenant_handle(tenant, 0) >> 16) % MAX_SLOTS + 1;
    uint64_t fresh =
        (uint64_t)LOAD(&pool->pid) << 32 | (uint64_t)generation * GENERATION | PRESENCE_HERE;
    STORE(&process->pulse, now); /* first, so that it is never seen silent */
    if (!SWAP(&process->tenant, &tenant, fresh))
        return 0;
    STORE(&process->pid_namespace, LOAD(&pool->pid_namespace));
    STORE(&process->ending, PROCESS_RECORDING);
    process->joined_ns = tdfrt__boot_ns();
    ADD(&pool->header->dropped, __atomic_exchange_n(&process->dropped, 0, __ATOMIC_RELAXED));
    ADD(&pool->header->forgotten, __atomic_exchange_n(&process->retired, 0, __ATOMIC_RELAXED));
    return tenant_handle(fresh, index);
}

/* Slots are reused in turn, but those of crashes only when no other is left. The last is kept. */
static uint32_t take_free_slot(Pool *pool, uint64_t now)
{
    uint32_t count = pool_count(pool, REGION_PROCESSES) - 1;
    uint32_t first = ADD(&pool->header->process_cursor, 1);
    for (uint32_t tried = 0; count > 0 && tried < 2 * count; tried++) {
        uint32_t index = (first + tried) % count;
        uint64_t tenant = LOAD(&pool->processes[index].tenant);
        if (tenant_presence(tenant) == PRESENCE_HERE ||
            (tried < count && LOAD(&pool->processes[index].ending) == PROCESS_CRASHED))
            continue;
        uint32_t handle = move_in(pool, index, tenant, now);
        if (handle) {
            ADD(&pool->header->process_cursor, tried); /* a store could turn it back */
            return handle;
        }
    }
    return 0;
}

/* Without /proc, as after chroot, a child is in its parent's namespace if it can see the parent. */
static void learn_identity(Pool *pool)
{
    if (pool->sandboxed && LOAD(&pool->pid))
        return; /* its id was noted at the start, or at the fork */
    uint32_t namespace = tdfrt__pid_namespace();
    STORE(&pool->pid, (uint32_t)getpid());
    if (namespace || getppid() == 0)
        STORE(&pool->pid_namespace, namespace);
}

static uint32_t take_slot(Pool *pool, uint64_t now, Urgency urgency)
{
    learn_identity(pool);
    reap_a_few(pool, now);
    uint32_t handle = take_free_slot(pool, now);
    if (!handle && tdfrt__relieve_pressure(pool, now))
        handle = take_free_slot(pool, now);
    uint32_t last = pool_count(pool, REGION_PROCESSES) - 1;
    if (!handle && urgency == URGENT)
        handle = move_in(pool, last, LOAD(&pool->processes[last].tenant), now);
    return handle;
}

/* The pulse is stored before the slot is looked at, and mark_gone does the reverse. */
static bool renew_pulse(const Pool *pool, uint32_t handle, uint64_t now)
{
    ProcessSlot *process = &pool->processes[handle_slot(handle)];
    uint64_t tenant = LOAD(&process->tenant);
    if (tenant_handle(tenant, handle_slot(handle)) != handle)
        return false;
    if (epoch_of(LOAD(&process->pulse)) != epoch_of(now))
        __atomic_store_n(&process->pulse, now, __ATOMIC_SEQ_CST);
    if (tenant_presence(tenant) == PRESENCE_GONE) /* it was only silent */
        SWAP(&process->tenant, &tenant, tenant - PRESENCE_GONE + PRESENCE_HERE);
    return tdfrt__process(pool, handle) != NULL;
}

uint32_t tdfrt__join(Pool *pool, uint64_t now, Urgency urgency)
{
    uint64_t key = LOAD(&pool->key);
    uint64_t membership = LOAD(&pool->membership);
    if (membership >> 32 == key && renew_pulse(pool, (uint32_t)membership, now))
        return (uint32_t)membership;
    uint32_t handle = take_slot(pool, now, urgency);
    if (handle && !SWAP(&pool->membership, &membership, key << 32 | handle)) {
        /* Another thread has joined for the process meanwhile. */
        ProcessSlot *surplus = &pool->processes[handle_slot(handle)];
        STORE(&surplus->tenant, LOAD(&surplus->tenant) - PRESENCE_HERE + PRESENCE_NEVER);
    }
    return tdfrt__own_handle(pool);
}

/* Another process that is known to be alive and recording, or NULL. */
static ProcessSlot *find_survivor(const Pool *pool, uint64_t now)
{
    for (uint32_t index = 0; index < pool_count(pool, REGION_PROCESSES); index++) {
        ProcessSlot *process = other_at(pool, index);
        if (process && !has_left(process) && can_ask_about(pool, process) &&
            !reap(pool, process, now) && !is_zombie(process))
            return process;
    }
    return NULL;
}

/* A child that has never recorded is left out, unless the run ends with it, as with a daemon. */
static bool has_end_to_tell(Pool *pool)
{
    if (tdfrt__own_handle(pool))
        return true;
    if (!pool->shared || pool->sandboxed)
        return false;
    learn_identity(pool);
    return !find_survivor(pool, tdfrt__keep_time(pool));
}

void tdfrt__mark_end(Pool *pool, ProcessEnding ending, uint32_t status)
{
    if (ending == PROCESS_CRASHED)
        STORE(&pool->header->crashed, 1);
    if (!has_end_to_tell(pool))
        return;
    /* The outcome of the run may hang on this end, so it may have the slot that no crash needs. */
    Urgency urgency =
        ending == PROCESS_CRASHED || !LOAD(&pool->header->crashed) ? URGENT : ORDINARY;
    uint64_t now = tdfrt__add_anchor(pool);
    ProcessSlot *process = tdfrt__process(pool, tdfrt__join(pool, now, urgency));
    if (!process)
        return;
    STORE(&process->pulse, now);
    STORE(&process->status, status);
    STORE(&process->ending, ending);

    /*
     * A run is judged by the process with the latest pulse, so one that outlives this must have it.
     */
    bool is_orderly = ending == PROCESS_EXITED || ending == PROCESS_STOPPED;
    ProcessSlot *survivor = is_orderly ? find_survivor(pool, now) : NULL;
    if (survivor)
        STORE(&survivor->pulse, now + 1);
}

Atomic64 *tdfrt__drop_counter(const Pool *pool, uint32_t process)
{
    ProcessSlot *slot = tdfrt__process(pool, process);
    if (!slot)
        return &pool->header->dropped;
    uint32_t first = ADD(&pool->header->thread_cursor, 1);
    for (uint32_t i = 0; i < DROP_COUNTERS; i++) {
        DropCounter *counter = &pool->header->drop_counters[(first + i) % DROP_COUNTERS];
        uint32_t user = 0;
        if (SWAP(&counter->process, &user, process) || user == process)
            return &counter->count;
    }
    return &slot->dropped;
}
