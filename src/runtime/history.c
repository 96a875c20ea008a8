/* Adds to the history of the selection, as format/changes.h describes. tdfc uses this too. */
#include "runtime/pool.h"

enum { MOST_ATTEMPTS = 1000 }; /* others change it seldom, but a scribbler could without end */

static void copy_to_ring(const Pool *pool, uint32_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        pool->history[(offset + i) % pool_count(pool, REGION_HISTORY)] = bytes[i];
}

uint32_t tdfrt__add_change(Pool *pool, Change *change)
{
    const size_t skipped = sizeof change->checksum;
    const uint8_t *bytes = (const uint8_t *)change;
    change->length = (uint32_t)strlen(change->text);
    size_t size = offsetof(Change, text) + change->length;
    uint32_t offset =
        (uint32_t)(ADD(&pool->header->history_cursor, size) % pool_count(pool, REGION_HISTORY));
    uint64_t latest = latest_change(pool);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        change->previous = latest;
        change->ticks = tdfrt__add_anchor(pool);
        change->checksum = catalog_checksum(bytes + skipped, size - skipped);
        copy_to_ring(pool, offset, bytes, size);
        uint32_t sequence = link_sequence(latest) + 1;
        if (SWAP(&pool->header->latest_change, &latest, (uint64_t)sequence << 32 | offset))
            return sequence;
    }
    return 0;
}

bool tdfrt__find_change(const Pool *pool, uint64_t link, uint32_t after, ChangeSource most,
                        Change *change)
{
    History history = {pool->history, pool_count(pool, REGION_HISTORY), HOST_IS_BIG_ENDIAN};
    for (uint32_t left = history.size / offsetof(Change, text); left > 0; left--) {
        if (link_sequence(link) <= after || !tdfrt__load_change(history, link, change))
            return false;
        if (change->source <= most)
            return true;
        link = change->previous;
    }
    return false;
}
