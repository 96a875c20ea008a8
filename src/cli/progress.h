/*
 * A line on the terminal that shows how far a long run has got. There is one, as is the terminal.
 */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/* It shows only if stderr is a terminal and the results, which would overwrite it, go to a file. */
void progress_start(int output);
void progress_show(uint64_t done, uint64_t total);
void progress_clear(void);

#endif
