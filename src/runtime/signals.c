/*
 * Catches the fatal signals that nobody else handles, records the crash, and lets the process die
 * as it would have.
 *
 * The handler restores the default action and returns, so that a faulting instruction faults again.
 * Any other signal it queues for its own thread, with the same details. Either way the signal
 * arrives in the context that it first did, so the status and the core file are the same. If two
 * threads crash at once, the later one gives way to the earlier, which in turn gives it a moment to
 * finish its record. Neither waits for long.
 */
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPARE_STACK_SIZE = 96 << 10, GUARD_SIZE = 64 << 10, SEGV_LATE_TAG_CHECK = 8 };

#define WAIT_FOR_RECORDS_NS UINT64_C(200000000)
#define WAIT_FOR_DEATH_NS UINT64_C(2000000000)

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP};
static bool catches_overflow;
static __thread char *spare_stack TDFRT_TLS_MODEL;

/*
 * An instruction that has faulted does so again. A breakpoint or a system call is already past. The
 * kernel's own SIGSEGV is a protection fault, or else says that another signal's frame did not fit,
 * which does not recur. A sandbox cannot send it again, and so takes it for the first.
 */
static bool will_recur(int number, const siginfo_t *info, bool sandboxed)
{
    bool is_fault = (number == SIGSEGV && info->si_code != SEGV_LATE_TAG_CHECK) ||
                    number == SIGILL || number == SIGFPE ||
                    (number == SIGBUS && info->si_code != BUS_MCEERR_AO);
    return is_fault && info->si_code > 0 &&
           (info->si_code != SI_KERNEL || (sandboxed && number == SIGSEGV));
}

/* The time comes without a system call, which a sandbox may refuse. */
static void wait_until_equal(const uint32_t *a, const uint32_t *b, uint64_t most_ns, bool sandboxed)
{
    for (uint64_t start = tdfrt_monotonic_ns();
         LOAD(a) != LOAD(b) && tdfrt_monotonic_ns() - start < most_ns;)
        if (!sandboxed)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

static void die(int number, siginfo_t *info, ucontext_t *context, bool sandboxed)
{
    bool recurs = info && context && will_recur(number, info, sandboxed);
    if (sandboxed && recurs) /* the kernel kills a thread that faults with the signal blocked */
        sigaddset(&context->uc_sigmask, number);
    else if (!sandboxed || number != SIGABRT)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (recurs)
        return;
    if (sandboxed || !info ||
        syscall(SYS_rt_tgsigqueueinfo, getpid(), tdfrt__thread_id(false), number, info) != 0)
        raise(number);
}

/* Someone has cut the file short, or its file system has failed. The host need not die of that. */
static bool is_fault_in_trace(Pool *pool, int number, const siginfo_t *info)
{
    return pool && number == SIGBUS && info && info->si_code > 0 &&
           (uintptr_t)info->si_addr - (uintptr_t)pool->header < pool->size;
}

/*
 * A host that restores or calls this handler as one of signal()'s passes only the number. The
 * kernel puts the other two side by side, just up the stack.
 */
static bool has_details(int number, const siginfo_t *info, const void *context)
{
    enum { UP_THE_STACK = 32 << 10, BESIDE = 4096 };
    return (uintptr_t)info - (uintptr_t)__builtin_frame_address(0) < UP_THE_STACK &&
           (uintptr_t)info % sizeof(void *) == 0 &&
           (uintptr_t)context - (uintptr_t)info + BESIDE < 2 * (uintptr_t)BESIDE &&
           info->si_signo == number;
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    int error = errno;
    if (!has_details(number, info, context))
        info = context = NULL;
    Pool *pool = tdfrt__current_pool();
    bool sandboxed = pool && pool->sandboxed;
    if (!is_fault_in_trace(pool, number, info) || !tdfrt__release_pool(pool)) {
        ForkSentinel *process = tdfrt__recorder.sentinel;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &(int){0}); /* waiting could cancel it */
        bool is_first = ADD(&process->crashes_begun, 1) == 0;
        tdfrt_record_crash(number, info, context);
        ADD(&process->crashes_recorded, 1);
        if (is_first)
            wait_until_equal(&process->crashes_begun, &process->crashes_recorded,
                             WAIT_FOR_RECORDS_NS, sandboxed);
        else
            wait_until_equal(&(uint32_t){0}, &process->crashes_begun, WAIT_FOR_DEATH_NS, sandboxed);
        die(number, info, context, sandboxed);
    }
    errno = error;
}

/*
 * In a sandbox the kernel restores the default for abort, so that only abort's own calls are made.
 */
void tdfrt__catch_signals(bool sandboxed)
{
    struct sigaction ours = {.sa_sigaction = on_fatal_signal};
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction present;
        ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART |
                        (sandboxed && fatal_signals[i] == SIGABRT ? (int)SA_RESETHAND : 0);
        if (sigaction(fatal_signals[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL &&
            sigaction(fatal_signals[i], &ours, NULL) == 0 && fatal_signals[i] == SIGSEGV)
            STORE(&catches_overflow, true);
    }
    tdfrt__give_spare_stack();
}

void tdfrt__release_signals(void)
{
    STORE(&catches_overflow, false);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction present;
        if (sigaction(fatal_signals[i], NULL, &present) == 0 &&
            present.sa_sigaction == on_fatal_signal)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

/* It takes no memory until it is used. The host's handlers may use it too, so it has a guard. */
void tdfrt__give_spare_stack(void)
{
    stack_t present;
    if (!LOAD(&catches_overflow) || spare_stack || sigaltstack(NULL, &present) != 0 ||
        !(present.ss_flags & SS_DISABLE))
        return;
    char *area = mmap(NULL, GUARD_SIZE + SPARE_STACK_SIZE, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (area == MAP_FAILED)
        return;
    spare_stack = area;
    if (mprotect(area + GUARD_SIZE, SPARE_STACK_SIZE, PROT_READ | PROT_WRITE) == 0)
        sigaltstack(&(stack_t){.ss_sp = area + GUARD_SIZE, .ss_size = SPARE_STACK_SIZE}, NULL);
}

void tdfrt__take_spare_stack(void)
{
    stack_t present;
    if (!spare_stack || sigaltstack(NULL, &present) != 0)
        return;
    bool is_in_use = present.ss_sp == spare_stack + GUARD_SIZE && !(present.ss_flags & SS_DISABLE);
    if (!is_in_use || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap(spare_stack, GUARD_SIZE + SPARE_STACK_SIZE);
    spare_stack = NULL;
}
