/*
 * Takes a still copy of a pool that is being written, in the order that format/pool_copy.h gives.
 */
#include "base/files.h"
#include "decode/read/pool.h"
#include "format/pool_copy.h"

#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BLOCKS = 16 };

/* Blocks are read three times, since one read copies its bytes in no certain order. */
typedef struct Readings {
    PoolBlock before[PIECE_BLOCKS];
    PoolBlock kept[PIECE_BLOCKS];
    PoolBlock after[PIECE_BLOCKS];
} Readings;

static void read_thrice(const PoolTrace *pool, Readings *readings, uint32_t first, uint32_t at,
                        uint32_t count)
{
    PoolBlock *const targets[] = {readings->before, readings->kept, readings->after};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        read_at(pool->native.file, pool_block_offset(pool, first + at), targets[i] + at,
                (size_t)count * BLOCK_SIZE);
}

/* The records under the earlier fill were finished before the kept reading began. */
static bool keep_if_unchanged(const PoolTrace *pool, Readings *readings, uint32_t at)
{
    const PoolBlock *before = &readings->before[at];
    PoolBlock *kept = &readings->kept[at];
    if (before->stamp != readings->after[at].stamp || before->stamp != kept->stamp ||
        U64_OF(&pool->native, before, PoolBlock, stamp) == STAMP_VOID)
        return false;
    if (U32_OF(&pool->native, before, PoolBlock, fill) <
        U32_OF(&pool->native, kept, PoolBlock, fill))
        kept->fill = before->fill;
    return true;
}

static void read_piece(const PoolTrace *pool, Readings *readings, uint32_t first, uint32_t count)
{
    read_thrice(pool, readings, first, 0, count);
    for (uint32_t at = count; at-- > 0;) {
        int attempts = 1;
        for (; attempts <= COPY_ATTEMPTS && !keep_if_unchanged(pool, readings, at); attempts++)
            read_thrice(pool, readings, first, at, 1);
        if (attempts > COPY_ATTEMPTS)
            store_integer(&readings->kept[at].stamp, sizeof(uint64_t), STAMP_VOID,
                          pool->native.big_endian);
    }
}

static bool write_at(int file, const void *bytes, size_t size, uint64_t offset)
{
    return lseek(file, (off_t)offset, SEEK_SET) >= 0 && write_all(file, bytes, size);
}

static bool copy_range(const PoolTrace *pool, uint64_t begin, uint64_t end, int copy)
{
    void *bytes = must_reallocate(NULL, (size_t)(end - begin));
    read_at(pool->native.file, begin, bytes, (size_t)(end - begin));
    bool written = write_at(copy, bytes, (size_t)(end - begin), begin);
    free(bytes);
    return written;
}

static bool copy_blocks(PoolTrace *pool, int copy)
{
    TraceFile *file = pool->native.file;
    Region *blocks = &pool->regions[REGION_BLOCKS];
    uint64_t present = (file->size - blocks->offset) / BLOCK_SIZE;
    read_at(file, 0, &pool->header, sizeof pool->header);
    CopyOrder order = copy_order(HEADER_U64(pool, block_cursor), HEADER_U32(pool, blocks_usable),
                                 present < blocks->count ? (uint32_t)present : blocks->count);
    if (present >= blocks->count)
        blocks->count = order.count;
    Readings *readings = must_reallocate(NULL, sizeof *readings);
    bool written = true;
    uint32_t first;
    for (uint32_t done = 0, size; written && (size = next_piece(order, done, PIECE_BLOCKS, &first));
         done += size) {
        read_piece(pool, readings, first, size);
        written = write_at(copy, readings->kept, (size_t)size * BLOCK_SIZE,
                           pool_block_offset(pool, first));
    }
    free(readings);
    return written;
}

bool freeze_live_pool(PoolTrace *pool)
{
    TraceFile *file = pool->native.file;
    const Reporter *reporter = pool->native.set->reporter;
    int copy = open_scratch_file(reporter);
    if (copy < 0)
        return false;
    uint64_t threads = pool->regions[REGION_THREADS].offset;
    bool copied = (copy_range(pool, threads, pool->regions[REGION_BLOCKS].offset, copy) &&
                   copy_blocks(pool, copy) && copy_range(pool, 0, threads, copy)) ||
                  report_errno(reporter, "copy", file->path);
    close(file->descriptor);
    file->descriptor = copy;
    return copied;
}
