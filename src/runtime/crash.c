/*
 * The record of a crash. It has a slot of its own, outside the blocks, so that it always finds room
 * and no busy sibling overwrites it. The signal is published first, and then each frame in turn.
 */
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

#include <errno.h>
#include <signal.h>

/* Their numbers differ from one machine to another. */
static const char *signal_name(int number)
{
    static const struct {
        int number;
        const char *name;
    } names[] = {{SIGSEGV, "SEGV"}, {SIGBUS, "BUS"},   {SIGILL, "ILL"},
                 {SIGFPE, "FPE"},   {SIGABRT, "ABRT"}, {SIGSYS, "SYS"},
                 {SIGTRAP, "TRAP"}, {SIGQUIT, "QUIT"}, {SIGTERM, "TERM"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].number == number)
            return names[i].name;
    return "";
}

/* Half of the slots keep the first crashes, and the others the latest. */
static CrashSlot *take_slot(const Pool *pool)
{
    uint32_t count = pool_count(pool, REGION_CRASHES);
    uint32_t ticket = ADD(&pool->header->crashes, 1);
    CrashSlot *slot =
        &pool->crashes[ticket < count ? ticket : count / 2 + ticket % (count - count / 2)];
    STORE(&slot->signal, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return slot;
}

static void describe_signal(CrashSlot *slot, int number, const siginfo_t *info)
{
    const char *name = signal_name(number);
    memset(slot->signal_name, 0, sizeof slot->signal_name);
    memcpy(slot->signal_name, name, strlen(name));
    bool from_kernel = info && info->si_code > 0;
    slot->flags = info ? CRASH_HAS_CODE : 0;
    slot->code = info ? info->si_code : 0;
    slot->address = from_kernel ? (uintptr_t)info->si_addr : 0;
    slot->detail = 0;
    if (from_kernel && number == SIGSYS)
        slot->detail = (uint32_t)info->si_syscall;
    else if (info && !from_kernel)
        slot->detail = (uint32_t)info->si_pid;
}

__attribute__((noinline)) void tdfrt_record_crash(int signal, const void *info, const void *context)
{
    int error = errno;
    Pool *pool = tdfrt__current_pool();
    if (!pool || signal <= 0)
        return;
    /* A process that has joined makes no system call until the signal is published. */
    uint64_t now = tdfrt__keep_time(pool);
    uint32_t process = tdfrt__join(pool, now, URGENT);
    CrashSlot *slot = take_slot(pool);
    describe_signal(slot, signal, info);
    slot->ticks = now;
    slot->process = process;
    slot->process_id = LOAD(&pool->pid);
    slot->thread = tdfrt__own_thread(pool);
    const ThreadSlot *seat = seat_of(pool, LOAD(&slot->thread), &process);
    slot->thread_id = seat ? LOAD(&seat->thread_id) : tdfrt__thread_id(true);
    slot->frame_count = 0;
    slot->stack_pointer = context ? tdfrt__stack_pointer(context) : 0;
    slot->thread_name[0] = '\0';
    STORE(&slot->signal, (uint32_t)signal);
    tdfrt__mark_end(pool, PROCESS_CRASHED, 0);

    StackSink sink = {slot->frames, &slot->frame_count, MAX_CRASH_FRAMES};
    if (context ? tdfrt__capture_from_signal(pool, context, sink)
                : tdfrt__capture_from_call(pool, __builtin_return_address(0), sink))
        slot->flags |= STACK_IS_CUT;
    tdfrt__read_own_name(pool, slot->thread_name);
    errno = error;
}

bool tdfrt__has_crashed(const Pool *pool, uint32_t thread)
{
    for (uint32_t i = 0; LOAD(&pool->header->crashes) && i < pool_count(pool, REGION_CRASHES); i++)
        if (LOAD(&pool->crashes[i].signal) && LOAD(&pool->crashes[i].thread) == thread)
            return true;
    return false;
}
