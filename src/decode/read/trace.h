/* Opens trace files of any format. A new format is one more TraceFormat. */
#ifndef DECODE_READ_TRACE_H
#define DECODE_READ_TRACE_H

#include "base/crew.h"
#include "base/map.h"
#include "base/reporter.h"
#include "base/status.h"
#include "decode/read/file.h"
#include "decode/record.h"

#include <pthread.h>

typedef struct TraceSet {
    Arena *arena;
    const Reporter *reporter;
    Crew *crew; /* from its first trace on */
    ARRAY_OF(TraceFile *) files;
    Shelf shelf;
    Map identities; /* the device and inode of each, since one may be named twice */
    ARRAY_OF(Trace *) traces;
    ARRAY_OF(const Stream *) streams;
    uint32_t process_count;
    uint32_t thread_count;
    struct Archives *archives; /* NULL until one is added */
    /*
     * For what a reader keeps of a chunk, on whichever thread. These too come with the first trace.
     */
    pthread_mutex_t lock;
    Arena locked_arena;
} TraceSet;

typedef struct TraceFormat {
    const char *name;
    const char *magic;
    /* Adds the file to the set. Returns NULL, or why nothing of it can be decoded. */
    const char *(*open)(TraceSet *set, TraceFile *file);
    /* Completes a trace once all files are known. May be NULL. */
    void (*finish)(TraceSet *set, Trace *trace);
} TraceFormat;

extern const TraceFormat omr_format;
extern const TraceFormat native_format;
extern const TraceFormat archive_format;
extern const TraceFormat core_format; /* its traces have the formats above */

/* So many of a file's first bytes tell what it is. */
enum { START_SIZE = 96 };
/* Programs have the same magic. */
bool starts_as_core(const uint8_t *start);
/* Also if its magic is damaged. */
bool starts_as_archive(const uint8_t *start);
bool starts_as_pack(const uint8_t *start);
void close_archives(TraceSet *set);

/*
 * Reports a file that it cannot add. A pipe is first copied to a temporary file. Of a directory, it
 * takes the traces that lie in it, or else its packs, or else its cores.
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
/* It belongs to the first process, unless the caller says otherwise. It has no id and no name. */
void trace_enrol_thread(TraceSet *set, Trace *trace, TraceThread *thread);
/* Allocates one and enrols it. */
TraceThread *trace_add_thread(TraceSet *set, Trace *trace, uint64_t id, const char *name);
void trace_add_fact(TraceSet *set, Trace *trace, const char *key, const char *label,
                    const char *value);
void trace_add_number(TraceSet *set, Trace *trace, const char *key, const char *label,
                      uint64_t value);
enum { FEWEST_DIVIDED = 1024 };
/* Like crew_divide, for reading so many headers. A few are not worth a thread. */
void divide_reading(TraceSet *set, size_t count, RangeVisitor *visit, void *context);
/* A notice that `size` bytes from `offset` on could not be used, and why. */
Record damage_notice(Arena *arena, const TraceThread *thread, TraceFile *file, uint64_t offset,
                     uint64_t size, const char *why);
/* Adds such a notice to the trace, for damage that belongs to no thread. */
void trace_add_damage(TraceSet *set, Trace *trace, TraceFile *file, uint64_t offset, uint64_t size,
                      const char *why);

#endif
