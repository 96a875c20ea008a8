/*
 * Refuses an archive that would take memory out of all proportion to its size on disk. The bounds
 * on each frame alone do not see to that.
 */
#include "decode/read/archive.h"

enum { MOST_PER_BYTE = 4 * MAX_EXPANSION, FREE_CONTENTS = 16 << 20, FREE_SLICES = 512 << 20 };

/*
 * A frame pays with its stored size for the memory that it takes, but its padding costs nothing in
 * a gzipped or sparse file. Descriptions count as they unpack, since they all stay in memory.
 */
static uint64_t size_of_contents(const ArchiveFrames *frames)
{
    uint64_t size = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const FrameHeader *header = &frames->items[i].header;
        bool describes = header->kind == FRAME_DESCRIPTIONS || header->kind == FRAME_REPEAT;
        size += header->stored_size + (describes ? (uint64_t)header->size : 0);
    }
    return size;
}

typedef struct TraceSlices {
    uint64_t all;
    uint64_t largest;
} TraceSlices;

static uint64_t held_at_once(TraceSlices slices, uint64_t lanes)
{
    return slices.all < lanes * slices.largest ? slices.all : lanes * slices.largest;
}

/* The merge may hold a slice of a frame for each lane, and 200 bytes make a full frame. */
static uint64_t size_of_slices(const ArchiveFrames *frames, uint64_t lanes, Arena *scratch)
{
    enum { SLICES_IN_FRAME = 8 };
    Map traces = {.arena = scratch};
    uint64_t size = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const FrameHeader *header = &frames->items[i].header;
        if (header->kind != FRAME_RECORDS)
            continue;
        void **slot = map_slot(&traces, &header->trace, sizeof header->trace);
        TraceSlices *slices = *slot ? *slot : (*slot = ARENA_NEW(scratch, TraceSlices, 1));
        uint64_t slice =
            ((uint64_t)header->count * sizeof(Record) + header->size) / SLICES_IN_FRAME;
        size -= held_at_once(*slices, lanes);
        slices->all += slice;
        slices->largest = slice > slices->largest ? slice : slices->largest;
        size += held_at_once(*slices, lanes);
    }
    return size;
}

const char *why_too_costly(const ArchiveFile *archive, const ArchiveFrames *frames, Arena *scratch)
{
    const TraceFile *file = archive->file;
    uint64_t paid = MOST_PER_BYTE * (file->disk_size ? file->disk_size : file->size);
    if (size_of_contents(frames) > FREE_CONTENTS + paid)
        return "it holds more than the limit of 64 times its size on disk; gunzip it first, or "
               "copy it without holes";
    if (size_of_slices(frames, archive->is_segment ? MAX_LANES : 1, scratch) > FREE_SLICES + paid)
        return "its traces would take more memory than the limit of 512 MiB and 64 times its "
               "size; pack fewer at a time";
    return NULL;
}
