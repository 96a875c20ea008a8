#include "decode/archive/frame.h"

#include "base/hash.h"
#include "base/library.h"
#include "decode/archive/coding.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <zstd.h>

/* clang-format off */
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_createCCtx) X(ZSTD_freeCCtx) X(ZSTD_compressCCtx) X(ZSTD_compressBound) \
    X(ZSTD_createDCtx) X(ZSTD_freeDCtx) X(ZSTD_decompressDCtx) X(ZSTD_isError)
/* clang-format on */

/* A recording has to keep up with its host. */
enum { SEGMENT_LEVEL = 1, PACK_LEVEL = 6, CHECKED_SIZE = FRAME_HEADER_SIZE - sizeof(uint64_t) };

struct Codec {
#define ZSTD_POINTER(name) __typeof__(name) *(name);
    ZSTD_FUNCTIONS(ZSTD_POINTER)
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
};

uint64_t archive_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

void put_frame_header(Buffer *out, const FrameHeader *header)
{
    buffer_add(out, FRAME_MARK, FRAME_MARK_SIZE);
    const uint8_t bytes[] = {header->kind, header->flags, header->version, header->oldest_reader};
    buffer_add(out, bytes, sizeof bytes);
    put_word(out, header->sequence | (uint64_t)header->count << 32);
    put_word(out, header->stored_size | (uint64_t)header->size << 32);
    put_word(out, header->segment);
    put_word(out, header->trace);
    put_word(out, header->earliest_ticks);
    put_word(out, header->latest_ticks);
    put_word(out, header->earliest_ns);
    put_word(out, header->latest_ns);
    put_word(out, header->checksum);
    put_word(out, archive_checksum(out->data + out->length - CHECKED_SIZE, CHECKED_SIZE));
}

bool load_frame_header(const uint8_t *bytes, FrameHeader *header)
{
    *header = (FrameHeader){.kind = bytes[4],
                            .flags = bytes[5],
                            .version = bytes[6],
                            .oldest_reader = bytes[7],
                            .sequence = load_u32(bytes + 8, false),
                            .count = load_u32(bytes + 12, false),
                            .stored_size = load_u32(bytes + 16, false),
                            .size = load_u32(bytes + 20, false),
                            .segment = load_u64(bytes + 24, false),
                            .trace = load_u64(bytes + 32, false),
                            .earliest_ticks = load_u64(bytes + 40, false),
                            .latest_ticks = load_u64(bytes + 48, false),
                            .earliest_ns = load_u64(bytes + 56, false),
                            .latest_ns = load_u64(bytes + 64, false),
                            .checksum = load_u64(bytes + 72, false)};
    return memcmp(bytes, FRAME_MARK, FRAME_MARK_SIZE) == 0 &&
           load_u64(bytes + CHECKED_SIZE, false) == archive_checksum(bytes, CHECKED_SIZE);
}

Codec *codec_new(void)
{
#define ZSTD_ROW(name) {#name, offsetof(Codec, name)},
    static const LibraryFunction functions[] = {ZSTD_FUNCTIONS(ZSTD_ROW)};

    Codec *codec = must_have(calloc(1, sizeof *codec));
    if (load_functions("libzstd.so.1", functions, COUNT_OF(functions), codec))
        return codec;
    free(codec);
    return NULL;
}

const char *codec_problem(Arena *arena)
{
    return arena_format(arena, "archives need libzstd (Debian: libzstd1): %s", dlerror());
}

void codec_free(Codec *codec)
{
    if (!codec)
        return;
    codec->ZSTD_freeCCtx(codec->packer);
    codec->ZSTD_freeDCtx(codec->unpacker);
    free(codec);
}

static size_t excess(size_t size, size_t free)
{
    return size > free ? size - free : 0;
}

/* What a frame must take in the file, so that a small file cannot ask for much memory. */
static size_t least_stored_size(const FrameHeader *header, size_t longest_record)
{
    size_t paid = excess(header->size, header->kind == FRAME_RECORDS ? FREE_FRAME_SIZE : 0);
    size_t for_record = excess(longest_record, FREE_RECORD_SIZE);
    return ((paid > for_record ? paid : for_record) + MAX_EXPANSION - 1) / MAX_EXPANSION;
}

static void compress(Codec *codec, const Buffer *part, int level, Buffer *out)
{
    if (!codec->packer)
        codec->packer = must_have(codec->ZSTD_createCCtx());
    size_t room = codec->ZSTD_compressBound(part->length);
    size_t size = codec->ZSTD_compressCCtx(codec->packer, buffer_reserve(out, room), room,
                                           part->data, part->length, level);
    /* With that much room, only memory can run out. */
    must_have(codec->ZSTD_isError(size) ? NULL : out);
    out->length += size;
}

void pack_frame(Codec *codec, FrameHeader *header, const Buffer *parts, size_t count,
                size_t longest_record, Buffer *out)
{
    size_t start = out->length;
    header->size = 0;
    for (size_t i = 0; i < count; i++) {
        header->size += (uint32_t)parts[i].length;
        compress(codec, &parts[i], header->flags & FRAME_OF_SEGMENT ? SEGMENT_LEVEL : PACK_LEVEL,
                 out);
    }
    size_t padding = excess(least_stored_size(header, longest_record), out->length - start);
    if (padding) {
        put_word(out, ZSTD_MAGIC_SKIPPABLE_START | (uint64_t)padding << 32);
        buffer_repeat(out, 0, padding);
    }
    header->stored_size = (uint32_t)(out->length - start);
    header->checksum = archive_checksum(out->data + start, header->stored_size);
}

bool unpack_frame(Codec *codec, const FrameHeader *header, const void *stored, Buffer *out)
{
    if (header->stored_size < least_stored_size(header, 0))
        return false;
    if (!codec->unpacker)
        codec->unpacker = must_have(codec->ZSTD_createDCtx());
    out->length = 0;
    if (codec->ZSTD_decompressDCtx(codec->unpacker, buffer_reserve(out, header->size), header->size,
                                   stored, header->stored_size) != header->size)
        return false;
    out->length = header->size;
    return true;
}
