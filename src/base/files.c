#include "base/files.h"

#include "base/bounds.h"
#include "base/map.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

static int read_to_end(int descriptor, Buffer *contents)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (status.st_size > MAX_FILE_SIZE)
        return EFBIG;
    buffer_reserve(contents, (size_t)status.st_size + READ_SIZE);
    for (;;) {
        char *end = buffer_reserve(contents, READ_SIZE);
        ssize_t got = read(descriptor, end, contents->capacity - contents->length - 1);
        if (got <= 0)
            return got < 0 ? errno : 0;
        contents->length += (size_t)got;
        if (contents->length > MAX_FILE_SIZE)
            return EFBIG;
    }
}

bool read_descriptor(int descriptor, Buffer *contents)
{
    errno = read_to_end(descriptor, contents);
    return errno == 0;
}

bool read_file(const char *path, Buffer *contents)
{
    contents->length = 0;
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    int error = read_to_end(descriptor, contents);
    close(descriptor);
    errno = error;
    return error == 0;
}

bool write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

int open_scratch_file(const Reporter *reporter)
{
    const char *directory = getenv("TMPDIR");
    Buffer path = {0};
    buffer_format(&path, "%s/tdfc.XXXXXX", directory && *directory ? directory : "/tmp");
    int descriptor = mkstemp(path.data);
    if (descriptor < 0)
        report_errno(reporter, "create", path.data);
    else
        unlink(path.data);
    buffer_free(&path);
    return descriptor;
}

bool copy_stream(int from, int to)
{
    char bytes[READ_SIZE];
    for (;;) {
        ssize_t got = read(from, bytes, sizeof bytes);
        if (got <= 0)
            return got == 0;
        if (!write_all(to, bytes, (size_t)got))
            return false;
    }
}

bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_directory(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_join(Arena *arena, const char *directory, const char *name)
{
    if (*name == '/' || same_text(directory, "."))
        return name;
    const char *separator = ends_with_any_case(directory, "/") ? "" : "/";
    return arena_format(arena, "%s%s%s", directory, separator, name);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool has_suffix(const char *name, const char *const *suffixes)
{
    while (*suffixes && !ends_with_any_case(name, *suffixes))
        suffixes++;
    return *suffixes != NULL;
}

static bool first_visit(Map *visited, const FTSENT *entry)
{
    uint64_t identity[] = {entry->fts_statp->st_dev, entry->fts_statp->st_ino};
    return map_mark(visited, identity, sizeof identity);
}

static bool is_failure(const FTSENT *entry, FileSearch search)
{
    if (entry->fts_info != FTS_DNR && entry->fts_info != FTS_ERR && entry->fts_info != FTS_NS)
        return false;
    if (entry->fts_level == FTS_ROOTLEVEL)
        return true;
    return !search.tolerant && entry->fts_errno != ENOENT && entry->fts_errno != ELOOP;
}

bool find_files(Arena *arena, const char *root, FileSearch search, const Reporter *reporter,
                StringList *found)
{
    char *const roots[] = {arena_copy(arena, root, strlen(root)), NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return report_errno(reporter, "search", root);

    bool complete = true;
    Map visited = {.arena = arena};
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool below = entry->fts_level > FTS_ROOTLEVEL;
        if (below && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_D) {
            if ((below && search.shallow) || !first_visit(&visited, entry))
                fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F) {
            const char *path = entry->fts_path + (starts_with(entry->fts_path, "./") ? 2 : 0);
            if (has_suffix(path, search.suffixes) && first_visit(&visited, entry))
                *ARRAY_ADD(arena, found) = arena_copy(arena, path, strlen(path));
        } else if (is_failure(entry, search)) {
            errno = entry->fts_errno;
            complete = report_errno(reporter, "search", entry->fts_path);
        }
    }
    fts_close(walk);
    return complete;
}
