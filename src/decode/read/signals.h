/* Linux's signals and their codes, in words. */
#ifndef DECODE_READ_SIGNALS_H
#define DECODE_READ_SIGNALS_H

#include "decode/stack.h"

/* "SIGSEGV", or else "signal 77". */
const char *name_signal(Arena *arena, unsigned encoding, uint32_t number);

/*
 * Fills in the crash's names and words from its numbers. `name` lacks the SIG, and is empty for an
 * unusual signal. `detail` is the refused system call, or the sender.
 */
void describe_signal(Arena *arena, TraceCrash *crash, const char *name, unsigned encoding,
                     uint32_t detail, uint32_t pid);

#endif
