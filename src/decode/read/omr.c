/*
 * Sorts the buffers of OMR's traces into a stream for each thread.
 *
 * Opening reads only the buffers' headers, a batch at a time on all cores, and keeps four bytes for
 * each. A capped file is rotated, or spread over generation files, and is put in order by start
 * times.
 */
#include "decode/read/omr.h"

#include <stdlib.h>

enum { BATCH_SIZE = 4096 };

/* The headers of neighbouring buffers. */
typedef struct Batch {
    const OmrTrace *omr;
    TraceFile *file;
    uint64_t offset;
    struct Found {
        bool is_sound;
        OmrBuffer buffer;
    } * found;
} Batch;

static OmrStream *stream_of(OmrTrace *omr, const OmrBuffer *buffer)
{
    Arena *arena = omr->set->arena;
    void **slot = map_slot(&omr->streams, &buffer->thread_id, sizeof buffer->thread_id);
    if (!*slot) {
        OmrStream *stream = ARENA_NEW(arena, OmrStream, 1);
        *stream = (OmrStream){.stream = {.read_chunk = read_omr_chunk},
                              .omr = omr,
                              .first_thread = trace_add_thread(omr->set, &omr->trace,
                                                               buffer->thread_id, buffer->name),
                              .is_external = omr->header.external};
        *slot = *ARRAY_ADD(arena, &omr->streams_in_order) = stream;
    }
    return *slot;
}

static void index_buffer(OmrTrace *omr, const OmrBuffer *buffer, uint32_t header_size,
                         uint32_t number)
{
    Arena *arena = omr->set->arena;
    OmrStream *stream = stream_of(omr, buffer);
    omr_thread(stream, buffer, true);
    size_t count = stream->stretches.count;
    if (!count || stream->stretches.items[count - 1].file != buffer->file)
        *ARRAY_ADD(arena, &stream->stretches) = (Stretch){
            .file = buffer->file, .header_size = header_size, .first_started = buffer->start_ticks};
    Stretch *stretch = &stream->stretches.items[stream->stretches.count - 1];
    if (buffer->start_ticks < stretch->last_started) {
        stretch->descents++;
        stretch->oldest = stretch->buffers.count;
        stretch->oldest_started = buffer->start_ticks;
    }
    stretch->last_started = buffer->start_ticks;
    *ARRAY_ADD(arena, &stretch->buffers) = number;
    stream->stream.chunk_count++;
    note_write_time(omr, buffer);
}

static void read_buffer_headers(void *context, size_t first, size_t end)
{
    const Batch *batch = context;
    uint64_t size = batch->omr->header.buffer_size;
    for (size_t i = first; i < end; i++)
        batch->found[i].is_sound = read_omr_buffer(
            batch->omr, batch->file, batch->offset + i * size, &batch->found[i].buffer);
}

/* Returns how many headers it has read. */
static size_t read_batch(Batch *batch, uint64_t offset)
{
    uint64_t left = (batch->file->size - offset - 1) / batch->omr->header.buffer_size + 1;
    size_t count = left < BATCH_SIZE ? (size_t)left : BATCH_SIZE;
    if (!batch->found)
        batch->found = must_reallocate(NULL, count * sizeof *batch->found);
    batch->offset = offset;
    divide_reading(batch->omr->set, count, read_buffer_headers, batch);
    return count;
}

static void report_unsound(OmrTrace *omr, TraceFile *file, uint64_t from, uint64_t to)
{
    if (from < to)
        trace_add_damage(omr->set, &omr->trace, file, from, to - from,
                         "the header of a buffer is damaged or cut short");
}

static void index_file(OmrTrace *omr, TraceFile *file, uint32_t header_size)
{
    uint64_t size = omr->header.buffer_size;
    uint64_t sound_end = header_size;
    Batch batch = {.omr = omr, .file = file};
    for (uint64_t offset = header_size, number = 0;
         offset < file->size && number <= UINT32_MAX - BATCH_SIZE;) {
        size_t count = read_batch(&batch, offset);
        for (size_t i = 0; i < count; i++, number++, offset += size) {
            if (!batch.found[i].is_sound)
                continue;
            report_unsound(omr, file, sound_end, offset);
            index_buffer(omr, &batch.found[i].buffer, header_size, (uint32_t)number);
            sound_end = offset + size;
        }
        uint64_t blank = sound_end < offset ? hole_size(file, offset) / size : 0;
        number += blank;
        offset += blank * size;
    }
    report_unsound(omr, file, sound_end, file->size);
    if (sound_end > file->size)
        trace_add_damage(omr->set, &omr->trace, file, file->size, sound_end - file->size,
                         "the file is cut short");
    free(batch.found);
}

/* Generation files have the same header but for its options. */
static OmrTrace *find_earlier_generation(const TraceSet *set, const OmrHeader *header)
{
    for (size_t i = 0; i < set->traces.count && header->external; i++) {
        if (set->traces.items[i]->format != &omr_format || set->traces.items[i]->is_from_core)
            continue;
        OmrTrace *omr = (OmrTrace *)set->traces.items[i];
        const OmrHeader *other = &omr->header;
        if (other->external && other->start_ticks == header->start_ticks &&
            other->start_ms == header->start_ms && other->buffer_size == header->buffer_size &&
            other->big_endian == header->big_endian)
            return omr;
    }
    return NULL;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    OmrHeader header;
    const char *refusal = read_omr_header(file, &header);
    if (refusal)
        return refusal;
    bool is_from_core = file->excerpt != NULL;
    OmrTrace *omr = is_from_core ? NULL : find_earlier_generation(set, &header);
    if (!omr) {
        omr = ARENA_NEW(set->arena, OmrTrace, 1);
        omr->header = header;
        omr->set = set;
        omr->trace.is_from_core = is_from_core;
        omr->recycles = header.generations > 1 || is_from_core;
        omr->threads.arena = omr->streams.arena = set->arena;
        omr->modules.by_name.arena = &set->locked_arena;
        trace_set_enrol(set, &omr->trace, &omr_format, file->path);
        describe_omr_trace(omr, file);
    }
    index_file(omr, file, header.size);
    return NULL;
}

static int compare_stretches(const void *a, const void *b)
{
    return COMPARE(((const Stretch *)a)->oldest_started, ((const Stretch *)b)->oldest_started);
}

/* Time goes back once in a rotated file, to before its first buffer. Else the clock was stepped. */
static void put_in_order(OmrStream *stream)
{
    for (size_t i = 0; i < stream->stretches.count; i++) {
        Stretch *stretch = &stream->stretches.items[i];
        if (stretch->descents == 1 && stretch->last_started <= stretch->first_started) {
            stream->omr->recycles = true;
        } else {
            stretch->oldest = 0;
            stretch->oldest_started = stretch->first_started;
        }
    }
    ARRAY_SORT(&stream->stretches, compare_stretches);
}

static void finish_trace(TraceSet *set, Trace *trace)
{
    OmrTrace *omr = (OmrTrace *)trace;
    calibrate_omr_clock(omr);
    for (size_t i = 0; i < omr->streams_in_order.count; i++) {
        OmrStream *stream = omr->streams_in_order.items[i];
        put_in_order(stream);
        if (!stream->is_external)
            try_joining_buffers(stream);
        *ARRAY_ADD(set->arena, &set->streams) = &stream->stream;
    }
}

const TraceFormat omr_format = {"omr", "UTTH", open_file, finish_trace};
