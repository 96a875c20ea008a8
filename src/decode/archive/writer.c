/*
 * A flush is one write: the descriptions that are news, the frames of records, and the descriptions
 * again. So a cut never leaves records without their descriptions, and damage to one copy costs
 * nothing. Frames get their sequence only then, and nothing is forgotten until the write has
 * succeeded, so what waits can go to any file.
 */
#include "decode/archive/writer.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/archive/columns.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PACK_FLUSH_SIZE = 1 << 20, MOST_GATHERED = 32 << 20 };

struct ArchiveWriter {
    Codec *codec;
    Descriptions descriptions;
    KnownTrace *last_trace;
    size_t gathered; /* since the frames of all traces were last ended */
    Buffer waiting;  /* frames of records, each a FrameHeader and its stored bytes */
    bool is_stuck;   /* since a flush failed */

    int descriptor;
    uint64_t segment;
    uint64_t size;
    Buffer index;  /* the headers of the file's frames */
    Buffer output; /* of the next write */
    Buffer plain;
    Buffer described; /* frames of descriptions, kept like those that wait */
};

ArchiveWriter *archive_writer_new(ArchiveKind kind, const Reporter *reporter)
{
    Codec *codec = codec_new();
    if (!codec) {
        Arena arena = {0};
        report_problem(reporter, "%s", codec_problem(&arena));
        arena_free(&arena);
        return NULL;
    }
    ArchiveWriter *writer = must_have(calloc(1, sizeof *writer));
    writer->codec = codec;
    writer->descriptor = -1;
    descriptions_init(&writer->descriptions, kind == ARCHIVE_SEGMENT);
    return writer;
}

static void free_columns(ArchiveWriter *writer, const KnownTrace *spared)
{
    for (size_t i = 0; i < writer->descriptions.traces.count; i++) {
        KnownTrace *known = writer->descriptions.traces.items[i];
        if (known == spared || !known->columns)
            continue;
        columns_free(known->columns);
        free(known->columns);
        known->columns = NULL;
    }
}

void archive_writer_free(ArchiveWriter *writer)
{
    if (!writer)
        return;
    codec_free(writer->codec);
    free_columns(writer, NULL);
    descriptions_free(&writer->descriptions);
    Buffer *buffers[] = {&writer->waiting, &writer->index, &writer->output, &writer->plain,
                         &writer->described};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(writer);
}

void archive_begin(ArchiveWriter *writer, int descriptor, uint64_t number)
{
    writer->descriptor = descriptor;
    writer->segment = number;
    writer->size = writer->index.length = 0;
    descriptions_restart(&writer->descriptions);
    /* It tells a reader that a torn flush is still being written. */
    if (writer->descriptions.is_segment)
        fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

static FrameHeader new_header(const ArchiveWriter *writer, FrameKind kind)
{
    return (FrameHeader){.kind = (uint8_t)kind,
                         .flags = writer->descriptions.is_segment ? FRAME_OF_SEGMENT : 0,
                         .version = ARCHIVE_VERSION,
                         .oldest_reader = 1};
}

/* Makes room for a header that is known only after the bytes that follow it. */
static size_t reserve_header(Buffer *frames)
{
    buffer_repeat(frames, 0, sizeof(FrameHeader));
    return frames->length - sizeof(FrameHeader);
}

static void end_frame_of_records(ArchiveWriter *writer, Columns *columns)
{
    if (!columns || !columns->tables.count)
        return;
    FrameHeader header = new_header(writer, FRAME_RECORDS);
    size_t at = reserve_header(&writer->waiting);
    columns_pack(columns, writer->codec, &header, &writer->waiting);
    memcpy(writer->waiting.data + at, &header, sizeof header);
}

static void end_open_frames(ArchiveWriter *writer)
{
    for (size_t i = 0; i < writer->descriptions.traces.count; i++)
        end_frame_of_records(writer, writer->descriptions.traces.items[i]->columns);
    free_columns(writer, writer->last_trace);
    writer->gathered = 0;
}

static KnownTrace *open_frame(ArchiveWriter *writer, const Trace *trace)
{
    KnownTrace *known = know_trace(&writer->descriptions, trace);
    if (!known->columns) {
        known->columns = must_have(calloc(1, sizeof *known->columns));
        known->columns->descriptions = &writer->descriptions;
    }
    return known;
}

/* Each trace has frames of its own, since a stream is read by one clock. */
void archive_add(ArchiveWriter *writer, const Record *record)
{
    if (!writer->last_trace || writer->last_trace->trace != record->thread->trace)
        writer->last_trace = open_frame(writer, record->thread->trace);
    writer->gathered += sizeof *record + record_extent(record);
    if (columns_add(writer->last_trace->columns, record))
        end_frame_of_records(writer, writer->last_trace->columns);
    if (writer->gathered >= MOST_GATHERED)
        end_open_frames(writer);
    if (writer->waiting.length >= PACK_FLUSH_SIZE && !writer->descriptions.is_segment &&
        !writer->is_stuck)
        archive_flush(writer);
}

static uint32_t next_sequence(const ArchiveWriter *writer)
{
    return (uint32_t)(writer->index.length / FRAME_HEADER_SIZE);
}

static void put_frame(ArchiveWriter *writer, FrameHeader header, const char *stored)
{
    header.sequence = next_sequence(writer);
    header.segment = writer->segment;
    put_frame_header(&writer->index, &header);
    put_frame_header(&writer->output, &header);
    buffer_add(&writer->output, stored, header.stored_size);
}

/* With `originals`, they are repeats of the frames from that sequence on. */
static void put_frames(ArchiveWriter *writer, const Buffer *frames, const uint32_t *originals)
{
    FrameHeader header;
    for (size_t at = 0, i = 0; at < frames->length; i++) {
        memcpy(&header, frames->data + at, sizeof header);
        const char *stored = frames->data + at + sizeof header;
        at += sizeof header + header.stored_size;
        if (originals) {
            header.kind = FRAME_REPEAT;
            header.count = *originals + (uint32_t)i;
        }
        /* Without descriptions, nothing follows the records. */
        if (at == frames->length && (originals || !writer->described.length))
            header.flags |= FRAME_ENDS_FLUSH;
        put_frame(writer, header, stored);
    }
}

static void pack_descriptions(ArchiveWriter *writer)
{
    Buffer *frames = &writer->described;
    frames->length = 0;
    descriptions_complete(&writer->descriptions);
    for (size_t next = 0; entries_take(&writer->descriptions.entries, &next, &writer->plain);) {
        FrameHeader header = new_header(writer, FRAME_DESCRIPTIONS);
        size_t at = reserve_header(frames);
        pack_frame(writer->codec, &header, &writer->plain, 1, 0, frames);
        memcpy(frames->data + at, &header, sizeof header);
    }
}

static void put_index(ArchiveWriter *writer)
{
    FrameHeader index = new_header(writer, FRAME_INDEX);
    writer->plain.length = 0;
    pack_frame(writer->codec, &index, &writer->index, 1, 0, &writer->plain);
    put_frame(writer, index, writer->plain.data);
    FrameHeader end = new_header(writer, FRAME_END);
    end.count = index.stored_size;
    end.checksum = archive_checksum("", 0);
    put_frame(writer, end, "");
}

static void cut_back(const ArchiveWriter *writer)
{
    int error = errno;
    if (ftruncate(writer->descriptor, (off_t)writer->size) == 0)
        lseek(writer->descriptor, (off_t)writer->size, SEEK_SET);
    errno = error;
}

static bool flush(ArchiveWriter *writer, bool is_last)
{
    size_t indexed = writer->index.length;
    uint32_t first = next_sequence(writer);
    end_open_frames(writer);
    pack_descriptions(writer);
    writer->output.length = 0;
    if (!writer->size)
        buffer_add(&writer->output, ARCHIVE_MAGIC, ARCHIVE_MAGIC_SIZE);
    put_frames(writer, &writer->described, NULL);
    put_frames(writer, &writer->waiting, NULL);
    put_frames(writer, &writer->described, &first);
    if (is_last)
        put_index(writer);

    writer->is_stuck = !write_all(writer->descriptor, writer->output.data, writer->output.length);
    if (writer->is_stuck) {
        writer->index.length = indexed;
        cut_back(writer);
        return false;
    }
    writer->size += writer->output.length;
    writer->waiting.length = 0;
    descriptions_flushed(&writer->descriptions);
    return true;
}

bool archive_flush(ArchiveWriter *writer)
{
    return flush(writer, false);
}

bool archive_finish(ArchiveWriter *writer)
{
    return flush(writer, true);
}

uint64_t archive_size(const ArchiveWriter *writer)
{
    return writer->size + writer->waiting.length;
}

void archive_describe(ArchiveWriter *writer, const Trace *trace)
{
    describe_trace(&writer->descriptions, trace);
}

void archive_add_closing(ArchiveWriter *writer, const Record *notice)
{
    describe_closing_notice(&writer->descriptions, notice);
}

void archive_set_catalog(ArchiveWriter *writer, const TraceModule *module, const void *catalog,
                         size_t size)
{
    KnownModule *known = know_module(&writer->descriptions, module);
    known->other_catalog = arena_copy(&writer->descriptions.arena, catalog, size);
    known->other_catalog_size = size;
}

void archive_add_places(ArchiveWriter *writer, const Trace *trace, Frame frame,
                        const StoredPlace *places, size_t count)
{
    describe_places(&writer->descriptions, trace, frame, places, count);
}

void archive_add_fact(ArchiveWriter *writer, const Trace *trace, Fact fact)
{
    Arena *arena = &writer->descriptions.arena;
    KnownTrace *known = know_trace(&writer->descriptions, trace);
    size_t i = 0;
    while (i < known->facts.count && !same_text(known->facts.items[i].key, fact.key))
        i++;
    *(i < known->facts.count ? &known->facts.items[i] : ARRAY_ADD(arena, &known->facts)) =
        (Fact){arena_format(arena, "%s", fact.key), arena_format(arena, "%s", fact.label),
               arena_format(arena, "%s", fact.value), fact.is_number};
}
