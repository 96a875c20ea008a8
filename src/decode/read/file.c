#include "decode/read/file.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each thread that reads may have one more open. */
enum { SPARE_DESCRIPTORS = 16, SHELF_ALIGNMENT = 4096 };

static void note_failure(TraceFile *file)
{
    atomic_compare_exchange_strong(&file->error, &(int){0}, errno);
}

static size_t read_from(int descriptor, TraceFile *file, uint64_t offset, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && offset <= INT64_MAX - size) {
        ssize_t got = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (got < 0)
            note_failure(file);
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

/* Not every C library has statx, so this is the kernel's struct, as far as it is needed. */
typedef struct KernelStatx {
    uint32_t mask;
    uint32_t before_birth[19];
    uint64_t birth_seconds;
    uint32_t birth_ns;
    uint32_t after_birth[41];
} KernelStatx;

static uint64_t birth_of(int descriptor, const char *path)
{
    enum { HAS_BIRTH = 0x800 };
    _Static_assert(sizeof(KernelStatx) == 256, "the kernel fills all of it");
    KernelStatx about = {0};
    syscall(SYS_statx, descriptor, path, AT_EMPTY_PATH, HAS_BIRTH, &about);
    return about.mask & HAS_BIRTH ? about.birth_seconds * 1000000000 + about.birth_ns : 0;
}

/* Of an open file, or with AT_FDCWD of a path. It is zeros if there is no such file. */
static Inode inode_of(int descriptor, const char *path)
{
    struct stat about;
    if (fstatat(descriptor, path, &about, AT_EMPTY_PATH) != 0)
        return (Inode){0};
    return (Inode){about.st_dev, about.st_ino, birth_of(descriptor, path)};
}

static bool same_inode(Inode a, Inode b)
{
    return a.device == b.device && a.number == b.number && a.birth_ns == b.birth_ns;
}

static size_t read_by_path(TraceFile *file, uint64_t offset, char *bytes, size_t size)
{
    if (file->why_gone)
        return 0;
    int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        if (errno == ENOENT)
            file->why_gone = "the file was removed while it was read";
        else
            note_failure(file);
        return 0;
    }
    size_t got = 0;
    if (same_inode(inode_of(descriptor, ""), file->inode))
        got = read_from(descriptor, file, offset, bytes, size);
    else
        file->why_gone = "the file was replaced while it was read";
    close(descriptor);
    return got;
}

static size_t read_from_shelf(TraceFile *file, uint64_t offset, char *bytes, size_t size)
{
    uint64_t left = offset < file->shelf_size ? file->shelf_size - offset : 0;
    return read_from(file->shelf->copies, file, file->shelf_offset + offset, bytes,
                     size < left ? size : (size_t)left);
}

TraceFile excerpt_file(const FileExcerpt *excerpt, uint64_t size)
{
    return (TraceFile){
        .path = excerpt->whole->path, .descriptor = -1, .excerpt = excerpt, .size = size};
}

static int compare_with_part(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const FilePart *part = item;
    return offset < part->start ? -1 : offset - part->start >= part->size;
}

const FilePart *excerpt_part(const FileExcerpt *excerpt, uint64_t offset)
{
    return excerpt->parts.count ? bsearch(&offset, excerpt->parts.items, excerpt->parts.count,
                                          sizeof(FilePart), compare_with_part)
                                : NULL;
}

const TraceFile *whole_of(const TraceFile *file, uint64_t *offset)
{
    for (; file->excerpt; file = file->excerpt->whole) {
        const FilePart *part = excerpt_part(file->excerpt, *offset);
        *offset = part ? part->source + (*offset - part->start) : file->excerpt->whole->size;
    }
    return file;
}

// NOLINTBEGIN(misc-no-recursion): as deep as excerpts of excerpts go, which is two
static size_t read_excerpt(const FileExcerpt *excerpt, uint64_t offset, char *bytes, size_t size)
{
    size_t done = 0;
    if (offset < excerpt->head_size) {
        done = excerpt->head_size - offset < size ? excerpt->head_size - (size_t)offset : size;
        memcpy(bytes, excerpt->head + offset, done);
    }
    for (const FilePart *part; done < size && (part = excerpt_part(excerpt, offset + done));) {
        uint64_t within = offset + done - part->start;
        size_t wanted =
            part->size - within < size - done ? (size_t)(part->size - within) : size - done;
        size_t got = read_at(excerpt->whole, part->source + within, bytes + done, wanted);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

size_t read_at(TraceFile *file, uint64_t offset, void *bytes, size_t size)
{
    size_t got = file->descriptor >= 0 ? read_from(file->descriptor, file, offset, bytes, size)
                 : file->excerpt       ? read_excerpt(file->excerpt, offset, bytes, size)
                 : file->shelf         ? read_from_shelf(file, offset, bytes, size)
                                       : read_by_path(file, offset, bytes, size);
    if (got < size)
        memset((char *)bytes + got, 0, size - got);
    return got;
}

static uint64_t hole_in_excerpt(const FileExcerpt *excerpt, uint64_t offset)
{
    const FilePart *part = excerpt_part(excerpt, offset);
    if (!part)
        return 0;
    uint64_t within = offset - part->start;
    uint64_t hole = hole_size(excerpt->whole, part->source + within);
    return hole < part->size - within ? hole : part->size - within;
}

uint64_t hole_size(const TraceFile *file, uint64_t offset)
{
    if (file->excerpt)
        return hole_in_excerpt(file->excerpt, offset);
    off_t data = lseek(file->descriptor, (off_t)offset, SEEK_DATA);
    if (data < 0)
        return errno == ENXIO && offset < file->size ? file->size - offset : 0;
    return (uint64_t)data > offset ? (uint64_t)data - offset : 0;
}
// NOLINTEND(misc-no-recursion)

/* A pool is mostly holes, and they stay holes. */
static bool copy_sparsely(int from, int to, uint64_t offset)
{
    off_t start = 0;
    while ((start = lseek(from, start, SEEK_DATA)) >= 0) {
        off_t end = lseek(from, start, SEEK_HOLE);
        if (end < 0 || lseek(to, (off_t)offset + start, SEEK_SET) < 0)
            return false;
        while (start < end)
            if (sendfile(to, from, &start, (size_t)(end - start)) <= 0)
                return false;
    }
    return errno == ENXIO;
}

static bool copy_to_shelf(Shelf *shelf, TraceFile *file, const Reporter *reporter)
{
    if (!shelf->has_copies && (shelf->copies = open_scratch_file(reporter)) < 0)
        return false;
    shelf->has_copies = true;
    off_t size = lseek(file->descriptor, 0, SEEK_END);
    file->shelf = shelf;
    file->shelf_offset = shelf->size;
    file->shelf_size = size > 0 ? (uint64_t)size : 0;
    shelf->size += (file->shelf_size + SHELF_ALIGNMENT - 1) / SHELF_ALIGNMENT * SHELF_ALIGNMENT;
    return (ftruncate(shelf->copies, (off_t)shelf->size) == 0 &&
            copy_sparsely(file->descriptor, shelf->copies, file->shelf_offset)) ||
           report_errno(reporter, "write a temporary copy of", file->path);
}

bool shelve_file(Shelf *shelf, TraceFile *file, const Reporter *reporter)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (shelf->kept_open == 0 || shelf->kept_open + SPARE_DESCRIPTORS < limit.rlim_cur / 2) {
        shelf->kept_open++;
        return true;
    }
    /* No path leads to the copy of a pipe, of a gzipped file or of a running trace. */
    file->inode = inode_of(file->descriptor, "");
    bool is_kept = same_inode(file->inode, inode_of(AT_FDCWD, file->path)) ||
                   copy_to_shelf(shelf, file, reporter);
    close(file->descriptor);
    file->descriptor = -1;
    return is_kept;
}

void shelf_close(Shelf *shelf)
{
    if (shelf->has_copies)
        close(shelf->copies);
}
