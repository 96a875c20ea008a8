/* Dies in the way that its argument names. test_crashes.py judges. */
#include "scene.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tdfrt.h>

// NOLINTBEGIN(clang-analyzer-*,misc-no-recursion,performance-no-int-to-ptr,cert-*): faults are the
// point

/* A function that keeps its frame, since it is neither inlined nor left by a jump. */
#define FRAME __attribute__((noinline)) static
#define RETURNS_HERE() __asm__ __volatile__("")

static volatile uintptr_t unmapped = 16;
static volatile int zero;

static inline __attribute__((always_inline)) void store_wildly(void)
{
    *(volatile int *)unmapped = 1;
}

FRAME void fault(void)
{
    store_wildly();
    RETURNS_HERE();
}

static void in_thread(void *(*function)(void *), size_t threads)
{
    pthread_t started[2];
    for (size_t i = 0; i < threads; i++)
        pthread_create(&started[i], NULL, function, NULL);
    for (size_t i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
}

FRAME void segv(void)
{
    Trc_Probe_note("last words");
    fault();
    RETURNS_HERE();
}

FRAME void bus(void)
{
    *(volatile int *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
}

FRAME void illegal(void)
{
#if defined(__aarch64__)
    __asm__ __volatile__(".inst 0");
#else
    __builtin_trap();
#endif
}

FRAME void divide(void)
{
    zero = count / zero;
    raise(SIGFPE); /* where division does not trap */
    RETURNS_HERE();
}

FRAME void breakpoint(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __asm__ __volatile__("int3");
#else
    raise(SIGTRAP);
#endif
    RETURNS_HERE();
}

FRAME void aborted(void)
{
    abort();
}

static void filter_calls(struct sock_filter *filter, unsigned short length)
{
    expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
               prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, filter}) ==
                   0,
           "seccomp works");
}

#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define ON_CALL(number, action)                                                                    \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

FRAME void refused(void)
{
    struct sock_filter filter[] = {LOAD_CALL, ON_CALL(SYS_getppid, SECCOMP_RET_TRAP),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    filter_calls(filter, sizeof filter / sizeof *filter);
    zero = getppid();
}

FRAME void sandboxed(void)
{
    struct sock_filter filter[] = {LOAD_CALL, ON_CALL(SYS_rt_sigreturn, SECCOMP_RET_ALLOW),
                                   ON_CALL(SYS_clock_gettime, SECCOMP_RET_ALLOW),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    filter_calls(filter, sizeof filter / sizeof *filter);
    segv();
    RETURNS_HERE();
}

FRAME void bad_call(void)
{
    ((void (*)(void))unmapped)();
    RETURNS_HERE();
}

FRAME int compare(const void *a, const void *b)
{
    fault();
    return a < b;
}

FRAME void through_libc(void)
{
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    RETURNS_HERE();
}

FRAME void in_strlen(void)
{
    zero = (int)strlen((const char *)unmapped);
}

FRAME void in_printf(void)
{
    zero = printf("%d %s\n", count, (const char *)unmapped);
}

FRAME void on_signal(int number)
{
    fault();
    zero = number;
}

FRAME void in_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    RETURNS_HERE();
}

FRAME void recurse(void)
{
    volatile int room[50];
    room[0] = 0;
    if (!zero)
        recurse();
    zero = room[0];
}

static void *record_and_overflow(void *unused)
{
    Trc_Probe_note("last words");
    pthread_setname_np(pthread_self(), "renamed");
    recurse();
    return unused;
}

static void overflow_in_thread(void)
{
    in_thread(record_and_overflow, 1);
}

/* The link of a free chunk is followed with the arena's lock held. */
FRAME void *spoil_heap(void *unused)
{
    volatile uintptr_t *volatile chunk = malloc(5000);
    void *volatile fence = malloc(5000);
    free((void *)chunk);
    chunk[1] = unmapped;
    fence = malloc(6000);
    return fence ? unused : NULL;
}

static void in_malloc(void)
{
    in_thread(spoil_heap, 1);
}

FRAME void double_free(void)
{
    void *volatile chunk = malloc(10);
    free(chunk);
    free(chunk);
    RETURNS_HERE();
}

static pthread_barrier_t both;

static void *fault_together(void *unused)
{
    pthread_barrier_wait(&both);
    fault();
    return unused;
}

static void two_at_once(void)
{
    pthread_barrier_init(&both, NULL, 2);
    in_thread(fault_together, 2);
}

/* Another thread crashes while this one holds the loader's lock. */
static int hold_loader(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    pthread_barrier_init(&both, NULL, 1);
    in_thread(fault_together, 1);
    return 1;
}

static void in_loader(void)
{
    dl_iterate_phdr(hold_loader, NULL);
}

FRAME void smash(void)
{
    volatile char room[8];
    for (size_t i = (size_t)zero; i < 600; i++)
        ((volatile char *)((uintptr_t)room + (uintptr_t)zero))[i] = 'A';
    fault();
    RETURNS_HERE();
}

/* The parent then goes round the pool several times. */
static void worker(void)
{
    int status;
    Trc_Probe_note("forking");
    if (fork() == 0)
        segv();
    expect(wait(&status) > 0 && WTERMSIG(status) == SIGSEGV, "the worker dies of its signal");
    for (unsigned i = 0; i < 200000; i++)
        step(0, i);
}

static void many_workers(void)
{
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0)
            segv();
        printf("%d\n", (int)child);
        fflush(stdout);
        wait(NULL);
    }
}

/* The child waits for fork to return, since qemu dies of a SIGSEGV that comes in the middle. */
static void sent(void)
{
    int ends[2];
    expect(pipe(ends) == 0, "there is a pipe");
    if (fork() == 0)
        _exit(read(ends[0], &(char){0}, 1) != 1 || kill(getppid(), SIGSEGV) != 0);
    expect(write(ends[1], "", 1) == 1, "the child is told");
    pause();
}

static void hosts_handler(int number, siginfo_t *info, void *context)
{
    tdfrt_record_crash(number, count ? info : NULL, count ? context : NULL);
    _exit(7);
}

FRAME void own_handler(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = hosts_handler, .sa_flags = SA_SIGINFO},
              NULL);
    signal(SIGTRAP, SIG_IGN);
    expect(tdfrt_start("t.trace", NULL, 0, 1 << 20) == TDFRT_OK, "it starts");
    raise(SIGTRAP);
    segv();
    RETURNS_HERE();
}

static void restored(void)
{
    signal(SIGSEGV, signal(SIGSEGV, SIG_IGN));
    segv();
    RETURNS_HERE();
}

static void print_handling(void)
{
    struct sigaction action;
    sigaction(SIGILL, NULL, &action);
    puts(action.sa_handler == SIG_DFL ? "default" : "handled");
}

static void handling(void)
{
    print_handling();
    tdfrt_stop();
    print_handling();
}

static void *record_once(void *unused)
{
    Trc_Probe_note("once");
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < count; i++)
        in_thread(record_once, 1);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    fclose(maps);
}

static void cut_file(void)
{
    Trc_Probe_note("before");
    expect(truncate("t.trace", 0) == 0, "the file is cut");
    for (unsigned i = 0; i < 1000; i++)
        step(0, i);
}

FRAME void assertion(void)
{
    Assert_Probe_positive(zero);
    RETURNS_HERE();
}

static void *fail_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    assertion();
    return unused;
}

static void cancelled(void)
{
    in_thread(fail_while_cancelled, 1);
}

/* The kernel cannot push the frame of SIGUSR1, and sends SIGSEGV instead. Nothing has faulted. */
static void *signal_at_end_of_stack(void *unused)
{
    enum { ROOM = 384 };
    uintptr_t page = (uintptr_t)getpagesize();
    long self = syscall(SYS_gettid);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t end = (here - 2 * page) & ~(page - 1);
    Trc_Probe_note("last words");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = _exit}, NULL);
    expect(mprotect((void *)(end - 4 * page), 4 * page, PROT_NONE) == 0, "the stack has an end");
    volatile char *room = __builtin_alloca(here - end - ROOM);
    room[0] = 0;
    syscall(SYS_tkill, self, SIGUSR1);
    syscall(SYS_exit_group, room[0]);
    return unused;
}

static void no_room_for_signal(void)
{
    in_thread(signal_at_end_of_stack, 1);
}

FRAME void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        getppid();
    RETURNS_HERE();
}

/* The first call leaves return addresses where the frames of abort will be. */
FRAME void after_other_calls(void)
{
    descend(100);
    abort();
}

FRAME void in_plugin(void)
{
    expect(!dlopen("./absent.so", RTLD_NOW), "a load fails");
    void *symbol = dlsym(dlopen("./plugin.so", RTLD_NOW), "call");
    void (*call)(void (*)(void));
    memcpy(&call, &symbol, sizeof call);
    call(fault);
    RETURNS_HERE();
}

// NOLINTEND(clang-analyzer-*,misc-no-recursion,performance-no-int-to-ptr,cert-*)

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"segv", segv},
        {"bus", bus},
        {"illegal", illegal},
        {"divide", divide},
        {"breakpoint", breakpoint},
        {"aborted", aborted},
        {"refused", refused},
        {"sandboxed", sandboxed},
        {"bad_call", bad_call},
        {"through_libc", through_libc},
        {"in_strlen", in_strlen},
        {"in_printf", in_printf},
        {"in_handler", in_handler},
        {"recurse", recurse},
        {"overflow_in_thread", overflow_in_thread},
        {"in_malloc", in_malloc},
        {"double_free", double_free},
        {"two_at_once", two_at_once},
        {"in_loader", in_loader},
        {"smash", smash},
        {"worker", worker},
        {"many_workers", many_workers},
        {"sent", sent},
        {"own_handler", own_handler},
        {"handling", handling},
        {"restored", restored},
        {"short_threads", short_threads},
        {"cut_file", cut_file},
        {"assertion", assertion},
        {"cancelled", cancelled},
        {"no_room_for_signal", no_room_for_signal},
        {"after_other_calls", after_other_calls},
        {"in_plugin", in_plugin},
    };
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
