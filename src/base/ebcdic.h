/* Text from z/OS is not read, only recognised, so that the message can say what to do. */
#ifndef BASE_EBCDIC_H
#define BASE_EBCDIC_H

#include "base/memory.h"

#include <stdbool.h>

/* Judges by the first few kilobytes. */
bool looks_like_ebcdic(const char *text, size_t size);

/* "convert it with: " and a shell command that writes a copy in UTF-8 to the current directory. */
const char *ebcdic_advice(Arena *arena, const char *path);

#endif
