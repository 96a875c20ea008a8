/* The values that a record holds before its fields, in their order. */
#ifndef FORMAT_PREFIX_H
#define FORMAT_PREFIX_H

#include "catalog/tdf.h"

typedef enum PrefixIndex {
    PREFIX_DURATION,
    PREFIX_SITE_FILE,
    PREFIX_SITE_FUNCTION,
    PREFIX_SITE_LINE,
    PREFIX_COUNT,
} PrefixIndex;

typedef struct PrefixValue {
    const char *name;
    unsigned flag; /* the TDF_TRACEPOINT_ flag with which a record has it */
    TdfType type;
    char letter; /* in a fingerprint; 0 if that of the value before stands for this one too */
} PrefixValue;

static inline const PrefixValue *prefix_value(PrefixIndex index)
{
    static const PrefixValue values[PREFIX_COUNT] = {
        {"duration", TDF_TRACEPOINT_TIMED, TDF_TYPE_UINT64, 'T'},
        {"file", TDF_TRACEPOINT_STACK_TRACE, TDF_TYPE_STRING, 'S'},
        {"function", TDF_TRACEPOINT_STACK_TRACE, TDF_TYPE_STRING, 0},
        {"line", TDF_TRACEPOINT_STACK_TRACE, TDF_TYPE_UINT32, 0},
    };
    return &values[index];
}

#endif
