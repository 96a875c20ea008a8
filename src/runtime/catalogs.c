/*
 * Copies each module's catalog into the pool. The table has no room for so much text, so it goes
 * into blocks that are claimed for good, and an entry of the table lists them.
 */
#include "runtime/recorder.h"

static size_t catalog_size(const TdfrtModule *module)
{
    return module->interface_version > 1 && module->catalog ? module->catalog_size : 0;
}

uint64_t tdfrt__module_checksum(const TdfrtModule *module)
{
    return catalog_size(module) ? catalog_checksum(module->catalog, module->catalog_size) : 0;
}

uint64_t tdfrt__listed_checksum(const Pool *pool, uint32_t first_id)
{
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);)
        if (walk.kind == TABLE_CATALOG && walk.size >= sizeof(CatalogEntry) &&
            ((const CatalogEntry *)walk.entry)->first_id == first_id)
            return ((const CatalogEntry *)walk.entry)->checksum;
    return 0;
}

size_t tdfrt__catalog_entry_size(const TdfrtModule *module)
{
    size_t size = catalog_size(module);
    return size ? padded(sizeof(CatalogEntry) + catalog_blocks(size) * sizeof(uint32_t)) : 0;
}

static bool copy_parts(Pool *pool, const uint8_t *bytes, size_t size, uint32_t *indices)
{
    for (size_t done = 0; done < size; done += BLOCK_CAPACITY) {
        *indices = tdfrt__store_for_good(
            pool, bytes + done, size - done < BLOCK_CAPACITY ? size - done : BLOCK_CAPACITY);
        if (*indices++ == NO_BLOCK)
            return false;
    }
    return true;
}

void tdfrt__store_catalog(Pool *pool, const TdfrtModule *module, uint32_t first_id)
{
    size_t size = catalog_size(module);
    CatalogEntry *entry =
        size ? tdfrt__begin_entry(pool, tdfrt__catalog_entry_size(module), 0) : NULL;
    if (!entry)
        return;
    entry->first_id = first_id;
    entry->checksum = tdfrt__module_checksum(module);
    if (tdfrt__set_blocks_aside(pool, catalog_blocks(size)) &&
        copy_parts(pool, module->catalog, size, (uint32_t *)(entry + 1)))
        entry->size = (uint32_t)size;
    tdfrt__finish_entry(entry, TABLE_CATALOG);
}
