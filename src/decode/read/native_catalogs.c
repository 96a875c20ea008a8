/* The catalogs that a pool holds in blocks of their own. */
#include "decode/read/native.h"
#include "format/pool.h"

const uint8_t *native_read_catalog(const NativeTrace *native, const uint8_t *entry, size_t length,
                                   size_t *size)
{
    *size = length >= sizeof(CatalogEntry) ? U32_OF(native, entry, CatalogEntry, size) : 0;
    if (*size == 0 || *size > native->file->size ||
        catalog_blocks(*size) > (length - sizeof(CatalogEntry)) / sizeof(uint32_t))
        return NULL;
    uint8_t *bytes = ARENA_NEW(native->set->arena, uint8_t, *size);
    const uint8_t *index = entry + sizeof(CatalogEntry);
    for (size_t done = 0; done < *size; done += BLOCK_CAPACITY, index += sizeof(uint32_t)) {
        uint64_t block =
            native->blocks_offset + (uint64_t)load_u32(index, native->big_endian) * BLOCK_SIZE;
        read_at(native->file, block + BLOCK_HEADER_SIZE, bytes + done,
                *size - done < BLOCK_CAPACITY ? *size - done : BLOCK_CAPACITY);
    }
    return catalog_checksum(bytes, *size) == U64_OF(native, entry, CatalogEntry, checksum) ? bytes
                                                                                           : NULL;
}
