#include "base/pattern.h"

#include "base/escape.h"

/* What is left of a pattern or a text. */
typedef struct Rest {
    const char *begin;
    const char *end;
} Rest;

/* Moves past a character of UTF-8 or a stray byte. Returns its bytes, which keep the order. */
static uint32_t take_character(Rest *text)
{
    size_t length = *text->begin & 0x80 ? utf8_sequence_length(text->begin, text->end) : 1;
    uint32_t bytes = (uint8_t)*text->begin++;
    for (; length > 1; length--)
        bytes = bytes << 8 | (uint8_t)*text->begin++;
    return bytes;
}

static bool take_mark(Rest *pattern, char mark)
{
    bool found = pattern->begin < pattern->end && *pattern->begin == mark;
    pattern->begin += found;
    return found;
}

static uint32_t take_escaped(Rest *pattern)
{
    if (pattern->end - pattern->begin > 1)
        take_mark(pattern, '\\');
    return take_character(pattern);
}

/* Returns false, and stays, unless a closed bracket comes next. */
static bool take_class(Rest *pattern, uint32_t character, bool *admits)
{
    Rest rest = *pattern;
    if (!take_mark(&rest, '['))
        return false;
    bool is_negated = take_mark(&rest, '!') || take_mark(&rest, '^');
    bool is_member = false;
    do {
        if (rest.begin == rest.end)
            return false;
        uint32_t low = take_escaped(&rest);
        uint32_t high = low;
        if (rest.end - rest.begin > 1 && rest.begin[1] != ']' && take_mark(&rest, '-'))
            high = take_escaped(&rest);
        is_member |= character >= low && character <= high;
    } while (!take_mark(&rest, ']'));
    *pattern = rest;
    *admits = is_member != is_negated;
    return true;
}

static bool take_match(Rest *pattern, uint32_t character)
{
    bool admits = true;
    if (take_mark(pattern, '?') || take_class(pattern, character, &admits))
        return admits;
    return pattern->begin < pattern->end && take_escaped(pattern) == character;
}

/* After a mismatch only the latest star takes more, since it can take all that an earlier could. */
static bool match(Rest pattern, Rest text)
{
    Rest after_star = {NULL, NULL};
    Rest retry = text;
    while (text.begin < text.end) {
        if (take_mark(&pattern, '*')) {
            after_star = pattern;
            retry = text;
        } else if (!take_match(&pattern, take_character(&text))) {
            if (!after_star.begin)
                return false;
            take_character(&retry);
            pattern = after_star;
            text = retry;
        }
    }
    while (take_mark(&pattern, '*'))
        continue;
    return pattern.begin == pattern.end;
}

bool matches_pattern(const char *pattern, size_t pattern_length, const char *text, size_t length)
{
    return match((Rest){pattern, pattern + pattern_length}, (Rest){text, text + length});
}
