/* The USDT probes. Only this file sees sdt.h, so the program's own probes need no semaphores. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the name is sdt.h's */
#include <string.h>
#include <sys/sdt.h>

#ifndef TDFC_PROBE0
#define TDFC_PROBE0(provider, name, none) STAP_PROBE(provider, name)
#define TDFC_SEMAPHORE                                                                             \
    __attribute__((used, section(".probes"), visibility("hidden"))) unsigned short

/* Debuggers and the kernel read no floating-point operand, so a probe has a double's bits. */
static inline __attribute__((unused)) uint64_t tdfc_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

enum { TDFC_PROBED_STRING = 256 };

/* A tracer reads a string up to its NUL, which one with a bound may lack. */
static inline __attribute__((unused)) uintptr_t tdfc_terminated(const char *bytes, size_t bound,
                                                                char *copy)
{
    size_t length = 0;
    if (!bytes || bound == ~(size_t)0)
        return (uintptr_t)bytes;
    for (; length < bound && length < TDFC_PROBED_STRING - 1 && bytes[length]; length++)
        copy[length] = bytes[length];
    copy[length] = '\0';
    return (uintptr_t)copy;
}
#endif
