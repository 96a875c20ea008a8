/* A trace's file. It is read with pread, never mapped, so one that shrinks is only damaged. */
#ifndef DECODE_READ_FILE_H
#define DECODE_READ_FILE_H

#include "base/memory.h"
#include "base/reporter.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* A new file often gets the inode of one that was just removed, so its birth counts too. */
typedef struct Inode {
    uint64_t device;
    uint64_t number;
    uint64_t birth_ns; /* 0 if the file system does not say */
} Inode;

typedef struct FilePart {
    uint64_t start; /* in the excerpt */
    uint64_t size;
    uint64_t source; /* in the whole */
} FilePart;

/* Parts of a file that are read as a file of their own, after any bytes of the head. */
typedef struct FileExcerpt {
    struct TraceFile *whole;
    const char *head;
    size_t head_size;
    ARRAY_OF(FilePart) parts; /* by rising start, none empty; a read ends at a gap */
} FileExcerpt;

/* Zero-initialise it, except for the descriptor. */
typedef struct TraceFile {
    const char *path;
    int descriptor; /* -1 once it is shelved, and for an excerpt */
    const FileExcerpt *excerpt;
    uint64_t size;
    uint64_t disk_size; /* less if it is gzipped or sparse; 0 if it is not known */
    atomic_int error;   /* of the first read that failed, or 0 */
    /* Once shelved, it is opened for each read, or else it is a part of the shelf's file. */
    Inode inode;
    _Atomic(const char *) why_gone; /* NULL while its path leads to it */
    const struct Shelf *shelf;
    uint64_t shelf_offset;
    uint64_t shelf_size;
} TraceFile;

/*
 * Returns how many bytes there were. The rest is zeroed. A failure is kept in the file. Any thread
 * may call it.
 */
size_t read_at(TraceFile *file, uint64_t offset, void *bytes, size_t size);
/*
 * How many bytes from the offset on are known to be zeros without reading them. A search passes
 * over those, since a small file may claim any size.
 */
uint64_t hole_size(const TraceFile *file, uint64_t offset);

static inline bool is_zeros(const void *bytes, size_t size)
{
    const char *first = bytes;
    return size == 0 || (*first == 0 && memcmp(first, first + 1, size - 1) == 0);
}

TraceFile excerpt_file(const FileExcerpt *excerpt, uint64_t size);
/* The one that holds the offset, or NULL. */
const FilePart *excerpt_part(const FileExcerpt *excerpt, uint64_t offset);
/* The file that holds an excerpt, or else the file itself. The offset becomes one in that. */
const TraceFile *whole_of(const TraceFile *file, uint64_t *offset);

/* Lets any number of files do with half of the process's descriptors. Zero-initialise it. */
typedef struct Shelf {
    size_t kept_open;
    bool has_copies;
    int copies; /* a scratch file for those that no path leads to */
    uint64_t size;
} Shelf;

/*
 * For a file of which only read_at is needed from now on. The first ones stay open, since they are
 * the oldest of a directory, which a recording may remove. Returns false after a report.
 */
bool shelve_file(Shelf *shelf, TraceFile *file, const Reporter *reporter);
void shelf_close(Shelf *shelf);

#endif
