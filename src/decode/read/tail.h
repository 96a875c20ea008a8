/*
 * Reads a pool while it is being written, without ever writing to it or making a writer wait.
 *
 * A tail adds one trace to an empty set. After each poll, the set's streams and the trace's notices
 * and crashes are those that are new, and last until the next poll. Every record is handed out
 * once, or counted in a notice of RECORD_OVERWRITTEN or RECORD_DROPPED. A process's RECORD_END
 * comes among the notices of the poll that has its last records.
 *
 * Modules, objects and the clock grow, and the selection changes. So that memory stays flat, the
 * trace lists only the threads and processes that are there, or that ended in this poll. After that
 * their structs and indexes pass to others, which have other serials. The set's counts of threads
 * and processes may rise at any poll.
 */
#ifndef DECODE_READ_TAIL_H
#define DECODE_READ_TAIL_H

#include "decode/read/trace.h"

typedef struct Tail Tail;

typedef enum TailOrder {
    TAIL_AT_ONCE,
    /* The newest records wait for the next poll, so that polls follow each other in time. */
    TAIL_IN_ORDER,
} TailOrder;

/* Returns NULL after a report, with the status. It takes a trace whose run is over too. */
Tail *tail_open(TraceSet *set, const char *path, TailOrder order, Status *status);
/* The set must still be open. */
void tail_close(Tail *tail);

/* Before the first poll: passes over what an earlier tail of the run has had, by its positions. */
void tail_resume(Tail *tail, const Trace *earlier);
/*
 * A thread's position moves as its chunks are read. This moves that of the trace's nobody, once all
 * the streams and notices of a poll have been taken.
 */
void tail_note_taken(Tail *tail);

/*
 * For a parent, who knows more than the file. It is asked once, when a process is found gone, which
 * may be a moment before that can be reaped. It returns whether it has a status from waitpid.
 */
typedef bool EndingOracle(void *context, uint32_t pid, int *wait_status);
void tail_ask_endings(Tail *tail, EndingOracle *ask, void *context);

typedef struct TailPoll {
    bool is_last;    /* no process records any more, and all is handed out */
    double pressure; /* the part of the pool that was written since the poll before */
} TailPoll;

/* Read each stream through before the next one. A read error shows in trace_set_is_readable. */
TailPoll tail_poll(Tail *tail);
/*
 * For a reader that stops early: instead of a poll, hands out all that is there, with a RECORD_END
 * of ENDING_RUNNING for each process that goes on.
 */
void tail_last_poll(Tail *tail);

#endif
