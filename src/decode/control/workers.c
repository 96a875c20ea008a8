/*
 * Finds the processes of a recording, and the files that forked workers have made for themselves.
 *
 * A worker's file names the file that it left, and the one with which the recording began. The
 * candidates are the processes that run the same executable as one that has been reached. A file is
 * changed before its workers are looked for, and a worker maps its file before it takes a last look
 * at its parent's, so one of the two sees the other.
 */
#include "base/map.h"
#include "base/text.h"
#include "decode/control/control.h"
#include "decode/control/probe.h"
#include "format/liveness.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Search {
    Control *control;
    Map files;       /* the identity of each that has been tried */
    Map reached;     /* Recording, by own_file */
    Map by_inode;    /* Recording */
    Map programs;    /* the identities of their executables */
    Map placed;      /* the processes that are known to map one of the recordings */
    Pids unreadable; /* processes */
    bool has_grown;
    Status status;
} Search;

typedef struct Identity {
    uint64_t device;
    uint64_t inode;
} Identity;

static Identity identity_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (Identity){about.st_dev, about.st_ino} : (Identity){0};
}

static void reach(Search *search, const char *path)
{
    Control *control = search->control;
    Identity file = identity_of(path);
    if (!map_mark(&search->files, &file, sizeof file))
        return;
    Status status = control_file(control, path);
    search->status = worse_status(search->status, status);
    if (status != STATUS_OK)
        return;
    Recording *recording = control->recordings.items[control->recordings.count - 1];
    *map_slot(&search->reached, &recording->own_file, sizeof recording->own_file) = recording;
    *map_slot(&search->by_inode, &recording->inode, sizeof recording->inode) = recording;
    for (size_t i = 0; i < recording->pids.count; i++)
        *map_slot(&search->placed, &recording->pids.items[i], sizeof(uint32_t)) = recording;
    search->has_grown = true;
}

static void add_once(Arena *arena, Pids *pids, uint32_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == pid)
            return;
    *ARRAY_ADD(arena, pids) = pid;
}

/* Another file system may have the same inode, so the file itself is looked at. */
static Recording *recording_of(Search *search, const char *path)
{
    Identity file = identity_of(path);
    return map_find(&search->files, &file, sizeof file)
               ? map_find(&search->by_inode, &file.inode, sizeof file.inode)
               : NULL;
}

static void place(Search *search, uint32_t pid, const char *path, uint64_t mapped_size,
                  Identity program)
{
    Arena *arena = search->control->arena;
    Probe probe = probe_trace(path);
    if (probe.parent_file && (map_find(&search->reached, &probe.parent_file, sizeof(uint64_t)) ||
                              map_find(&search->reached, &probe.first_file, sizeof(uint64_t))))
        reach(search, path);
    Recording *recording = recording_of(search, path);
    if (!recording)
        return;
    *map_slot(&search->placed, &pid, sizeof pid) = recording;
    add_once(arena, &recording->pids, pid);
    if (!recording->is_shared && mapped_size < recording->file_size)
        add_once(arena, &recording->detached, pid);
    search->has_grown |=
        !recording->is_shared && map_mark(&search->programs, &program, sizeof program);
}

static void examine(Search *search, uint32_t pid)
{
    Arena *arena = search->control->arena;
    Identity program = identity_of(arena_format(arena, "/proc/%u/exe", pid));
    bool is_candidate = program.inode && map_find(&search->programs, &program, sizeof program);
    MappedTraces mapped;
    if (!find_mapped_traces_among(arena, pid, is_candidate ? NULL : &search->by_inode, &mapped)) {
        if (errno != ESRCH)
            *ARRAY_ADD(arena, &search->unreadable) = pid;
        return;
    }
    for (size_t i = 0; i < mapped.paths.count; i++)
        place(search, pid, mapped.paths.items[i], mapped.sizes.items[i], program);
    if (is_candidate && mapped.unreachable && !mapped.paths.count)
        *ARRAY_ADD(arena, &search->unreadable) = pid;
}

static void examine_all(Search *search)
{
    search->has_grown = false;
    search->unreadable.count = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        uint64_t pid;
        if (parse_number(entry->d_name, INT32_MAX, &pid))
            examine(search, (uint32_t)pid);
    }
    if (processes)
        closedir(processes);
}

/* Whether such a child has a file of its own, or is another program by now, cannot be told. */
static void name_if_worker(Search *search, uint32_t pid)
{
    char line[400];
    tdfrt__read_text(arena_format(search->control->arena, "/proc/%u/stat", pid), line, sizeof line);
    const char *name = strchr(line, '(');
    const char *rest = strrchr(line, ')');
    if (!name || !rest || strlen(rest) < strlen(") S 1") || starts_with(rest, ") Z"))
        return;
    uint32_t parent = (uint32_t)strtoul(rest + strlen(") S "), NULL, 10);
    const Recording *recording = map_find(&search->placed, &parent, sizeof parent);
    if (recording && !recording->is_shared && !map_find(&search->placed, &pid, sizeof pid))
        report_problem(search->control->reporter,
                       "warning: process %u (%.*s) cannot be looked into; if it has a trace of its "
                       "own, that was not reached",
                       pid, (int)(rest - name - 1), name + 1);
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

Status control_family(Control *control, const char *path)
{
    enum { MOST_PASSES = 8 }; /* a server may fork without end, and its new workers inherit */
    const Map empty = {.arena = control->arena};
    Search search = {.control = control,
                     .files = empty,
                     .reached = empty,
                     .by_inode = empty,
                     .programs = empty,
                     .placed = empty};
    reach(&search, path);
    for (int pass = 0; pass < MOST_PASSES && search.has_grown; pass++)
        examine_all(&search);
    for (size_t i = 0; i < search.unreadable.count; i++)
        name_if_worker(&search, search.unreadable.items[i]);
    for (size_t i = 0; i < control->recordings.count; i++)
        ARRAY_SORT(&control->recordings.items[i]->pids, compare_pids);
    return search.status;
}
