/* Libraries that are loaded on first need, so that other commands do not pay for them. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct LibraryFunction {
    const char *name;
    size_t offset; /* of its pointer in the caller's table */
} LibraryFunction;

/* Fills in `table`. After false, dlerror says why. The library stays loaded. */
bool load_functions(const char *soname, const LibraryFunction *rows, size_t count, void *table);

#endif
