/*
 * Remembers how to leave the frames that have been met. Nearly all need only three numbers, and
 * looking those up is many times faster than reading the call frame information again.
 */
#ifndef RUNTIME_STACK_SHORTCUTS_H
#define RUNTIME_STACK_SHORTCUTS_H

#include "runtime/stack/cfi.h"

/* It recovers the stack and frame pointers and the return address, and no other register. */
typedef union Shortcut {
    struct {
        int32_t address_offset : 26; /* of the frame's address, from that register */
        uint32_t address_register : 6;
        int16_t return_offset;  /* from the frame's address; 0 in the outermost frame */
        int16_t pointer_offset; /* of the saved frame pointer; 0 if it is unchanged */
    } rule;
    uint64_t word;
} Shortcut;

/* A key must differ for each instruction of each build. Neither function takes a lock. */
bool tdfrt__find_shortcut(uint64_t key, Shortcut *shortcut);
/* Does nothing if the frame is not simple enough. */
void tdfrt__keep_shortcut(uint64_t key, const FrameInfo *info);

#endif
