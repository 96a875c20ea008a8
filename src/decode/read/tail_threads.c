/* The threads that a tail knows, from their first block until their records are accounted for. */
#include "decode/read/tail_parts.h"

static uint32_t slot_count(const Tail *tail)
{
    return tail->pool.regions[REGION_THREADS].count;
}

/* A damaged handle may name no slot. Those share the list after the last. */
static TailThread **list_of(const Tail *tail, uint32_t handle)
{
    uint32_t slot = handle_slot(handle);
    return &tail->threads[slot < slot_count(tail) ? slot : slot_count(tail)];
}

static TailThread *new_thread(Tail *tail)
{
    NativeTrace *native = &tail->pool.native;
    TailThread *thread = tail->spare_threads;
    if (thread) {
        tail->spare_threads = thread->next;
        return thread;
    }
    thread = ARENA_NEW(native->set->arena, TailThread, 1);
    thread->thread = trace_add_thread(native->set, &native->trace, 0, "");
    return thread;
}

TailThread *tail_thread(Tail *tail, TailProcess *owner, uint32_t process_handle, uint32_t handle,
                        uint32_t id)
{
    uint64_t serial = make_serial((uint64_t)process_handle << 32 | handle, id);
    TailThread **list = list_of(tail, handle);
    TailThread *found = *list;
    while (found && found->thread->serial != serial)
        found = found->next;
    if (!found) {
        const Resumed *resumed = map_find(&tail->resumed, &serial, sizeof serial);
        uint64_t position = resumed ? resumed->position : 0;
        found = new_thread(tail);
        *found = (TailThread){.thread = found->thread,
                              .next = *list,
                              .handle = handle,
                              .process_handle = process_handle,
                              .first_poll = tail->polls,
                              .resumed = position,
                              .position = position,
                              .accounted = position,
                              .last_ticks = tail->watermark};
        *list = found;
        tail->resumed_unmatched -=
            position < tail->resumed_unmatched ? position : tail->resumed_unmatched;
        found->thread->id = id;
        found->thread->name = found->name;
        found->thread->serial = serial;
        found->thread->position = position;
    }
    found->owner = owner;
    found->thread->process = owner->process;
    return found;
}

bool is_seated(const Tail *tail, const TailThread *thread)
{
    uint32_t number = handle_slot(thread->handle);
    if (number >= slot_count(tail))
        return false;
    const char *slot =
        tail->thread_slots.data + (size_t)number * tail->pool.regions[REGION_THREADS].entry_size;
    uint64_t tenant = U64_OF(&tail->pool.native, slot, ThreadSlot, tenant);
    return seated_process(tenant) == thread->process_handle &&
           seated_thread(tenant, number) == thread->handle;
}

bool has_left(const Tail *tail, const TailThread *thread)
{
    return thread->first_poll < tail->polls && !is_seated(tail, thread);
}

/* A process that is gone loses all its slots at once, which says nothing of its threads. */
static ThreadLife life_of(const Tail *tail, const TailThread *thread)
{
    const TailProcess *owner = thread->owner;
    if (is_seated(tail, thread) || !(thread->has_ended || tail->is_ending))
        return owner->polls_dead ? THREAD_STAYED : THREAD_RUNS;
    return tenant_presence(owner->slot.tenant) == PRESENCE_HERE ||
                   owner->slot.ending == PROCESS_EXITED
               ? THREAD_ENDED
               : THREAD_UNKNOWN;
}

uint64_t settle_threads(Tail *tail)
{
    Trace *trace = &tail->pool.native.trace;
    uint64_t known = tail->credited + tail->resumed_unmatched;
    trace->threads.count = 0;
    for (uint32_t slot = 0; slot <= slot_count(tail); slot++) {
        for (TailThread *thread = tail->threads[slot]; thread; thread = thread->next) {
            thread->has_ended = has_left(tail, thread) && !thread->waiting && !thread->is_behind;
            /* A record that was finished late is retired at once. */
            known += is_seated(tail, thread) ? thread->accounted - thread->position
                                             : thread->accounted + thread->waiting;
            thread->waiting = 0;
            thread->is_behind = false;
            if (!thread->owner)
                continue;
            thread->thread->life = life_of(tail, thread);
            *ARRAY_ADD(tail->pool.native.set->arena, &trace->threads) = thread->thread;
        }
    }
    return known;
}

void recycle_threads(Tail *tail)
{
    for (uint32_t slot = 0; slot <= slot_count(tail); slot++) {
        for (TailThread **link = &tail->threads[slot], *thread; (thread = *link);) {
            if (thread->owner && thread->owner->is_closed)
                thread->owner = NULL;
            if (!thread->has_ended) {
                link = &thread->next;
                continue;
            }
            tail->credited += thread->accounted;
            *link = thread->next;
            thread->next = tail->spare_threads;
            tail->spare_threads = thread;
        }
    }
}
