/* Shell patterns. fnmatch would stop at a NUL in the text, and take a byte for a character. */
#ifndef DECODE_WHERE_PATTERN_H
#define DECODE_WHERE_PATTERN_H

#include "format/selection.h"

/* With *, ?, [a-z], [!a-z] and the backslash. Its time is at most the product of the lengths. */
bool pattern_matches(Span pattern, Span text);

#endif
