/*
 * Readers seek, so a gzipped trace is inflated into a scratch file first, member after member. Most
 * of a trace that never filled is zeros, and pages of zeros are left as holes.
 */
#include "decode/read/gzip.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/library.h"
#include "base/text.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"

enum {
    INPUT_SIZE = 16 << 10,
    OUTPUT_SIZE = 64 << 10,
    HOLE_SIZE = 4096,
    MOST_EXPANSION = 100,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* zlib's way to ask for a gzip header */
};

#define ZLIB_FUNCTIONS(X) X(inflateInit2_) X(inflate) X(inflateReset) X(inflateEnd)
#define ZLIB_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define ZLIB_ROW(name) {#name, offsetof(Zlib, name)},

typedef struct Zlib {
    ZLIB_FUNCTIONS(ZLIB_MEMBER)
} Zlib;

typedef struct Inflater {
    Zlib zlib;
    z_stream stream;
    TraceFile *file;
    uint64_t offset; /* of the first byte that has not been in `input` */
    bool is_done;
    const char *fault; /* that ended it, or NULL */
    uint8_t input[INPUT_SIZE];
} Inflater;

static bool starts_member(TraceFile *file, uint64_t offset)
{
    char start[sizeof GZIP_MAGIC] = "";
    read_at(file, offset, start, strlen(GZIP_MAGIC));
    return same_text(start, GZIP_MAGIC);
}

bool is_gzipped(TraceFile *file)
{
    return starts_member(file, 0);
}

bool is_beside_its_original(const char *path)
{
    if (!ends_with_any_case(path, GZIP_SUFFIX))
        return false;
    Buffer original = {0};
    buffer_add(&original, path, strlen(path) - strlen(GZIP_SUFFIX));
    bool is_there = is_trace_file(buffer_string(&original));
    buffer_free(&original);
    return is_there;
}

/* After false, dlerror says why. */
static bool inflater_start(Inflater *inflater, TraceFile *file)
{
    static const LibraryFunction functions[] = {ZLIB_FUNCTIONS(ZLIB_ROW)};
    *inflater = (Inflater){.file = file};
    if (!load_functions("libz.so.1", functions, COUNT_OF(functions), &inflater->zlib))
        return false;
    if (inflater->zlib.inflateInit2_(&inflater->stream, GZIP_WINDOW_BITS, ZLIB_VERSION,
                                     (int)sizeof inflater->stream) != Z_OK)
        must_have(NULL);
    return true;
}

static bool refill(Inflater *inflater)
{
    size_t got = read_at(inflater->file, inflater->offset, inflater->input, INPUT_SIZE);
    inflater->offset += got;
    inflater->stream.next_in = inflater->input;
    inflater->stream.avail_in = (uInt)got;
    return got > 0;
}

static void stop(Inflater *inflater, const char *fault)
{
    inflater->is_done = true;
    inflater->fault = fault;
}

/* Tapes and some copiers pad a file with zeros, which gzip passes over too. */
static void end_member(Inflater *inflater)
{
    z_stream *stream = &inflater->stream;
    if (starts_member(inflater->file, inflater->offset - stream->avail_in)) {
        inflater->zlib.inflateReset(stream);
        return;
    }
    bool is_padding = is_zeros(stream->next_in, stream->avail_in);
    while (is_padding) {
        inflater->offset += hole_size(inflater->file, inflater->offset);
        if (!refill(inflater))
            break;
        is_padding = is_zeros(stream->next_in, stream->avail_in);
    }
    stop(inflater, is_padding ? NULL : "is followed by other bytes");
}

/* Returns fewer bytes than `size` only when it is done. */
static size_t inflate_some(Inflater *inflater, void *bytes, size_t size)
{
    z_stream *stream = &inflater->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)size;
    while (stream->avail_out && !inflater->is_done) {
        if (!stream->avail_in)
            refill(inflater);
        int result = inflater->zlib.inflate(stream, Z_NO_FLUSH);
        if (result == Z_STREAM_END)
            end_member(inflater);
        else if (result == Z_BUF_ERROR)
            stop(inflater, "is cut short");
        else if (result == Z_MEM_ERROR)
            must_have(NULL);
        else if (result != Z_OK)
            stop(inflater, "is damaged, so records may be altered");
    }
    return size - stream->avail_out;
}

bool peek_gzipped(TraceFile *file, void *bytes, size_t size)
{
    Inflater inflater;
    if (!inflater_start(&inflater, file))
        return false;
    memset(bytes, 0, size);
    inflate_some(&inflater, bytes, size);
    inflater.zlib.inflateEnd(&inflater.stream);
    return true;
}

/* Returns the end of the pages from `start` on that are all holes, or all not. */
static size_t end_of_run(const uint8_t *bytes, size_t size, size_t start, bool of_holes)
{
    while (start < size) {
        size_t page = size - start < HOLE_SIZE ? size - start : HOLE_SIZE;
        if (is_zeros(bytes + start, page) != of_holes)
            break;
        start += page;
    }
    return start;
}

static bool write_sparsely(int descriptor, uint64_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t start, end = 0; (start = end_of_run(bytes, size, end, true)) < size;) {
        end = end_of_run(bytes, size, start, false);
        if (lseek(descriptor, (off_t)(offset + start), SEEK_SET) < 0 ||
            !write_all(descriptor, bytes + start, end - start))
            return false;
    }
    return true;
}

/* Returns false after a report. */
static bool inflate_all(Inflater *inflater, TraceFile *plain, uint64_t limit,
                        const Reporter *reporter)
{
    uint8_t bytes[OUTPUT_SIZE];
    while (!inflater->is_done) {
        size_t size = inflate_some(inflater, bytes, sizeof bytes);
        if (size > limit - plain->size) {
            report_problem(reporter,
                           "%s holds more than the limit of %" PRIu64 " MiB; gunzip it first",
                           plain->path, limit >> 20);
            return false;
        }
        if (!write_sparsely(plain->descriptor, plain->size, bytes, size))
            return report_errno(reporter, "write a temporary copy of", plain->path);
        plain->size += size;
    }
    return ftruncate(plain->descriptor, (off_t)plain->size) == 0 ||
           report_errno(reporter, "write a temporary copy of", plain->path);
}

uint64_t gunzip_limit(const TraceFile *file)
{
    const uint64_t for_any_file = UINT64_C(1) << 30;
    const uint64_t most = (uint64_t)MAX_GUNZIPPED_GIB << 30;
    if (file->size > most / MOST_EXPANSION)
        return most;
    return file->size * MOST_EXPANSION > for_any_file ? file->size * MOST_EXPANSION : for_any_file;
}

Status gunzip(TraceFile *file, uint64_t limit, const Reporter *reporter)
{
    Inflater inflater;
    if (!inflater_start(&inflater, file)) {
        report_problem(reporter, "cannot read %s without zlib (Debian: zlib1g): %s", file->path,
                       dlerror());
        return STATUS_FAILURE;
    }
    TraceFile plain = {.path = file->path, .descriptor = open_scratch_file(reporter)};
    bool written = plain.descriptor >= 0 && inflate_all(&inflater, &plain, limit, reporter);
    inflater.zlib.inflateEnd(&inflater.stream);
    close(file->descriptor);
    file->descriptor = plain.descriptor;
    file->size = plain.size;
    if (!written)
        return STATUS_FAILURE;
    if (!inflater.fault || file->error)
        return STATUS_OK;
    report_problem(reporter, "%s: the gzip data %s; reading the %" PRIu64 " bytes that it gave",
                   file->path, inflater.fault, file->size);
    return STATUS_BAD_INPUT;
}
