/*
 * The native trace file, for the recorder and the decoder. docs/formats.md specifies it. Numbers
 * are in the writer's byte order, and no struct has padding on any machine.
 */
#ifndef FORMAT_TRACE_V1_H
#define FORMAT_TRACE_V1_H

#include "format/name_hash.h"
#include "format/wire.h"

#include <assert.h>
#include <stdint.h>

#define TRACE_MAGIC "\x89TDT\r\n\x1a\n"

enum {
    TRACE_VERSION = 1,
    TRACE_MAGIC_SIZE = 8,
    TRACE_BYTE_ORDER_MARK = 0x01020304,
    MAX_SELECTION_LENGTH = 1535,
    THREAD_NAME_SIZE = 16,
    MAX_RING_SIZE = 1 << 30,
    MAX_RINGS = 65535,
};

/* Aligned for atomic access on 32-bit machines too. */
typedef uint64_t AtomicCount __attribute__((aligned(8)));

typedef enum TraceState {
    STATE_RECORDING = 1, /* the process is running, or it did not end normally */
    STATE_EXITED,
    STATE_STOPPED,
    STATE_SNAPSHOT,
} TraceState;

typedef enum TraceClock {
    CLOCK_IS_MONOTONIC_NS,
    CLOCK_IS_COUNTER,
} TraceClock;

/* Three clocks, read together. */
typedef struct Anchor {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
} Anchor;

/* What changes during a recording is kept twice, and an index is switched to the finished copy. */
typedef struct TraceHeader {
    char magic[TRACE_MAGIC_SIZE];
    uint32_t byte_order;
    uint32_t version;
    uint32_t oldest_reader;
    uint32_t pointer_size;
    uint32_t block_size;
    uint32_t ring_blocks;
    uint32_t ring_count;
    uint32_t table_offset;
    uint32_t rings_offset;
    uint32_t process_id;
    uint32_t clock;
    uint32_t state;
    uint32_t table_used;
    uint32_t rings_used;
    uint32_t modules_omitted;
    uint32_t latest_index;
    uint32_t selection_index;
    uint32_t reserved;
    AtomicCount dropped;
    Anchor start;
    Anchor latest[2];
    char program[64];
    char selections[2][MAX_SELECTION_LENGTH + 1];
} TraceHeader;

typedef enum TableEntryKind { TABLE_MODULE = 1 } TableEntryKind;

/* It is followed by a name_hash for each tracepoint, the module's name, a NUL, and padding. */
typedef struct ModuleEntry {
    uint32_t kind;
    uint32_t size; /* of all that, a multiple of 8 */
    uint32_t first_id;
    uint32_t count;
    uint64_t fingerprint;
} ModuleEntry;

typedef struct BlockHeader {
    uint32_t fill;
    uint32_t high_ticks;
    AtomicCount sequence;    /* in its ring, from 1; 0 while the block is unused or being reset */
    uint64_t ring_records;   /* written to the ring before this block */
    uint64_t thread_records; /* how many of those were this thread's */
    uint64_t thread_serial;  /* unlike its id, no later thread has it */
    uint32_t thread_id;
    uint32_t reserved;
    char thread_name[THREAD_NAME_SIZE];
} BlockHeader;

static_assert(sizeof(TraceHeader) == 3296, "the header's layout is fixed");
static_assert(sizeof(BlockHeader) == 64, "a block's layout is fixed");
static_assert(sizeof(BlockHeader) + RECORD_HEADER_SIZE + MAX_ARGUMENT_BYTES <= BLOCK_SIZE,
              "the largest record fits a block");

#endif
