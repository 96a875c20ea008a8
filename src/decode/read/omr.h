/* The parts of the reader of OMR's and OpenJ9's traces: header, index of buffers, and records. */
#ifndef DECODE_READ_OMR_H
#define DECODE_READ_OMR_H

#include "base/map.h"
#include "decode/read/omr_description.h"
#include "decode/read/trace.h"

enum {
    TAG_BLOCK_SIZE = 16, /* with which the header and each of its sections start */
    ENGINE_VERSION = 5,
    FIXED_HEADER_SIZE = 44,
    BYTE_ORDER_MARK = 0x12345678,
    MIN_BUFFER_SIZE = 128,
    MAX_BUFFER_SIZE = 64 << 20,

    /* Offsets in a buffer. */
    BUFFER_LAST_TICKS = 0,
    BUFFER_START_TICKS = 8,
    BUFFER_WRITE_TICKS = 16,
    BUFFER_WRITE_MS = 24,
    BUFFER_THREAD = 32,
    BUFFER_HANDLE = 40,
    BUFFER_FIRST = 56,
    BUFFER_NEXT = 60,
    BUFFER_NAME = 64,
    MAX_THREAD_NAME = 512,
    MODULE_CACHE_BITS = 7,
    WINDOW_PADDING = 16, /* bytes after a window that may be loaded */
};

typedef struct OmrHeader {
    bool big_endian;
    bool external;
    uint32_t size; /* where the buffers start */
    uint32_t buffer_size;
    uint32_t pointer_size;
    uint32_t generations;
    uint32_t clock_kind;
    uint64_t start_ticks;
    uint64_t start_ms;
} OmrHeader;

/* When a buffer was written, by both clocks and since the trace's start. */
typedef struct WriteTime {
    double ticks;
    double ms;
} WriteTime;

/* Only records name modules, so any thread that reads a chunk may meet a new one. */
typedef struct OmrModules {
    _Atomic(const struct OmrModule *) cache[1 << MODULE_CACHE_BITS];
    Map by_name; /* under the set's lock */
} OmrModules;

typedef struct OmrTrace {
    Trace trace;
    OmrHeader header;
    OmrDescription description;
    TraceSet *set;
    bool recycles; /* buffers were overwritten by design, so a thread may start mid-record */
    WriteTime write_times[3]; /* the latest first; unused ones have no ticks */
    Map threads;              /* id and name -> TraceThread, for all but an id's first */
    Map streams;              /* id -> OmrStream */
    OmrModules modules;
    ARRAY_OF(struct OmrStream *) streams_in_order;
} OmrTrace;

/* A buffer's header. Offsets are from the start of the buffer. */
typedef struct OmrBuffer {
    TraceFile *file;
    uint64_t offset;
    uint64_t last_ticks;
    uint64_t start_ticks;
    uint64_t write_ticks;
    uint64_t write_ms;
    uint64_t thread_id;
    uint64_t handle; /* the thread's omrthread_t */
    uint32_t first;  /* of the payload */
    uint32_t end;    /* just past the newest complete record; 0 if none ends here */
    char name[MAX_THREAD_NAME + 1];
} OmrBuffer;

/* A thread's buffers in one file. */
typedef struct Stretch {
    TraceFile *file;
    ARRAY_OF(uint32_t) buffers;
    uint64_t first_started;
    uint64_t last_started;
    uint64_t oldest_started;
    uint32_t header_size;
    uint32_t descents; /* places where time goes back */
    size_t oldest;     /* index of the buffer after the last of them */
} Stretch;

/* The buffers of all threads that have had one id. */
typedef struct OmrStream {
    Stream stream;
    OmrTrace *omr;
    const TraceThread *first_thread;
    ARRAY_OF(Stretch) stretches;
    bool is_external; /* its buffers continue each other; otherwise each is a ring */
} OmrStream;

/* omr_buffers.c */
/* Reads a buffer's header. Returns false if that is not sound, or not there. */
bool read_omr_buffer(const OmrTrace *omr, TraceFile *file, uint64_t offset, OmrBuffer *buffer);
/*
 * Ids are reused, so a thread is an id with a name. It is nobody if it is new and may not be added.
 */
const TraceThread *omr_thread(const OmrStream *stream, const OmrBuffer *buffer, bool may_add);
/* Its buffers keep the old name, and still lead to it. */
void rename_omr_thread(OmrTrace *omr, TraceThread *thread, const char *name);
void read_omr_chunk(const Stream *base, size_t index, Chunk *chunk);
/* Makes the stream external if its buffers continue each other. */
void try_joining_buffers(OmrStream *stream);

/* omr_header.c */
/* Returns NULL, or why the file cannot be read. */
const char *read_omr_header(TraceFile *file, OmrHeader *header);
/* Fills in the trace's summary and settings. */
void describe_omr_trace(OmrTrace *omr, TraceFile *file);
void note_write_time(OmrTrace *omr, const OmrBuffer *buffer);
void calibrate_omr_clock(OmrTrace *omr);

/* omr_records.c */

/*
 * What can be walked backwards from a buffer's newest record: the bytes before the buffer's
 * payload, and then that payload. In a ring, the bytes before are the buffer's own tail.
 */
typedef struct OmrWindow {
    const OmrBuffer *buffer;
    const TraceThread *thread;
    const uint8_t *bytes;
    size_t payload; /* where it starts */
    size_t size;
    bool is_ring;
    bool is_cut;                   /* the file ends inside the payload, so the end is no record's */
    bool may_lack_start;           /* what came before was overwritten */
    uint32_t high_ticks;           /* of the newest record */
    const uint64_t *carried_ticks; /* the last ticks of the buffer where the carried bytes began */
} OmrWindow;

typedef enum WalkEnd {
    WALK_JOINED, /* exactly at the start of the window */
    WALK_FRESH,  /* at the mark of a buffer that continues nothing */
    WALK_BROKEN,
} WalkEnd;

typedef struct WalkResult {
    WalkEnd end;
    bool starts_with_wrap; /* if it joined: the oldest item is a timer wrap, with this value */
    uint32_t wrap;
} WalkResult;

/* Fills the empty chunk with the window's records and notices, oldest first. */
WalkResult walk_omr_window(OmrTrace *omr, const OmrWindow *window, Chunk *chunk);
/* Whether eight bytes have the form of a timer wrap. */
bool is_timer_wrap(const uint8_t *bytes);

#endif
