/* Finding and reading files. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/buffer.h"
#include "base/reporter.h"
#include "base/system.h"

#include <stdbool.h>

/*
 * Replaces the buffer's contents with those of a file or pipe. On failure errno says why, and is
 * EFBIG past MAX_FILE_SIZE.
 */
bool read_file(const char *path, Buffer *contents);

/* The same for the rest of an open one, which it adds to the buffer. */
bool read_descriptor(int descriptor, Buffer *contents);

/* Reads once, and gets 0 bytes at the end; or fails with errno set. */
bool read_some(int descriptor, void *bytes, size_t room, size_t *got);
/* Writes all the bytes, or fails with errno set. */
bool write_all(int descriptor, const void *bytes, size_t size);

/* A descriptor of a temporary file without a name, or -1 after a report. */
int open_scratch_file(const Reporter *reporter);
/* Copies the rest of one descriptor to another, or fails with errno set. */
bool copy_stream(int from, int to);

bool is_directory(const char *path);
bool is_regular_file(const char *path);
/* Whether both paths exist and lead to the same file. */
bool same_file(const char *a, const char *b);

const char *path_name(const char *path);
/* "." for a bare name. */
const char *path_directory(Arena *arena, const char *path);
/* `name` alone if it has a root or the directory is ".". */
const char *path_join(Arena *arena, const char *directory, const char *name);

typedef struct FileSearch {
    const char *const *suffixes; /* in any letter case; the list ends with NULL */
    bool shallow;                /* leave subdirectories out */
    bool tolerant;               /* pass over what cannot be examined */
} FileSearch;

/*
 * Adds the matching regular files below `root`, in byte order of their names. It follows symbolic
 * links but enters a directory only once, and passes over hidden entries and any that vanish.
 * Returns false after a report.
 */
bool find_files(Arena *arena, const char *root, FileSearch search, const Reporter *reporter,
                StringList *found);

#endif
