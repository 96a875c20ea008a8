/*
 * A *batch* is a row of lines, each a record with its cue or a text that is ready. A few of them go
 * round: the decoder fills one, any thread renders it, and the decoder writes it out when its turn
 * comes to be filled again. A short record may have a very long message, so rendering pauses when
 * there is much text, and the decoder does the rest as it writes.
 */
#include "decode/batches.h"

#include "decode/runs.h"

#include <stdlib.h>

/* Its text should stay in the cache of a core. */
enum { BATCH_BYTES = 96 << 10, BATCHES_PER_THREAD = 2, CACHE_LINES = 128 };
enum { MOST_TEXT = 1 << 20 };

/* Its record's bytes follow it. Without a point, those are the text. */
typedef struct BatchLine {
    Record record;
    int64_t time_ns;
    const Point *point;
    Cue cue;
} BatchLine;

typedef struct Fault {
    const Point *point;
    Problem problem;
} Fault;

typedef struct Batch {
    _Alignas(CACHE_LINES) Task task; /* so that no two batches share one */
    const OutputFormat *format;
    bool is_out; /* with the crew */
    Buffer lines;
    size_t rendered; /* bytes of those */
    Buffer faults;
    TdfMessage *values;
    Job pen; /* has only what `render` may use */
} Batch;

struct Batches {
    Job *job;
    Sink *sink;
    Batch *filling;
    size_t count;
    Batch all[];
};

static void render_batch(Task *task)
{
    Batch *batch = (void *)task;
    char *end = batch->lines.data + batch->lines.length;
    char *at = batch->lines.data + batch->rendered;
    while (at < end && batch->pen.out.length < MOST_TEXT) {
        BatchLine *line = (BatchLine *)(void *)at;
        __builtin_prefetch(at + PREFETCH_DISTANCE);
        at += sizeof *line + padded_extent(&line->record);
        if (!line->point) {
            buffer_add(&batch->pen.out, line + 1, line->record.size);
            continue;
        }
        Record record = line->record;
        record.bytes = (const uint8_t *)(line + 1);
        BoundRecord bound = {.record = &record,
                             .time_ns = line->time_ns,
                             .point = line->point,
                             .values = batch->values};
        read_values(&bound);
        if (bound.problem)
            buffer_add(&batch->faults, &(Fault){bound.point, bound.problem}, sizeof(Fault));
        batch->format->render(&batch->pen, &bound, line->cue);
    }
    batch->rendered = (size_t)(at - batch->lines.data);
}

Batches *batches_new(Job *job, const OutputFormat *format, Sink *sink)
{
    size_t count = BATCHES_PER_THREAD * crew_size(job->traces->crew) + 1;
    size_t size = sizeof(Batches) + count * sizeof(Batch);
    Batches *batches = memset(must_have(aligned_alloc(CACHE_LINES, size)), 0, size);
    batches->job = job;
    batches->sink = sink;
    batches->filling = batches->all;
    batches->count = count;
    for (Batch *batch = batches->all; batch < batches->all + count; batch++) {
        batch->task.run = render_batch;
        batch->format = format;
        batch->values = record_values_new(job->arena);
        batch->pen.traces = job->traces;
        batch->pen.presentation = job->presentation;
        batch->pen.json.out = &batch->pen.out;
    }
    return batches;
}

void batches_free(Batches *batches)
{
    for (size_t i = 0; batches && i < batches->count; i++) {
        Batch *batch = &batches->all[i];
        buffer_free(&batch->lines);
        buffer_free(&batch->faults);
        buffer_free(&batch->pen.out);
        buffer_free(&batch->pen.scratch);
    }
    free(batches);
}

static void write_out(const Batches *batches, Batch *batch)
{
    crew_finish(batches->job->traces->crew, &batch->task);
    while (batch->rendered < batch->lines.length) {
        sink_flush(batches->sink, &batch->pen.out);
        render_batch(&batch->task);
    }
    const Fault *faults = (const Fault *)(void *)batch->faults.data;
    for (size_t i = 0; i < batch->faults.length / sizeof *faults; i++)
        points_report(&batches->job->points, faults[i].point, faults[i].problem);
    sink_flush(batches->sink, &batch->pen.out);
    batch->rendered = batch->lines.length = batch->faults.length = 0;
    batch->is_out = false;
}

static void pass_on(Batches *batches)
{
    Batch *batch = batches->filling;
    batch->is_out = batch->lines.length > 0;
    if (batch->is_out)
        crew_submit(batches->job->traces->crew, &batch->task);
    batches->filling = batch + 1 < batches->all + batches->count ? batch + 1 : batches->all;
    if (batches->filling->is_out)
        write_out(batches, batches->filling);
}

/* The cue is made in its place, since a copy would wait for the stores that made it. */
static inline BatchLine *next_line(const Batches *batches, const Record *record)
{
    char *room =
        buffer_reserve(&batches->filling->lines, sizeof(BatchLine) + padded_extent(record));
    __builtin_prefetch(room + PREFETCH_DISTANCE, 1);
    return (BatchLine *)(void *)room;
}

static inline void add_line(Batches *batches, BatchLine *line, const BoundRecord *bound)
{
    Buffer *lines = &batches->filling->lines;
    const Record *record = bound->record;
    lines->length += sizeof *line + padded_extent(record);
    line->record = *record;
    line->time_ns = bound->time_ns;
    line->point = bound->point;
    copy_bytes(line + 1, record->bytes, record_extent(record));
    if (lines->length >= BATCH_BYTES)
        pass_on(batches);
}

bool batches_add_record(Batches *batches, const BoundRecord *bound)
{
    BatchLine *line = next_line(batches, bound->record);
    if (!batches->filling->format->cue(batches->job, bound, &line->cue))
        return false;
    add_line(batches, line, bound);
    return true;
}

void batches_add_text(Batches *batches)
{
    Buffer *text = &batches->job->out;
    for (size_t at = 0, size; at < text->length; at += size) {
        size = text->length - at < BATCH_BYTES ? text->length - at : BATCH_BYTES;
        Record piece = {.bytes = (const uint8_t *)text->data + at, .size = size & MAX_RECORD_SIZE};
        add_line(batches, next_line(batches, &piece), &(BoundRecord){.record = &piece});
    }
    text->length = 0;
}

void batches_flush(Batches *batches)
{
    for (size_t i = 0; i < batches->count; i++)
        pass_on(batches);
}
