/* What the parts of the reader of archives share. */
#ifndef DECODE_READ_ARCHIVE_H
#define DECODE_READ_ARCHIVE_H

#include "decode/archive/coding.h"
#include "decode/archive/frame.h"
#include "decode/read/trace.h"
#include "decode/stack.h"

enum { MAX_LANES = 512 }; /* of one trace; see archive_records.c */

/* The memory in which one thread reads a frame. */
typedef struct FrameReader {
    Codec *codec;
    Buffer stored;
    Buffer order; /* for sorting */
    struct FrameReader *next;
} FrameReader;

/* What the archives of a set have in common. */
typedef struct Archives {
    TraceSet *set;
    pthread_mutex_t lock; /* for the idle readers */
    FrameReader *idle_readers;
    Buffer plain; /* for opening */
    Map traces;   /* by file, unless it is a segment, and key */
    Map segments; /* their numbers */
    Map texts;    /* each is kept once */
} Archives;

typedef struct ArchiveFrame {
    struct ArchiveFile *archive;
    uint64_t offset;
    FrameHeader header;
} ArchiveFrame;

typedef struct Loss {
    uint64_t offset;
    uint64_t size;
    const char *why;
} Loss;

typedef struct ArchiveFile {
    Archives *archives;
    TraceFile *file;
    size_t place; /* among the set's files */
    bool is_segment;
    uint64_t segment;
    bool is_growing;
    uint64_t flushed; /* where its last whole flush ends */
    ARRAY_OF(Loss) losses;
    ARRAY_OF(struct ArchiveTrace *) traces;
} ArchiveFile;

typedef ARRAY_OF(ArchiveFrame) ArchiveFrames;

/* Segments may come in any order, so each of these has the number of the latest that told of it. */

typedef struct ArchiveProcess {
    TraceProcess *process;
    uint64_t segment;
    const struct ArchiveNotice *end;
} ArchiveProcess;

typedef struct ArchiveThread {
    TraceThread thread;
    uint64_t segment;
} ArchiveThread;

typedef struct ArchivePiece {
    Clock line;
    uint64_t segment;
} ArchivePiece;

typedef struct ArchiveModule {
    TraceModule module;
    uint64_t place; /* in the trace's list, from 1 */
} ArchiveModule;

typedef struct ArchiveObject {
    TraceObject object;
    ARRAY_OF(ResolvedFrame) resolved;
} ArchiveObject;

typedef struct ArchiveNotice {
    Record record;
    uint64_t segment;
    uint64_t place;
} ArchiveNotice;

typedef struct ArchiveTrace {
    Trace trace;
    TraceFormat format; /* with the name of the original's */
    Archives *archives;
    uint64_t segment;
    /* The parts by their keys. */
    Map processes;
    ArchiveThread **threads; /* a hash table by serial: a Map would take more than they do */
    size_t thread_slots;
    Map pieces;
    Map modules;
    Map objects;
    Map crashes;
    ARRAY_OF(ArchiveProcess *) process_list;
    ARRAY_OF(ArchivePiece *) piece_list;
    ARRAY_OF(ArchiveModule *) module_list;
    ARRAY_OF(ArchiveObject *) object_list;
    ARRAY_OF(ArchiveNotice) notices;
    ARRAY_OF(const ArchiveFile *) files;
    ARRAY_OF(const ArchiveFrame *) frames; /* of records */
} ArchiveTrace;

static inline void *find_part(const Map *parts, uint64_t key)
{
    return map_find(parts, &key, sizeof key);
}

/* archive_frames.c */

/* From the index, or by a scan. Returns NULL, or why the file cannot be read. */
const char *list_frames(ArchiveFile *archive, Arena *arena, ArchiveFrames *frames);
/* NULL if zstd cannot be loaded, which never happens once it has been. */
FrameReader *borrow_reader(Archives *archives);
void return_reader(Archives *archives, FrameReader *reader);
/* Checks the frame and, unless `plain` is NULL, unpacks it. Returns NULL, or what is wrong. */
const char *read_frame(const ArchiveFrame *frame, Buffer *plain);
void add_loss(ArchiveFile *archive, uint64_t offset, uint64_t size, const char *why);

static inline uint64_t frame_extent(const ArchiveFrame *frame)
{
    return FRAME_HEADER_SIZE + (uint64_t)frame->header.stored_size;
}

static inline bool is_oversized(const FrameHeader *header)
{
    return header->stored_size > MAX_FRAME_SIZE || header->size > MAX_FRAME_SIZE;
}

/* archive.c */

/* NULL if no entry has named it. */
ArchiveTrace *find_archive_trace(const ArchiveFile *archive, uint64_t key);
ArchiveTrace *meet_archive_trace(ArchiveFile *archive, uint64_t key);

/* archive_cost.c: NULL if it is not. */
const char *why_too_costly(const ArchiveFile *archive, const ArchiveFrames *frames, Arena *scratch);

/* archive_threads.c */

/* NULL if no entry has named it. */
ArchiveThread *find_archive_thread(const ArchiveTrace *owner, uint64_t serial);
ArchiveThread *add_archive_thread(ArchiveTrace *owner, uint64_t serial);

/* archive_entries.c */

/* Returns false if any of the frame's entries makes no sense. */
bool read_entries(const ArchiveFrame *frame, Input in);
/* NULL, with the input failed, if the thread is not known. */
const TraceThread *get_thread_reference(const ArchiveTrace *owner, Input *in);
/* Gives the notice its type and count. Returns false if they make no sense. */
bool set_notice_count(const ArchiveTrace *owner, Record *notice, uint64_t type, uint64_t count);

/* archive_finish.c */

void finish_archive_trace(TraceSet *set, Trace *trace);

/* archive_records.c */

/* A trace's frames of records, in the order of their writing. A pack's are one stream. */
void add_archive_streams(TraceSet *set, const ArchiveFrame *const *frames, size_t count);

#endif
