#include "cli/running.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "decode/control/probe.h"
#include "format/trace.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_NAMED = 20 };

uint32_t operand_pid(const char *operand)
{
    uint64_t pid;
    return access(operand, F_OK) != 0 && parse_number(operand, INT32_MAX, &pid) ? (uint32_t)pid : 0;
}

static const char *fail_with(Status *status, Status failure)
{
    *status = failure;
    return NULL;
}

static const char *only_one(const StringList *paths, const char *holder, Status *status)
{
    if (paths->count == 1)
        return paths->items[0];
    complain("%s has %zu running traces; name one of them:", holder, paths->count);
    for (size_t i = 0; i < paths->count && i < MOST_NAMED; i++)
        complain("  %s", paths->items[i]);
    if (paths->count > MOST_NAMED)
        complain("  and %zu more", paths->count - MOST_NAMED);
    return fail_with(status, STATUS_FAILURE);
}

static const char *trace_of_process(Arena *arena, uint32_t pid, Status *status)
{
    MappedTraces mapped;
    if (!find_mapped_traces(arena, pid, &mapped)) {
        if (errno == ESRCH)
            complain("there is neither a file nor a process %u", pid);
        else
            complain("cannot look into process %u: %s; name its trace instead", pid,
                     strerror(errno));
        return fail_with(status, STATUS_FAILURE);
    }
    if (mapped.paths.count)
        return only_one(&mapped.paths, arena_format(arena, "process %u", pid), status);
    if (mapped.unreachable) {
        complain("cannot read %s, which may be the trace of process %u: %s", mapped.unreachable,
                 pid, strerror(mapped.error));
        return fail_with(status, STATUS_FAILURE);
    }
    complain("process %u has no trace file; a program that is started with TDF_TRACE=none has one, "
             "unless it is in :memory:, and records nothing until it is told to",
             pid);
    return fail_with(status, STATUS_BAD_INPUT);
}

static const char *trace_in_directory(Arena *arena, const char *directory, bool takes_finished,
                                      Status *status)
{
    StringList paths = {0};
    FileSearch search = {.suffixes = (const char *[]){"", NULL}, .shallow = true};
    if (!find_files(arena, directory, search, &terminal, &paths))
        return fail_with(status, STATUS_FAILURE);
    StringList running = {0};
    const char *latest = NULL;
    const char *forbidden = NULL;
    uint64_t latest_ns = 0;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (ends_with_any_case(path, SNAPSHOT_SUFFIX) || strstr(path_name(path), TEMPORARY_MARK))
            continue;
        Probe probe = probe_trace(path);
        if (probe.state == PROBE_UNREADABLE && errno == EACCES &&
            (!forbidden || strstr(path_name(path), ".tr")))
            forbidden = path;
        if (probe.state == PROBE_RUNNING)
            *ARRAY_ADD(arena, &running) = path;
        if (probe.state == PROBE_FINISHED && probe.start_ns >= latest_ns) {
            latest = path;
            latest_ns = probe.start_ns;
        }
    }
    if (running.count)
        return only_one(&running, directory, status);
    if (forbidden && (!latest || strstr(path_name(forbidden), ".tr"))) {
        complain("cannot read %s: %s", forbidden, strerror(EACCES));
        return fail_with(status, STATUS_FAILURE);
    }
    if (latest && takes_finished)
        return latest;
    if (latest)
        complain("no trace in %s is running; the latest is %s", directory, latest);
    else
        complain("there is no trace of libtdfrt in the directory %s", directory);
    return fail_with(status, latest ? STATUS_BAD_INPUT : STATUS_FAILURE);
}

static const char *find_trace(Arena *arena, const char *operand, bool takes_finished,
                              Status *status)
{
    uint32_t pid = operand_pid(operand);
    if (pid)
        return trace_of_process(arena, pid, status);
    if (is_directory(operand))
        return trace_in_directory(arena, operand, takes_finished, status);
    ProbeState state = probe_trace(operand).state;
    if (state == PROBE_UNREADABLE) {
        report_errno(&terminal, "read", operand);
        return fail_with(status, STATUS_FAILURE);
    }
    if (state == PROBE_RUNNING || takes_finished)
        return operand;
    if (state == PROBE_FINISHED)
        complain("no running process records into %s", operand);
    else
        complain("%s is not a trace that libtdfrt writes", operand);
    return fail_with(status, STATUS_BAD_INPUT);
}

const char *find_running_trace(Arena *arena, const char *operand, Status *status)
{
    return find_trace(arena, operand, false, status);
}

const char *find_running_or_latest_trace(Arena *arena, const char *operand, Status *status)
{
    return find_trace(arena, operand, true, status);
}
