/*
 * Version 2 of the native trace file: one pool of blocks, for all threads of a process and of those
 * that it forks. docs/formats.md specifies the bytes, and docs/pool.md the protocol and its terms.
 */
#ifndef FORMAT_POOL_H
#define FORMAT_POOL_H

#include "base/bytes.h"
#include "format/stack.h"

#include <stdbool.h>

enum {
    EPOCH_SHIFT = 27, /* an epoch is the time in which the ticks above these bits stay the same */
    BOOT_ID_SIZE = 40,
    DROP_COUNTERS = 16,
    MAX_SLOTS = 0xFFFF,
    MAX_POOL_BLOCKS = 1 << 28,
};

typedef enum RegionKind {
    REGION_TABLE, /* its entries are bytes */
    REGION_ANCHORS,
    REGION_PROCESSES,
    REGION_THREADS,
    REGION_CLAIMS,
    REGION_BLOCKS,
    REGION_CRASHES, /* from here on they lie before the threads, and may be empty */
    REGION_HISTORY, /* of the selection; its entries are bytes */
    REGIONS_KNOWN,
    REGION_CAPACITY = 12, /* the rest are for later versions, and are zero */
} RegionKind;

/* An array in the file. A later version may make its entries longer. */
typedef struct Region {
    uint64_t offset;
    uint32_t count;
    uint32_t entry_size;
} Region;

/* What tells, from outside, whether a process has this very file mapped. */
typedef struct FileIdentity {
    char boot_id[BOOT_ID_SIZE]; /* empty if it is not known */
    uint64_t inode;
} FileIdentity;

/* Each has a cache line of its own, so that threads which only count do not slow each other. */
typedef struct DropCounter {
    Atomic64 count;
    uint32_t process; /* its handle, or 0 while the counter is free */
    uint32_t padding[13];
} DropCounter;

enum {
    POOL_SANDBOXED = 1 << 0,
    POOL_LOCK_IS_LOST = 1 << 1, /* the file system drops a lock with its last descriptor */
    POOL_SHARED = 1 << 2,       /* children record here by design */
};

/* The TDF_ENCODING_ system of this machine, shifted down. Most of Linux's ports share number 0. */
#if defined __alpha__
enum { HOST_NUMBERING = 1 };
#elif defined __mips__
enum { HOST_NUMBERING = 2 };
#elif defined __hppa__
enum { HOST_NUMBERING = 3 };
#elif defined __powerpc__
enum { HOST_NUMBERING = 4 };
#elif defined __sparc__
enum { HOST_NUMBERING = 5 };
#else
enum { HOST_NUMBERING = 0 };
#endif

typedef struct PoolHeader {
    TracePreamble preamble;
    uint32_t header_size;
    uint32_t flags;       /* POOL_ */
    uint32_t ring_blocks; /* how many each thread keeps, or 0 for as many as it can */
    uint32_t string_limit;
    uint32_t process_id; /* of the process that made the file */
    uint32_t clock;
    uint32_t state; /* where version 1 has it, so that its recorder leaves this file alone */
    Anchor start;
    FileIdentity identity;
    char program[PROGRAM_NAME_SIZE];
    Region regions[REGION_CAPACITY];

    /* From here on it changes, though at first seldom. */
    uint32_t next_id;
    uint32_t modules_omitted;
    uint32_t selection_index; /* 0 where there is a history: the header keeps the first */
    uint32_t crashed;         /* some process has */
    uint32_t tick_offset;  /* added to the high word of all ticks, once the counter has gone back */
    uint32_t step_anchors; /* how many have been written */
    uint32_t blocks_reserved; /* that have their space in the file system */
    uint32_t blocks_usable;   /* fewer than there are, once that space has run out */
    uint32_t live_threads;
    uint32_t thread_cursor;
    uint32_t process_cursor;
    uint32_t sweep_cursor;
    uint32_t swept_epoch;
    uint32_t crashes;   /* how many have been recorded */
    Atomic64 dropped;   /* by processes that have no slot, or no longer */
    Atomic64 forgotten; /* records of processes whose slots have passed to others */
    uint32_t catalog_blocks;
    uint32_t numbering;     /* of errors and signals; it never changes */
    Atomic64 latest_change; /* a link; see changes.h */
    Atomic64 history_cursor;
    uint64_t ticks_per_second; /* by which thresholds are set */
    uint64_t parent_file;      /* the start.ticks of the file that its process left, or 0 */
    uint64_t first_file;       /* the same of the one with which the recording began */
    uint32_t reserved[2];

    Atomic64 block_cursor; /* with a cache line of its own */
    uint32_t padding[14];
    DropCounter drop_counters[DROP_COUNTERS];
    char selections[2][MAX_SELECTION_LENGTH + 1];
} PoolHeader;

/*
 * It is followed by a threshold in ticks (u64) for each tracepoint, if any, and by a byte for each.
 */
typedef struct SwitchesEntry {
    TableEntry head;
    uint32_t first_id;
    uint32_t count;
    uint32_t has_thresholds;
    uint32_t generation;
} SwitchesEntry;

/*
 * What a selection goes by. Unless the interface is 1, there follow for each tracepoint its level
 * and flags (u8 each), and its name and groups with a NUL each.
 */
typedef struct PointsEntry {
    TableEntry head;
    uint32_t first_id;
    uint32_t interface_version;
} PointsEntry;

/* It is followed by the index (u32) of each block that holds a part of the catalog. */
typedef struct CatalogEntry {
    TableEntry head;
    uint32_t first_id; /* of its module */
    uint32_t size;     /* 0 if there was no room */
    uint64_t checksum;
} CatalogEntry;

static inline uint64_t scramble(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static inline uint64_t catalog_checksum(const uint8_t *bytes, size_t size)
{
    uint64_t sum = size;
    for (size_t at = 0, step; at < size; at += step) {
        step = size - at >= sizeof sum ? sizeof sum : 1;
        sum = scramble(sum, step == 1 ? bytes[at] : load_u64(bytes + at, false));
    }
    return sum;
}

/* A problem that the recorder met. It is followed by a text, a NUL, and padding. */
typedef struct NoticeEntry {
    TableEntry head;
    uint32_t process_id;
    uint32_t error; /* errno, or 0 */
    uint64_t ticks;
} NoticeEntry;

/* Anyone may write one at any time, so a torn one is told by its check. */
typedef struct StoredAnchor {
    Atomic64 ticks;
    Atomic64 monotonic_ns;
    Atomic64 wall_ns;
    Atomic64 check;
} StoredAnchor;

static inline uint64_t anchor_check(Anchor anchor)
{
    return ~(anchor.ticks + 3 * anchor.monotonic_ns + 5 * anchor.wall_ns);
}

/* The wall clock keeps its distance from the monotonic one, but for a step or a suspend. */
static inline bool has_step_between(Anchor a, Anchor b)
{
    const uint64_t tolerance_ns = 200000;
    uint64_t change = (b.wall_ns - b.monotonic_ns) - (a.wall_ns - a.monotonic_ns);
    return change + tolerance_ns > 2 * tolerance_ns;
}

typedef enum Presence {
    PRESENCE_NEVER,
    PRESENCE_HERE,
    PRESENCE_GONE, /* it writes no more, and its slot may pass to another */
} Presence;

typedef enum ProcessEnding {
    PROCESS_RECORDING, /* or it ended without a word */
    PROCESS_EXITED,
    PROCESS_STOPPED,
    PROCESS_MOVED, /* to a file of its own */
    PROCESS_CRASHED,
} ProcessEnding;

/* In place of the status of an exit, where the C library does not tell it. It passes for 0. */
enum { EXIT_STATUS_UNKNOWN = 256 };

typedef struct ProcessSlot {
    Atomic64 tenant;        /* process id << 32 | generation << 16 | Presence */
    uint32_t pid_namespace; /* its inode, or 0 if it is not known */
    uint32_t ending;
    uint32_t status;        /* if it exited */
    uint32_t checked_epoch; /* in which another last asked the kernel about it */
    uint64_t joined_ns;     /* since boot */
    Atomic64 pulse;         /* the latest ticks at which it was alive */
    Atomic64 dropped;
    Atomic64 retired; /* its records that its threads' slots do not account for */
    uint64_t reserved;
} ProcessSlot;

static inline uint32_t tenant_pid(uint64_t tenant)
{
    return (uint32_t)(tenant >> 32);
}

static inline Presence tenant_presence(uint64_t tenant)
{
    return (Presence)(uint16_t)tenant;
}

/* A *handle* is generation << 16 | slot. It is never 0, and no later tenant has it. */
static inline uint32_t tenant_handle(uint64_t tenant, uint32_t slot)
{
    return ((uint32_t)tenant & ~(uint32_t)MAX_SLOTS) | slot;
}

static inline uint32_t handle_slot(uint32_t handle)
{
    return handle & MAX_SLOTS;
}

static inline bool ended_well(const ProcessSlot *process)
{
    return process->ending == PROCESS_STOPPED ||
           (process->ending == PROCESS_EXITED &&
            (process->status == 0 || process->status == EXIT_STATUS_UNKNOWN));
}

/*
 * A run has failed if a process crashed, or if the one that outlived the others did not end well.
 */
typedef struct RunOutcome {
    bool crashed;
    bool last_ended_well;
    uint64_t last_pulse;
} RunOutcome;

static inline void outcome_add(RunOutcome *outcome, const ProcessSlot *process)
{
    if (tenant_presence(process->tenant) == PRESENCE_NEVER || process->ending == PROCESS_MOVED ||
        process->pulse < outcome->last_pulse)
        return;
    outcome->last_pulse = process->pulse;
    outcome->last_ended_well = ended_well(process);
}

static inline bool run_failed(const RunOutcome *outcome)
{
    return outcome->crashed || !outcome->last_ended_well;
}

typedef struct ThreadSlot {
    Atomic64 tenant; /* its process's handle << 32, or 0 if it is free, | times it was freed */
    uint32_t thread_id;
    uint32_t newest; /* the sequence of its open block */
    uint32_t block;  /* the index of that */
    uint32_t reserved;
} ThreadSlot;

static inline uint32_t seated_process(uint64_t tenant)
{
    return (uint32_t)(tenant >> 32);
}

/* A thread's handle leaves the top bit free, for a claim. */
static inline uint32_t seated_thread(uint64_t tenant, uint32_t slot)
{
    return ((uint32_t)tenant % INT16_MAX + 1) << 16 | slot;
}

/*
 * A *claim* says whose a block is: pinned << 63 | thread's handle << 32 | sequence in the thread.
 */
#define CLAIM_PINNED (UINT64_C(1) << 63)

static inline uint64_t make_claim(uint32_t thread, uint32_t sequence)
{
    return (uint64_t)thread << 32 | sequence;
}

static inline uint32_t claim_thread(uint64_t claim)
{
    return (uint32_t)((claim & ~CLAIM_PINNED) >> 32);
}

/* That of an empty block which the thread means to use soon. Anyone may take it first. */
static inline uint64_t make_booking(uint32_t thread)
{
    return make_claim(0, thread);
}

/* That of a block which is never reused. No thread has this handle. */
#define CLAIM_FOR_GOOD (CLAIM_PINNED | UINT32_MAX)

/* How many blocks the thread has opened since this one. Sequences wrap. */
static inline int32_t claim_age(uint64_t claim, uint32_t newest)
{
    return (int32_t)(newest - (uint32_t)claim);
}

/* In place of a block's stamp while it holds nothing. It is 0 only if it was never claimed. */
enum { STAMP_VOID = 1 };

typedef enum BlockKind { BLOCK_OF_RECORDS, BLOCK_OF_CATALOG } BlockKind;

typedef struct PoolBlock {
    uint32_t fill;
    uint32_t high_ticks;
    Atomic64 stamp;          /* the claim under which it was opened */
    uint64_t thread_records; /* in the thread's earlier blocks */
    uint32_t process;        /* its handle */
    uint32_t process_id;
    uint32_t thread_id;
    uint32_t kind;        /* a BlockKind; a reader skips one that it does not know */
    uint32_t latest_high; /* these two are the writer's notes */
    uint32_t next_in_ring;
    char thread_name[THREAD_NAME_SIZE];
    uint8_t records[BLOCK_SIZE - 72];
    Atomic64 last_stamp; /* the same again, which shows a copy that a writer overtook */
} PoolBlock;

enum {
    BLOCK_HEADER_SIZE = 64,
    BLOCK_RECORDS_END = BLOCK_SIZE - 8,
    BLOCK_CAPACITY = BLOCK_RECORDS_END - BLOCK_HEADER_SIZE,
};

static inline size_t catalog_blocks(size_t size)
{
    return size / BLOCK_CAPACITY + (size % BLOCK_CAPACITY != 0);
}

static inline uint32_t fill_records(uint32_t fill)
{
    return fill >> FILL_COUNT_SHIFT;
}

static_assert(sizeof(PoolHeader) == 4672 && __builtin_offsetof(PoolHeader, state) == 52 &&
                  __builtin_offsetof(PoolHeader, numbering) == 460 &&
                  __builtin_offsetof(PoolHeader, block_cursor) == 512,
              "the header's layout is fixed");
static_assert(sizeof(ProcessSlot) == 64 && sizeof(ThreadSlot) == 24, "a slot's layout is fixed");
static_assert(sizeof(PoolBlock) == BLOCK_SIZE &&
                  __builtin_offsetof(PoolBlock, records) == BLOCK_HEADER_SIZE,
              "a block's layout is fixed");
static_assert(BLOCK_HEADER_SIZE + RECORD_HEADER_SIZE + MAX_ARGUMENT_BYTES <= BLOCK_RECORDS_END,
              "the largest record fits a block");

#endif
