/*
 * Parses a command line by the command's table. Its groups are first flattened into bindings, each
 * an option with the address that it fills. The syntax then decides which binding a word means, and
 * the option's type what becomes of its value. It does without getopt_long, which AIX lacks.
 */
#include "base/spelling.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <strings.h>

typedef struct Binding {
    const Option *option;
    void *target;
} Binding;

typedef struct Parser {
    const char *command;
    Arena *arena;
    ARRAY_OF(Binding) bindings;
} Parser;

bool parse_count(const char *option, const char *value, uint64_t most, uint64_t *count)
{
    if (parse_number(value, most, count))
        return true;
    complain("%s takes a whole number from 0 to %" PRIu64 ", not '%s'", option, most, value);
    return false;
}

static bool parse_choice(const Option *option, const char *value, unsigned *choice)
{
    const char *const *choices = option->choices;
    for (*choice = 0; choices[*choice]; ++*choice)
        if (spells(value, value + strlen(value), choices[*choice]))
            return true;
    Buffer list = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_format(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    complain("%s takes %s, not '%s'", option->name, buffer_string(&list), value);
    buffer_free(&list);
    return false;
}

/* The value of a flag is empty. */
static bool store(const Binding *binding, const char *value, Arena *arena)
{
    const Option *option = binding->option;
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)binding->target = true;
        break;
    case OPTION_STRING:
        *(const char **)binding->target = value;
        break;
    case OPTION_LIST:
        *ARRAY_ADD(arena, (StringList *)binding->target) = value;
        break;
    case OPTION_COUNT:
        return parse_count(option->name, value, option->most, binding->target);
    case OPTION_CHOICE:
        return parse_choice(option, value, binding->target);
    case OPTION_CALLBACK:
        return option->callback(binding->target, value, arena);
    case OPTION_FORM:
    case OPTION_END:
        break;
    }
    return true;
}

static void report_unknown_option(const Parser *parser, const char *word)
{
    Speller speller = speller_for(arena_copy(parser->arena, word, strcspn(word, "=")));
    for (size_t i = 0; i < parser->bindings.count; i++)
        if (parser->bindings.items[i].option->name)
            speller_consider(&speller, parser->bindings.items[i].option->name);
    usage_error(parser->command, "unknown option %s%s", word,
                speller_hint(&speller, parser->arena));
}

/* The option that a word names in full, or else the only one that it abbreviates; or NULL. */
static const Binding *long_binding(const Parser *parser, const char *word)
{
    const Binding *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const Binding *binding = &parser->bindings.items[i];
        const char *name = binding->option->name;
        if (!name || strncmp(name, word, strcspn(word, "=")) != 0)
            continue;
        if (names_option(word, binding->option))
            return binding;
        found = binding;
        count++;
    }
    return count == 1 ? found : NULL;
}

static const Binding *letter_binding(const Parser *parser, char letter)
{
    for (size_t i = 0; i < parser->bindings.count; i++)
        if (parser->bindings.items[i].option->letter == letter)
            return &parser->bindings.items[i];
    return NULL;
}

/* Without an attached value, it takes the next word. `*word` then moves on to that. */
static bool take_value(const Parser *parser, const Binding *binding, const char *attached,
                       char ***word)
{
    const char *option = **word;
    const char *value = attached ? attached : *++*word;
    if (!value)
        usage_error(parser->command, "%s needs a value", option);
    else if (!*value)
        usage_error(parser->command, "an option has an empty value");
    return value && *value && store(binding, value, parser->arena);
}

static bool take_long_option(const Parser *parser, char ***word)
{
    const Binding *binding = long_binding(parser, **word);
    const char *equals = strchr(**word, '=');
    if (binding && binding->option->type != OPTION_FLAG)
        return take_value(parser, binding, equals ? equals + 1 : NULL, word);
    if (binding && !equals)
        return store(binding, "", parser->arena);
    report_unknown_option(parser, **word);
    return false;
}

static bool take_letters(const Parser *parser, char ***word)
{
    for (const char *letter = **word + 1; *letter; letter++) {
        const Binding *binding = letter_binding(parser, *letter);
        if (!binding) {
            usage_error(parser->command, "unknown option -%c", *letter);
            return false;
        }
        if (binding->option->type != OPTION_FLAG)
            return take_value(parser, binding, letter[1] ? letter + 1 : NULL, word);
        store(binding, "", parser->arena);
    }
    return true;
}

static bool parse_gnu_syntax(const Parser *parser, char **argv, StringList *operands)
{
    bool takes_options = true;
    for (char **word = argv + 1; *word; word++) {
        if (same_text(*word, "-"))
            *ARRAY_ADD(parser->arena, operands) = STANDARD_INPUT;
        else if (!takes_options || **word != '-')
            *ARRAY_ADD(parser->arena, operands) = *word;
        else if (same_text(*word, "--"))
            takes_options = false;
        else if (!(starts_with(*word, "--") ? take_long_option : take_letters)(parser, &word))
            return false;
    }
    return true;
}

bool takes_next_word(const Command *command, const char *word)
{
    if (word[0] != '-' || !word[1])
        return false;
    for (const OptionGroup *group = command->groups; group->options; group++)
        for (const Option *option = group->options; option->type; option++)
            if (option->type != OPTION_FLAG && ((option->name && starts_with(option->name, word)) ||
                                                (word[1] == option->letter && !word[2])))
                return true;
    return false;
}

/* OMR's tools look only at the start of a word, so -files works too. */
static const Binding *omr_binding(const Parser *parser, const char *word)
{
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const char *name = parser->bindings.items[i].option->name;
        if (strncasecmp(word, name, strlen(name)) == 0)
            return &parser->bindings.items[i];
    }
    return NULL;
}

static bool parse_omr_syntax(const Parser *parser, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const Binding *binding = omr_binding(parser, argv[i]);
        bool takes_value = binding && binding->option->type != OPTION_FLAG;
        if (!binding || (takes_value && i + 1 == argc)) {
            usage_error(parser->command, binding ? "%s needs a value" : "unknown option %s",
                        argv[i]);
            return false;
        }
        if (!store(binding, takes_value ? argv[++i] : "", parser->arena))
            return false;
    }
    return true;
}

bool names_option(const char *word, const Option *option)
{
    size_t length = strcspn(word, "=");
    return length == strlen(option->name) && memcmp(word, option->name, length) == 0;
}

static bool parse_switch(const Option *option, const char *value, bool *is_on)
{
    const char *end = value + strlen(value);
    *is_on = spells(value, end, "yes") || spells(value, end, "true");
    if (*is_on || spells(value, end, "no") || spells(value, end, "false"))
        return true;
    complain("%s takes yes, no, true or false, not '%s'", option->name, value);
    return false;
}

/* A second dash is let pass, since the messages that all commands share name options with two. */
static bool take_traceformat_option(const Parser *parser, const char *word)
{
    const char *equals = strchr(word, '=');
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const Binding *binding = &parser->bindings.items[i];
        const Option *option = binding->option;
        if (!names_option(word + starts_with(word, "--"), option))
            continue;
        if (option->type == OPTION_FLAG)
            return parse_switch(option, equals ? equals + 1 : "yes", binding->target);
        const char *value = equals ? equals + 1 : option->implied;
        if (value && *value)
            return store(binding, value, parser->arena);
        usage_error(parser->command, "%s needs a value, as in %s=%s", option->name, option->name,
                    option->value);
        return false;
    }
    report_unknown_option(parser, word);
    return false;
}

static bool parse_traceformat_syntax(const Parser *parser, int argc, char **argv,
                                     StringList *operands)
{
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-' || !argv[i][1])
            *ARRAY_ADD(parser->arena, operands) = argv[i];
        else if (!take_traceformat_option(parser, argv[i]))
            return false;
    }
    return true;
}

bool parse_options(const Command *command, int argc, char **argv, void *settings, Arena *arena,
                   StringList *operands)
{
    Parser parser = {.command = command->name, .arena = arena};
    for (const OptionGroup *group = command->groups; group->options; group++)
        for (const Option *option = group->options; option->type; option++)
            if (option->type != OPTION_FORM)
                *ARRAY_ADD(arena, &parser.bindings) =
                    (Binding){option, (char *)settings + group->offset + option->offset};
    if (command->syntax == SYNTAX_OMR)
        return parse_omr_syntax(&parser, argc, argv);
    if (command->syntax == SYNTAX_TRACEFORMAT)
        return parse_traceformat_syntax(&parser, argc, argv, operands);
    if (!parse_gnu_syntax(&parser, argv, operands))
        return false;
    if (operands->count == 0 && !command->may_lack_operands)
        usage_error(command->name, "no input given");
    return operands->count > 0 || command->may_lack_operands;
}
