/* Takes a still copy of a trace of version 1 whose process is writing to it. */
#include "base/files.h"
#include "decode/read/rings.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 50 };

/* A ring is read three times. A block whose sequence stayed the same was not recycled between. */
typedef struct Readings {
    uint8_t *before;
    uint8_t *kept;
    uint8_t *after;
    size_t blocks;
    bool big_endian;
} Readings;

static uint64_t sequence_in(const Readings *readings, const uint8_t *ring, size_t block)
{
    return load_u64(ring + block * BLOCK_SIZE + offsetof(RingBlock, sequence),
                    readings->big_endian);
}

/* Keeps the newest unbroken run of unchanged blocks. Returns whether that is most of the ring. */
static bool keep_unchanged(const Readings *readings)
{
    uint64_t newest = 0;
    size_t used = 0;
    for (size_t i = 0; i < readings->blocks; i++) {
        uint64_t sequence = sequence_in(readings, readings->before, i);
        used += sequence != 0;
        if (sequence > newest && sequence == sequence_in(readings, readings->after, i))
            newest = sequence;
    }
    size_t kept = 0;
    for (size_t back = 0; back < readings->blocks; back++) {
        size_t i = (size_t)((newest + readings->blocks - 1 - back) % readings->blocks);
        uint8_t *block = readings->kept + i * BLOCK_SIZE;
        const uint8_t *earlier = readings->before + i * BLOCK_SIZE;
        if (kept < back || back >= newest ||
            sequence_in(readings, readings->before, i) != newest - back ||
            sequence_in(readings, readings->after, i) != newest - back) {
            memset(block, 0, sizeof(RingBlock));
            continue;
        }
        kept++;
        /*
         * The records under the earlier fill were finished before the kept reading began. So were
         * all those of an older block, which may have grown after its earlier fill was read.
         */
        if (back == 0 &&
            load_u32(earlier, readings->big_endian) < load_u32(block, readings->big_endian))
            memcpy(block, earlier, sizeof(uint32_t));
    }
    return 2 * kept >= used;
}

static bool copy_rings(TraceFile *file, const RingLayout *layout, bool big_endian, int copy)
{
    size_t size = (size_t)layout->ring_blocks * BLOCK_SIZE;
    uint8_t *bytes = must_reallocate(NULL, 3 * size);
    Readings readings = {bytes, bytes + size, bytes + 2 * size, layout->ring_blocks, big_endian};
    bool written = lseek(copy, (off_t)layout->offset, SEEK_SET) >= 0;
    for (uint64_t ring = 0; ring < layout->ring_count && written; ring++) {
        for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
            for (size_t reading = 0; reading < 3; reading++)
                read_at(file, layout->offset + ring * size, bytes + reading * size, size);
            if (keep_unchanged(&readings))
                break;
        }
        written = write_all(copy, readings.kept, size);
    }
    free(bytes);
    return written;
}

bool freeze_live_rings(TraceFile *file, const RingLayout *layout, bool big_endian,
                       const Reporter *reporter)
{
    int copy = open_scratch_file(reporter);
    if (copy < 0)
        return false;
    bool copied = copy_rings(file, layout, big_endian, copy);
    /* The header and the table come last, so that they know every module that the rings name. */
    void *front = must_reallocate(NULL, (size_t)layout->offset);
    read_at(file, 0, front, (size_t)layout->offset);
    copied =
        copied && lseek(copy, 0, SEEK_SET) == 0 && write_all(copy, front, (size_t)layout->offset);
    if (!copied)
        report_errno(reporter, "copy", file->path);
    free(front);
    close(file->descriptor);
    file->descriptor = copy;
    return copied;
}
