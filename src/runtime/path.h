/*
 * Paths, built without printf, since a forked child may make its file in a signal handler. One is
 * too large for such a handler's stack, so they are static, under the recorder's lock.
 */
#ifndef RUNTIME_PATH_H
#define RUNTIME_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What does not fit is left out. tdfrt__leaves_room tells of that. */
typedef struct Path {
    char text[PATH_MAX];
    size_t length;
} Path;

static inline void cut_path(Path *path, size_t length)
{
    path->text[path->length = length] = '\0';
}

void tdfrt__add_text(Path *path, const char *text);
void tdfrt__add_number(Path *path, const char *prefix, uint64_t number);
/* Whether any suffix of ours will fit. If not, it sets errno. */
bool tdfrt__leaves_room(const Path *path);

/* For a pattern, a % in the working directory is doubled. Fails with errno set. */
bool tdfrt__make_absolute(Path *path, const char *name, bool is_pattern);
/*
 * %p is the process id, and %% a percent sign. With `own`, a pattern without %p gets .pidN added.
 */
void tdfrt__expand_pattern(Path *path, const char *pattern, bool own);

#endif
