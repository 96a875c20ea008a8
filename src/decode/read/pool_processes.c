/* The processes of a pool: how each ended, and how many of its records are lost. */
#include "base/text.h"
#include "decode/read/pool.h"
#include "decode/read/signals.h"
#include "format/liveness.h"

#include <inttypes.h>

ProcessSlot load_process_slot(const PoolTrace *pool, const uint8_t *slots, uint32_t index)
{
    const NativeTrace *native = &pool->native;
    const uint8_t *bytes = slots + (size_t)index * pool->regions[REGION_PROCESSES].entry_size;
    return (ProcessSlot){.tenant = U64_OF(native, bytes, ProcessSlot, tenant),
                         .pid_namespace = U32_OF(native, bytes, ProcessSlot, pid_namespace),
                         .ending = U32_OF(native, bytes, ProcessSlot, ending),
                         .status = U32_OF(native, bytes, ProcessSlot, status),
                         .joined_ns = U64_OF(native, bytes, ProcessSlot, joined_ns),
                         .pulse = U64_OF(native, bytes, ProcessSlot, pulse),
                         .dropped = U64_OF(native, bytes, ProcessSlot, dropped),
                         .retired = U64_OF(native, bytes, ProcessSlot, retired)};
}

FileIdentity pool_identity(const PoolTrace *pool)
{
    FileIdentity identity = pool->header.identity;
    identity.inode = HEADER_U64(pool, identity.inode);
    return identity;
}

static bool is_recording(const PoolTrace *pool, const ProcessSlot *slot, bool locked)
{
    FileIdentity identity = pool_identity(pool);
    return tdfrt__is_recording(&identity, slot, locked);
}

bool has_running_process(const PoolTrace *pool, bool locked)
{
    Buffer bytes = {0};
    const uint8_t *slots = read_region(pool, REGION_PROCESSES, &bytes);
    bool running = false;
    for (uint32_t i = 0; i < pool->regions[REGION_PROCESSES].count && !running; i++) {
        ProcessSlot slot = load_process_slot(pool, slots, i);
        running = is_recording(pool, &slot, locked);
    }
    buffer_free(&bytes);
    return running;
}

static Ending ending_of(const PoolTrace *pool, const ProcessSlot *slot, bool is_running)
{
    switch (slot->ending) {
    case PROCESS_EXITED:
        return ended_well(slot) ? ENDING_NORMAL : ENDING_ABNORMAL;
    case PROCESS_STOPPED:
    case PROCESS_MOVED:
        return ENDING_STOPPED;
    case PROCESS_RECORDING:
    case PROCESS_CRASHED:
        if (is_snapshot(pool))
            return tenant_presence(slot->tenant) == PRESENCE_HERE ? ENDING_SNAPSHOT
                                                                  : ENDING_ABNORMAL;
        return is_running ? ENDING_RUNNING : ENDING_ABNORMAL;
    default:
        return ENDING_UNKNOWN;
    }
}

void settle_process(const PoolTrace *pool, TraceProcess *process, const ProcessSlot *slot,
                    bool is_running)
{
    process->ending = ending_of(pool, slot, is_running);
    process->has_status = slot->ending == PROCESS_EXITED && slot->status != EXIT_STATUS_UNKNOWN;
    process->status = process->has_status ? slot->status : 0;
    process->end_ticks = slot->pulse;
    process->dropped = slot->dropped;
}

/* A core knows the fate of its own process, also where no handler has recorded it. */
static void settle_by_core(const PoolTrace *pool, TraceProcess *process, const ProcessSlot *slot)
{
    bool has_crashed = slot->ending == PROCESS_CRASHED;
    if (process->pid != pool->dumped.pid || !(has_crashed || slot->ending == PROCESS_RECORDING)) {
        process->ending = has_crashed ? ENDING_ABNORMAL : process->ending;
        return;
    }
    const NativeTrace *native = &pool->native;
    const char *name = name_signal(native->set->arena, native->trace.encoding, pool->dumped.signal);
    /* That is how a debugger which does not sign its cores has stopped it. */
    bool has_died = pool->dumped.signal && !same_text(name, "SIGSTOP");
    process->ending = has_died ? ENDING_ABNORMAL : ENDING_SNAPSHOT;
    process->killed_by = has_died && !has_crashed ? name : NULL;
}

const char *process_departure(const ProcessSlot *slot)
{
    return slot->ending == PROCESS_MOVED ? "the process went on in a file of its own" : NULL;
}

/* The trace has its first process already: the one that made the file. */
static PoolProcess *add_process(PoolTrace *pool, uint32_t pid)
{
    NativeTrace *native = &pool->native;
    TraceProcess *first = native->trace.processes.items[0];
    void **latest = map_slot(&pool->by_pid, &pid, sizeof pid);
    PoolProcess *added = ARENA_NEW(native->set->arena, PoolProcess, 1);
    added->process =
        pid == first->pid && !*latest ? first : trace_add_process(native->set, &native->trace);
    added->process->pid = pid;
    added->process->end_ticks = native->trace.start_ticks;
    *latest = added;
    return *ARRAY_ADD(native->set->arena, &pool->processes) = added;
}

void read_processes(PoolTrace *pool, bool locked)
{
    Buffer bytes = {0};
    const uint8_t *slots = read_region(pool, REGION_PROCESSES, &bytes);
    pool->native.trace.processes.items[0]->end_ticks = pool->native.trace.start_ticks;
    for (uint32_t i = 0; i < pool->regions[REGION_PROCESSES].count; i++) {
        ProcessSlot slot = load_process_slot(pool, slots, i);
        if (tenant_presence(slot.tenant) == PRESENCE_NEVER)
            continue;
        PoolProcess *added = add_process(pool, tenant_pid(slot.tenant));
        uint32_t handle = tenant_handle(slot.tenant, i);
        *map_slot(&pool->by_handle, &handle, sizeof handle) = added;
        added->slot = slot;
        added->written = slot.retired;
        settle_process(pool, added->process, &slot,
                       pool->is_moving && !is_snapshot(pool) && is_recording(pool, &slot, locked));
        if (pool->native.trace.is_from_core)
            settle_by_core(pool, added->process, &slot);
    }
    buffer_free(&bytes);
}

/* One that was presumed gone, and lost its slot, has joined again under the same id. */
PoolProcess *process_of_block(PoolTrace *pool, uint32_t handle, uint32_t pid)
{
    PoolProcess *process = map_find(&pool->by_handle, &handle, sizeof handle);
    if (!process)
        process = map_find(&pool->by_pid, &pid, sizeof pid);
    return process ? process : add_process(pool, pid);
}

/* Returns the records that were dropped by processes which the file does not name. */
static uint64_t count_drops(PoolTrace *pool)
{
    uint64_t unnamed = HEADER_U64(pool, dropped);
    for (size_t i = 0; i < DROP_COUNTERS; i++) {
        const DropCounter *counter = &pool->header.drop_counters[i];
        uint32_t handle = U32_OF(&pool->native, counter, DropCounter, process);
        const PoolProcess *user = map_find(&pool->by_handle, &handle, sizeof handle);
        *(user ? &user->process->dropped : &unnamed) +=
            U64_OF(&pool->native, counter, DropCounter, count);
    }
    return unnamed;
}

/*
 * The threads' notices are a lower bound. The account also knows threads of which nothing is left.
 */
static uint64_t count_overwritten(PoolTrace *pool)
{
    uint64_t unnamed = HEADER_U64(pool, forgotten);
    for (size_t i = 0; i < pool->processes.count; i++) {
        const PoolProcess *account = pool->processes.items[i];
        TraceProcess *process = account->process;
        uint64_t shown = account->kept + process->overwritten;
        if (!account->slot.tenant)
            unnamed -= shown < unnamed ? shown : unnamed;
        else if (!pool->has_damage && account->written > shown)
            process->overwritten = account->written - account->kept;
    }
    return pool->has_damage ? 0 : unnamed;
}

static void report_unnamed(PoolTrace *pool, RecordType type, uint64_t count, const char *what)
{
    Arena *arena = pool->native.set->arena;
    Trace *trace = &pool->native.trace;
    if (count)
        *ARRAY_ADD(arena, &trace->notices) = make_notice(
            arena, type, trace->nobody, count,
            "%" PRIu64 " records of processes that the file does not name were %s", count, what);
}

static Ending ending_of_run(const PoolTrace *pool)
{
    RunOutcome outcome = {.crashed = HEADER_U32(pool, crashed)};
    Ending last = ENDING_UNKNOWN;
    for (size_t i = 0; i < pool->processes.count; i++) {
        const PoolProcess *account = pool->processes.items[i];
        Ending ending = account->process->ending;
        if (ending == ENDING_RUNNING || ending == ENDING_SNAPSHOT)
            return ending;
        outcome_add(&outcome, &account->slot);
        last = outcome.last_pulse == account->slot.pulse ? ending : last;
    }
    return run_failed(&outcome) ? ENDING_ABNORMAL : last;
}

void close_processes(PoolTrace *pool)
{
    report_unnamed(pool, RECORD_OVERWRITTEN, count_overwritten(pool), "overwritten");
    report_unnamed(pool, RECORD_DROPPED, count_drops(pool), "dropped");
    for (size_t i = 0; i < pool->processes.count; i++) {
        const PoolProcess *account = pool->processes.items[i];
        TraceProcess *process = account->process;
        const char *how = process_departure(&account->slot);
        if (pool->native.trace.is_from_core && process->ending == ENDING_SNAPSHOT) {
            how = "the process was running when the core was written";
        } else if (account->moved_on && process->ending == ENDING_ABNORMAL &&
                   account->slot.ending == PROCESS_RECORDING && !process->killed_by) {
            process->ending = ENDING_RUNNING;
            how = "the process was running when the file was copied";
        }
        native_close_process(&pool->native, process, how, HEADER_U32(pool, modules_omitted));
    }
    pool->native.trace.ending = ending_of_run(pool);
    trace_add_number(pool->native.set, &pool->native.trace, "processes", "Processes",
                     pool->processes.count);
    native_add_totals(&pool->native);
}
