/*
 * Starts a program, and drains every trace that it makes.
 *
 * TDF_TRACE_DIR sends them to a private directory in memory. Forked workers share a pool there, and
 * each traced program that is executed adds its own, which is removed as soon as its run is over.
 * tdfc adopts the program's orphans, so it knows how a daemon ended too.
 *
 * The recording ends when the program has ended and no pool is left. A process that is still there
 * may be about to start a traced program, or may never do so and never end; it gets a short time.
 */
#include "base/files.h"
#include "base/text.h"
#include "cli/child.h"
#include "cli/record.h"

#include <stdlib.h>
#include <sys/resource.h>

#define GRACE_NS (2 * NS_PER_SECOND)

typedef struct Launch {
    Recording *recording;
    Child child;
    Pools pools;
    ARRAY_OF(Drain *) drains;
    bool has_found_pool;
    int64_t active_ns; /* when the program or a pool was last there */
} Launch;

static void set_environment(const Launch *launch, const char *selection)
{
    const char *inherited = getenv("TDF_TRACE");
    if (selection || !inherited || !*inherited)
        setenv("TDF_TRACE", selection ? selection : "all", true);
    setenv("TDF_TRACE_DIR", launch->pools.path, true);
    setenv("TDF_TRACE_KEEP", "1000000", true); /* no run may remove one that is yet to be drained */
    unsetenv("TDF_TRACE_FILE");
}

/* Each running pool takes two descriptors. The program keeps its own limit. */
static void allow_many_pools(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool find_ending(void *child, uint32_t pid, int *wait_status)
{
    return child_find_exit(child, (pid_t)pid, wait_status);
}

/* Returns false once its run is over, and it is closed. */
static bool poll_pool(Launch *launch, Drain *drain)
{
    if (drain_poll(drain))
        return true;
    remove_pool(&launch->pools, drain_trace(drain)->path);
    drain_close(drain);
    return false;
}

static void poll_known_pools(Launch *launch, bool even_if_early)
{
    size_t left = 0;
    for (size_t i = 0; i < launch->drains.count; i++) {
        Drain *drain = launch->drains.items[i];
        if ((!even_if_early && drain_due_ns(drain) > monotonic_ns()) || poll_pool(launch, drain))
            launch->drains.items[left++] = drain;
    }
    launch->drains.count = left;
}

static bool is_new_pool(const Launch *launch, const char *name)
{
    for (size_t i = 0; i < launch->drains.count; i++)
        if (same_text(name, path_name(drain_trace(launch->drains.items[i])->path)))
            return false;
    return is_pool_name(name);
}

static void poll_new_pools(Launch *launch)
{
    Recording *recording = launch->recording;
    Arena paths = {0};
    rewinddir(launch->pools.entries);
    for (const struct dirent *entry; (entry = readdir(launch->pools.entries));) {
        if (!is_new_pool(launch, entry->d_name))
            continue;
        launch->has_found_pool = true;
        const char *path = path_join(&paths, launch->pools.path, entry->d_name);
        Drain *drain = drain_open(&recording->repository, path, &recording->tally, &(Status){0});
        if (!drain) {
            remove_pool(&launch->pools, path);
            continue;
        }
        tail_ask_endings(drain_tail(drain), find_ending, &launch->child);
        if (poll_pool(launch, drain))
            *ARRAY_ADD(recording->arena, &launch->drains) = drain;
    }
    arena_free(&paths);
}

/* A program makes its pool as it is loaded, so at first the directory is looked at often. */
static int64_t next_round_ns(const Launch *launch, int64_t started_ns)
{
    int64_t now = monotonic_ns();
    int64_t due = now + (now - started_ns < LONGEST_PAUSE_NS ? now - started_ns : LONGEST_PAUSE_NS);
    for (size_t i = 0; i < launch->drains.count; i++)
        if (drain_due_ns(launch->drains.items[i]) < due)
            due = drain_due_ns(launch->drains.items[i]);
    return due;
}

/* Only a program that had ended before the directory was read can have left no pool unseen. */
static bool is_over(Launch *launch, bool had_ended)
{
    if (!had_ended || launch->drains.count) {
        launch->active_ns = monotonic_ns();
        return false;
    }
    return !launch->child.has_descendants || monotonic_ns() - launch->active_ns > GRACE_NS;
}

static void drain_program(Launch *launch)
{
    int64_t started_ns = launch->active_ns = monotonic_ns();
    for (bool is_stopped = false;;) {
        poll_known_pools(launch, child_reap(&launch->child));
        bool had_ended = launch->child.has_ended;
        poll_new_pools(launch);
        if (is_stopped || is_over(launch, had_ended))
            break;
        siginfo_t received;
        if (!pause_recording(launch->recording, next_round_ns(launch, started_ns), &received))
            continue;
        if (launch->child.has_ended)
            is_stopped = ends_recording(received.si_signo);
        else if (received.si_signo != SIGCHLD)
            child_forward(&launch->child, &received);
    }
    for (size_t i = 0; i < launch->drains.count; i++)
        drain_close(launch->drains.items[i]);
}

int record_program(Recording *recording, char *const *words, const char *selection)
{
    child_add_signals(&recording->awaited);
    sigaddset(&recording->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &recording->awaited, NULL);
    Launch launch = {.recording = recording};
    recover_pools(recording);
    if (!make_pools(recording, &launch.pools))
        return STATUS_FAILURE;
    set_environment(&launch, selection);
    if (child_start(&launch.child, words)) {
        allow_many_pools();
        drain_program(&launch);
        repository_trim(&recording->repository);
        if (launch.has_found_pool)
            print_tally(recording);
        else
            complain("%s has made no trace; is it linked with libtdfrt, and does it get TDF_TRACE?",
                     words[0]);
    }
    remove_pools(&launch.pools);
    return launch.child.exit_status;
}
