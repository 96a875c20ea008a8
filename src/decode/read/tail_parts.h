/* The parts of a tail. docs/pool.md explains the terms, and the order in which a poll reads. */
#ifndef DECODE_READ_TAIL_PARTS_H
#define DECODE_READ_TAIL_PARTS_H

#include "decode/read/pool.h"
#include "decode/read/tail.h"

typedef struct TailProcess {
    TraceProcess *process;
    struct TailProcess *next; /* of the open ones, or of the spare ones */
    uint32_t handle;
    ProcessSlot slot;    /* as it was last seen; zeros if it never was */
    bool is_stirring;    /* its pulse changed in this poll */
    bool was_asked;      /* after, in /proc */
    unsigned polls_dead; /* in a row */
    bool is_closed;      /* its RECORD_END is out */
    Arena crashes;       /* holds its first */
} TailProcess;

typedef struct SlotTenant {
    uint32_t handle;
    TailProcess *process; /* NULL once it is closed */
} SlotTenant;

typedef struct TailThread {
    TraceThread *thread;
    struct TailThread *next; /* of those in its slot, or of the spare ones */
    TailProcess *owner; /* NULL once that is closed, when the thread only waits for its account */
    uint32_t handle;
    uint32_t process_handle;
    uint64_t first_poll;
    uint64_t resumed;   /* the position up to which an earlier tail has had it */
    uint64_t position;  /* once its pieces have been read */
    uint64_t accounted; /* handed out or said to be missed; past the position by its late records */
    uint64_t waiting;   /* found, and held back for the next poll */
    uint64_t last_ticks; /* of the last record that was read */
    uint64_t named_at;   /* the position of the block that its name is from */
    bool is_behind;      /* it has blocks that were too new for this poll */
    bool has_ended;
    char name[THREAD_NAME_SIZE + 1];
} TailThread;

/* What an earlier tail has left. */
typedef struct Resumed {
    uint64_t position;    /* of a thread */
    uint64_t overwritten; /* of a process */
} Resumed;

/* How far a block has been read. */
typedef struct BlockProgress {
    uint64_t claim; /* without its pin */
    uint16_t taken; /* of its records */
    uint16_t ripe;  /* so many were there at the poll before */
    bool is_done;
} BlockProgress;

typedef struct CrashProgress {
    uint64_t ticks;
    int64_t found_ns;
    bool is_done;
} CrashProgress;

typedef struct ChangeStream {
    Stream stream;
    Chunk records;
} ChangeStream;

struct Tail {
    PoolTrace pool;
    TailOrder order;
    Arena batch; /* all that lasts until the next poll */
    uint64_t polls;
    int64_t now_ns; /* monotonic */
    bool is_ending; /* nothing may wait for another poll */
    GrowingClock clock;
    ChangeStream changes;
    Chunk later_changes; /* that wait for the next poll */
    uint64_t changes_read;
    uint64_t changes_shown;
    char selection[MAX_SELECTION_LENGTH + 1];

    uint32_t table_end;
    ARRAY_OF(uint32_t) unfinished_entries; /* by offset */

    Buffer process_slots;
    Buffer earlier_process_slots;
    TailProcess *processes; /* the open ones, and those that this poll has closed */
    TailProcess *spare_processes;
    SlotTenant *tenants;
    TailProcess *first; /* it has the trace's nobody, so it is never spare */
    bool has_first;
    uint64_t process_total;
    uint32_t pid_namespace; /* our own */
    size_t next_asked;      /* which of the quiet processes is asked after next */
    int64_t asked_ns;
    EndingOracle *ask_ending; /* or NULL */
    void *ask_context;
    CrashProgress *crashes;
    RunOutcome outcome;
    Ending last_ending;

    Buffer thread_slots;
    Buffer early_claims;
    Buffer claims;
    TailThread **threads; /* by slot */
    TailThread *spare_threads;
    Map resumed; /* serial -> Resumed */
    uint64_t resumed_unmatched;
    BlockProgress *blocks;
    uint64_t watermark; /* the latest ticks that the poll before found */
    bool holds_back;
    int64_t stirred_ns;
    int64_t looked_ns;

    /* Records of threads that have lost their slots: by the writers' count, and by ours. */
    uint64_t retired;
    uint64_t credited;
    uint64_t dropped_now; /* by the writers' count, and as far as we have said so */
    uint64_t dropped;
    uint64_t losses_told;    /* of no thread, also by earlier tails */
    uint64_t losses_to_skip; /* which those have told of */
};

/* It follows from the file, so that every tail of a run finds the same. */
static inline uint64_t make_serial(uint64_t a, uint64_t b)
{
    return scramble(scramble(1, a), b) | 1;
}

static inline void add_closing_notice(Tail *tail, Record notice)
{
    *ARRAY_ADD(&tail->batch, &tail->pool.native.trace.notices) = notice;
}

/* One sight of its death may be that of a slot in the middle of passing to it. */
static inline bool is_closing(const Tail *tail, const TailProcess *process)
{
    return process->polls_dead >= (tail->is_ending ? 1U : 2U);
}

/* tail.c */
/* Takes in the modules, catalogs, objects and notices that the table has gained. */
void read_new_entries(Tail *tail);

/* tail_processes.c */
/* Reads the slots, and finds out who has died. Returns whether any slot has changed. */
bool watch_processes(Tail *tail);
/* Whether no process records, nor can begin to. */
bool is_run_over(Tail *tail);
/* The one that wrote a block. It is added if it is not known. */
TailProcess *tail_process(Tail *tail, uint32_t handle, uint32_t pid);
/* Adds the notices of new crashes. */
void find_new_crashes(Tail *tail);
/* Adds those of ends; in the last poll, for the living too. */
void close_tail_processes(Tail *tail);
void recycle_processes(Tail *tail);

/* tail_threads.c */
/* The one with that handle, which is added if it is not known. */
TailThread *tail_thread(Tail *tail, TailProcess *owner, uint32_t process_handle, uint32_t handle,
                        uint32_t id);
/* By the slots as they were read before the claims. */
bool is_seated(const Tail *tail, const TailThread *thread);
/* Whether it can write no more: it has been known since an earlier poll, and has no slot. */
bool has_left(const Tail *tail, const TailThread *thread);
/* Lists the threads in the trace. Returns the records that we know of among the retired ones. */
uint64_t settle_threads(Tail *tail);
void recycle_threads(Tail *tail);

/* tail_blocks.c */
/* So that the first poll in order need not hold back what is there now. */
void note_present_records(Tail *tail);
/* Adds a stream for each thread that has something new. Returns the pressure. */
double find_new_records(Tail *tail);

#endif
