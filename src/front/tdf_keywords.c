/*
 * The keywords of a .tdf file, the forms of value that they take, and what to say of other words.
 */
#include "base/spelling.h"
#include "base/text.h"
#include "front/tdf_builder.h"

#define QUOTE_HINT "; write a quote inside a string as \\\""

enum {
    FORM_NUMBER = FORM_WORD | FORM_DOUBLE_EQUALS,
    FORM_WORDS = FORM_WORD | FORM_LIST,
    FORM_ANY = FORM_FLAG | FORM_WORDS | FORM_STRING,
};

const Keyword header_keywords[HEADER_COUNT] = {
    {"Executable", FORM_WORD, "=module"},      {"DATFileName", FORM_WORD, "=Format.dat"},
    {"Submodules", FORM_WORDS, "=one,two"},    {"Auxiliary", FORM_FLAG, ""},
    {"CFilesOutputDirectory", FORM_ANY, "=."},
};

const Keyword field_keywords[KEY_COUNT] = {
    {"Overhead", FORM_NUMBER, "=1"},
    {"Level", FORM_NUMBER, "=3"},
    {"Template", FORM_STRING, "=\"text\""},
    {"NoEnv", FORM_FLAG, ""},
    {"Env", FORM_FLAG, ""},
    {"Group", FORM_WORDS, "=one,two"},
    {"Obsolete", FORM_FLAG, ""},
    {"Test", FORM_FLAG, ""},
    {"Assert", FORM_STRING, "=\"P1 != NULL\""},
    {"Args", FORM_WORDS, "=first,second"},
    {"Stack", FORM_FLAG, ""},
    {"Explicit", FORM_ANY, ""},
    {"Prefix", FORM_ANY, ""},
    {"Suffix", FORM_ANY, ""},
    {"Exception", FORM_ANY, ""},
    {"Private", FORM_ANY, ""},
};

/* `count` if the word is none of them. */
static size_t find_keyword(Location word, const Keyword *keywords, size_t count)
{
    size_t index = 0;
    while (index < count && !location_spells(word, keywords[index].name))
        index++;
    return index;
}

bool find_kind(Location word, TdfKind *kind)
{
    for (*kind = 0; (int)*kind < KIND_COUNT; ++*kind)
        if (location_spells(word, tdf__kind(*kind)->keyword))
            return true;
    return false;
}

bool find_header(Location word, Header *header)
{
    *header = (Header)find_keyword(word, header_keywords, HEADER_COUNT);
    return *header != HEADER_COUNT;
}

bool find_declaration(Location word, TdfMeaning *meaning)
{
    *meaning = location_spells(word, "Enum") ? TDF_MEANING_ENUM : TDF_MEANING_FLAGS;
    return location_spells(word, tdf_meaning_name(*meaning));
}

bool find_key(Location word, Key *key)
{
    *key = (Key)find_keyword(word, field_keywords, KEY_COUNT);
    return *key != KEY_COUNT;
}

bool accept_keyword(TdfBuilder *builder, const Keyword *keyword, Location *seen, Location location,
                    const Setting *setting)
{
    if (!(keyword->forms & setting->form)) {
        const char *fault = setting->form == FORM_FLAG    ? "needs a value"
                            : keyword->forms == FORM_FLAG ? "takes no value"
                                                          : "has the wrong kind of value";
        diagnose(builder->diagnostics, CHECK_SYNTAX, location, "%s %s; write it like %s%s",
                 keyword->name, fault, keyword->name, keyword->example);
        builder->line_failed = true;
        return false;
    }
    /* After a fault, a repeat is most likely part of another statement on the same line. */
    if (seen->source && builder->line_failed)
        return false;
    if (seen->source) {
        add_note(diagnose(builder->diagnostics, CHECK_DUPLICATE_FIELD, location,
                          "%s is given twice; %s", keyword->name,
                          keyword->forms & FORM_LIST ? "join the lists with a comma" : "keep one"),
                 *seen, "first given here");
        return false;
    }
    *seen = location;
    return true;
}

void guess_consider(Guess *guess, const char *candidate)
{
    Speller *speller = &guess->speller;
    size_t distance = edit_distance(speller->typed, candidate, speller->distance + 1);
    if (distance <= speller->distance)
        guess->tied = distance == speller->distance && speller->best;
    speller_consider(speller, candidate);
}

void respell(TdfBuilder *builder, Diagnostic *found, const Guess *guess)
{
    /* "#TraceEvent" is one slip from a keyword too, but is meant as a comment. */
    if (guess->speller.best && !guess->tied && is_word_char(*guess->speller.typed))
        add_edit(builder->diagnostics, found, found->location, guess->speller.best);
}

/* Among stray words, "text" is no slip for the flag Test. */
static bool could_be_field(const TdfBuilder *builder, const char *name, const Setting *setting)
{
    for (Key key = 0; key < KEY_COUNT; key++)
        if (field_keywords[key].name == name)
            return (field_keywords[key].forms & setting->form) && !builder->keys[key].source &&
                   !(builder->line_failed && setting->form == FORM_FLAG);
    return false;
}

void report_unknown_field(TdfBuilder *builder, Location keyword, const Setting *setting)
{
    Arena *arena = arena_of(builder);
    Guess guess = {.speller = speller_for(location_text(keyword, arena))};
    for (Key key = 0; key < KEY_FIRST_HISTORICAL; key++)
        guess_consider(&guess, field_keywords[key].name);
    const char *suggestion = speller_hint(&guess.speller, arena);
    const char *hint = suggestion;
    TdfKind kind;
    Header header;
    TdfMeaning meaning;
    if (find_kind(keyword, &kind)) {
        hint = "; start each tracepoint on a new line";
        builder->module->numbering_in_doubt = true;
    } else if (find_header(keyword, &header)) {
        hint = "; a header goes on a line of its own";
    } else if (find_declaration(keyword, &meaning)) {
        hint = "; declare a type on a line of its own, and use it like Args=name:Type";
    } else if (starts_with(guess.speller.typed, "/*") || *guess.speller.typed == '#') {
        hint = "; a comment starts with //";
    } else if (builder->source->text[keyword.begin - 1] == '"') {
        hint = QUOTE_HINT;
    }
    /* Stray words come in runs, and the first says it all. */
    if (guess.speller.best || !builder->line_failed) {
        Diagnostic *found = diagnose(builder->diagnostics, CHECK_UNKNOWN_KEYWORD, keyword,
                                     "unknown field '%s'%s", guess.speller.typed, hint);
        if (hint == suggestion && could_be_field(builder, guess.speller.best, setting))
            respell(builder, found, &guess);
    }
    builder->line_failed = true;
}

/* Prose that has lost its // may begin with a word that is near a keyword. */
static bool could_be_statement(const char *keyword, Location word)
{
    const char *rest = word.source->text + word.end;
    rest += strspn(rest, " \t");
    Location next = location_of(word.source, rest, rest + strcspn(rest, " \t\r\n=;/"));
    Key key;
    if (same_text(keyword, "Defaults") || same_text(keyword, "Auxiliary"))
        return *rest != '=' && (next.begin == next.end || find_key(next, &key));
    return *rest == '=';
}

void build_unknown_statement(TdfBuilder *builder, Location word)
{
    Arena *arena = arena_of(builder);
    Guess guess = {.speller = speller_for(location_text(word, arena))};
    for (TdfKind kind = 0; (int)kind < KIND_COUNT; kind++)
        guess_consider(&guess, tdf__kind(kind)->keyword);
    for (Header header = 0; header < HEADER_COUNT; header++)
        guess_consider(&guess, header_keywords[header].name);
    guess_consider(&guess, "Enum");
    guess_consider(&guess, "Flags");
    guess_consider(&guess, "Defaults");

    const char *suggestion = speller_hint(&guess.speller, arena);
    const char *hint = suggestion;
    if (find_keyword(word, field_keywords, KEY_COUNT) != KEY_COUNT)
        hint = "; a tracepoint's fields go on its own line";
    else if (location_spells(word, "Values"))
        hint = "; it goes on the line of its Enum or Flags";
    else if (!guess.speller.best && builder->after_declaration &&
             is_blank(word.source->text[word.begin - 1]) && is_word_char(*guess.speller.typed))
        hint = "; to go on with a list of Values, end the line before with a comma";
    else if (starts_with(guess.speller.typed, "<<<<<<<") ||
             starts_with(guess.speller.typed, ">>>>>>>"))
        hint = "; resolve the merge conflict";
    else if (!guess.speller.best)
        hint = "; a comment starts with //";
    Diagnostic *found =
        diagnose(builder->diagnostics, CHECK_UNKNOWN_KEYWORD, word,
                 "'%s' is not a tracepoint kind or a header%s", guess.speller.typed, hint);
    if (hint == suggestion && could_be_statement(guess.speller.best, word))
        respell(builder, found, &guess);
    builder->line_failed = true;
}

static uint32_t before_blanks(const Source *source, uint32_t offset)
{
    while (offset > 0 && is_blank(source->text[offset - 1]))
        offset--;
    return offset;
}

/* It is empty if something else comes before that place. */
static Location word_before(Location place)
{
    Location word = {place.source, 0, before_blanks(place.source, place.begin)};
    for (word.begin = word.end; word.begin > 0 && is_word_char(word.source->text[word.begin - 1]);)
        word.begin--;
    return word;
}

static char character_before(Location place)
{
    uint32_t end = before_blanks(place.source, place.begin);
    return *(end ? place.source->text + end - 1 : "\n");
}

static const char *slip_in_declaration(const TdfBuilder *builder, char found)
{
    if (found == '=' && builder->colon_separates)
        return "a constant's value follows a colon; write it like Values=one:1";
    if ((found == ',' || found == '=') && !builder->declaration->values.source &&
        !builder->colon_separates)
        return "the constants follow Values=; write them like Values=one,two:5";
    return NULL;
}

static const char *slip_in_fields(const TdfBuilder *builder, Location location, char found)
{
    static const char *const stray_comma = "blanks separate fields; remove the comma between them";
    static const char *const no_type =
        "a type is missing after the colon; add it, like Args=size:bytes, or remove the colon";
    if (found == '"' && !is_blank(location.source->text[location.begin - 1]))
        return "a string cannot start here" QUOTE_HINT;
    if (builder->colon_separates && character_before(location) == ':')
        return no_type;
    Location word = word_before(location);
    Key key;
    bool follows_key = find_key(word, &key);
    if (found == '=' && location_spells(word, "Defaults") &&
        builder->tracepoint == &builder->defaults.values)
        return "Defaults takes no '='; write it like Defaults NoEnv Level=3";
    if (found == ',' && (follows_key || character_before(location) == '"'))
        return stray_comma;
    if (found == '=' && follows_key && character_before(word) == ',')
        return stray_comma;
    return found == '=' && follows_key && character_before(word) == ':' ? no_type : NULL;
}

void build_syntax_error(TdfBuilder *builder, Location location, const char *const *expected,
                        size_t count, const char *found)
{
    if (builder->line_failed)
        return;
    builder->line_failed = true;
    char first = location.source->text[location.begin];
    const char *slip = builder->declaration  ? slip_in_declaration(builder, first)
                       : builder->tracepoint ? slip_in_fields(builder, location, first)
                                             : NULL;
    if (slip) {
        diagnose(builder->diagnostics, CHECK_SYNTAX, location, "%s", slip);
        return;
    }
    Buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", expected[i]);
    diagnose(builder->diagnostics, CHECK_SYNTAX, location, "expected %s, but found %s",
             buffer_finish(&list, arena_of(builder)), found);
}
