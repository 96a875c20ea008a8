#include "base/files.h"

#include "base/bounds.h"
#include "base/map.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, LARGE_FILE_SIZE = 192 << 10, LARGEST_TRANSFER = 1 << 30 };

/* Windows takes no size_t, and macOS refuses more than INT_MAX. */
static unsigned transfer_size(size_t wanted)
{
    return wanted < LARGEST_TRANSFER ? (unsigned)wanted : LARGEST_TRANSFER;
}

bool read_some(int descriptor, void *bytes, size_t room, size_t *got)
{
    ssize_t count = read(descriptor, bytes, transfer_size(room));
    *got = count > 0 ? (size_t)count : 0;
    return count >= 0;
}

static int read_to_end(int descriptor, Buffer *contents)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (status.st_size > MAX_FILE_SIZE)
        return EFBIG;
    if (status.st_size > LARGE_FILE_SIZE)
        expect_much_memory();
    buffer_reserve(contents, (size_t)status.st_size + READ_SIZE);
    for (;;) {
        char *end = buffer_reserve(contents, READ_SIZE);
        size_t got;
        if (!read_some(descriptor, end, contents->capacity - contents->length - 1, &got))
            return errno;
        if (got == 0)
            return 0;
        contents->length += got;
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
        return same_text(path, STANDARD_INPUT) && read_descriptor(STDIN_FILENO, contents);
    int error = read_to_end(descriptor, contents);
    close(descriptor);
    errno = error;
    return error == 0;
}

bool write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, transfer_size(size - done));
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
    for (size_t got; read_some(from, bytes, sizeof bytes, &got) && write_all(to, bytes, got);)
        if (got == 0)
            return true;
    return false;
}

bool is_directory(const char *path)
{
    FileFacts facts;
    return examine_file(path, &facts) && facts.is_directory;
}

bool is_regular_file(const char *path)
{
    FileFacts facts;
    return examine_file(path, &facts) && facts.is_regular;
}

bool same_file(const char *a, const char *b)
{
    FileFacts first;
    FileFacts second;
    return examine_file(a, &first) && examine_file(b, &second) &&
           memcmp(first.identity, second.identity, sizeof first.identity) == 0;
}

const char *path_name(const char *path)
{
    path += path_root_length(path);
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_directory(Arena *arena, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    if (length == 0)
        return ".";
    return arena_copy(arena, path, length - (length > path_root_length(path)));
}

const char *path_join(Arena *arena, const char *directory, const char *name)
{
    if (path_root_length(name) || same_text(directory, "."))
        return name;
    bool is_bare_drive = path_root_length(directory) == 2 && !directory[2];
    const char *separator = is_bare_drive || ends_with_any_case(directory, "/") ? "" : "/";
    return arena_format(arena, "%s%s%s", directory, separator, name);
}

typedef struct Walk {
    Arena *arena;
    FileSearch search;
    const Reporter *reporter;
    StringList *found;
    Map visited; /* the identities of directories, and of the files found */
} Walk;

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Those that are not hidden, in byte order; or fails with errno set. */
static bool list_names(Arena *arena, const char *path, StringList *names)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            *ARRAY_ADD(arena, names) = arena_copy(arena, entry->d_name, strlen(entry->d_name));
    closedir(directory);
    ARRAY_SORT(names, compare_names);
    return true;
}

static bool has_suffix(const char *name, const char *const *suffixes)
{
    while (*suffixes && !ends_with_any_case(name, *suffixes))
        suffixes++;
    return *suffixes != NULL;
}

/* Goes by errno, and returns false after a report. */
static bool may_pass_over(const Walk *walk, const char *path, bool is_root)
{
    return (!is_root && (walk->search.tolerant || errno == ENOENT || errno == ELOOP)) ||
           report_errno(walk->reporter, "search", path);
}

/* The system's limit on the length of a path bounds the recursion. */
static bool visit(Walk *walk, const char *path, bool is_root)
{
    FileFacts facts;
    if (!examine_file(path, &facts))
        return may_pass_over(walk, path, is_root);
    bool is_wanted = facts.is_directory
                         ? is_root || !walk->search.shallow
                         : facts.is_regular && has_suffix(path, walk->search.suffixes);
    if (!is_wanted || !map_mark(&walk->visited, facts.identity, sizeof facts.identity))
        return true;
    if (facts.is_regular) {
        path += starts_with(path, "./") ? 1 + strspn(path + 1, "/") : 0;
        *ARRAY_ADD(walk->arena, walk->found) = arena_copy(walk->arena, path, strlen(path));
        return true;
    }
    Arena scratch = {0};
    StringList names = {0};
    bool complete = list_names(&scratch, path, &names) || may_pass_over(walk, path, is_root);
    for (size_t i = 0; i < names.count; i++)
        complete &= visit(walk, path_join(&scratch, path, names.items[i]), false);
    arena_free(&scratch);
    return complete;
}

bool find_files(Arena *arena, const char *root, FileSearch search, const Reporter *reporter,
                StringList *found)
{
    Walk walk = {arena, search, reporter, found, {.arena = arena}};
    return visit(&walk, root, true);
}
