/*
 * Opens an archive: lists its frames and reads all its descriptions, so that threads and modules
 * are known before any record. A pack's traces are its own. Those of segments are shared by run.
 */
#include "decode/read/archive.h"

#include <stdlib.h>

static Archives *archives_of(TraceSet *set)
{
    if (!set->archives) {
        Map empty = {.arena = set->arena};
        set->archives = ARENA_NEW(set->arena, Archives, 1);
        *set->archives = (Archives){.set = set, .traces = empty, .segments = empty, .texts = empty};
        pthread_mutex_init(&set->archives->lock, NULL);
    }
    return set->archives;
}

void close_archives(TraceSet *set)
{
    if (!set->archives)
        return;
    for (FrameReader *reader; (reader = set->archives->idle_readers);) {
        set->archives->idle_readers = reader->next;
        codec_free(reader->codec);
        buffer_free(&reader->stored);
        buffer_free(&reader->order);
        free(reader);
    }
    buffer_free(&set->archives->plain);
    pthread_mutex_destroy(&set->archives->lock);
    set->archives = NULL;
}

typedef struct TraceName {
    uint64_t file;
    uint64_t key;
} TraceName;

static TraceName trace_name(const ArchiveFile *archive, uint64_t key)
{
    return (TraceName){archive->is_segment ? UINT64_MAX : archive->place, key};
}

ArchiveTrace *find_archive_trace(const ArchiveFile *archive, uint64_t key)
{
    TraceName name = trace_name(archive, key);
    return map_find(&archive->archives->traces, &name, sizeof name);
}

static ArchiveTrace *new_trace(const ArchiveFile *archive)
{
    TraceSet *set = archive->archives->set;
    Map empty = {.arena = set->arena};
    ArchiveTrace *owner = ARENA_NEW(set->arena, ArchiveTrace, 1);
    *owner = (ArchiveTrace){.trace = {.clock = {.ns_per_tick = 1}},
                            .format = archive_format,
                            .archives = archive->archives,
                            .processes = empty,
                            .pieces = empty,
                            .modules = empty,
                            .objects = empty,
                            .crashes = empty};
    trace_set_enrol(set, &owner->trace, &owner->format, archive->file->path);
    return owner;
}

ArchiveTrace *meet_archive_trace(ArchiveFile *archive, uint64_t key)
{
    Arena *arena = archive->archives->set->arena;
    TraceName name = trace_name(archive, key);
    void **slot = map_slot(&archive->archives->traces, &name, sizeof name);
    ArchiveTrace *owner = *slot ? *slot : (*slot = new_trace(archive));
    if (!owner->files.count || owner->files.items[owner->files.count - 1] != archive) {
        *ARRAY_ADD(arena, &owner->files) = archive;
        *ARRAY_ADD(arena, &archive->traces) = owner;
    }
    return owner;
}

/* A scan has taken its place. */
static bool is_long_index(const FrameHeader *header)
{
    return header->kind == FRAME_INDEX && is_oversized(header);
}

/* Any frame but one of records is checked now. A repeat is used only if its original is lost. */
static void read_descriptions(ArchiveFile *archive, Arena *scratch, const ArchiveFrames *frames)
{
    Buffer *plain = &archive->archives->plain;
    Map originals = {.arena = scratch};
    for (const ArchiveFrame *frame = frames->items; frame < frames->items + frames->count;
         frame++) {
        const FrameHeader *header = &frame->header;
        if (header->kind == FRAME_RECORDS || is_long_index(header))
            continue;
        bool is_needed = header->kind == FRAME_DESCRIPTIONS ||
                         (header->kind == FRAME_REPEAT && !find_part(&originals, header->count));
        const char *problem = read_frame(frame, is_needed ? plain : NULL);
        if (!problem && is_needed) {
            uint8_t *bytes = (uint8_t *)plain->data;
            *map_slot(&originals, &(uint64_t){header->sequence}, sizeof(uint64_t)) = archive;
            if (!read_entries(frame, (Input){bytes, bytes + plain->length, false}))
                problem = "a description makes no sense";
        }
        if (problem)
            add_loss(archive, frame->offset, frame_extent(frame), problem);
    }
}

static void keep_records(ArchiveFile *archive, const ArchiveFrames *frames)
{
    TraceSet *set = archive->archives->set;
    for (size_t i = 0; i < frames->count; i++) {
        const ArchiveFrame *frame = &frames->items[i];
        if (frame->header.kind != FRAME_RECORDS)
            continue;
        ArchiveTrace *owner = find_archive_trace(archive, frame->header.trace);
        if (!owner) {
            add_loss(archive, frame->offset, frame_extent(frame), "their trace is not described");
            continue;
        }
        ArchiveFrame *kept = ARENA_NEW(set->arena, ArchiveFrame, 1);
        *kept = *frame;
        *ARRAY_ADD(set->arena, &owner->frames) = kept;
    }
}

static const char *read_archive(ArchiveFile *archive, Arena *scratch)
{
    Archives *archives = archive->archives;
    ArchiveFrames frames = {0};
    const char *refusal = list_frames(archive, scratch, &frames);
    refusal = refusal ? refusal : why_too_costly(archive, &frames, scratch);
    if (refusal)
        return refusal;
    if (frames.count)
        read_descriptions(archive, scratch, &frames);
    if (archive->is_segment)
        *map_slot(&archives->segments, &archive->segment, sizeof archive->segment) = archive;
    if (!archive->traces.count && archive->is_growing)
        return archives->set->traces.count ? NULL : "nothing has been written to it yet";
    if (!archive->traces.count)
        return archive->losses.count ? "it is damaged or cut short, and no description is left"
                                     : "it holds no trace";
    keep_records(archive, &frames);
    for (size_t i = 0; i < archive->losses.count; i++) {
        const Loss *loss = &archive->losses.items[i];
        trace_add_damage(archives->set, &archive->traces.items[0]->trace, archive->file,
                         loss->offset, loss->size, loss->why);
    }
    return NULL;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    Archives *archives = archives_of(set);
    FrameReader *reader = borrow_reader(archives);
    if (!reader)
        return codec_problem(set->arena);
    return_reader(archives, reader);
    ArchiveFile *archive = ARENA_NEW(set->arena, ArchiveFile, 1);
    *archive = (ArchiveFile){.archives = archives, .file = file, .place = set->files.count};
    Arena scratch = {0};
    const char *refusal = read_archive(archive, &scratch);
    arena_free(&scratch);
    return refusal;
}

_Static_assert(ARCHIVE_MAGIC_SIZE + FRAME_HEADER_SIZE <= START_SIZE, "the start has a header");

bool starts_as_archive(const uint8_t *start)
{
    return load_frame_header(start + ARCHIVE_MAGIC_SIZE, &(FrameHeader){0});
}

bool starts_as_pack(const uint8_t *start)
{
    FrameHeader header;
    return load_frame_header(start + ARCHIVE_MAGIC_SIZE, &header) &&
           !(header.flags & FRAME_OF_SEGMENT);
}

const TraceFormat archive_format = {"archive", ARCHIVE_MAGIC, open_file, finish_archive_trace};
