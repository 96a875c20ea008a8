#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/help.h"

#ifndef COMPILER_ONLY
#include "cli/child.h"
#endif

/* clang-format off */
static const Command *const commands[] = {
    &compile_command, &check_command, &merge_command, &list_command,
#ifndef COMPILER_ONLY
    &report_command, &decode_command, &latency_command, &control_command, &record_command,
    &pack_command,
#endif
    &tracegen_command, &tracemerge_command,
#ifndef COMPILER_ONLY
    &traceformat_command,
#endif
    NULL,
};
/* clang-format on */

static const Command *command_named(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (same_text(name, commands[i]->name))
            return commands[i];
    return NULL;
}

static Status print_help(Arena *arena, const char *topic)
{
    const Command *command = command_named(topic);
    Buffer help = {0};
    if (command)
        add_help(command, arena, &help);
    else if (same_text(topic, "--markdown"))
        add_option_reference(commands, arena, &help);
    else
        add_overview(commands, &help);
    return write_output(arena, NULL, &help, &terminal);
}

static bool asks_for_help(const char *argument)
{
    static const char *const spellings[] = {"--help", "-h", "-help", "--h", "/h", "/help"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spells(argument, argument + strlen(argument), spellings[i]))
            return true;
    return false;
}

static Status run(const Command *command, Arena *arena, int argc, char **argv)
{
    for (int i = 1; i < argc && !same_text(argv[i], "--"); i++)
        if (asks_for_help(argv[i]))
            return print_help(arena, command->name);
    return command->run(arena, argc, argv);
}

static Status dispatch(Arena *arena, int argc, char **argv)
{
    const Command *command = argc > 0 ? command_named(path_name(argv[0])) : NULL;
    if (command && command->syntax != SYNTAX_GNU)
        return run(command, arena, argc, argv);
    if (argc < 2)
        return usage_error(NULL, "no command given");
    if (same_text(argv[1], "--version")) {
        Buffer text = {0};
        buffer_format(&text, "tdfc %s\n", PACKAGE_VERSION);
        return write_output(arena, NULL, &text, &terminal);
    }
    if (asks_for_help(argv[1]) || same_text(argv[1], "help"))
        return print_help(arena, argv[2]);
    command = command_named(argv[1]);
    if (command)
        return run(command, arena, argc - 1, argv + 1);

#ifdef COMPILER_ONLY
    for (size_t i = 0; absent_commands[i]; i++)
        if (same_text(argv[1], absent_commands[i]))
            return usage_error(NULL, "there is no '%s', since " BUILT_COMPILER_ONLY, argv[1]);
#endif
    Speller speller = speller_for(argv[1]);
    for (size_t i = 0; commands[i]; i++)
        speller_consider(&speller, commands[i]->name);
    return usage_error(NULL, "unknown command '%s'%s", argv[1], speller_hint(&speller, arena));
}

int main(int argc, char **argv)
{
#ifndef COMPILER_ONLY
    child_note_signals();
#endif
    system_start(argv);
    on_out_of_memory(complain_of_no_memory);
    Arena arena = {0};
    Status status = dispatch(&arena, argc, argv);
    arena_free(&arena);
    return (int)status;
}
