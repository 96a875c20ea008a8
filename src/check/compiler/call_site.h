/* Finds an argument in a file, from the little that a compiler tells about its call. */
#ifndef CHECK_COMPILER_CALL_SITE_H
#define CHECK_COMPILER_CALL_SITE_H

#include "base/source.h"

typedef struct CallSite {
    const char *name; /* of the tracepoint */
    uint32_t line;    /* any of the call's: gcc gives the first, and clang the last */
    size_t from_end;  /* 1 for the last argument */
    const char *text; /* of the argument, however it has been escaped */
} CallSite;

/* Where another macro makes the call, it is the whole line. */
Location locate_argument(Source *source, CallSite site);

#endif
