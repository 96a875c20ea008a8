/* The names of errors and signals, by the numbers of the system that recorded them. */
#ifndef CATALOG_NUMBERING_H
#define CATALOG_NUMBERING_H

#include <stdint.h>

enum { SYSTEM_SHIFT = 8 }; /* of the system in an encoding */

/* Both return a static string, or NULL if the encoding's system has no name for the number. */

/* A negative number has a minus before its name, as in -ENOENT. */
const char *tdf__errno_name(unsigned encoding, int64_t number);
const char *tdf__signal_name(unsigned encoding, int64_t number);

#endif
