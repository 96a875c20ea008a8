/* The processes that a tail knows: whether they live, their crashes, and how they end. */
#include "decode/read/signals.h"
#include "decode/read/tail_parts.h"
#include "format/liveness.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

/* /proc takes far longer than a poll, so of the quiet processes one is asked after in each turn. */
#define ASKING_TURN_NS (NS_PER_SECOND / 5)
/* By then the crashing thread has written all its frames. */
#define CRASH_SETTLING_NS (NS_PER_SECOND / 10)

static TailProcess *new_process(Tail *tail, uint32_t pid)
{
    NativeTrace *native = &tail->pool.native;
    if (!tail->has_first && tail->first->process->pid == pid)
        return tail->first;
    TailProcess *added = tail->spare_processes;
    if (added) {
        tail->spare_processes = added->next;
    } else {
        added = ARENA_NEW(native->set->arena, TailProcess, 1);
        added->process = trace_add_process(native->set, &native->trace);
    }
    return added;
}

static TailProcess *add_process(Tail *tail, uint32_t handle, uint32_t pid)
{
    TailProcess *added = new_process(tail, pid);
    TraceProcess *process = added->process;
    *added = (TailProcess){.process = process, .handle = handle};
    tail->has_first |= added == tail->first;
    *process = (TraceProcess){.pid = pid,
                              .index = process->index,
                              .ending = ENDING_RUNNING,
                              .end_ticks = tail->pool.native.trace.start_ticks,
                              .nobody = process->nobody};
    if (added != tail->first)
        process->nobody.serial = make_serial(handle, (uint64_t)pid << 32);
    const Resumed *resumed = map_find(&tail->resumed, &process->nobody.serial, sizeof(uint64_t));
    process->overwritten = resumed ? resumed->overwritten : 0;
    tail->process_total++;
    TailProcess **link = &tail->processes;
    while (*link)
        link = &(*link)->next;
    return *link = added;
}

/* One that was presumed gone, and lost its slot, has joined again under the same id. */
TailProcess *tail_process(Tail *tail, uint32_t handle, uint32_t pid)
{
    uint32_t slot = handle_slot(handle);
    bool has_slot = slot < tail->pool.regions[REGION_PROCESSES].count;
    TailProcess *found = has_slot ? tail->tenants[slot].process : NULL;
    if (found && found->process->pid == pid)
        return found;
    found = tail->processes;
    while (found && found->process->pid != pid)
        found = found->next;
    return found ? found : add_process(tail, handle, pid);
}

static void read_slot(Tail *tail, uint32_t index)
{
    ProcessSlot slot =
        load_process_slot(&tail->pool, (const uint8_t *)tail->process_slots.data, index);
    uint32_t handle = tenant_handle(slot.tenant, index);
    tail->retired += slot.retired;
    tail->dropped_now += slot.dropped;
    if (tenant_presence(slot.tenant) == PRESENCE_NEVER)
        return;
    SlotTenant *tenant = &tail->tenants[index];
    if (tenant->handle != handle)
        *tenant = (SlotTenant){handle, tail_process(tail, handle, tenant_pid(slot.tenant))};
    TailProcess *process = tenant->process;
    if (!process || (process->slot.pulse > slot.pulse && process->handle != handle))
        return;
    process->is_stirring = slot.pulse != process->slot.pulse && process->slot.tenant;
    process->handle = handle;
    process->slot = slot;
}

/* After `exit` the other threads record on for a while, so only the process's end counts. */
static bool is_alive(const Tail *tail, const TailProcess *process)
{
    FileIdentity identity = pool_identity(&tail->pool);
    ProcessSlot slot = process->slot;
    if (slot.ending == PROCESS_EXITED)
        slot.ending = PROCESS_RECORDING;
    return tdfrt__is_recording(&identity, &slot,
                               tdfrt__is_locked(tail->pool.native.file->descriptor));
}

static bool may_have_died(const Tail *tail, const TailProcess *process)
{
    pid_t pid = (pid_t)process->process->pid;
    return process->polls_dead || !process->was_asked ||
           process->slot.ending != PROCESS_RECORDING ||
           (process->slot.pid_namespace == tail->pid_namespace && pid > 0 && kill(pid, 0) != 0 &&
            errno == ESRCH);
}

static void ask_after_processes(Tail *tail)
{
    bool is_time = tail->now_ns - tail->asked_ns >= ASKING_TURN_NS;
    size_t count = 0;
    for (TailProcess *process = tail->processes; process; process = process->next, count++) {
        bool is_its_turn = is_time && count == tail->next_asked && !process->is_stirring;
        if (is_its_turn || tail->is_ending || may_have_died(tail, process)) {
            process->polls_dead = is_alive(tail, process) ? 0 : process->polls_dead + 1;
            process->was_asked = true;
            tail->next_asked += is_its_turn && process->polls_dead;
        }
    }
    if (is_time) {
        tail->asked_ns = tail->now_ns;
        tail->next_asked = tail->next_asked + 1 < count ? tail->next_asked + 1 : 0;
    }
}

bool watch_processes(Tail *tail)
{
    Buffer earlier = tail->process_slots;
    tail->process_slots = tail->earlier_process_slots;
    tail->earlier_process_slots = earlier;
    read_region(&tail->pool, REGION_PROCESSES, &tail->process_slots);
    tail->retired = HEADER_U64(&tail->pool, forgotten);
    tail->dropped_now = HEADER_U64(&tail->pool, dropped);
    for (uint32_t i = 0; i < tail->pool.regions[REGION_PROCESSES].count; i++)
        read_slot(tail, i);
    bool has_changed =
        earlier.length != tail->process_slots.length ||
        (earlier.length && memcmp(earlier.data, tail->process_slots.data, earlier.length) != 0);
    ask_after_processes(tail);
    for (const TailProcess *process = tail->processes; process; process = process->next)
        has_changed |= process->polls_dead > 0;
    return has_changed;
}

/* A child has no slot before its first record, but it has the mapping, and with that the lock. */
bool is_run_over(Tail *tail)
{
    for (const TailProcess *process = tail->processes; process; process = process->next)
        if (!process->polls_dead)
            return false;
    if (tdfrt__is_locked(tail->pool.native.file->descriptor))
        return false;
    if (!(HEADER_U32(&tail->pool, flags) & POOL_LOCK_IS_LOST))
        return true;
    if (!tail->processes && tail->asked_ns != tail->now_ns)
        return false;
    FileIdentity identity = pool_identity(&tail->pool);
    return !tdfrt__is_mapped(&identity);
}

static void add_crash(Tail *tail, const uint8_t *slot)
{
    NativeTrace *native = &tail->pool.native;
    uint32_t handle = U32_OF(native, slot, CrashSlot, process);
    TailProcess *owner = tail_process(tail, handle, U32_OF(native, slot, CrashSlot, process_id));
    TailThread *thread = tail_thread(tail, owner, handle, U32_OF(native, slot, CrashSlot, thread),
                                     U32_OF(native, slot, CrashSlot, thread_id));
    if (slot[offsetof(CrashSlot, thread_name)])
        memcpy(thread->name, slot + offsetof(CrashSlot, thread_name), THREAD_NAME_SIZE);
    const TraceCrash *first = owner->process->crash;
    const TraceCrash *crash = load_crash(native, first ? &tail->batch : &owner->crashes, slot,
                                         thread->thread, owner->process);
    owner->process->crash = first ? first : crash;
    *ARRAY_ADD(&tail->batch, &native->trace.crashes) = crash;
    add_closing_notice(tail, crash->record);
}

static bool is_crash_due(Tail *tail, const uint8_t *slot, CrashProgress *progress)
{
    const NativeTrace *native = &tail->pool.native;
    uint64_t ticks = U64_OF(native, slot, CrashSlot, ticks);
    if (!U32_OF(native, slot, CrashSlot, signal))
        return false;
    if (!progress->found_ns || progress->ticks != ticks)
        *progress = (CrashProgress){.ticks = ticks, .found_ns = tail->now_ns};
    return !progress->is_done &&
           (tail->is_ending || tail->now_ns - progress->found_ns >= CRASH_SETTLING_NS ||
            is_closing(tail, tail_process(tail, U32_OF(native, slot, CrashSlot, process),
                                          U32_OF(native, slot, CrashSlot, process_id))));
}

void find_new_crashes(Tail *tail)
{
    const Region *region = &tail->pool.regions[REGION_CRASHES];
    if (!HEADER_U32(&tail->pool, crashes))
        return;
    Buffer bytes = {0};
    const uint8_t *slot = read_region(&tail->pool, REGION_CRASHES, &bytes);
    for (uint32_t i = 0; i < region->count; i++, slot += region->entry_size) {
        if (is_crash_due(tail, slot, &tail->crashes[i])) {
            tail->crashes[i].is_done = true;
            add_crash(tail, slot);
        }
    }
    buffer_free(&bytes);
}

/* Its parent knows more than the file if it was killed, or left by _exit. */
static void apply_known_ending(Tail *tail, TailProcess *closing, int wait_status)
{
    TraceProcess *process = closing->process;
    process->has_status = WIFEXITED(wait_status);
    process->status = process->has_status ? (uint32_t)WEXITSTATUS(wait_status) : 0;
    process->ending = process->has_status && !process->status ? ENDING_NORMAL : ENDING_ABNORMAL;
    closing->slot.ending = process->has_status ? PROCESS_EXITED : PROCESS_RECORDING;
    closing->slot.status = process->status;
    if (process->has_status || process->crash)
        return;
    process->killed_by = name_signal(&closing->crashes, tail->pool.native.trace.encoding,
                                     (uint32_t)WTERMSIG(wait_status));
}

static void close_process(Tail *tail, TailProcess *closing)
{
    PoolTrace *pool = &tail->pool;
    TraceProcess *process = closing->process;
    if (closing->slot.tenant)
        settle_process(pool, process, &closing->slot, !closing->polls_dead);
    else
        process->ending = process->crash ? ENDING_ABNORMAL : ENDING_UNKNOWN;
    for (size_t i = 0; i < DROP_COUNTERS; i++) {
        const DropCounter *counter = &pool->header.drop_counters[i];
        if (U32_OF(&pool->native, counter, DropCounter, process) == closing->handle)
            process->dropped += U64_OF(&pool->native, counter, DropCounter, count);
    }
    int wait_status = 0;
    if (tail->ask_ending &&
        (process->ending == ENDING_ABNORMAL || closing->slot.ending == PROCESS_EXITED) &&
        closing->polls_dead && tail->ask_ending(tail->ask_context, process->pid, &wait_status))
        apply_known_ending(tail, closing, wait_status);
    closing->is_closed = true;
    outcome_add(&tail->outcome, &closing->slot);
    if (tail->last_ending != ENDING_RUNNING &&
        (process->ending == ENDING_RUNNING || tail->outcome.last_pulse == closing->slot.pulse))
        tail->last_ending = process->ending;
    add_closing_notice(tail,
                       native_end_notice(&tail->batch, process, process_departure(&closing->slot),
                                         HEADER_U32(pool, modules_omitted)));
}

void close_tail_processes(Tail *tail)
{
    Trace *trace = &tail->pool.native.trace;
    trace->processes.count = 1;
    for (TailProcess *process = tail->processes; process; process = process->next)
        if (process != tail->first)
            *ARRAY_ADD(tail->pool.native.set->arena, &trace->processes) = process->process;
    for (TailProcess *process = tail->processes; process; process = process->next) {
        if (tail->is_ending || is_closing(tail, process))
            close_process(tail, process);
        else if (process->slot.tenant)
            process->process->end_ticks = process->slot.pulse;
    }
    tail->outcome.crashed = HEADER_U32(&tail->pool, crashed);
    bool goes_on = tail->last_ending == ENDING_RUNNING || tail->last_ending == ENDING_SNAPSHOT;
    if (tail->is_ending)
        trace->ending =
            !goes_on && run_failed(&tail->outcome) ? ENDING_ABNORMAL : tail->last_ending;
}

void recycle_processes(Tail *tail)
{
    for (uint32_t i = 0; i < tail->pool.regions[REGION_PROCESSES].count; i++)
        if (tail->tenants[i].process && tail->tenants[i].process->is_closed)
            tail->tenants[i].process = NULL;
    for (TailProcess **link = &tail->processes, *process; (process = *link);) {
        if (!process->is_closed) {
            link = &process->next;
            continue;
        }
        *link = process->next;
        if (process != tail->first) {
            arena_free(&process->crashes);
            process->next = tail->spare_processes;
            tail->spare_processes = process;
        }
    }
}
