/* Saves a pool as a trace of its own, in the order that format/pool_copy.h gives. */
#include "format/pool_copy.h"
#include "runtime/names.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <unistd.h>

enum { PIECE_BLOCKS = 16 };

/* The source may be changing. The caller finds out afterwards, by the stamp. */
__attribute__((no_sanitize("thread"))) static void copy_racing(void *to, const void *from,
                                                               size_t size)
{
    const volatile uintptr_t *words = from;
    for (size_t i = 0; i < size / sizeof *words; i++)
        ((uintptr_t *)to)[i] = words[i];
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

/* The records under the fill that was read first were finished before the copying began. */
static void copy_block(PoolBlock *to, const PoolBlock *from)
{
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        uint64_t stamp = LOAD(&from->stamp);
        uint32_t fill = LOAD(&from->fill);
        copy_racing(to, from, sizeof *to);
        to->fill = fill;
        if (stamp > STAMP_VOID && LOAD(&from->stamp) == stamp)
            return;
    }
    memset(to, 0, sizeof *to);
    to->stamp = STAMP_VOID;
}

static bool write_at(int file, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool write_blocks(const Pool *pool, CopyOrder order, int file)
{
    static PoolBlock piece[PIECE_BLOCKS];
    uint32_t first;
    for (uint32_t done = 0, size; (size = next_piece(order, done, PIECE_BLOCKS, &first));
         done += size) {
        /* One that has no claim may have no space either, and touching it would take some. */
        for (uint32_t i = size; i-- > 0;) {
            if (LOAD(&pool->claims[first + i]))
                copy_block(&piece[i], &pool->blocks[first + i]);
            else
                memset(&piece[i], 0, sizeof *piece);
        }
        if (!write_at(file, piece, size * sizeof *piece,
                      pool->regions[REGION_BLOCKS].offset + (uint64_t)first * BLOCK_SIZE))
            return false;
    }
    return true;
}

static bool write_copy(const Pool *pool, int file)
{
    const uint8_t *bytes = (const uint8_t *)pool->header;
    uint64_t slots = pool->regions[REGION_THREADS].offset;
    if (!write_at(file, bytes + slots, (size_t)(pool->regions[REGION_BLOCKS].offset - slots),
                  slots))
        return false;
    CopyOrder order =
        copy_order(LOAD(&pool->header->block_cursor), LOAD(&pool->header->blocks_usable),
                   pool_count(pool, REGION_BLOCKS));
    const uint32_t state = STATE_SNAPSHOT;
    size_t count_offset = offsetof(PoolHeader, regions[REGION_BLOCKS].count);
    return write_blocks(pool, order, file) && write_at(file, bytes, (size_t)slots, 0) &&
           write_at(file, &state, sizeof state, offsetof(PoolHeader, state)) &&
           write_at(file, &order.count, sizeof order.count, count_offset);
}

bool tdfrt__write_snapshot(const Pool *pool, Path *path)
{
    static Path temporary;
    int file = tdfrt__create_temporary(path, &temporary, pool->size);
    if (file < 0)
        return false;
    bool written = write_copy(pool, file);
    written = close(file) == 0 && written && tdfrt__publish(&temporary, path, false);
    int error = errno;
    if (!written)
        unlink(temporary.text);
    errno = error;
    return written;
}
