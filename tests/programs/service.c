/*
 * Acts out the life of a service. The arguments are its steps, each NAME or NAME=VALUE.
 *
 * The steps between "{" and "}" are a forked child's, and those between "_{" and "}" a child's of
 * _Fork. A process that runs out of steps exits with 0. A step that fails exits with 99, or with 77
 * if it is the machine that cannot do it.
 */
#include "tdfrt.h"
#include "ut_service.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { CANNOT = 77, FAILED = 99, NOBODY = 65534 };

static const char *value; /* of the step in hand */
static pid_t parent;

static void require(bool holds, int status)
{
    if (!holds)
        _exit(status);
}

static uint32_t number(void)
{
    return (uint32_t)strtoul(value, NULL, 10);
}

static void say(void)
{
    Trc_Service_say(value);
}

static void busy(void)
{
    for (uint32_t step = 0, count = number(); step < count; step++)
        Trc_Service_step(0, step, "");
}

/* Records that do not compress. */
static void noise(void)
{
    uint64_t state = 1;
    for (uint32_t left = number(); left > 0; left--) {
        state = state * UINT64_C(6364136223846793005) + 1;
        Trc_Service_step((uint32_t)(state >> 32), (uint32_t)(state >> 16), "");
    }
}

static void leave(void)
{
    exit((int)number());
}

static void leave_abruptly(void)
{
    _exit((int)number());
}

static void die(void)
{
    raise(SIGKILL);
}

static void fail(void)
{
    Assert_Service_true(!value);
}

static void wait_for_children(void)
{
    while (wait(NULL) > 0)
        continue;
}

static void outlive_parent(void)
{
    while (getppid() == parent)
        usleep(1000);
}

/* Says that it has come this far, and waits for a line or the end of its input. */
static void hold(void)
{
    char byte;
    require(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &byte, 1) >= 0, FAILED);
}

static void close_all(void)
{
    for (int file = 0; file < 1024; file++)
        close(file);
}

static void sleep_for_ever(void)
{
    for (;;)
        pause();
}

static void open_data(void)
{
    close(STDERR_FILENO);
    require(open(value, O_WRONLY | O_CREAT, 0600) == STDERR_FILENO, FAILED);
}

static void drop_root(void)
{
    require(geteuid() == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0, CANNOT);
}

static void change_root(void)
{
    require(chroot(value) == 0 && chdir("/") == 0, CANNOT);
}

static void run_shell(void)
{
    execl("/bin/sh", "sh", "-c", value, (char *)NULL);
    _exit(FAILED);
}

static void *say_in_thread(void *unused)
{
    say();
    return unused;
}

static void thread(void)
{
    pthread_t other;
    require(pthread_create(&other, NULL, say_in_thread, NULL) == 0, FAILED);
    pthread_join(other, NULL);
}

static void say_in_handler(int signal_number)
{
    (void)signal_number;
    say();
}

/* Below the stack is memory that faults. */
static void handler(void)
{
    enum { GUARD = 64 << 10, SIZE = 8 << 10 };
    char *memory = mmap(NULL, GUARD + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mprotect(memory + GUARD, GUARD, PROT_READ | PROT_WRITE) == 0, FAILED);
    require(sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE}, NULL) == 0, CANNOT);
    struct sigaction action = {.sa_handler = say_in_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

/* One at a time. They record, and then are killed or leave by _exit. */
static void run_workers(int wait_flags)
{
    for (uint32_t worker = 0, count = number(); worker < count; worker++) {
        pid_t child = fork();
        require(child >= 0, FAILED);
        if (!child) {
            Trc_Service_step(1, worker, "");
            if (worker % 2)
                die();
            _exit(0);
        }
        waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | wait_flags);
    }
}

static void workers(void)
{
    run_workers(0);
}

static void zombies(void)
{
    run_workers(WNOWAIT);
}

/* Until every other process counts as silent: for two epochs, however long those are. */
static void rest(void)
{
    for (uint64_t start = tdfrt_now(); (tdfrt_now() - start) >> TDFRT_EPOCH_SHIFT < 2;)
        usleep(1000);
}

typedef void PluginRun(int round);

static void load(void)
{
    void *plugin = dlopen(value, RTLD_NOW);
    require(plugin != NULL, FAILED);
    PluginRun *plugin_run;
    void *symbol = dlsym(plugin, "plugin_run");
    memcpy(&plugin_run, &symbol, sizeof symbol);
    plugin_run(0);
}

/* From here on, the process and its children die of any system call but those that they need. */
static void confine(void)
{
    static const uint32_t allowed[] = {
        SYS_exit, SYS_exit_group, SYS_clock_gettime, /* where there is no vDSO */
    };
    struct sock_filter filter[2 * COUNT_OF(allowed) + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_filter *next = filter + 1;
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowed[i], 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    *next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    struct sock_fprog program = {COUNT_OF(filter), filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
            CANNOT);
}

static void perform(const char *step)
{
    static const struct {
        const char *name;
        void (*action)(void);
    } steps[] = {
        {"say", say},
        {"busy", busy},
        {"noise", noise},
        {"exit", leave},
        {"_exit", leave_abruptly},
        {"die", die},
        {"fail", fail},
        {"hold", hold},
        {"wait", wait_for_children},
        {"close", close_all},
        {"outlive", outlive_parent},
        {"data", open_data},
        {"sleep", sleep_for_ever},
        {"drop", drop_root},
        {"chroot", change_root},
        {"exec", run_shell},
        {"thread", thread},
        {"handler", handler},
        {"workers", workers},
        {"zombies", zombies},
        {"rest", rest},
        {"load", load},
        {"confine", confine},
    };
    size_t length = strcspn(step, "=");
    value = step + length + (step[length] == '=');
    size_t i = 0;
    while (strlen(steps[i].name) != length || memcmp(steps[i].name, step, length) != 0)
        require(++i < COUNT_OF(steps), FAILED);
    steps[i].action();
}

static pid_t fork_without_handlers(void)
{
#if !defined(__GLIBC__) || __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
    return _Fork();
#else
    _exit(CANNOT);
#endif
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "}") != 0; i++) {
        if (!strchr(argv[i], '{')) {
            perform(argv[i]);
            continue;
        }
        pid_t self = getpid();
        pid_t child = *argv[i] == '_' ? fork_without_handlers() : fork();
        require(child >= 0, FAILED);
        if (!child)
            parent = self;
        for (int depth = 1; child && depth > 0;) {
            i++;
            depth += (strchr(argv[i], '{') != NULL) - (*argv[i] == '}');
        }
    }
    return 0;
}
