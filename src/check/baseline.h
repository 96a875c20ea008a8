/*
 * A baseline lists accepted findings, one a line: CHECK SUBJECT FILE. It holds no line numbers,
 * and files are relative to its own directory, so it survives edits and moves with the tree.
 */
#ifndef CHECK_BASELINE_H
#define CHECK_BASELINE_H

#include "base/buffer.h"
#include "base/diagnostics.h"

typedef struct Baseline Baseline;

/* Reports the malformed lines. The result lives in the arena of the diagnostics. */
Baseline *read_baseline(Source *source, Diagnostics *diagnostics);
/* Drops one finding for each line that matches it, and returns how many. Each call starts anew. */
size_t drop_accepted(Baseline *baseline, Diagnostics *diagnostics);

/*
 * Does both. A line that matches no finding is reported if its check is on, and its file is among
 * those `examined` or is gone.
 */
void apply_baseline(Source *source, const StringList *examined, Diagnostics *diagnostics);
/* Writes the baseline that, saved at `path`, accepts all the findings. */
void write_baseline(const char *path, const Diagnostics *diagnostics, Buffer *out);

#endif
