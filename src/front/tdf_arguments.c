/*
 * The names and types in Args. Types are looked up at the end of the file, so that one may be
 * declared after its use. A declared name is matched exactly, and then a built-in one in any case.
 */
#include "base/bounds.h"
#include "base/spelling.h"
#include "base/text.h"
#include "front/tdf_builder.h"

#include <limits.h>
#include <strings.h>

/* What a word after a colon stands for: a meaning, a unit, or a flag. */
typedef struct ArgumentType {
    const char *name;
    TdfMeaning meaning;
    TdfUnit unit;
    unsigned flag;
    const Declaration *declaration;
} ArgumentType;

typedef struct Resolver {
    TdfBuilder *builder;
    Tracepoint *tracepoint;
    size_t constant_uses;
    size_t unknown_count;
} Resolver;

enum {
    BUILT_IN_MEANINGS = MEANING_COUNT - TDF_MEANING_ERRNO,
    BUILT_IN_UNITS = UNIT_COUNT - TDF_UNIT_BYTES,
    BUILT_IN_COUNT = BUILT_IN_MEANINGS + BUILT_IN_UNITS + 2,
};

static ArgumentType built_in_type(unsigned index)
{
    if (index < BUILT_IN_MEANINGS) {
        TdfMeaning meaning = (TdfMeaning)(TDF_MEANING_ERRNO + index);
        return (ArgumentType){.name = tdf_meaning_name(meaning), .meaning = meaning};
    }
    index -= BUILT_IN_MEANINGS;
    if (index < BUILT_IN_UNITS) {
        TdfUnit unit = (TdfUnit)(TDF_UNIT_BYTES + index);
        return (ArgumentType){.name = tdf_unit_name(unit), .unit = unit};
    }
    return index == BUILT_IN_UNITS ? (ArgumentType){.name = "key", .flag = TDF_FIELD_KEY}
                                   : (ArgumentType){.name = "secret", .flag = TDF_FIELD_SECRET};
}

static bool find_built_in_type(const char *name, ArgumentType *type)
{
    for (unsigned i = 0; i < BUILT_IN_COUNT; i++) {
        *type = built_in_type(i);
        if (strcasecmp(name, type->name) == 0)
            return true;
    }
    return false;
}

bool is_built_in_type(const char *name)
{
    ArgumentType type;
    return find_built_in_type(name, &type) && same_text(name, type.name);
}

static bool find_type(const TdfBuilder *builder, const char *name, ArgumentType *type)
{
    const Declaration *declared = map_get(&builder->declarations, name);
    if (!declared)
        return find_built_in_type(name, type);
    *type = (ArgumentType){.name = name, .meaning = declared->meaning, .declaration = declared};
    return true;
}

/* A call passes two arguments for it, which tempts users to name both. */
static const char *advice_on_count(const Tracepoint *tracepoint, size_t names)
{
    if (names > tracepoint->fields.count && has_counted_string(tracepoint))
        return "%.*s takes one name, for its length and its bytes together";
    return "give one for each";
}

void name_arguments(TdfBuilder *builder, Tracepoint *tracepoint)
{
    const NameList *names = &builder->arguments.names;
    size_t count = tracepoint->fields.count;
    if (names->count != count) {
        diagnose(builder->diagnostics, CHECK_ARGS_COUNT, builder->arguments.location,
                 "Args gives %zu name%s, but the template has %zu specifier%s; %s", names->count,
                 names->count == 1 ? "" : "s", count, count == 1 ? "" : "s",
                 advice_on_count(tracepoint, names->count));
        return;
    }
    for (size_t i = 0; i < count; i++)
        tracepoint->fields.items[i].name = names->items[i];
    if (builder->arguments.qualifiers.count && tracepoint != &builder->surplus)
        *ARRAY_ADD(arena_of(builder), &builder->typed_arguments) =
            (TypedArguments){tracepoint->number, builder->arguments.qualifiers};
}

/* For the names that other languages have, which are too far from ours to pass for misspellings. */
static const char *advice_on_foreign_type(const char *name)
{
    static const struct {
        const char *name;
        const char *advice;
    } foreign[] = {
        {"ms", "; did you mean 'millis'?"},
        {"us", "; did you mean 'micros'?"},
        {"ns", "; did you mean 'nanos'?"},
        {"percent", "; did you mean 'percentage'?"},
        {"boolean", "; did you mean 'bool'?"},
        {"ipv4", "; did you mean 'ip'? It takes both versions, with %.*s"},
        {"ipv6", "; did you mean 'ip'? It takes both versions, with %.*s"},
        {"hex", "; a number is shown in hex by %x in the template, and bytes by 'blob' with %.*s"},
    };
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strcasecmp(name, foreign[i].name) == 0)
            return foreign[i].advice;
    return NULL;
}

static void report_unknown_type(Resolver *resolver, Name word)
{
    enum { MOST_CANDIDATES = 500, MOST_SEARCHES = 1000 };
    TdfBuilder *builder = resolver->builder;
    const Module *module = builder->module;
    Guess guess = {.speller = speller_for(word.text)};
    if (resolver->unknown_count++ < MOST_SEARCHES) {
        for (size_t i = 0; i < module->declared_types.count && i < MOST_CANDIDATES; i++)
            guess_consider(&guess, module->declared_types.items[i]->type_name);
        for (unsigned i = 0; i < BUILT_IN_COUNT; i++)
            guess_consider(&guess, built_in_type(i).name);
    }
    const char *advice = guess.speller.best && guess.speller.distance == 0
                             ? NULL
                             : advice_on_foreign_type(word.text);
    bool is_slip = !advice;
    if (is_slip)
        advice = guess.speller.best
                     ? speller_hint(&guess.speller, arena_of(builder))
                     : "; declare it with Enum= or Flags=, or use errno, signal, bool, blob, "
                       "ip, key, secret or a unit such as bytes";
    Diagnostic *found = diagnose(builder->diagnostics, CHECK_UNKNOWN_TYPE, word.location,
                                 "unknown type '%s'%s", word.text, advice);
    /* The line that declares the type may be one that could not be read. */
    if (is_slip && !module->numbering_in_doubt)
        respell(builder, found, &guess);
}

/* The specifier that the type needs, if the field's is not one of them; or else NULL. */
static const char *missing_specifier(const ArgumentType *type, const Field *field)
{
    if (!tdf__meaning_suits(type->meaning, field->type))
        return is_bytes_meaning(type->meaning) ? "%.*s, which takes a length and a pointer"
                                               : "an integer specifier, such as %d or %llx";
    if (type->unit == TDF_UNIT_BYTES && field->type == TDF_TYPE_COUNTED_STRING)
        return "a number, since it is the unit of a size; for raw bytes, use 'blob'";
    bool is_number = !is_string_type(field->type) && field->type != TDF_TYPE_CHAR &&
                     (field->type != TDF_TYPE_POINTER || type->unit == TDF_UNIT_ADDRESS);
    return type->unit == TDF_UNIT_NONE || is_number ? NULL : "a number, such as %zu or %f";
}

static bool fits_specifier(const Resolver *resolver, const ArgumentType *type, const Field *field,
                           Name word)
{
    Diagnostics *diagnostics = resolver->builder->diagnostics;
    const char *missing = missing_specifier(type, field);
    unsigned bits = tdf__type(field->type)->size * CHAR_BIT;
    const Declaration *declared = type->declaration;
    if (!missing && (!declared || !bits || declared->bits <= bits))
        return true;
    const char *specifier = specifier_text(diagnostics->arena, resolver->tracepoint, field);
    if (missing)
        add_note(diagnose(diagnostics, CHECK_TYPE_MISMATCH, word.location,
                          "'%s' does not fit '%s', the specifier of '%s'; it needs %s", word.text,
                          specifier, field->name.text, missing),
                 specifier_location(resolver->tracepoint, field), "the specifier");
    else
        add_note(diagnose(diagnostics, CHECK_CONSTANT_OVERFLOW, word.location,
                          "the constants of '%s' need %u bits, but '%s' records %u; use a wider "
                          "specifier, such as %s",
                          word.text, declared->bits, specifier, bits,
                          declared->bits > sizeof(uint32_t) * CHAR_BIT ? "%llx" : "%x"),
                 declared->widest.location, "this one does not fit");
    return false;
}

/* Each use of a type copies its constants, so a small file could ask for a huge catalog. */
static bool has_room_for(Resolver *resolver, const Declaration *declared, Name word)
{
    if (resolver->constant_uses > MAX_CONSTANT_USES)
        return false;
    resolver->constant_uses += declared->annotations.constants.count;
    if (resolver->constant_uses > MAX_CONSTANT_USES)
        diagnose(resolver->builder->diagnostics, CHECK_LIMIT, word.location,
                 "counted once for each argument, the module's constants are past the limit of %d",
                 MAX_CONSTANT_USES);
    return resolver->constant_uses <= MAX_CONSTANT_USES;
}

/* `*earlier` is the word that has given the field a meaning or a unit, if one has. */
static bool apply_type(Resolver *resolver, Field *field, Name word, Name *earlier)
{
    ArgumentType type;
    if (!find_type(resolver->builder, word.text, &type)) {
        report_unknown_type(resolver, word);
        return false;
    }
    field->flags |= type.flag;
    if (type.flag)
        return true;
    if (earlier->text) {
        diagnose(
            resolver->builder->diagnostics, CHECK_CONFLICTING_TYPES, word.location,
            "'%s' has the type '%s' already; keep one, since only key and secret go with another",
            field->name.text, earlier->text);
        return false;
    }
    *earlier = word;
    if (!fits_specifier(resolver, &type, field, word) ||
        (type.declaration && !has_room_for(resolver, type.declaration, word)))
        return false;
    field->unit = type.unit;
    field->flags |= meaning_flags(type.meaning);
    if (type.declaration)
        field->annotations = &type.declaration->annotations;
    return true;
}

/* One finding for an argument is enough. */
static void apply_types(Resolver *resolver, const QualifierList *qualifiers)
{
    Tracepoint *tracepoint = resolver->tracepoint;
    for (size_t i = 0; i < qualifiers->count;) {
        size_t word = qualifiers->items[i].word;
        Name earlier = {0};
        bool sound = true;
        for (; i < qualifiers->count && qualifiers->items[i].word == word; i++)
            sound = sound && apply_type(resolver, &tracepoint->fields.items[word],
                                        qualifiers->items[i].name, &earlier);
        tracepoint->broken |= !sound;
    }
}

void resolve_argument_types(TdfBuilder *builder)
{
    Resolver resolver = {.builder = builder};
    for (size_t i = 0; i < builder->typed_arguments.count; i++) {
        const TypedArguments *typed = &builder->typed_arguments.items[i];
        resolver.tracepoint = &builder->module->tracepoints.items[typed->tracepoint];
        apply_types(&resolver, &typed->qualifiers);
    }
}
