/* Drains a process that runs by itself, until it ends or a signal ends the recording. */
#include "base/files.h"
#include "base/text.h"
#include "cli/record.h"
#include "decode/control/probe.h"

#include <glob.h>

#define CENSUS_INTERVAL_NS (5 * NS_PER_SECOND)

enum { MOST_NAMED = 20 };

/* Looks for children that record into files of their own, as they do with TDF_TRACE_FILE. */
typedef struct Census {
    const Trace *trace;
    Map named;
    int64_t due_ns;
} Census;

static void name_own_traces(Census *census, Arena *arena, uint32_t pid)
{
    for (size_t i = 0; i < census->trace->processes.count; i++)
        if (census->trace->processes.items[i]->pid == pid)
            return;
    MappedTraces mapped;
    if (!find_mapped_traces(arena, pid, &mapped))
        return;
    for (size_t i = 0; i < mapped.paths.count && census->named.count < MOST_NAMED; i++) {
        const char *path = mapped.paths.items[i];
        if (!same_file(path, census->trace->path) && map_mark(&census->named, path, strlen(path)))
            complain("the child %u records into %s, which is not drained; with TDF_TRACE_DIR, "
                     "forked workers share one trace",
                     pid, path);
    }
}

static void take_census(Census *census)
{
    Arena arena = {0};
    Buffer children = {0};
    glob_t lists = {0};
    glob(arena_format(&arena, "/proc/%u/task/*/children", census->trace->processes.items[0]->pid),
         GLOB_NOSORT, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        const char *cursor =
            read_file(lists.gl_pathv[i], &children) ? buffer_string(&children) : "";
        for (uint64_t pid; scan_number(&cursor, INT32_MAX, &pid); cursor += strspn(cursor, " "))
            name_own_traces(census, &arena, (uint32_t)pid);
    }
    globfree(&lists);
    buffer_free(&children);
    arena_free(&arena);
    census->due_ns = monotonic_ns() + CENSUS_INTERVAL_NS;
}

Status record_process(Recording *recording, const char *path)
{
    for (int number = 1; number < SIGRTMIN; number++)
        if (ends_recording(number))
            sigaddset(&recording->awaited, number);
    sigprocmask(SIG_BLOCK, &recording->awaited, NULL);
    Status status = STATUS_OK;
    Drain *drain = drain_open(&recording->repository, path, &recording->tally, &status);
    if (!drain)
        return status;
    Census census = {drain_trace(drain), {.arena = recording->arena}, 0};
    for (bool is_stopped = false; !is_stopped && drain_poll(drain);) {
        is_stopped = pause_recording(recording, drain_due_ns(drain), &(siginfo_t){0});
        if (is_stopped || census.due_ns <= monotonic_ns())
            take_census(&census);
    }
    bool was_read = drain_close(drain);
    recover_pools(recording);
    repository_trim(&recording->repository);
    print_tally(recording);
    return was_read && !recording->repository.error ? STATUS_OK : STATUS_FAILURE;
}
