#include "cli/help.h"

enum { LINE_WIDTH = 80, HELP_COLUMN = 25 };

typedef ARRAY_OF(const Option *) OptionList;

static OptionList listed_options(const Command *command, Arena *arena)
{
    OptionList listed = {0};
    for (const OptionGroup *group = command->groups; group->options; group++)
        for (const Option *option = group->options; option->type && !group->unlisted; option++)
            *ARRAY_ADD(arena, &listed) = option;
    return listed;
}

/* Such as "-o, --output=FILE" or "--format=text|json". */
static const char *label_of(const Option *option, OptionSyntax syntax, Arena *arena)
{
    if (option->label)
        return option->label;
    Buffer label = {0};
    if (option->letter)
        buffer_format(&label, "-%c%s", option->letter, option->name ? ", " : "");
    buffer_add_string(&label, option->name ? option->name : "");
    if (option->type != OPTION_FLAG)
        buffer_add_char(&label, syntax != SYNTAX_OMR && option->name ? '=' : ' ');
    buffer_add_string(&label, option->value ? option->value : "");
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        buffer_format(&label, "%s%s", i ? "|" : "", option->choices[i]);
    return buffer_finish(&label, arena);
}

/* Fills lines from HELP_COLUMN on. The present line has reached `column`. */
static void add_wrapped(Buffer *out, size_t column, const char *text)
{
    for (bool first = true; *text; first = false) {
        size_t length = strcspn(text, " ");
        if (first ? column + 2 > HELP_COLUMN : column + 1 + length > LINE_WIDTH) {
            buffer_add_char(out, '\n');
            column = 0;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        buffer_repeat(out, ' ', gap);
        buffer_add(out, text, length);
        column += gap + length;
        text += length + (text[length] == ' ');
    }
    buffer_add_char(out, '\n');
}

void add_help(const Command *command, Arena *arena, Buffer *out)
{
    buffer_format(out, "Usage: tdfc %s [OPTION]...%s%s\n%s\n", command->name,
                  command->operands ? " " : "", command->operands ? command->operands : "",
                  command->description);
    if (command->syntax == SYNTAX_OMR)
        buffer_add_string(out, "Options ignore letter case, and lists are separated by commas.\n");
    buffer_add_char(out, '\n');
    OptionList options = listed_options(command, arena);
    for (size_t i = 0; i < options.count; i++) {
        const char *label = label_of(options.items[i], command->syntax, arena);
        buffer_format(out, "  %s", label);
        add_wrapped(out, 2 + strlen(label), options.items[i]->help);
    }
    buffer_format(out, "\nExample:\n  %s\n", command->example);
    for (Check check = 0; command->lists_checks && check < CHECK_COUNT; check++)
        buffer_format(out, "%s  %-21s %-8s %s\n", check ? "" : "\nChecks:\n",
                      check_table[check].name, severity_name(default_severity(check)),
                      check_table[check].summary);
}

void add_overview(const Command *const *commands, Buffer *out)
{
    buffer_add_string(out, "Usage: tdfc COMMAND [OPTION]... FILE...\n"
                           "Compile tracepoint definitions, check them, and decode traces.\n\n");
    for (; *commands; commands++)
        buffer_format(out, "  %-12s %s\n", (*commands)->name, (*commands)->summary);
    buffer_add_string(
        out, "\n'tdfc COMMAND --help' describes a command; 'tdfc --version' names the release.\n"
             "Exit status: 0 success; 1 errors in the input; 2 wrong usage or an I/O failure.\n\n"
             "Example:\n"
#ifdef COMPILER_ONLY
             "  tdfc compile --target=omr shop.tdf\n\n"
             "No command reads traces, since " BUILT_COMPILER_ONLY ".\n"
#else
             "  tdfc compile shop.tdf\n"
             "  cc main.c ut_shop.c $(pkg-config --cflags --libs tdfrt)\n"
             "  TDF_TRACE=all TDF_TRACE_FILE=shop.trace ./a.out\n"
             "  tdfc decode shop.trace\n"
#endif
    );
}

static void add_markdown_text(Buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<", *text))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *text);
    }
}

void add_option_reference(const Command *const *commands, Arena *arena, Buffer *out)
{
    buffer_add_string(out, "<!-- Generated from the tables in src/cli by `make update-options`. "
                           "Do not edit. -->\n\n## Options\n");
    for (; *commands; commands++) {
        buffer_format(out, "\n### tdfc %s\n\n", (*commands)->name);
        OptionList options = listed_options(*commands, arena);
        for (size_t i = 0; i < options.count; i++) {
            buffer_format(out, "- `%s`: ", label_of(options.items[i], (*commands)->syntax, arena));
            add_markdown_text(out, options.items[i]->help);
            buffer_add_char(out, '\n');
        }
    }
}
