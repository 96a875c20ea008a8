#include "base/spelling.h"

#include "base/text.h"

/* Tries each edit at the first difference: with so small a limit, that beats filling a table. */
size_t edit_distance(const char *a, const char *b, size_t limit)
{
    while (*a && to_lower(*a) == to_lower(*b)) {
        a++;
        b++;
    }
    if (!*a || !*b)
        return strnlen(*a ? a : b, limit);
    if (limit <= 1)
        return limit;
    size_t rest = edit_distance(a + 1, b + 1, limit - 1);
    rest = edit_distance(a + 1, b, rest);
    rest = edit_distance(a, b + 1, rest);
    if (to_lower(a[0]) == to_lower(b[1]) && to_lower(a[1]) == to_lower(b[0]))
        rest = edit_distance(a + 2, b + 2, rest);
    return rest + 1;
}

Speller speller_for(const char *typed)
{
    size_t length = strlen(typed);
    return (Speller){.typed = typed, .distance = (size_t)2 + (length >= 6) + (length >= 20)};
}

void speller_consider(Speller *speller, const char *candidate)
{
    size_t distance = edit_distance(speller->typed, candidate, speller->distance);
    if (distance < speller->distance) {
        speller->best = candidate;
        speller->distance = distance;
    }
}

const char *speller_hint(const Speller *speller, Arena *arena)
{
    return speller->best ? arena_format(arena, "; did you mean '%s'?", speller->best) : "";
}
