/*
 * What all versions of the native trace file share. docs/formats.md specifies them. Numbers are in
 * the writer's byte order, and no struct has padding on any machine.
 */
#ifndef FORMAT_TRACE_H
#define FORMAT_TRACE_H

#include "format/wire.h"

#include <assert.h>
#include <stdint.h>

#define TRACE_MAGIC "\x89TDT\r\n\x1a\n"
/* In the names of files that lie beside traces. */
#define SNAPSHOT_SUFFIX ".snapshot"
#define TEMPORARY_MARK ".new-"

enum {
    TRACE_VERSION = 2,
    TRACE_MAGIC_SIZE = 8,
    TRACE_BYTE_ORDER_MARK = 0x01020304,
    MAX_SELECTION_LENGTH = 1535,
    PROGRAM_NAME_SIZE = 64,
    THREAD_NAME_SIZE = 16,
    MAX_RING_SIZE = 1 << 30,
};

/* Aligned for atomic access on 32-bit machines too. */
typedef uint64_t Atomic64 __attribute__((aligned(8)));

/* How every header starts. */
typedef struct TracePreamble {
    char magic[TRACE_MAGIC_SIZE];
    uint32_t byte_order;
    uint32_t version;
    uint32_t oldest_reader; /* 1 for rings, and 2 for a pool */
    uint32_t pointer_size;
    uint32_t block_size;
} TracePreamble;

typedef enum TraceState {
    STATE_RECORDING = 1,
    STATE_EXITED, /* a pool keeps these two for each process instead */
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

typedef enum TableEntryKind {
    TABLE_MODULE = 1,
    TABLE_SWITCHES,
    TABLE_NOTICE,
    TABLE_OBJECT,
    TABLE_CATALOG,
    TABLE_POINTS,
    TABLE_UNFINISHED = INT32_MAX,
} TableEntryKind;

typedef struct TableEntry {
    uint32_t kind;
    uint32_t size; /* with all that follows, a multiple of 8 */
} TableEntry;

/* It is followed by a name_hash for each tracepoint, the module's name, a NUL, and padding. */
typedef struct ModuleEntry {
    TableEntry head;
    uint32_t first_id;
    uint32_t count;
    uint64_t fingerprint;
} ModuleEntry;

#endif
