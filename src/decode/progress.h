/* A line on the terminal that shows how far a long run has got. */
#ifndef DECODE_PROGRESS_H
#define DECODE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    bool enabled;
    bool visible;
    int64_t due_ms;
} Progress;

/* It shows only if stderr is a terminal and the results, which would overwrite it, go to a file. */
Progress progress_start(int output);
void progress_show(Progress *progress, uint64_t done, uint64_t total);
void progress_clear(Progress *progress);

#endif
