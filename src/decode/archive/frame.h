/* The envelope of a frame: its header, its checksums and its compression. */
#ifndef DECODE_ARCHIVE_FRAME_H
#define DECODE_ARCHIVE_FRAME_H

#include "base/buffer.h"
#include "decode/archive/layout.h"

void put_frame_header(Buffer *out, const FrameHeader *header);
/* Takes FRAME_HEADER_SIZE bytes. Returns false unless they are a sound header. */
bool load_frame_header(const uint8_t *bytes, FrameHeader *header);
uint64_t archive_checksum(const void *bytes, size_t size);

/* zstd with its working memory, for one thread. */
typedef struct Codec Codec;

/* Loads the library. After NULL, codec_problem says why. */
Codec *codec_new(void);
const char *codec_problem(Arena *arena);
void codec_free(Codec *codec);

/*
 * Appends the parts, each compressed on its own, and fills in the header's sizes and checksum.
 * `longest_record` is 0 for a frame of another kind.
 */
void pack_frame(Codec *codec, FrameHeader *header, const Buffer *parts, size_t count,
                size_t longest_record, Buffer *out);
/* Replaces the buffer's contents. Returns false unless they are as the header says. */
bool unpack_frame(Codec *codec, const FrameHeader *header, const void *stored, Buffer *out);

#endif
