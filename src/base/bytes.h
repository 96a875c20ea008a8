/* Unaligned integers in either byte order. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint16_t load_u16(const void *bytes, bool big_endian)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t load_u32(const void *bytes, bool big_endian)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t load_u64(const void *bytes, bool big_endian)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t load_integer(const void *bytes, size_t size, bool big_endian)
{
    switch (size) {
    case 1:
        return *(const uint8_t *)bytes;
    case 2:
        return load_u16(bytes, big_endian);
    case 4:
        return load_u32(bytes, big_endian);
    default:
        return load_u64(bytes, big_endian);
    }
}

/* memcpy, without the call for the short runs that most text comes in. */
static inline void copy_bytes(void *to, const void *from, size_t size)
{
    char *target = to;
    const char *source = from;
    if (size > 32) {
        memcpy(target, source, size);
    } else if (size >= 16) {
        memcpy(target, source, 16);
        memcpy(target + size - 16, source + size - 16, 16);
    } else if (size >= 8) {
        memcpy(target, source, 8);
        memcpy(target + size - 8, source + size - 8, 8);
    } else if (size >= 4) {
        memcpy(target, source, 4);
        memcpy(target + size - 4, source + size - 4, 4);
    } else if (size) {
        target[0] = source[0];
        target[size / 2] = source[size / 2];
        target[size - 1] = source[size - 1];
    }
}

static inline void store_integer(void *bytes, size_t size, uint64_t value, bool big_endian)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        ((uint8_t *)bytes)[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

#endif
