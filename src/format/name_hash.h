/* The hash by which a trace remembers each tracepoint's name. */
#ifndef FORMAT_NAME_HASH_H
#define FORMAT_NAME_HASH_H

#include <stdint.h>

/* FNV-1a. It lets a decoder see that a catalog has a tracepoint at another number. */
static inline uint32_t name_hash(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 16777619U;
    return hash;
}

#endif
