/* What a survey must know to put its own headers in the place of a project's. */
#ifndef CHECK_COMPILER_INCLUDES_H
#define CHECK_COMPILER_INCLUDES_H

#include "base/buffer.h"
#include "base/source.h"

/* The header that gcc or clang says it cannot find, as it was named; or NULL. */
const char *absent_header(Arena *arena, const char *output);
size_t count_steps_up(const char *path);

/* Copies the directives before a file's first #include, since _GNU_SOURCE must precede libc. */
void copy_opening(const Source *source, Buffer *out);

#endif
