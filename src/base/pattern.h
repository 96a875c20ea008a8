/* Shell patterns. fnmatch would stop at a NUL and take a byte for a character, where it exists. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

/* With *, ?, [a-z], [!a-z] and the backslash. Its time is at most the product of the lengths. */
bool matches_pattern(const char *pattern, size_t pattern_length, const char *text, size_t length);

#endif
