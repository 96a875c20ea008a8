/*
 * An entry and an exit belong together if their names have one stem, for checks and decoder alike.
 */
#ifndef FORMAT_STEM_H
#define FORMAT_STEM_H

#include "base/memory.h"
#include "base/text.h"

#include <strings.h>

/* The name up to the last word that marks an entry or an exit. */
static inline size_t stem_length(const char *name)
{
    static const char *const words[] = {"entry", "enter", "begin", "start",
                                        "exit",  "leave", "end",   "return"};
    size_t length = strlen(name);
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t at = length; at-- > 1;) {
            if (name[at - 1] != '_' && name[at] == to_lower(name[at]))
                continue;
            /* Entry and Exit are sure signs, and the others count only without them. */
            for (size_t w = 0; w < COUNT_OF(words); w += pass ? 1 : 4)
                if (strncasecmp(name + at, words[w], strlen(words[w])) == 0)
                    return at - (name[at - 1] == '_');
        }
    }
    return length;
}

#endif
