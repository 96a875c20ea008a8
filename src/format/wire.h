/*
 * The constants of a native record, as docs/formats.md specifies them. tdfrt.h must stand alone,
 * so it repeats them, and the recorder asserts that they agree.
 */
#ifndef FORMAT_WIRE_H
#define FORMAT_WIRE_H

enum {
    BLOCK_SIZE = 4096,
    RECORD_HEADER_SIZE = 8,
    RECORD_SIZE_BITS = 12, /* of a record's tag, below its id */
    MAX_ARGUMENT_BYTES = 4000,
    MAX_STACK_FRAMES = 64,
    STACK_BYTES = RECORD_HEADER_SIZE + 8 * MAX_STACK_FRAMES, /* which a stack takes of those */
    FILL_COUNT_SHIFT = 16, /* a block's fill is its records << 16 | its bytes */

    ID_CLOCK = 0, /* its second word is the high word of the ticks from here on */
    ID_STACK = 1, /* its second word has flags, and its frames are those of the next record */
    FIRST_MODULE_ID = 16,
    ID_LIMIT = 1 << (32 - RECORD_SIZE_BITS),

    /* A string starts with its length in 16 bits, or one of these. */
    STRING_CUT_BIT = 0x8000,
    STRING_IS_NULL = 0xFFFF,
    DEFAULT_STRING_LIMIT = 1024,
};

#endif
