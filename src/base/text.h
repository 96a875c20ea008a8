/* Small questions about ASCII text, whatever the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UTF8_BOM "\xEF\xBB\xBF"

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline char to_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

static inline bool is_word_char(char c)
{
    /* A bit for each byte, since branches on a name's letters cannot be predicted. */
    static const uint64_t members[4] = {UINT64_C(0x03FF000000000000), UINT64_C(0x07FFFFFE87FFFFFE)};
    return members[(uint8_t)c / 64] >> (uint8_t)c % 64 & 1;
}

static inline bool is_identifier(const char *text)
{
    const char *end = text;
    while (is_word_char(*end))
        end++;
    return end != text && !*end && !is_digit(*text);
}

/* Either may be NULL, which equals only NULL. */
static inline bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Whether the bytes from `begin` to `end` spell `word`, in any letter case. */
static inline bool spells(const char *begin, const char *end, const char *word)
{
    while (begin < end && *word && to_lower(*begin) == to_lower(*word)) {
        begin++;
        word++;
    }
    return begin == end && !*word;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with_any_case(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    return length >= wanted && spells(text + length - wanted, text + length, suffix);
}

/* Where a word, which is not empty, first occurs in so many bytes; or NULL. */
static inline const char *find_bytes(const char *bytes, size_t size, const char *wanted,
                                     size_t length)
{
    for (size_t at = 0; size - at >= length; at++) {
        const char *first = memchr(bytes + at, *wanted, size - at - length + 1);
        if (!first || memcmp(first, wanted, length) == 0)
            return first;
        at = (size_t)(first - bytes);
    }
    return NULL;
}

/* Reads decimal digits and moves past them. Fails if there are none or they exceed `most`. */
static inline bool scan_number(const char **cursor, uint64_t most, uint64_t *value)
{
    const char *digit = *cursor;
    for (*value = 0; is_digit(*digit); digit++) {
        unsigned next = (unsigned)(*digit - '0');
        if (next > most || *value > (most - next) / 10)
            return false;
        *value = *value * 10 + next;
    }
    bool found = digit != *cursor;
    *cursor = digit;
    return found;
}

/* The same for text that holds nothing else. */
static inline bool parse_number(const char *text, uint64_t most, uint64_t *value)
{
    return scan_number(&text, most, value) && !*text;
}

#endif
