/*
 * The grammar knows only that a line is a keyword and settings. It calls in here for each, and the
 * tables below say which keywords exist and which forms of value they take. A tracepoint is added
 * as soon as it is named, so that a faulty line keeps its number. Its fields come from the template
 * at the end of the line, when Args is known too. A fault marks the line, which holds back the
 * findings that would only follow from it.
 */
#include "front/tdf_builder.h"

#include "base/bounds.h"
#include "base/spelling.h"
#include "base/text.h"
#include "front/front.h"
#include "grammar/tdf_parser.h"

#include <strings.h>

#define QUOTE_HINT "; write a quote inside a string as \\\""

typedef struct Keyword {
    const char *name;
    unsigned forms;
    const char *example; /* of its value */
} Keyword;

enum {
    FORM_NUMBER = FORM_WORD | FORM_DOUBLE_EQUALS,
    FORM_WORDS = FORM_WORD | FORM_LIST,
    FORM_ANY = FORM_FLAG | FORM_WORDS | FORM_STRING,
};

static const Keyword headers[HEADER_COUNT] = {
    {"Executable", FORM_WORD, "=module"},      {"DATFileName", FORM_WORD, "=Format.dat"},
    {"Submodules", FORM_WORDS, "=one,two"},    {"Auxiliary", FORM_FLAG, ""},
    {"CFilesOutputDirectory", FORM_ANY, "=."},
};

static const Keyword keys[KEY_COUNT] = {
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

static bool location_spells(Location word, const char *keyword)
{
    return strlen(keyword) == word.end - word.begin &&
           strncasecmp(word.source->text + word.begin, keyword, word.end - word.begin) == 0;
}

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
    *header = (Header)find_keyword(word, headers, HEADER_COUNT);
    return *header != HEADER_COUNT;
}

static Arena *arena_of(const TdfBuilder *builder)
{
    return builder->diagnostics->arena;
}

static Name name_at(const TdfBuilder *builder, Location location)
{
    return (Name){location_text(location, arena_of(builder)), location};
}

static Name string_of(const TdfBuilder *builder, const Setting *setting)
{
    Location quoted = setting->location;
    return name_at(builder, (Location){quoted.source, quoted.begin + 1, quoted.end - 1});
}

/* Blanks may follow = and commas, so in "Group= NoEnv" the flag would pass for the value. */
static void refuse_flag_as_value(TdfBuilder *builder, Location word)
{
    const char *text = word.source->text + word.begin;
    size_t key = is_blank(text[-1]) ? find_keyword(word, keys, KEY_COUNT) : KEY_COUNT;
    /* "Group=a, test", "Group=a, Stack" and "Args=fd, env" are plausible, and mean what they say.
     */
    bool is_plain_word = key == KEY_ENV || key == KEY_STACK || (key == KEY_TEST && *text == 't');
    if (key == KEY_COUNT || keys[key].forms != FORM_FLAG || is_plain_word)
        return;
    diagnose(builder->diagnostics, CHECK_SYNTAX, word,
             "a value is missing before %s; add it, or remove the '=' or ',' that asks for it",
             keys[key].name);
    builder->line_failed = true;
}

Setting build_words(TdfBuilder *builder, const Setting *before, Location word)
{
    refuse_flag_as_value(builder, word);
    Setting setting = {.form = FORM_WORD};
    if (before)
        setting = (Setting){.form = FORM_LIST, .words = before->words};
    *ARRAY_ADD(arena_of(builder), &setting.words) = name_at(builder, word);
    return setting;
}

/* Checks a keyword's form, and that `*seen` has no earlier use of it. */
static bool accept(TdfBuilder *builder, const Keyword *keyword, Location *seen, Location location,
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

static void warn_historical(TdfBuilder *builder, const Keyword *keyword, Location location)
{
    diagnose(builder->diagnostics, CHECK_IGNORED_FIELD, location,
             "%s is historical and has no effect; remove it", keyword->name);
}

void build_header(TdfBuilder *builder, Header header, Location keyword, const Setting *setting)
{
    Module *module = builder->module;
    bool accepted = accept(builder, &headers[header], &builder->headers[header], keyword, setting);
    builder->line_failed = false;
    if (!accepted)
        return;
    if (header == HEADER_EXECUTABLE)
        module->name = setting->words.items[0];
    else if (header == HEADER_DAT_FILE_NAME)
        module->catalog_name = setting->words.items[0];
    else if (header == HEADER_SUBMODULES)
        module->submodules = setting->words;
    else if (header == HEADER_AUXILIARY)
        module->flags |= TDF_MODULE_AUXILIARY;
    else
        warn_historical(builder, &headers[header], keyword);
}

void build_tracepoint(TdfBuilder *builder, TdfKind kind, Location name)
{
    Module *module = builder->module;
    refuse_flag_as_value(builder, name);
    if (!module->name.text && module->tracepoints.count == 0)
        diagnose(builder->diagnostics, CHECK_MISSING_MODULE, name,
                 "the tracepoint belongs to no module; put Executable=NAME before it");
    builder->surplus = (Tracepoint){.name = name_at(builder, name)};
    builder->tracepoint =
        require_room(module, name, builder->diagnostics)
            ? module_add_tracepoint(arena_of(builder), module, builder->surplus.name, kind)
            : &builder->surplus;
    memset(builder->keys, 0, sizeof builder->keys);
}

static unsigned number_of(TdfBuilder *builder, Key key, const Setting *setting, unsigned most)
{
    if (setting->form == FORM_DOUBLE_EQUALS) {
        diagnose(builder->diagnostics, CHECK_DOUBLE_EQUALS, setting->location,
                 "%s%s is read as 0, as tracegen reads it; write one '='", keys[key].name,
                 location_text(setting->location, arena_of(builder)))
            ->subject = builder->tracepoint->name.text;
        return 0;
    }
    const char *text = setting->words.items[0].text;
    uint64_t value;
    if (parse_number(text, most, &value))
        return (unsigned)value;
    diagnose(builder->diagnostics, CHECK_BAD_NUMBER, setting->location,
             "%s must be a whole number from 0 to %u, not '%s'", keys[key].name, most, text);
    return 0;
}

static void report_unknown_field(TdfBuilder *builder, Location keyword)
{
    Arena *arena = arena_of(builder);
    Speller speller = speller_for(location_text(keyword, arena));
    for (Key key = 0; key < KEY_FIRST_HISTORICAL; key++)
        speller_consider(&speller, keys[key].name);
    const char *hint = speller_hint(&speller, arena);
    TdfKind kind;
    Header header;
    if (find_kind(keyword, &kind)) {
        hint = "; start each tracepoint on a new line";
        builder->module->numbering_in_doubt = true;
    } else if (find_header(keyword, &header)) {
        hint = "; a header goes on a line of its own";
    } else if (starts_with(speller.typed, "/*") || *speller.typed == '#') {
        hint = "; a comment starts with //";
    } else if (builder->source->text[keyword.begin - 1] == '"') {
        hint = QUOTE_HINT;
    }
    /* Stray words come in runs, and the first says it all. */
    if (speller.best || !builder->line_failed)
        diagnose(builder->diagnostics, CHECK_UNKNOWN_KEYWORD, keyword, "unknown field '%s'%s",
                 speller.typed, hint);
    builder->line_failed = true;
}

/* A condition is C, in which the quotes that had to be escaped here are plain. */
static Name condition_of(TdfBuilder *builder, const Setting *setting)
{
    Name condition = string_of(builder, setting);
    Buffer plain = {0};
    for (const char *c = condition.text; *c; c++) {
        if (*c == '\\' && *++c != '"')
            buffer_add_char(&plain, '\\');
        buffer_add_char(&plain, *c);
    }
    condition.text = buffer_finish(&plain, arena_of(builder));
    return condition;
}

/* Env says what is the default, so all that it can do is to contradict NoEnv. */
static void set_thread_argument(TdfBuilder *builder, Key key)
{
    Key opposite = key == KEY_ENV ? KEY_NO_ENV : KEY_ENV;
    if (builder->keys[opposite].source) {
        add_note(diagnose(builder->diagnostics, CHECK_SYNTAX, builder->keys[key],
                          "%s contradicts %s; keep Env if the macro takes a thread, or else NoEnv",
                          keys[key].name, keys[opposite].name),
                 builder->keys[opposite], "the other is given here");
        builder->line_failed = true;
    } else if (key == KEY_NO_ENV) {
        builder->tracepoint->flags |= TDF_TRACEPOINT_NO_ENV;
    }
}

void build_field(TdfBuilder *builder, Location keyword, const Setting *setting)
{
    Tracepoint *tracepoint = builder->tracepoint;
    Key key = (Key)find_keyword(keyword, keys, KEY_COUNT);
    if (key == KEY_COUNT) {
        report_unknown_field(builder, keyword);
        return;
    }
    if (!accept(builder, &keys[key], &builder->keys[key], keyword, setting))
        return;
    switch (key) {
    case KEY_OVERHEAD:
        tracepoint->overhead = number_of(builder, key, setting, MAX_OVERHEAD);
        break;
    case KEY_LEVEL:
        tracepoint->level = number_of(builder, key, setting, MAX_LEVEL);
        break;
    case KEY_TEMPLATE:
        tracepoint->template = string_of(builder, setting);
        /* Where more text touches the closing quote, that was probably meant as a plain one. */
        tracepoint->template_intact = (uint8_t)builder->source->text[setting->location.end] <= ' ';
        break;
    case KEY_ASSERT:
        tracepoint->condition = condition_of(builder, setting);
        break;
    case KEY_GROUP:
        tracepoint->groups = setting->words;
        break;
    case KEY_ARGS:
        builder->argument_names = *setting;
        break;
    case KEY_NO_ENV:
    case KEY_ENV:
        set_thread_argument(builder, key);
        break;
    case KEY_OBSOLETE:
        tracepoint->flags |= TDF_TRACEPOINT_OBSOLETE;
        break;
    case KEY_TEST:
        tracepoint->flags |= TDF_TRACEPOINT_TEST;
        break;
    case KEY_STACK:
        if (tracepoint->kind != TDF_KIND_ASSERT)
            tracepoint->flags |= TDF_TRACEPOINT_STACK;
        break;
    default:
        warn_historical(builder, &keys[key], keyword);
    }
}

static void ignore_key(TdfBuilder *builder, Key key, const char *why)
{
    if (builder->keys[key].source)
        diagnose(builder->diagnostics, CHECK_IGNORED_FIELD, builder->keys[key],
                 "%s has no effect %s", keys[key].name, why);
    builder->keys[key].source = NULL;
}

static void report_bad_specifiers(TdfBuilder *builder, const Tracepoint *tracepoint)
{
    const char *template = tracepoint->template.text;
    size_t specifiers = 0;
    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        Location location = template_location(tracepoint, (size_t)(piece.begin - template),
                                              (size_t)(piece.end - template));
        if (piece.kind != PIECE_TEXT && ++specifiers > MAX_SPECIFIERS) {
            diagnose(builder->diagnostics, CHECK_LIMIT, location,
                     "the template is past the limit of %d specifiers", MAX_SPECIFIERS);
            return;
        }
        if (piece.kind == PIECE_BAD)
            diagnose(builder->diagnostics, CHECK_BAD_SPECIFIER, location, "'%s' %s",
                     location_text(location, arena_of(builder)), piece.text);
    }
}

static void name_fields(TdfBuilder *builder, Tracepoint *tracepoint)
{
    const NameList *names = &builder->argument_names.words;
    size_t count = tracepoint->fields.count;
    if (names->count != count) {
        diagnose(builder->diagnostics, CHECK_ARGS_COUNT, builder->argument_names.location,
                 "Args gives %zu name%s, but the template has %zu specifier%s; give one for each",
                 names->count, names->count == 1 ? "" : "s", count, count == 1 ? "" : "s");
        return;
    }
    for (size_t i = 0; i < count; i++)
        tracepoint->fields.items[i].name = names->items[i];
}

static void finish_tracepoint(TdfBuilder *builder, Tracepoint *tracepoint)
{
    if (tracepoint->kind == TDF_KIND_ASSERT) {
        ignore_key(builder, KEY_TEMPLATE, "on an assertion, whose text is fixed");
        ignore_key(builder, KEY_ARGS, "on an assertion, whose parameters are P1, P2 and so on");
        ignore_key(builder, KEY_STACK, "on an assertion, whose failure always has a stack");
        tracepoint->template = (Name){.text = ASSERTION_TEMPLATE};
    } else {
        ignore_key(builder, KEY_ASSERT, "unless the kind is TraceAssert");
        tracepoint->condition.text = NULL;
    }
    if (tracepoint->template.text &&
        !tracepoint_add_template_fields(arena_of(builder), tracepoint)) {
        report_bad_specifiers(builder, tracepoint);
        tracepoint->broken = true;
        tracepoint->template_intact = false;
    } else if (builder->keys[KEY_ARGS].source && !tracepoint->broken) {
        name_fields(builder, tracepoint);
    }
}

void build_line_end(TdfBuilder *builder, bool parsed)
{
    if (builder->tracepoint) {
        builder->tracepoint->broken = !parsed || builder->line_failed;
        finish_tracepoint(builder, builder->tracepoint);
    } else {
        builder->module->numbering_in_doubt = true;
    }
    builder->tracepoint = NULL;
    builder->line_failed = false;
}

void build_unknown_statement(TdfBuilder *builder, Location word)
{
    Arena *arena = arena_of(builder);
    Speller speller = speller_for(location_text(word, arena));
    for (TdfKind kind = 0; (int)kind < KIND_COUNT; kind++)
        speller_consider(&speller, tdf__kind(kind)->keyword);
    for (Header header = 0; header < HEADER_COUNT; header++)
        speller_consider(&speller, headers[header].name);

    const char *hint = speller_hint(&speller, arena);
    if (find_keyword(word, keys, KEY_COUNT) != KEY_COUNT)
        hint = "; a tracepoint's fields go on its own line";
    else if (starts_with(speller.typed, "<<<<<<<") || starts_with(speller.typed, ">>>>>>>"))
        hint = "; resolve the merge conflict";
    else if (!speller.best)
        hint = "; a comment starts with //";
    diagnose(builder->diagnostics, CHECK_UNKNOWN_KEYWORD, word,
             "'%s' is not a tracepoint kind or a header%s", speller.typed, hint);
    builder->line_failed = true;
}

void build_syntax_error(TdfBuilder *builder, Location location, const char *const *expected,
                        size_t count, const char *found)
{
    if (builder->line_failed)
        return;
    builder->line_failed = true;
    const char *text = location.source->text + location.begin;
    if (*text == '"' && builder->tracepoint && !is_blank(text[-1])) {
        diagnose(builder->diagnostics, CHECK_SYNTAX, location,
                 "a string cannot start here" QUOTE_HINT);
        return;
    }
    Buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", expected[i]);
    diagnose(builder->diagnostics, CHECK_SYNTAX, location, "expected %s, but found %s",
             buffer_finish(&list, arena_of(builder)), found);
}

/* Nearly all of them are tracepoints, whose array then need not grow by copying. */
static size_t count_statements(const Source *source)
{
    size_t count = 0;
    for (Line line = {0}; count < MAX_TRACEPOINTS && source_next_line(source, &line);)
        count += to_lower(*line.begin) == 't';
    return count;
}

void read_tdf(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    if (!require_text(source, diagnostics))
        return;
    Module *module = module_new(diagnostics->arena, source, ORIGIN_DEFINITIONS);
    TdfBuilder builder = {.source = source,
                          .diagnostics = diagnostics,
                          .module = module,
                          .cursor = source_begin(source)};
    ARRAY_RESERVE(diagnostics->arena, &module->tracepoints, count_statements(source));
    tdf_yyparse(&builder);
    if (module->name.text)
        *ARRAY_ADD(diagnostics->arena, modules) = module;
    else if (module->tracepoints.count == 0)
        diagnose(diagnostics, CHECK_MISSING_MODULE, whole_file(source),
                 "the file defines no module; start it with Executable=NAME");
}
