/*
 * What one pass over a trace finds: the end of each thread's story, and the totals.
 *
 * Threads do not depend on each other here, so streams are read one after another, unmerged, unless
 * they are an archive's. No record is formatted, and only those that outlast their chunk as an open
 * entry or as one of the last are copied.
 */
#ifndef DECODE_REPORT_SURVEY_H
#define DECODE_REPORT_SURVEY_H

#include "decode/spans.h"
#include "decode/stack.h"

typedef struct KeptRecord {
    Record record;
    const Point *point;
    uint64_t serial; /* among its thread's records, from 0 */
    uint8_t *room;   /* for its bytes, once its chunk is gone */
    size_t room_size;
} KeptRecord;

typedef ARRAY_OF(KeptRecord) KeptRecords;

/* What the kernel says of a thread that runs on this machine. */
typedef struct KernelState {
    const char *state;   /* "sleeping"; NULL if nothing is known */
    const char *channel; /* the kernel's function in which it waits, or NULL */
    uint64_t mutex;      /* the address of the one that it waits for, or 0 */
    uint32_t holder;     /* the id of the thread that holds that */
    bool holder_has_ended;
    bool is_deadlocked; /* the holders lead back to it, or its own has ended */
} KernelState;

typedef struct Story {
    const TraceThread *thread;
    const char *name;
    const TraceCrash *crash; /* its first, at which its story stops; or NULL */
    KeptRecords open;        /* entries without an exit, the outermost first */
    uint64_t forgotten;      /* more of them, after the first SPANS_OUTER */
    KeptRecords last;        /* a ring; see story_last */
    uint64_t records;
    bool has_ended; /* before its process */
    KernelState kernel;
} Story;

/* How a process ended, in more detail than its Ending. */
typedef struct Fate {
    const TraceProcess *process;
    int64_t end_ns;        /* when it crashed or was last seen; now, if it is running */
    int64_t end_shift_ns;  /* see Clock */
    bool is_live;          /* and not just when its file was copied */
    bool failed_assertion; /* as the last that one of its threads did */
} Fate;

typedef struct Losses {
    uint64_t counts[RECORD_DAMAGE + 1]; /* by the type of notice */
    int64_t latest_ns;                  /* of the last gap in a thread, or 0 */
} Losses;

typedef struct Survey {
    const Trace *trace;
    ARRAY_OF(Story *) stories; /* in the order of the trace's threads */
    Story **by_thread;         /* by index */
    Fate *fates;               /* by the index of a process */
    uint64_t records;
    int64_t start_ns;
    int64_t end_ns;
    int64_t first_ns; /* these two are of the records, if there are any */
    int64_t last_ns;
    const Story *last_writer;
    const char *later_selection; /* the last, if it came after the first record; or NULL */
    Losses losses;
} Survey;

typedef ARRAY_OF(const Stream *) Streams;

/* What the surveys of one set share, so that each costs only as much as its own trace. */
typedef struct Surveys {
    Points *points;
    Streams *streams; /* by the index of a trace */
    Story **by_thread;
    Fate *fates;
    Spans spans;
    struct KeyedPass *keyed; /* NULL until it is needed */
} Surveys;

void surveys_init(Surveys *surveys, Points *points);
/* The set, with only the streams of one trace. */
TraceSet streams_of(const Surveys *surveys, const Trace *trace);

/* Once for each trace. Keeps `last` records of each thread, which is at least 1. It reports damage.
 */
void survey_trace(Survey *survey, const Trace *trace, Surveys *surveys, size_t last);
/* Reads the trace again, to keep more records of the threads whose index is wanted. */
void survey_recall(Survey *survey, Surveys *surveys, const bool *wanted, size_t last);

/* The record that so many others followed. `back` is below the count of `last`. */
static inline const KeptRecord *story_last(const Story *story, size_t back)
{
    return &story->last.items[(story->records - 1 - back) % story->last.count];
}

static inline const Fate *fate_of(const Survey *survey, const Story *story)
{
    return &survey->fates[story->thread->process->index];
}

/* A host with a handler of its own may outlive a crash. */
static inline bool died_of_crash(const TraceProcess *process)
{
    return process->crash && process->ending == ENDING_ABNORMAL && !process->has_status;
}

static inline bool ends_in_assertion(const Story *story)
{
    return story->records && story_last(story, 0)->point->kind == TDF_KIND_ASSERT;
}

/* From a record to its thread's crash, or else to its process's end. It may be negative. */
int64_t age_ns(const Survey *survey, const Story *story, const KeptRecord *kept);

/* fates.c */

/* Once the stories are known: when each process ended, and so the run. */
void settle_fates(Survey *survey);

/* keyed.c */
/* Adds to the stories the open entries that go by key, which takes a second pass, in order. */
void add_keyed_entries(Survey *survey, Surveys *surveys);

/* kernel.c */
/* Asks /proc about the threads of live processes, which does not stop them. */
void ask_kernel(Survey *survey, Arena *arena);

#endif
