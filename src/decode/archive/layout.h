/* What the writer and the reader of archives agree on. docs/archive.md is the specification. */
#ifndef DECODE_ARCHIVE_LAYOUT_H
#define DECODE_ARCHIVE_LAYOUT_H

#include "base/bytes.h"

#define ARCHIVE_MAGIC "\x89TDFARC\n"
#define FRAME_MARK "\xF7TFR"

enum {
    ARCHIVE_VERSION = 1,
    ARCHIVE_MAGIC_SIZE = 8,
    FRAME_MARK_SIZE = 4,
    FRAME_HEADER_SIZE = 88,
    MAX_FRAME_RECORDS = 1 << 15,
    MAX_FRAME_SIZE = 128 << 20, /* stored or plain; twice the largest catalog */
    /* A frame unpacks to so many times its stored size. One of records has these on top. */
    MAX_EXPANSION = 16,
    FREE_FRAME_SIZE = 2 << 20,
    FREE_RECORD_SIZE = 64 << 10,
    MAX_DIFFERENCE_SIZE = 64, /* longer arguments are mostly text, which packs better as it is */
};

typedef enum FrameKind {
    FRAME_DESCRIPTIONS = 1,
    FRAME_RECORDS,
    FRAME_REPEAT, /* of descriptions */
    FRAME_INDEX,
    FRAME_END,
} FrameKind;

enum { FRAME_OF_SEGMENT = 1 << 0, FRAME_ENDS_FLUSH = 1 << 1 };

typedef struct FrameHeader {
    uint8_t kind;
    uint8_t flags;
    uint8_t version;
    uint8_t oldest_reader;
    uint32_t sequence;
    uint32_t count; /* of records; a repeat has its original's sequence, the end its index's size */
    uint32_t stored_size;
    uint32_t size;
    uint64_t segment;
    uint64_t trace;          /* the key of the first record's */
    uint64_t earliest_ticks; /* of that trace's records */
    uint64_t latest_ticks;
    uint64_t earliest_ns; /* of all records, since 1970 */
    uint64_t latest_ns;
    uint64_t checksum; /* of the stored bytes */
} FrameHeader;

typedef enum EntryKind {
    ENTRY_TRACE = 1,
    ENTRY_CLOCK_PIECE,
    ENTRY_PROCESS,
    ENTRY_THREAD,
    ENTRY_MODULE,
    ENTRY_OBJECT,
    ENTRY_PLACES,
    ENTRY_CRASH,
    ENTRY_NOTICE,
} EntryKind;

/* A frame of records has its tables, and then these. */
typedef enum Column {
    COLUMN_THREADS,
    COLUMN_SHAPES,
    COLUMN_SIZES,
    COLUMN_TICKS,
    COLUMN_BYTES,
    COLUMN_COUNT,
} Column;

/* Writes `from + sign * base`, word by word, so that a counter's carries cancel out. */
static inline void add_words(uint8_t *to, const uint8_t *from, const uint8_t *base, size_t size,
                             int sign)
{
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t sum = load_u64(from + at, false) + (uint64_t)sign * load_u64(base + at, false);
        memcpy(to + at, &(uint64_t){load_u64(&sum, false)}, sizeof sum);
    }
    if (at + 4 <= size) {
        uint32_t sum = load_u32(from + at, false) + (uint32_t)sign * load_u32(base + at, false);
        memcpy(to + at, &(uint32_t){load_u32(&sum, false)}, sizeof sum);
        at += 4;
    }
    for (; at < size; at++)
        to[at] = (uint8_t)(from[at] + sign * base[at]);
}

/* Turns the frames of a call stack from the host's byte order to the file's, or back. */
static inline void turn_stack(uint8_t *frames, size_t count)
{
    for (size_t i = 0; HOST_IS_BIG_ENDIAN && i < count; i++, frames += sizeof(uint64_t))
        memcpy(frames, &(uint64_t){load_u64(frames, false)}, sizeof(uint64_t));
}

#endif
