#include "decode/control/probe.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/read/trace.h"
#include "format/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_recording_process(TraceFile *file, const PoolHeader *header)
{
    Region slots = header->regions[REGION_PROCESSES];
    for (uint32_t i = 0; i < slots.count && i < MAX_SLOTS; i++) {
        ProcessSlot slot;
        read_at(file, slots.offset + (uint64_t)i * slots.entry_size, &slot, sizeof slot);
        if (tdfrt__is_recording(&header->identity, &slot, false))
            return true;
    }
    return (header->flags & POOL_LOCK_IS_LOST) && tdfrt__is_mapped(&header->identity);
}

static Probe probe_open_file(TraceFile *file, const struct stat *about)
{
    PoolHeader header;
    read_at(file, 0, &header, sizeof header);
    if (memcmp(header.preamble.magic, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0)
        return (Probe){.state = PROBE_NOT_NATIVE};
    bool is_pool =
        header.preamble.byte_order == TRACE_BYTE_ORDER_MARK && header.preamble.oldest_reader > 1;
    bool runs = tdfrt__is_locked(file->descriptor) ||
                (is_pool && header.state == STATE_RECORDING &&
                 header.identity.inode == about->st_ino && has_recording_process(file, &header));
    ProbeState state = runs ? PROBE_RUNNING : PROBE_FINISHED;
    if (!is_pool)
        return (Probe){.state = state, .start_ns = (uint64_t)about->st_mtime * 1000000000};
    return (Probe){state, header.start.wall_ns, header.parent_file, header.first_file};
}

Probe probe_trace(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return (Probe){.state = PROBE_UNREADABLE};
    if (!S_ISREG(about.st_mode))
        return (Probe){.state = PROBE_NOT_NATIVE};
    TraceFile file = {.descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (file.descriptor < 0)
        return (Probe){.state = PROBE_UNREADABLE};
    Probe probe = probe_open_file(&file, &about);
    close(file.descriptor);
    return probe;
}

/* A line of /proc/PID/maps. */
typedef struct Mapping {
    uint64_t begin;
    uint64_t end;
    uint64_t inode;
    const char *name;
} Mapping;

/* A trace is mapped from its start, shared and writable. */
static bool parse_mapping(char *line, Mapping *mapping)
{
    static const char access[] = " rw-s 00000000 ";
    line[strcspn(line, "\n")] = '\0';
    mapping->begin = strtoull(line, &line, 16);
    mapping->end = strtoull(line + (*line == '-'), &line, 16);
    if (!starts_with(line, access))
        return false;
    line += strlen(access);
    mapping->inode = strtoull(line + strcspn(line, " "), &line, 10);
    mapping->name = line + strspn(line, " ");
    return *mapping->name == '/';
}

static bool has_inode(const char *path, uint64_t inode)
{
    struct stat about;
    return stat(path, &about) == 0 && about.st_ino == inode;
}

/* A file that got its name by a link goes on showing its first name, as deleted. */
static const char *find_by_inode(Arena *arena, const char *path, uint64_t inode)
{
    if (has_inode(path, inode))
        return path;
    StringList siblings = {0};
    FileSearch search = {.suffixes = (const char *[]){"", NULL}, .shallow = true, .tolerant = true};
    if (strstr(path_name(path), TEMPORARY_MARK))
        find_files(arena, path_directory(arena, path), search, NULL, &siblings);
    for (size_t i = 0; i < siblings.count; i++)
        if (has_inode(siblings.items[i], inode))
            return siblings.items[i];
    return NULL;
}

/* The last way reaches even a deleted file, but only for a privileged caller. */
static const char *path_of(Arena *arena, uint32_t pid, const Mapping *mapping)
{
    const char *path = find_by_inode(arena, mapping->name, mapping->inode);
    if (!path)
        path = find_by_inode(arena, arena_format(arena, "/proc/%u/root%s", pid, mapping->name),
                             mapping->inode);
    return path ? path
                : arena_format(arena, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
                               mapping->begin, mapping->end);
}

static bool is_anonymous(const Mapping *mapping)
{
    return starts_with(mapping->name, "/dev/zero") || starts_with(mapping->name, "/SYSV") ||
           starts_with(mapping->name, "/memfd:") || starts_with(mapping->name, "/[");
}

bool find_mapped_traces_among(Arena *arena, uint32_t pid, const Map *inodes, MappedTraces *found)
{
    *found = (MappedTraces){0};
    FILE *maps = fopen(arena_format(arena, "/proc/%u/maps", pid), "re");
    if (!maps) {
        errno = errno == ENOENT ? ESRCH : errno;
        return false;
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        Mapping mapping;
        if (!parse_mapping(line, &mapping) || is_anonymous(&mapping) ||
            (inodes && !map_find(inodes, &mapping.inode, sizeof mapping.inode)))
            continue;
        mapping.name = arena_copy(arena, mapping.name, strlen(mapping.name));
        const char *path = path_of(arena, pid, &mapping);
        Probe probe = probe_trace(path);
        if (probe.state == PROBE_UNREADABLE) {
            found->unreachable = mapping.name;
            found->error = errno;
        } else if (probe.state != PROBE_NOT_NATIVE) {
            *ARRAY_ADD(arena, &found->paths) = path;
            *ARRAY_ADD(arena, &found->sizes) = mapping.end - mapping.begin;
        }
    }
    free(line);
    fclose(maps);
    return true;
}

bool find_mapped_traces(Arena *arena, uint32_t pid, MappedTraces *found)
{
    return find_mapped_traces_among(arena, pid, NULL, found);
}
