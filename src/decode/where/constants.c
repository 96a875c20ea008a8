/* From the names of values to their numbers: the reverse of catalog/meaning.c. */
#include "base/text.h"
#include "catalog/numbering.h"
#include "decode/where/condition.h"

enum { MOST_SYSTEM_NUMBER = 2048 }; /* of an error or a signal, on any system */

/* Returns false past the last. The name is NULL for a number that has none. */
static bool nth_constant(const TdfField *field, unsigned encoding, uint32_t index,
                         const char **name, int64_t *value)
{
    const TdfConstant *constant = tdf_field_constant(field, index);
    switch (tdf_field_meaning(field)) {
    case TDF_MEANING_ERRNO:
        *value = index % 2 ? -(int64_t)(index / 2) : (int64_t)(index / 2);
        *name = tdf__errno_name(encoding, *value);
        return index / 2 < MOST_SYSTEM_NUMBER;
    case TDF_MEANING_SIGNAL:
        *name = tdf__signal_name(encoding, *value = index);
        return index < MOST_SYSTEM_NUMBER;
    case TDF_MEANING_BOOL:
        *name = (*value = index) ? "true" : "false";
        return index < 2;
    default:
        *name = constant ? tdf_constant_name(constant) : NULL;
        *value = constant ? tdf_constant_value(constant) : 0;
        return constant != NULL;
    }
}

static bool find_name(const TdfField *field, unsigned encoding, const char *word, int64_t *value)
{
    const char *name;
    for (uint32_t i = 0; nth_constant(field, encoding, i, &name, value); i++)
        if (same_text(name, word))
            return true;
    return false;
}

/* Where a system gives one number two names, only one of them is shown. */
static bool find_synonym(Arena *arena, const TdfField *field, unsigned encoding, const char *word,
                         int64_t *value)
{
    static const struct {
        const char *other;
        const char *shown;
    } names[] = {{"EWOULDBLOCK", "EAGAIN"},
                 {"ENOTSUP", "EOPNOTSUPP"},
                 {"EDEADLOCK", "EDEADLK"},
                 {"SIGIO", "SIGPOLL"}};
    TdfMeaning meaning = tdf_field_meaning(field);
    if (meaning != TDF_MEANING_ERRNO && meaning != TDF_MEANING_SIGNAL)
        return false;
    int sign = *word == '-';
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(word + sign, names[i].other))
            return find_name(field, encoding,
                             arena_format(arena, "%.*s%s", sign, word, names[i].shown), value);
    return false;
}

static bool find_word(Arena *arena, const TdfField *field, unsigned encoding, const char *word,
                      int64_t *value)
{
    if (find_name(field, encoding, word, value) ||
        find_synonym(arena, field, encoding, word, value))
        return true;
    Literal literal = read_literal(arena, word, false);
    *value = (int64_t)literal.number.whole;
    return tdf_field_meaning(field) == TDF_MEANING_FLAGS && literal.is_number &&
           !literal.number.is_negative && !literal.number.has_excess;
}

/* Returns NULL, or the first word that is unknown. */
static const char *combine_words(Arena *arena, const TdfField *field, unsigned encoding,
                                 const char *text, uint64_t *bits)
{
    const char *separator = tdf_field_meaning(field) == TDF_MEANING_FLAGS ? "|" : "";
    *bits = 0;
    do {
        size_t length = strcspn(text, separator);
        const char *word = arena_copy(arena, text, length);
        int64_t value;
        if (!find_word(arena, field, encoding, word, &value))
            return word;
        *bits |= (uint64_t)value;
        text += length;
    } while (*text++);
    return NULL;
}

/* A specifier may take the sign otherwise than the constant does, as with -1 under %x. */
static Number as_recorded(uint64_t bits, const TdfField *field, unsigned encoding)
{
    const TypeInfo *type = tdf__type(tdf_field_type(field));
    unsigned size = type->size ? type->size : encoding & TDF_ENCODING_POINTER_32 ? 4 : 8;
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    bool is_signed = type->value_class == TDF_VALUE_SIGNED;
    if (bits > mask && ~bits > mask >> 1)
        return number_of(bits, true); /* which no record can hold */
    return number_of(is_signed && (bits & mask) > mask >> 1 ? bits | ~mask : bits & mask,
                     is_signed);
}

bool find_constant(Arena *arena, const TdfField *field, unsigned encoding, const char *text,
                   Number *number)
{
    uint64_t bits;
    if (combine_words(arena, field, encoding, text, &bits))
        return false;
    *number = as_recorded(bits, field, encoding);
    return true;
}

Speller spell_constant(Arena *arena, const TdfField *field, unsigned encoding, const char *text)
{
    uint64_t bits;
    const char *unknown = combine_words(arena, field, encoding, text, &bits);
    Speller speller = speller_for(unknown ? unknown : "");
    const char *name;
    int64_t value;
    for (uint32_t i = 0; unknown && nth_constant(field, encoding, i, &name, &value); i++)
        if (name)
            speller_consider(&speller, name);
    return speller;
}
