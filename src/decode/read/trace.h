/* Opens trace files of any format. A new format is one more TraceFormat. */
#ifndef DECODE_READ_TRACE_H
#define DECODE_READ_TRACE_H

#include "base/crew.h"
#include "base/map.h"
#include "base/reporter.h"
#include "base/status.h"
#include "decode/record.h"

#include <stdatomic.h>

/* Traces are read with pread, never mapped, so one that shrinks is only damaged. */
typedef struct TraceFile {
    const char *path;
    int descriptor;
    uint64_t size;
    atomic_int error; /* of the first read that failed, or 0 */
} TraceFile;

/* Returns how many bytes there were. The rest is zeroed. A failure is kept in the file. */
size_t read_at(TraceFile *file, uint64_t offset, void *bytes, size_t size);
void note_failure(TraceFile *file, int error);

typedef struct TraceSet {
    Arena *arena;
    const Reporter *reporter;
    Crew *crew; /* from its first trace on */
    ARRAY_OF(TraceFile *) files;
    Map identities; /* the device and inode of each, since one may be named twice */
    ARRAY_OF(Trace *) traces;
    ARRAY_OF(const Stream *) streams;
    uint32_t process_count;
    uint32_t thread_count;
    struct Archives *archives; /* NULL until one is added */
} TraceSet;

typedef struct TraceFormat {
    const char *name;
    const char *magic;
    /* Adds the file to the set. Returns NULL, or why nothing of it can be decoded. */
    const char *(*open)(TraceSet *set, TraceFile *file);
    /* Completes a trace once all files are known. May be NULL. */
    void (*finish)(TraceSet *set, Trace *trace);
    /* Frees what is not in the arena. May be NULL. */
    void (*close)(Trace *trace);
} TraceFormat;

extern const TraceFormat omr_format;
extern const TraceFormat native_format;
extern const TraceFormat archive_format;

/* Knows an archive whose magic is damaged. */
bool has_archive_frame(TraceFile *file);
bool starts_as_pack(TraceFile *file);
void close_archives(TraceSet *set);

/*
 * Reports a file that it cannot add. A pipe is first copied to a temporary file. Of a directory, it
 * takes the traces that lie in it.
 */
Status trace_set_add(TraceSet *set, const char *path);
bool is_trace_file(const char *path);
void trace_set_finish(TraceSet *set);
/* Returns false, after a report, if a read from one of the files has failed. */
bool trace_set_is_readable(const TraceSet *set);
/* When the earliest trace started. */
int64_t trace_set_start_ns(const TraceSet *set);
void trace_set_close(TraceSet *set);

/* For readers. A trace starts with one process. */
void trace_set_enrol(TraceSet *set, Trace *trace, const TraceFormat *format, const char *path);
TraceProcess *trace_add_process(TraceSet *set, Trace *trace);
/* It belongs to the first process, unless the caller says otherwise. */
TraceThread *trace_add_thread(TraceSet *set, Trace *trace, uint64_t id, const char *name);
void trace_add_fact(TraceSet *set, Trace *trace, const char *key, const char *label,
                    const char *value);
void trace_add_number(TraceSet *set, Trace *trace, const char *key, const char *label,
                      uint64_t value);
/* A notice that `size` bytes from `offset` on could not be used, and why. */
Record damage_notice(Arena *arena, const TraceThread *thread, TraceFile *file, uint64_t offset,
                     uint64_t size, const char *why);
/* Adds such a notice to the trace, for damage that belongs to no thread. */
void trace_add_damage(TraceSet *set, Trace *trace, TraceFile *file, uint64_t offset, uint64_t size,
                      const char *why);

#endif
