/* Linux's signals and their codes, in words. */
#ifndef DECODE_READ_SIGNALS_H
#define DECODE_READ_SIGNALS_H

#include "decode/stack.h"

/*
 * Fills in the crash's names and words from its numbers. `name` lacks the SIG, and is empty for an
 * unusual signal. `detail` is the refused system call, or the sender.
 */
void describe_signal(Arena *arena, TraceCrash *crash, const char *name, unsigned encoding,
                     uint32_t detail, uint32_t pid);

#endif
