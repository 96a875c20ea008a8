/*
 * Finds an archive's frames. The index is trusted only if its frames fill the file exactly.
 * Otherwise the file is scanned from header to header, and searched for the next after damage.
 */
#include "decode/read/archive.h"

#include "base/bounds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { SEARCH_SIZE = 4096 };

#define FRAME_IS_DAMAGED "a frame is damaged"
#define FILE_IS_CUT "the file is cut short"

void add_loss(ArchiveFile *archive, uint64_t offset, uint64_t size, const char *why)
{
    if (archive->losses.count < MAX_DIAGNOSTICS)
        *ARRAY_ADD(archive->archives->set->arena, &archive->losses) = (Loss){offset, size, why};
}

FrameReader *borrow_reader(Archives *archives)
{
    pthread_mutex_lock(&archives->lock);
    FrameReader *reader = archives->idle_readers;
    if (reader)
        archives->idle_readers = reader->next;
    pthread_mutex_unlock(&archives->lock);
    Codec *codec = reader ? NULL : codec_new();
    if (codec) {
        reader = must_have(calloc(1, sizeof *reader));
        reader->codec = codec;
    }
    return reader;
}

void return_reader(Archives *archives, FrameReader *reader)
{
    pthread_mutex_lock(&archives->lock);
    reader->next = archives->idle_readers;
    archives->idle_readers = reader;
    pthread_mutex_unlock(&archives->lock);
}

static const char *read_frame_with(FrameReader *reader, const ArchiveFrame *frame, Buffer *plain)
{
    const FrameHeader *header = &frame->header;
    if (is_oversized(header))
        return "a frame is larger than the limit of 128 MiB";
    uint8_t *bytes = (uint8_t *)buffer_reserve(&reader->stored, frame_extent(frame));
    if (read_at(frame->archive->file, frame->offset, bytes, frame_extent(frame)) <
        frame_extent(frame))
        return FILE_IS_CUT;
    const uint8_t *stored = bytes + FRAME_HEADER_SIZE;
    FrameHeader found;
    bool is_sound = load_frame_header(bytes, &found) && found.sequence == header->sequence &&
                    archive_checksum(stored, header->stored_size) == header->checksum &&
                    (!plain || unpack_frame(reader->codec, header, stored, plain));
    return is_sound ? NULL : FRAME_IS_DAMAGED;
}

const char *read_frame(const ArchiveFrame *frame, Buffer *plain)
{
    FrameReader *reader = must_have(borrow_reader(frame->archive->archives));
    const char *problem = read_frame_with(reader, frame, plain);
    return_reader(frame->archive->archives, reader);
    return problem;
}

static bool read_header(ArchiveFile *archive, uint64_t offset, ArchiveFrame *frame)
{
    uint8_t bytes[FRAME_HEADER_SIZE];
    *frame = (ArchiveFrame){.archive = archive, .offset = offset};
    return offset + sizeof bytes <= archive->file->size &&
           read_at(archive->file, offset, bytes, sizeof bytes) == sizeof bytes &&
           load_frame_header(bytes, &frame->header);
}

static bool read_index(ArchiveFile *archive, Arena *arena, ArchiveFrames *frames)
{
    Buffer *plain = &archive->archives->plain;
    uint64_t size = archive->file->size;
    ArchiveFrame end;
    ArchiveFrame index;
    if (size < FRAME_HEADER_SIZE || !read_header(archive, size - FRAME_HEADER_SIZE, &end) ||
        end.header.kind != FRAME_END ||
        end.offset < FRAME_HEADER_SIZE + (uint64_t)end.header.count ||
        !read_header(archive, end.offset - FRAME_HEADER_SIZE - end.header.count, &index) ||
        index.header.kind != FRAME_INDEX || index.header.stored_size != end.header.count ||
        read_frame(&index, plain))
        return false;
    ArchiveFrame frame = {.archive = archive, .offset = ARCHIVE_MAGIC_SIZE};
    for (size_t at = 0; at + FRAME_HEADER_SIZE <= plain->length; at += FRAME_HEADER_SIZE) {
        if (!load_frame_header((const uint8_t *)plain->data + at, &frame.header) ||
            frame.offset > index.offset)
            return false;
        *ARRAY_ADD(arena, frames) = frame;
        frame.offset += frame_extent(&frame);
    }
    archive->flushed = size;
    return frame.offset == index.offset;
}

/* The offset of the first sound header from `offset` on, or the file's size. */
static uint64_t search_header(const ArchiveFile *archive, uint64_t offset)
{
    uint8_t window[SEARCH_SIZE + FRAME_HEADER_SIZE];
    FrameHeader header;
    for (; offset < archive->file->size; offset += SEARCH_SIZE) {
        offset += hole_size(archive->file, offset);
        size_t got = read_at(archive->file, offset, window, sizeof window);
        for (size_t at = 0; at < SEARCH_SIZE && at + FRAME_HEADER_SIZE <= got; at++)
            if (window[at] == (uint8_t)FRAME_MARK[0] && load_frame_header(window + at, &header))
                return offset + at < archive->file->size ? offset + at : archive->file->size;
    }
    return archive->file->size;
}

/* Its writer may have gone since the size was taken, but then the size has changed. */
static bool is_growing(const TraceFile *file)
{
    struct flock lock = {.l_type = F_RDLCK};
    struct stat about;
    return (fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) ||
           (fstat(file->descriptor, &about) == 0 && (uint64_t)about.st_size != file->size);
}

/* A segment may stop after any flush. A pack is whole only with its end. */
static void judge_end(ArchiveFile *archive, ArchiveFrames *frames, uint64_t offset)
{
    uint64_t size = archive->file->size;
    const FrameHeader *last = frames->count ? &frames->items[frames->count - 1].header : NULL;
    if (last && last->kind == FRAME_END) {
        if (offset < size)
            add_loss(archive, offset, size - offset, "they follow the archive's end");
        return;
    }
    bool may_stop = !last || last->flags & FRAME_OF_SEGMENT;
    archive->is_growing = may_stop && is_growing(archive->file);
    if (archive->is_growing) {
        while (frames->count && frames->items[frames->count - 1].offset >= archive->flushed)
            frames->count--;
    } else if (!may_stop || archive->flushed < size) {
        ArchiveFrame torn;
        bool is_cut = size - offset < FRAME_HEADER_SIZE || read_header(archive, offset, &torn);
        add_loss(archive, offset, size - offset, is_cut ? FILE_IS_CUT : FRAME_IS_DAMAGED);
    }
}

static void scan(ArchiveFile *archive, Arena *arena, ArchiveFrames *frames)
{
    uint64_t size = archive->file->size;
    uint64_t sound_end = size < ARCHIVE_MAGIC_SIZE ? size : ARCHIVE_MAGIC_SIZE;
    uint64_t expected = 0;
    uint64_t start = sound_end; /* of the last frame */
    uint64_t searched = 0;
    archive->flushed = 0;
    for (uint64_t offset = sound_end; offset < size;) {
        ArchiveFrame frame;
        if (!read_header(archive, offset, &frame) || frame.header.sequence < expected ||
            frame_extent(&frame) > size - offset) {
            /* If bytes were taken out of the frame before, the next starts within its extent. */
            offset = search_header(archive, (searched > start ? searched : start) + 1);
            searched = offset;
            continue;
        }
        start = offset;
        if (offset < sound_end)
            sound_end = frames->items[--frames->count].offset;
        if (offset > sound_end)
            add_loss(archive, sound_end, offset - sound_end, FRAME_IS_DAMAGED);
        else if (frame.header.sequence > expected)
            add_loss(archive, offset, 0, "a frame is missing");
        *ARRAY_ADD(arena, frames) = frame;
        expected = frame.header.sequence + UINT64_C(1);
        sound_end = offset += frame_extent(&frame);
        if (frame.header.flags & FRAME_ENDS_FLUSH)
            archive->flushed = offset;
    }
    judge_end(archive, frames, sound_end);
}

const char *list_frames(ArchiveFile *archive, Arena *arena, ArchiveFrames *frames)
{
    char magic[ARCHIVE_MAGIC_SIZE];
    if (read_at(archive->file, 0, magic, sizeof magic) == sizeof magic &&
        memcmp(magic, ARCHIVE_MAGIC, sizeof magic) != 0)
        add_loss(archive, 0, sizeof magic, "the file's first bytes are damaged");
    if (!read_index(archive, arena, frames)) {
        frames->count = 0;
        scan(archive, arena, frames);
    }
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].header.oldest_reader > ARCHIVE_VERSION)
            return "it needs a later release of tdfc";
    if (frames->count) {
        archive->is_segment = frames->items[0].header.flags & FRAME_OF_SEGMENT;
        archive->segment = frames->items[0].header.segment;
    }
    return NULL;
}
