/* xxHash, inlined so that neither the program nor libtdf needs it at run time. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
