/* What a writer has yet to say of its traces, and what the file has already. */
#ifndef DECODE_ARCHIVE_DESCRIPTIONS_H
#define DECODE_ARCHIVE_DESCRIPTIONS_H

#include "decode/archive/entries.h"
#include "decode/stack.h"

typedef struct KnownModule {
    const TraceModule *module;
    uint64_t key;
    size_t place;              /* in the trace's list, from 1; 0 if it is not listed */
    const void *other_catalog; /* or NULL */
    size_t other_catalog_size;
    bool is_written;
    const void *written_catalog;
} KnownModule;

typedef struct KnownTrace {
    const Trace *trace;
    uint64_t key;
    ARRAY_OF(KnownModule *) modules;
    ARRAY_OF(Fact) facts;
    struct Columns *columns; /* the writer's, while a frame of its records is open */
    uint64_t clock_from;     /* the ticks from which the next flush needs the clock */
} KnownTrace;

typedef struct Descriptions {
    Arena arena;
    bool is_segment;
    ARRAY_OF(KnownTrace *) traces;
    Map by_address; /* of traces and modules */
    Map marks;      /* the keys of modules, and the frames that have places */
    uint64_t notice_count;
    Entries entries;
} Descriptions;

void descriptions_init(Descriptions *all, bool is_segment);
void descriptions_free(Descriptions *all);

KnownTrace *know_trace(Descriptions *all, const Trace *trace);
KnownModule *know_module(Descriptions *all, const TraceModule *module);

void describe_trace(Descriptions *all, const Trace *trace);
/* With its process. It may be the process's `nobody`. */
void describe_thread(Descriptions *all, const TraceThread *thread);
/* Returns what stands for the notice's count, which for a crash is its key. */
uint64_t describe_count(Descriptions *all, const Record *notice);
void describe_closing_notice(Descriptions *all, const Record *notice);
void describe_places(Descriptions *all, const Trace *trace, Frame frame, const StoredPlace *places,
                     size_t count);
void put_thread_reference(Buffer *out, const TraceThread *thread);

/* Adds the entries that are taken from the traces only at a flush. */
void descriptions_complete(Descriptions *all);
void descriptions_flushed(Descriptions *all);
/* For a new file, which has nothing. */
void descriptions_restart(Descriptions *all);

#endif
