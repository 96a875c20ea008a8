/* C++ names as the source has them. The library that does it is loaded on first need. */
#ifndef DECODE_SYMBOLS_DEMANGLER_H
#define DECODE_SYMBOLS_DEMANGLER_H

#include "base/map.h"
#include "base/reporter.h"

/* Zero-initialise it, except for the arena of `names` and the reporter. */
typedef struct Demangler {
    Map names; /* to what `demangle` has returned */
    const Reporter *reporter;
    bool was_sought;
    unsigned overruns; /* names that were given up */
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
} Demangler;

bool is_mangled(const char *name);
/* Returns one copy in the arena for all equal names. One that cannot be demangled stays as it is.
 */
const char *demangle(Demangler *demangler, const char *name);

#endif
