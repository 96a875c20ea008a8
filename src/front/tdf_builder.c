/*
 * The grammar knows only that a line is a keyword and settings. It calls in here for each, and the
 * tables of tdf_keywords.c say which exist and which forms of value they take. A tracepoint is
 * added as soon as it is named, so that a faulty line keeps its number. Its fields come from the
 * template at the end of the line, when Args is known too. A fault marks the line, which holds back
 * the findings that would only follow from it.
 */
#include "front/tdf_builder.h"

#include "base/bounds.h"
#include "base/text.h"
#include "front/front.h"
#include "grammar/tdf_parser.h"

static Name string_of(const TdfBuilder *builder, const Setting *setting)
{
    Location quoted = setting->location;
    return name_at(builder, (Location){quoted.source, quoted.begin + 1, quoted.end - 1});
}

/* Blanks may follow = and commas, so in "Group= NoEnv" the flag would pass for the value. */
static void refuse_flag_as_value(TdfBuilder *builder, Location word)
{
    const char *text = word.source->text + word.begin;
    Key key;
    if (builder->declaration || !is_blank(text[-1]) || !find_key(word, &key))
        return;
    /*
     * "Group=a, test", "Group=a, Stack" and "Args=fd, env" are plausible, and mean what they say.
     */
    bool is_plain_word = key == KEY_ENV || key == KEY_STACK || (key == KEY_TEST && *text == 't');
    if (field_keywords[key].forms != FORM_FLAG || is_plain_word)
        return;
    diagnose(builder->diagnostics, CHECK_SYNTAX, word,
             "a value is missing before %s; add it, or remove the '=' or ',' that asks for it",
             field_keywords[key].name);
    builder->line_failed = true;
}

static NameList words_of(const TdfBuilder *builder, const Setting *setting)
{
    NameList names = {.count = setting->words.count};
    ARRAY_RESERVE(arena_of(builder), &names, names.count);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = name_at(builder, setting->words.items[i]);
    return names;
}

void build_value(TdfBuilder *builder, Form form, Location location)
{
    Setting *setting = &builder->setting;
    setting->form = form;
    setting->location = location;
    setting->words.count = 0;
    setting->qualifiers = (QualifierList){0};
}

static void add_word(TdfBuilder *builder, Location word)
{
    refuse_flag_as_value(builder, word);
    *ARRAY_ADD(arena_of(builder), &builder->setting.words) = word;
}

void build_first_word(TdfBuilder *builder, Location word)
{
    build_value(builder, FORM_WORD, word);
    add_word(builder, word);
}

void build_next_word(TdfBuilder *builder, Location word)
{
    builder->setting.form = FORM_LIST;
    builder->setting.location.end = word.end;
    add_word(builder, word);
}

void build_qualifier(TdfBuilder *builder, Location word)
{
    Setting *setting = &builder->setting;
    setting->location.end = word.end;
    *ARRAY_ADD(arena_of(builder), &setting->qualifiers) =
        (Qualifier){name_at(builder, word), setting->words.count - 1};
}

static void warn_historical(TdfBuilder *builder, const Keyword *keyword, Location location)
{
    diagnose(builder->diagnostics, CHECK_IGNORED_FIELD, location,
             "%s is historical and has no effect; remove it", keyword->name);
}

void build_header(TdfBuilder *builder, Header header, Location keyword)
{
    const Setting *setting = &builder->setting;
    Module *module = builder->module;
    bool accepted = accept_keyword(builder, &header_keywords[header], &builder->headers[header],
                                   keyword, setting);
    builder->line_failed = false;
    if (!accepted)
        return;
    if (header == HEADER_EXECUTABLE)
        module->name = name_at(builder, setting->words.items[0]);
    else if (header == HEADER_DAT_FILE_NAME)
        module->catalog_name = name_at(builder, setting->words.items[0]);
    else if (header == HEADER_SUBMODULES)
        module->submodules = words_of(builder, setting);
    else if (header == HEADER_AUXILIARY)
        module->flags |= TDF_MODULE_AUXILIARY;
    else
        warn_historical(builder, &header_keywords[header], keyword);
}

void build_tracepoint(TdfBuilder *builder, TdfKind kind, Location name)
{
    Module *module = builder->module;
    refuse_flag_as_value(builder, name);
    if (!module->name.text && module->tracepoints.count == 0)
        diagnose(builder->diagnostics, CHECK_MISSING_MODULE, name,
                 "the tracepoint belongs to no module; put Executable=NAME before it");
    if (require_room(module, name, builder->diagnostics)) {
        builder->tracepoint =
            module_add_tracepoint(arena_of(builder), module, name_at(builder, name), kind);
    } else {
        builder->surplus = (Tracepoint){.name = name_at(builder, name)};
        builder->tracepoint = &builder->surplus;
    }
    memset(builder->keys, 0, sizeof builder->keys);
}

static unsigned number_of(TdfBuilder *builder, Key key, const Setting *setting, unsigned most)
{
    if (setting->form == FORM_DOUBLE_EQUALS) {
        diagnose(builder->diagnostics, CHECK_DOUBLE_EQUALS, setting->location,
                 "%s%s is read as 0, as tracegen reads it; write one '='", field_keywords[key].name,
                 location_text(setting->location, arena_of(builder)))
            ->subject = builder->tracepoint->name.text;
        return 0;
    }
    Location word = setting->location;
    const char *cursor = word.source->text + word.begin;
    uint64_t value;
    if (scan_number(&cursor, most, &value) && cursor == word.source->text + word.end)
        return (unsigned)value;
    diagnose(builder->diagnostics, CHECK_BAD_NUMBER, setting->location,
             "%s must be a whole number from 0 to %u, not '%s'", field_keywords[key].name, most,
             location_text(word, arena_of(builder)));
    return 0;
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

/* Env sets nothing: it only keeps a NoEnv of Defaults away. */
static void set_thread_argument(TdfBuilder *builder, Key key)
{
    Key opposite = key == KEY_ENV ? KEY_NO_ENV : KEY_ENV;
    if (builder->keys[opposite].source) {
        add_note(diagnose(builder->diagnostics, CHECK_SYNTAX, builder->keys[key],
                          "%s contradicts %s; keep Env if the macro takes a thread, or else NoEnv",
                          field_keywords[key].name, field_keywords[opposite].name),
                 builder->keys[opposite], "the other is given here");
        builder->line_failed = true;
    } else if (key == KEY_NO_ENV) {
        builder->tracepoint->flags |= TDF_TRACEPOINT_NO_ENV;
    }
}

static void take_field(TdfBuilder *builder, Key key, Location keyword)
{
    const Setting *setting = &builder->setting;
    Tracepoint *tracepoint = builder->tracepoint;
    if (refuse_as_default(builder, key, keyword) ||
        !accept_keyword(builder, &field_keywords[key], &builder->keys[key], keyword, setting))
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
        tracepoint->groups = words_of(builder, setting);
        break;
    case KEY_ARGS:
        builder->arguments =
            (ArgumentList){setting->location, words_of(builder, setting), setting->qualifiers};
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
        warn_historical(builder, &field_keywords[key], keyword);
    }
}

void build_field(TdfBuilder *builder, Location keyword)
{
    Key key;
    if (find_key(keyword, &key))
        take_field(builder, key, keyword);
    else
        report_unknown_field(builder, keyword, &builder->setting);
}

void build_plain_fields(TdfBuilder *builder)
{
    for (size_t i = 0; i < builder->plain.count; i++) {
        const PlainField *field = &builder->plain.items[i];
        build_value(builder, field->form, field->value);
        take_field(builder, field->key, field->keyword);
    }
}

static void ignore_key(TdfBuilder *builder, Key key, const char *why)
{
    if (builder->keys[key].source)
        diagnose(builder->diagnostics, CHECK_IGNORED_FIELD, builder->keys[key],
                 "%s has no effect %s", field_keywords[key].name, why);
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

static void finish_tracepoint(TdfBuilder *builder, Tracepoint *tracepoint)
{
    apply_defaults(builder, tracepoint);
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
        name_arguments(builder, tracepoint);
    }
}

void build_line_end(TdfBuilder *builder, bool parsed)
{
    builder->after_declaration = builder->declaration != NULL;
    if (builder->declaration) {
        finish_declaration(builder, parsed);
    } else if (builder->tracepoint == &builder->defaults.values) {
        finish_defaults(builder);
    } else if (builder->tracepoint) {
        builder->tracepoint->broken = !parsed || builder->line_failed;
        finish_tracepoint(builder, builder->tracepoint);
    } else {
        builder->module->numbering_in_doubt = true;
    }
    builder->declaration = NULL;
    builder->tracepoint = NULL;
    builder->line_failed = false;
}

/* Nearly all of them are tracepoints, whose array then need not grow by copying. */
static size_t count_statements(const Source *source)
{
    size_t count = 0;
    for (const char *end = source->text; count < MAX_TRACEPOINTS && (end = strchr(end, '\n'));)
        count += to_lower(*++end) == 't';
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
                          .defaults.values.level = DEFAULT_LEVEL,
                          .declarations.arena = diagnostics->arena,
                          .cursor = source_begin(source)};
    ARRAY_RESERVE(diagnostics->arena, &module->tracepoints, count_statements(source));
    tdf_yyparse(&builder);
    resolve_argument_types(&builder);
    if (module->name.text)
        *ARRAY_ADD(diagnostics->arena, modules) = module;
    else if (module->tracepoints.count == 0)
        diagnose(diagnostics, CHECK_MISSING_MODULE, whole_file(source),
                 "the file defines no module; start it with Executable=NAME");
}
