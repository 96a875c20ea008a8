/*
 * Polls put records into a *batch*, which waits in the archive's writer. It is written when it is
 * large or old enough, and only then are its records taken. If it cannot be written it is given up,
 * with its writer, and the next batch starts with a notice of how many records that has cost. So
 * memory stays flat on a full disk, and the recording goes on by itself when there is room again.
 *
 * A segment is begun by the first record that needs it, so an idle process leaves none.
 */
#include "decode/drain/drain.h"

#include "base/files.h"
#include "decode/archive/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define SHORTEST_PAUSE_NS (NS_PER_SECOND / 1000)
#define LONGEST_BATCH_NS (NS_PER_SECOND * 3 / 4)
/* The part of the pool that should be written between polls. The rest is for bursts and delays. */
#define INTENDED_PRESSURE (1.0 / 32)

enum { BYTES_AROUND_RECORD = 8 };

typedef struct Batch {
    int64_t begun_ns; /* 0 while there is none */
    uint64_t bytes;   /* before compression */
    uint64_t records;
    uint64_t losses; /* the records that its notices count */
    int error;       /* why it has no segment, or 0 */
} Batch;

struct Drain {
    Repository *repository;
    DrainTally *tally;
    Arena arena;
    TraceSet set;
    Tail *tail;
    const Trace *trace;
    Chunk chunk;
    ArchiveWriter *writer;
    Segment *segment; /* the repository may take it away, to make room */
    uint64_t next_number;
    Batch batch;
    uint64_t untold; /* records of batches that were given up, which no notice counts yet */
    uint64_t latest_ticks;
    int64_t polled_ns;
    int64_t pause_ns;
    bool is_over;
};

static bool need_segment(Drain *drain)
{
    if (drain->segment)
        return true;
    if (!segment_create(drain->repository, drain->trace->run, drain->next_number, &drain->segment))
        return false;
    archive_begin(drain->writer, drain->segment->descriptor, drain->next_number);
    return true;
}

static void begin_batch(Drain *drain)
{
    Batch *batch = &drain->batch;
    if (batch->begun_ns)
        return;
    *batch = (Batch){.begun_ns = drain->polled_ns, .error = need_segment(drain) ? 0 : errno};
    if (!drain->untold || batch->error)
        return;
    Arena texts = {0};
    Record notice = make_notice(&texts, RECORD_DROPPED, drain->trace->nobody, drain->untold,
                                "%" PRIu64 " records are lost: a segment could not be written (%s)",
                                drain->untold, strerror(drain->repository->error));
    notice.ticks = drain->latest_ticks;
    archive_add(drain->writer, &notice);
    arena_free(&texts);
    batch->losses = drain->untold;
    drain->untold = 0;
}

static void give_up_batch(Drain *drain, int error)
{
    Repository *repository = drain->repository;
    if (error != repository->error)
        report_problem(repository->reporter, "cannot write to %s: %s; counting what is missed",
                       repository->path,
                       error == EFBIG ? "the limit on size is too small" : strerror(error));
    repository->error = error;
    drain->tally->unwritten += drain->batch.records;
    drain->untold += drain->batch.records + drain->batch.losses;
    if (drain->segment)
        segment_close(repository, drain->segment);
    archive_writer_free(drain->writer);
    drain->writer = must_have(archive_writer_new(ARCHIVE_SEGMENT, NULL));
}

static bool flush(void *writer)
{
    return archive_flush(writer);
}

static bool finish(void *writer)
{
    return archive_finish(writer);
}

static void describe(Drain *drain)
{
    if (drain->batch.begun_ns && drain->segment)
        archive_describe(drain->writer, drain->trace);
}

/* Returns errno, or 0. */
static int store_batch(Drain *drain)
{
    if (drain->batch.error || !need_segment(drain))
        return drain->batch.error ? drain->batch.error : errno;
    describe(drain);
    if (!segment_write(drain->repository, drain->segment, drain->batch.bytes, flush, drain->writer))
        return errno;
    drain->next_number = drain->segment->number + 1;
    drain->tally->taken += drain->batch.records;
    return 0;
}

static void end_batch(Drain *drain)
{
    int error = drain->batch.begun_ns ? store_batch(drain) : 0;
    if (error)
        give_up_batch(drain, error);
    drain->batch = (Batch){0};
}

/* Without room for its index, a segment is still whole. */
static void end_segment(Drain *drain)
{
    end_batch(drain);
    if (!drain->segment)
        return;
    segment_write(drain->repository, drain->segment, 0, finish, drain->writer);
    segment_close(drain->repository, drain->segment);
}

static void rotate_if_due(Drain *drain)
{
    if (drain->segment && segment_is_due(drain->repository, drain->segment))
        end_segment(drain);
}

static void add_record(Drain *drain, const Record *record)
{
    Batch *batch = &drain->batch;
    begin_batch(drain);
    if (!batch->error)
        archive_add(drain->writer, record);
    if (record->type == RECORD_TRACEPOINT) {
        batch->records++;
    } else if (record->type == RECORD_OVERWRITTEN || record->type == RECORD_DROPPED) {
        drain->tally->missed += record->count;
        batch->losses += record->count;
    }
    if (record->ticks > drain->latest_ticks)
        drain->latest_ticks = record->ticks;
    batch->bytes += record_extent(record) + BYTES_AROUND_RECORD;
}

/*
 * A large poll is written in parts, since the disk may be smaller than all of it. A part ends
 * between chunks, where the threads' positions are those of the records in it.
 */
static void take_chunk(Drain *drain, const Stream *stream, size_t index)
{
    if (drain->batch.bytes >= repository_segment_size(drain->repository)) {
        end_batch(drain);
        rotate_if_due(drain);
    }
    chunk_clear(&drain->chunk);
    stream->read_chunk(stream, index, &drain->chunk);
    for (size_t i = 0; i < drain->chunk.count; i++)
        add_record(drain, &drain->chunk.records[i]);
}

static void add_closing(Drain *drain, const Record *notice)
{
    begin_batch(drain);
    if (!drain->batch.error)
        archive_add_closing(drain->writer, notice);
}

static void take_poll(Drain *drain)
{
    for (size_t i = 0; i < drain->set.streams.count; i++) {
        const Stream *stream = drain->set.streams.items[i];
        for (size_t index = 0; index < stream->chunk_count; index++)
            take_chunk(drain, stream, index);
    }
    const Trace *trace = drain->trace;
    for (size_t i = 0; i < trace->notices.count; i++) {
        Record notice = trace->notices.items[i];
        if (is_loss(notice.type)) {
            notice.ticks = drain->latest_ticks; /* where it happened, not hours later at the end */
            add_record(drain, &notice);
        } else {
            add_closing(drain, &notice);
        }
    }
    tail_note_taken(drain->tail);
    if (trace->crashes.count)
        begin_batch(drain);
    if (drain->batch.begun_ns && !drain->batch.error)
        need_segment(drain);
    describe(drain);
}

/* Where the last records find no room, their count and the ending still may. */
static void end_run(Drain *drain)
{
    end_batch(drain);
    const Trace *trace = drain->trace;
    if (drain->untold) {
        begin_batch(drain);
        for (size_t i = 0; i < trace->notices.count; i++)
            if (!is_loss(trace->notices.items[i].type))
                add_closing(drain, &trace->notices.items[i]);
    }
    end_segment(drain);
    drain->is_over = true;
}

/* It shrinks at once but grows by steps, since one burst is often followed by another. */
static int64_t next_pause_ns(int64_t pause_ns, int64_t elapsed_ns, double pressure)
{
    double next = 2 * (double)pause_ns;
    if (pressure * next > INTENDED_PRESSURE * (double)elapsed_ns)
        next = INTENDED_PRESSURE * (double)elapsed_ns / pressure;
    return next < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
           : next > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                     : (int64_t)next;
}

bool drain_poll(Drain *drain)
{
    int64_t before = drain->polled_ns;
    drain->polled_ns = monotonic_ns();
    TailPoll poll = tail_poll(drain->tail);
    drain->pause_ns = next_pause_ns(drain->pause_ns, drain->polled_ns - before, poll.pressure);
    take_poll(drain);
    if (poll.is_last || drain->set.files.items[0]->error) {
        end_run(drain);
        return false;
    }
    /* A new segment is written at once, so that no reader finds it empty. */
    if (drain->polled_ns - drain->batch.begun_ns >= LONGEST_BATCH_NS ||
        drain->batch.bytes >= repository_segment_size(drain->repository) ||
        (drain->segment && !drain->segment->size))
        end_batch(drain);
    rotate_if_due(drain);
    return true;
}

int64_t drain_due_ns(const Drain *drain)
{
    return drain->polled_ns + drain->pause_ns;
}

/* All segments are read, since only those of its own time list a thread that has ended. */
static void resume(Drain *drain)
{
    Arena arena = {0};
    TraceSet earlier = {.arena = &arena};
    for (const Segment *segment = drain->repository->oldest; segment; segment = segment->newer) {
        if (segment->run == drain->trace->run && segment->size) {
            trace_set_add(&earlier, path_join(&arena, drain->repository->path, segment->name));
            drain->next_number = segment->number + 1;
        }
    }
    trace_set_finish(&earlier);
    for (size_t i = 0; i < earlier.traces.count; i++)
        tail_resume(drain->tail, earlier.traces.items[i]);
    trace_set_close(&earlier);
    arena_free(&arena);
}

static void free_drain(Drain *drain)
{
    archive_writer_free(drain->writer);
    if (drain->tail)
        tail_close(drain->tail);
    trace_set_close(&drain->set);
    chunk_free(&drain->chunk);
    arena_free(&drain->arena);
    free(drain);
}

Drain *drain_open(Repository *repository, const char *path, DrainTally *tally, Status *status)
{
    Drain *drain = must_reallocate(NULL, sizeof *drain);
    *drain = (Drain){.repository = repository,
                     .tally = tally,
                     .set = {.arena = &drain->arena, .reporter = repository->reporter},
                     .next_number = 1,
                     .polled_ns = monotonic_ns()};
    path = arena_copy(&drain->arena, path, strlen(path));
    drain->tail = tail_open(&drain->set, path, TAIL_AT_ONCE, status);
    if (drain->tail && !(drain->writer = archive_writer_new(ARCHIVE_SEGMENT, repository->reporter)))
        *status = STATUS_FAILURE;
    if (!drain->writer) {
        free_drain(drain);
        return NULL;
    }
    drain->trace = drain->set.traces.items[0];
    drain->latest_ticks = drain->trace->start_ticks;
    resume(drain);
    return drain;
}

bool drain_close(Drain *drain)
{
    if (!drain->is_over) {
        tail_last_poll(drain->tail);
        take_poll(drain);
        end_run(drain);
    }
    bool was_read = trace_set_is_readable(&drain->set);
    free_drain(drain);
    return was_read;
}

const Trace *drain_trace(const Drain *drain)
{
    return drain->trace;
}

Tail *drain_tail(const Drain *drain)
{
    return drain->tail;
}
