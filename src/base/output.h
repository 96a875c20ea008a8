/* Writes files so that a failure or a kill leaves the earlier contents whole. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/buffer.h"
#include "base/reporter.h"
#include "base/status.h"

#include <stdbool.h>

/* A file being written under a hidden name. Functions that fail have reported why. */
typedef struct Output {
    const char *path;
    char *temporary; /* NULL for stdout, devices and pipes, which are written directly */
    int descriptor;
    const Reporter *reporter;
} Output;

/* A path of NULL or "-" means stdout. */
bool output_open(Output *output, Arena *arena, const char *path, const Reporter *reporter);
bool output_write(const Output *output, const void *bytes, size_t size);
/* Gives the file its name if `keep` is true, or else removes it. Returns whether it was kept. */
bool output_close(Output *output, bool keep);

/* Writes one whole file, or stdout, and frees the buffer. */
Status write_output(Arena *arena, const char *path, Buffer *contents, const Reporter *reporter);

/* Files that are replaced together, once all of them have been written. */
typedef struct OutputSet {
    Arena *arena;
    const Reporter *reporter;
    ARRAY_OF(Output) staged;
    bool failed;
} OutputSet;

typedef enum Rewrite {
    REWRITE_IF_CHANGED, /* an equal file keeps its time, so that make rebuilds nothing */
    REWRITE_ALWAYS,
} Rewrite;

/* Writes the file under its hidden name, and frees the buffer. */
void outputs_stage(OutputSet *set, const char *path, Buffer *contents, Rewrite rewrite);
/* Renames the files in the order of their staging, or removes them all if one failed. */
bool outputs_commit(OutputSet *set);

#endif
