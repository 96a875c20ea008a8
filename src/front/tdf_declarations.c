/*
 * Enum and Flags lines. A value may be anything that 64 bits hold, signed or not, so it is kept as
 * a sign and a magnitude until it is stored. A faulty line still declares its name, and keeps the
 * constants before its fault, so that the uses of the type add no findings of their own.
 */
#include "base/bounds.h"
#include "base/spelling.h"
#include "base/text.h"
#include "front/constants.h"
#include "front/tdf_builder.h"
#include "model/c_names.h"

#include <errno.h>
#include <stdlib.h>

enum { VALUE_BITS = 64 };

static const Keyword values_keyword = {"Values", FORM_WORD | FORM_LIST, "=one,two,nine:9"};

typedef struct Value {
    bool negative;
    uint64_t magnitude;
} Value;

/* What the constants so far leave for the next one. */
typedef struct Sequence {
    Value previous;
    bool started;
    bool has_negative;
    uint64_t used_bits; /* of all the values ORed together, the negative ones inverted */
} Sequence;

void build_declaration(TdfBuilder *builder, TdfMeaning meaning, Location location)
{
    Arena *arena = arena_of(builder);
    Name name = name_at(builder, location);
    Declaration *declaration = ARENA_NEW(arena, Declaration, 1);
    *declaration =
        (Declaration){.name = name, .meaning = meaning, .annotations.type_name = name.text};
    builder->declaration = declaration;

    if (is_built_in_type(name.text)) {
        diagnose(builder->diagnostics, CHECK_BAD_NAME, location,
                 "'%s' is a built-in type; choose another name, such as %c%s", name.text,
                 to_upper(*name.text), name.text + 1);
        return;
    }
    require_identifier(name, "a type", builder->diagnostics);
    const Declaration *first = map_add(&builder->declarations, name.text, declaration);
    if (first)
        add_note(diagnose(builder->diagnostics, CHECK_DUPLICATE_NAME, location,
                          "'%s' is already defined; rename one, or to go on with its Values, end "
                          "their line with a comma and indent the next",
                          name.text),
                 first->name.location, "first defined here");
    else
        *ARRAY_ADD(arena, &builder->module->declared_types) = &declaration->annotations;
}

static bool refuse_number(TdfBuilder *builder, Name number, const char *advice)
{
    diagnose(builder->diagnostics, CHECK_BAD_NUMBER, number.location,
             "'%s' cannot be the value of a constant; %s", number.text, advice);
    return false;
}

static bool parse_value(TdfBuilder *builder, Name number, Value *value)
{
    bool negative = *number.text == '-';
    const char *digits = number.text + negative;
    bool is_hex = digits[0] == '0' && to_lower(digits[1]) == 'x';
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, is_hex ? 16 : 10);
    bool too_large = errno == ERANGE || (negative && magnitude > (uint64_t)INT64_MAX + 1);
    if (!is_digit(*digits) || *end)
        return refuse_number(builder, number, "write a whole number, like 16 or 0x10");
    if (!is_hex && digits[0] == '0' && digits[1])
        return refuse_number(
            builder, number,
            "C would read it as octal, so write it in hex or without the leading 0");
    if (negative && builder->declaration->meaning == TDF_MEANING_FLAGS)
        return refuse_number(builder, number, "a flag has no sign, so write its bits in hex");
    if (too_large) {
        diagnose(builder->diagnostics, CHECK_CONSTANT_OVERFLOW, number.location,
                 "%s does not fit in 64 bits; use a smaller value", number.text);
        return false;
    }
    *value = (Value){negative && magnitude, magnitude};
    return true;
}

/* As in C. Fails past 64 bits. */
static bool next_in_enum(const Sequence *sequence, Value *value)
{
    Value previous = sequence->previous;
    if (previous.negative)
        *value = (Value){previous.magnitude > 1, previous.magnitude - 1};
    else
        *value = (Value){false, previous.magnitude + sequence->started};
    return previous.magnitude != UINT64_MAX;
}

/* The lowest bit above the flag before that no earlier flag has. Fails past 64 bits. */
static bool next_in_flags(const Sequence *sequence, Value *value)
{
    uint64_t bit = 1;
    while (bit && (bit <= sequence->previous.magnitude || (bit & sequence->used_bits)))
        bit <<= 1;
    *value = (Value){false, bit};
    return bit != 0;
}

static bool imply_value(TdfBuilder *builder, const Sequence *sequence, Name name, Value *value)
{
    bool is_enum = builder->declaration->meaning == TDF_MEANING_ENUM;
    if (is_enum ? next_in_enum(sequence, value) : next_in_flags(sequence, value))
        return true;
    diagnose(
        builder->diagnostics, CHECK_CONSTANT_OVERFLOW, name.location,
        "the next value, which '%s' would take, does not fit in 64 bits; give it one, like %s:1",
        name.text, name.text);
    return false;
}

/* Takes in a value, and returns how many bits hold all so far: with a sign only if one has it. */
static unsigned advance(Sequence *sequence, Value value)
{
    sequence->previous = value;
    sequence->started = true;
    sequence->has_negative |= value.negative;
    sequence->used_bits |= value.magnitude - value.negative;
    uint64_t used = sequence->used_bits;
    return (used ? VALUE_BITS - (unsigned)__builtin_clzll(used) : 0) + sequence->has_negative;
}

static bool add_constant(TdfBuilder *builder, Sequence *sequence, Name name, const Name *number)
{
    Declaration *declaration = builder->declaration;
    Value value = {0};
    if (!(number ? parse_value(builder, *number, &value)
                 : imply_value(builder, sequence, name, &value)))
        return false;
    unsigned bits = advance(sequence, value);
    if (bits > VALUE_BITS) {
        diagnose(builder->diagnostics, CHECK_CONSTANT_OVERFLOW, name.location,
                 "with '%s', the values fit neither a signed nor an unsigned 64-bit number; give "
                 "up the negative ones or the largest",
                 name.text);
        return false;
    }
    if (bits > declaration->bits) {
        declaration->bits = bits;
        declaration->widest = name;
    }
    *ARRAY_ADD(arena_of(builder), &declaration->annotations.constants) =
        (Constant){name, (int64_t)(value.negative ? 0 - value.magnitude : value.magnitude)};
    return true;
}

static void add_constants(TdfBuilder *builder, const Setting *setting)
{
    const QualifierList *numbers = &setting->qualifiers;
    Sequence sequence = {0};
    for (size_t i = 0, n = 0; i < setting->words.count; i++) {
        Name name = name_at(builder, setting->words.items[i]);
        const Name *number =
            n < numbers->count && numbers->items[n].word == i ? &numbers->items[n++].name : NULL;
        if (n < numbers->count && numbers->items[n].word == i) {
            diagnose(builder->diagnostics, CHECK_SYNTAX, numbers->items[n].name.location,
                     "'%s' has a value already; put a comma between constants", name.text);
            return;
        }
        if (i == MAX_CONSTANTS) {
            diagnose(builder->diagnostics, CHECK_LIMIT, name.location,
                     "the type is past the limit of %d constants", MAX_CONSTANTS);
            return;
        }
        require_identifier(name, "a constant", builder->diagnostics);
        if (!add_constant(builder, &sequence, name, number))
            return;
    }
}

void build_declaration_field(TdfBuilder *builder, Location keyword)
{
    const Setting *setting = &builder->setting;
    if (location_spells(keyword, values_keyword.name)) {
        if (accept_keyword(builder, &values_keyword, &builder->declaration->values, keyword,
                           setting))
            add_constants(builder, setting);
        return;
    }
    Guess guess = {.speller = speller_for(location_text(keyword, arena_of(builder)))};
    guess_consider(&guess, values_keyword.name);
    const char *hint = guess.speller.best ? speller_hint(&guess.speller, arena_of(builder))
                                          : "; a type has only Values, with commas between them";
    if (!builder->line_failed)
        respell(builder,
                diagnose(builder->diagnostics, CHECK_UNKNOWN_KEYWORD, keyword,
                         "unknown field '%s'%s", guess.speller.typed, hint),
                &guess);
    builder->line_failed = true;
}

void finish_declaration(TdfBuilder *builder, bool parsed)
{
    Declaration *declaration = builder->declaration;
    if (parsed && !builder->line_failed && !declaration->values.source)
        diagnose(builder->diagnostics, CHECK_SYNTAX, declaration->name.location,
                 "'%s' has no constants; add them like Values%s", declaration->name.text,
                 values_keyword.example);
    settle_constants(&declaration->annotations.constants, CHECK_DUPLICATE_CONSTANT,
                     builder->diagnostics);
}
