/* Whether a javacore comes from the same process as a trace, and from the same dump. */
#ifndef DECODE_READ_JAVACORE_MATCH_H
#define DECODE_READ_JAVACORE_MATCH_H

#include "decode/read/omr_names.h"

typedef struct JavacoreMatch {
    const char *other_process; /* what shows that it is of another, or NULL */
    bool is_same_dump;
    bool has_gap;
    int64_t gap_ms;    /* by which the javacore is the later */
    uint64_t distance; /* the least is the likeliest */
} JavacoreMatch;

/* It needs only the javacore's head. */
JavacoreMatch match_javacore(const Roster *roster, const Javacore *javacore);

#endif
