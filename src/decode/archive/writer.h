/*
 * Writes archives, as docs/archive.md specifies them: a pack, or the segments of a recording.
 *
 * The writer copies what it keeps of records, threads, processes and crashes, and knows threads and
 * processes by their serials. A Trace, its modules and its objects must last as long as the writer.
 * Nothing is reported but a missing library: a write that fails shows at the next flush.
 */
#ifndef DECODE_ARCHIVE_WRITER_H
#define DECODE_ARCHIVE_WRITER_H

#include "base/reporter.h"
#include "decode/stack.h"

#define ARCHIVE_SUFFIX ".tdfa"

typedef struct ArchiveWriter ArchiveWriter;

typedef enum ArchiveKind {
    /* A trace's records are read in the order of their adding. It is written as it fills. */
    ARCHIVE_PACK,
    /*
     * Its records come in any interleaving of threads, and are read by time, as one trace with the
     * other segments of their `Trace.run`. They wait in memory, compressed, for the next flush.
     */
    ARCHIVE_SEGMENT,
} ArchiveKind;

/* Returns NULL after a report if zstd cannot be loaded. */
ArchiveWriter *archive_writer_new(ArchiveKind kind, const Reporter *reporter);
void archive_writer_free(ArchiveWriter *writer);

/*
 * Starts a file that stands alone, on a descriptor that is empty and stays the caller's. It may be
 * a pipe. A run's segments count up by one, so that a missing one shows; a pack has number 0. What
 * a failed flush has left waiting goes into this file. A segment is locked until the descriptor is
 * closed, so keep that from children.
 */
void archive_begin(ArchiveWriter *writer, int descriptor, uint64_t number);

/*
 * Takes down the trace as it is now, with all the processes, threads, modules, objects and crashes
 * that it lists; only what has changed takes room. Call it for each trace before a pack's records.
 * For a segment, call it after each poll's records, and after archive_begin.
 */
void archive_describe(ArchiveWriter *writer, const Trace *trace);
/* A record or notice of a stream. Its thread and module are described on their first use. */
void archive_add(ArchiveWriter *writer, const Record *record);
/* One of `Trace.notices`. Of several RECORD_END of one process, a reader keeps the last. */
void archive_add_closing(ArchiveWriter *writer, const Record *notice);

/*
 * Writes all that waits, with the threads' positions, so call it between polls. On failure errno
 * says why, the file is cut back to its last flush, and all still waits: flush again when there is
 * room, or begin another file. It does not call fsync.
 */
bool archive_flush(ArchiveWriter *writer);
/* Flushes, and closes the file with its index. It fails as a flush does. */
bool archive_finish(ArchiveWriter *writer);
/* Of the file once it is flushed, but for the last 32,768 records or so and their descriptions. */
uint64_t archive_size(const ArchiveWriter *writer);

/* These are for packs, and copy what they are given. */

/* Before the module is first described: this binary catalog takes the place of its own. */
void archive_set_catalog(ArchiveWriter *writer, const TraceModule *module, const void *catalog,
                         size_t size);
/* At any time. A frame without an object is passed over, as is one that has places already. */
void archive_add_places(ArchiveWriter *writer, const Trace *trace, Frame frame,
                        const StoredPlace *places, size_t count);
/* At any time: a line of the summary, which replaces any of the trace's own with that key. */
void archive_add_fact(ArchiveWriter *writer, const Trace *trace, Fact fact);

#endif
