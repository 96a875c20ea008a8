/* What trace readers make of a file: its description, and streams of records. */
#ifndef DECODE_RECORD_H
#define DECODE_RECORD_H

#include "base/buffer.h"
#include "decode/clock.h"

#include <stdbool.h>

typedef struct Trace Trace;

/* A module as a trace names it. */
typedef struct TraceModule {
    const char *name;
    const char *written; /* with its container, if it has one: sub(app) */
    const Trace *trace;
    /* Only native traces say which definitions wrote them; otherwise the count is 0. */
    uint32_t count;
    uint64_t fingerprint;
    const uint32_t *name_hashes;
    const uint8_t *catalog; /* the binary catalog that the trace holds for it, or NULL */
    size_t catalog_size;
} TraceModule;

typedef enum ThreadLife {
    THREAD_UNKNOWN,
    THREAD_ENDED,  /* before its process */
    THREAD_STAYED, /* to its process's end, or until the file was copied */
    THREAD_RUNS,
} ThreadLife;

typedef struct TraceThread {
    uint64_t id;
    const char *name;
    const Trace *trace;
    const struct TraceProcess *process;
    uint32_t index; /* among the threads of all traces */
    ThreadLife life;
    bool is_named_by_javacore;
    uint64_t serial;   /* not 0, and its own in the whole run, though a tail reuses the index */
    uint64_t position; /* from a tail: its records so far, whether they were read or missed */
} TraceThread;

typedef enum Ending {
    ENDING_UNKNOWN,
    ENDING_NORMAL,
    ENDING_ABNORMAL,
    ENDING_RUNNING,
    ENDING_STOPPED,
    ENDING_SNAPSHOT,
} Ending;

typedef struct TraceProcess {
    uint32_t pid;   /* 0 if the trace does not say */
    uint32_t index; /* among the processes of all traces */
    Ending ending;
    bool has_status;
    uint32_t status;
    const char *killed_by;          /* "SIGKILL", if no crash says so but its parent did; or NULL */
    const struct TraceCrash *crash; /* its first, or NULL */
    uint64_t end_ticks;             /* the latest at which the trace knows it alive */
    uint64_t overwritten;
    uint64_t dropped;
    TraceThread nobody; /* for its notices that belong to no thread; its serial is the process's */
} TraceProcess;

static inline bool is_nobody(const TraceThread *thread)
{
    return thread == &thread->process->nobody;
}

typedef enum RecordType {
    RECORD_TRACEPOINT,
    /* The rest are notices. Their bytes are a text, with a NUL that the size counts. */
    RECORD_LOST,        /* counts buffers */
    RECORD_OVERWRITTEN, /* counts records */
    RECORD_DROPPED,     /* counts records */
    RECORD_DAMAGE,      /* counts bytes */
    RECORD_END,
    RECORD_NOTICE, /* of a problem that the recorder met */
    RECORD_CRASH,
    RECORD_SELECTION, /* its text is the new one */
} RecordType;

static inline bool is_loss(RecordType type)
{
    return type >= RECORD_LOST && type <= RECORD_DAMAGE;
}

typedef struct Record {
    uint64_t ticks;
    const TraceThread *thread; /* for a notice of a whole trace, the trace's `nobody` */
    const uint8_t *bytes;
    union {
        const TraceModule *module;
        uint64_t count; /* of a notice */
        const struct TraceCrash *crash;
    };
    uint32_t size : 24;
    uint32_t frames : 7; /* of its call stack, which follows its bytes; see decode/stack.h */
    uint32_t stack_is_cut : 1;
    uint32_t number : 24;
    uint32_t type : 8;
} Record;

enum { MAX_RECORD_SIZE = (1 << 24) - 1 };

static inline size_t record_extent(const Record *record)
{
    return record->size + record->frames * sizeof(uint64_t);
}

/*
 * What a reader has of a stream's next chunk already. It only spares reads, and outlasts clearing.
 */
typedef struct HeadStart {
    const struct Stream *stream; /* or NULL */
    size_t index;
    uint64_t ticks;
    size_t size;
    uint8_t bytes[256];
} HeadStart;

/* A stream's records come in chunks: what one buffer or block holds, oldest first. */
typedef struct Chunk {
    Record *records;
    size_t count;
    size_t capacity;
    Buffer bytes; /* that its records point into */
    Arena texts;
    HeadStart head_start;
} Chunk;

void chunk_grow(Chunk *chunk);

static inline Record *chunk_add(Chunk *chunk)
{
    if (chunk->count == chunk->capacity)
        chunk_grow(chunk);
    return &chunk->records[chunk->count++];
}

/* The text is allocated in the arena. */
Record make_notice(Arena *arena, RecordType type, const TraceThread *thread, uint64_t count,
                   const char *format, ...) PRINTF_LIKE(5, 6);
void chunk_clear(Chunk *chunk);
void chunk_free(Chunk *chunk);

/* The records of one thread, in the order of their writing. A reader embeds it in its own. */
typedef struct Stream {
    size_t chunk_count;
    /*
     * Fills an empty chunk. Any may be read at any time and, unless it is fleeting, by any thread.
     */
    void (*read_chunk)(const struct Stream *stream, size_t index, Chunk *chunk);
    bool is_fleeting; /* a chunk may be gone at a second reading */
    /* Of a fleeting stream: its first record as things stand, in `scratch`; or NULL if it has none.
     */
    const Record *(*peek)(const struct Stream *stream, Chunk *scratch);
} Stream;

/* A line of a trace's summary. */
typedef struct Fact {
    const char *key; /* in JSON */
    const char *label;
    const char *value;
    bool is_number;
} Fact;

/* One run of a program. It may span several files. */
struct Trace {
    const struct TraceFormat *format;
    const char *path;
    const char *program;
    bool is_from_core;
    uint32_t index;
    uint64_t run; /* the same for every tail of one recording; 0 if it does not come from one */
    unsigned encoding; /* TDF_ENCODING_ */
    uint32_t buffer_size;
    Clock clock;
    double ticks_per_second;
    uint64_t start_ticks;
    Ending ending;         /* of the run as a whole */
    const char *selection; /* in the syntax of --select, or NULL */
    StringList settings;
    ARRAY_OF(Fact) facts;
    ARRAY_OF(TraceThread *) threads;
    ARRAY_OF(const TraceModule *) modules;        /* those that the trace lists */
    ARRAY_OF(const struct TraceObject *) objects; /* by rising number */
    ARRAY_OF(const struct TraceCrash *) crashes;  /* the earliest first */
    ARRAY_OF(Record) notices;                     /* that follow its last record */
    ARRAY_OF(TraceProcess *) processes;           /* at least one */
    const TraceThread *nobody;                    /* that of the first */
};

/* "normal", "abnormal" and so on. */
const char *ending_name(Ending ending);
/* "tracepoint", "lost" and so on. */
const char *record_type_name(RecordType type);

#endif
