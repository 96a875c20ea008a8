/* xxHash, inlined so that neither the program nor libtdf needs it at run time. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

/* The analyzer would take a test in xxHash for a sign that its input is NULL. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#endif
