/* xxHash, inlined so that neither the program nor libtdf needs it at run time. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#ifndef __clang_analyzer__ /* which would take a test of xxHash for a sign that its input is NULL  \
                            */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#endif
