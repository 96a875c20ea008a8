/* The crashes of a pool. Each becomes a notice of its thread, with the stack. */
#include "decode/read/pool.h"
#include "decode/read/signals.h"

/* A thread that has no record left, or never had one, is added. Another may have been renamed. */
static const TraceThread *thread_of(PoolTrace *pool, const TraceProcess *process,
                                    const uint8_t *slot)
{
    Trace *trace = &pool->native.trace;
    uint32_t id = U32_OF(&pool->native, slot, CrashSlot, thread_id);
    TraceThread *thread = NULL;
    for (size_t i = 0; i < trace->threads.count; i++)
        if (trace->threads.items[i]->process == process && trace->threads.items[i]->id == id)
            thread = trace->threads.items[i];
    if (!thread)
        thread = trace_add_thread(pool->native.set, trace, id, "");
    thread->process = process;
    const char *name = (const char *)slot + offsetof(CrashSlot, thread_name);
    if (*name)
        thread->name = arena_copy(pool->native.set->arena, name, strnlen(name, THREAD_NAME_SIZE));
    return thread;
}

const TraceCrash *load_crash(const NativeTrace *native, Arena *arena, const uint8_t *slot,
                             const TraceThread *thread, TraceProcess *process)
{
    uint32_t pid = U32_OF(native, slot, CrashSlot, process_id);
    uint32_t flags = U32_OF(native, slot, CrashSlot, flags);
    TraceCrash *crash = ARENA_NEW(arena, TraceCrash, 1);
    *crash = (TraceCrash){.signal = U32_OF(native, slot, CrashSlot, signal),
                          .has_code = flags & CRASH_HAS_CODE,
                          .code = (int32_t)U32_OF(native, slot, CrashSlot, code),
                          .address = U64_OF(native, slot, CrashSlot, address),
                          .stack_pointer = U64_OF(native, slot, CrashSlot, stack_pointer)};
    char name[sizeof((CrashSlot){0}.signal_name) + 1] = "";
    memcpy(name, slot + offsetof(CrashSlot, signal_name), sizeof name - 1);
    describe_signal(arena, crash, name, native->trace.encoding,
                    U32_OF(native, slot, CrashSlot, detail), pid);

    Record *record = &crash->record;
    *record =
        make_notice(arena, RECORD_CRASH, thread, 0, "%s, %s", crash->signal_name, crash->words);
    record->crash = crash;
    record->ticks = U64_OF(native, slot, CrashSlot, ticks);
    uint32_t count = U32_OF(native, slot, CrashSlot, frame_count);
    native_attach_stack(native, arena, record, slot + offsetof(CrashSlot, frames),
                        count < MAX_CRASH_FRAMES ? count : MAX_CRASH_FRAMES, flags);
    if (!process->crash || record->ticks < process->crash->record.ticks)
        process->crash = crash;
    return crash;
}

static void add_crash(PoolTrace *pool, const uint8_t *slot)
{
    NativeTrace *native = &pool->native;
    Arena *arena = native->set->arena;
    TraceProcess *process = process_of_block(pool, U32_OF(native, slot, CrashSlot, process),
                                             U32_OF(native, slot, CrashSlot, process_id))
                                ->process;
    const TraceCrash *crash =
        load_crash(native, arena, slot, thread_of(pool, process, slot), process);
    *ARRAY_ADD(arena, &native->trace.crashes) = crash;
    if (process->ending == ENDING_UNKNOWN)
        process->ending = ENDING_ABNORMAL;
}

static int compare_crashes(const void *a, const void *b)
{
    return COMPARE((*(const TraceCrash *const *)a)->record.ticks,
                   (*(const TraceCrash *const *)b)->record.ticks);
}

void read_crashes(PoolTrace *pool)
{
    Trace *trace = &pool->native.trace;
    Arena *arena = pool->native.set->arena;
    const Region *region = &pool->regions[REGION_CRASHES];
    Buffer bytes = {0};
    const uint8_t *slot = read_region(pool, REGION_CRASHES, &bytes);
    for (uint32_t i = 0; i < region->count; i++, slot += region->entry_size)
        if (U32_OF(&pool->native, slot, CrashSlot, signal))
            add_crash(pool, slot);
    buffer_free(&bytes);
    ARRAY_SORT(&trace->crashes, compare_crashes);
    for (size_t i = 0; i < trace->crashes.count; i++)
        *ARRAY_ADD(arena, &trace->notices) = trace->crashes.items[i]->record;
    uint32_t all = HEADER_U32(pool, crashes);
    if (region->count && all > region->count)
        *ARRAY_ADD(arena, &trace->notices) =
            make_notice(arena, RECORD_NOTICE, trace->nobody, 0,
                        "of %u crashes, only the first and the latest are kept", all);
}
