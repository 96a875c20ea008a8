#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/cli.h"

#include <malloc.h>
#include <signal.h>

static const Command *const commands[] = {
    &compile_command, &check_command,    &merge_command,      &list_command,
    &decode_command,  &tracegen_command, &tracemerge_command,
};

static const Command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (same_text(name, commands[i]->name))
            return commands[i];
    return NULL;
}

static void add_overview(Buffer *out)
{
    buffer_add_string(out, "Usage: tdfc COMMAND [OPTION]... FILE...\n"
                           "Compile tracepoint definitions, check them, and decode traces.\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buffer_format(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    buffer_add_string(
        out, "\n'tdfc COMMAND --help' describes a command; 'tdfc --version' names the release.\n"
             "Exit status: 0 success; 1 errors in the input; 2 wrong usage or an I/O failure.\n\n"
             "Example:\n"
             "  tdfc compile shop.tdf\n"
             "  cc main.c ut_shop.c $(pkg-config --cflags --libs tdfrt)\n"
             "  TDF_TRACE=all TDF_TRACE_FILE=shop.trace ./a.out\n"
             "  tdfc decode shop.trace\n");
}

static Status print_help(Arena *arena, const Command *command)
{
    Buffer help = {0};
    if (command)
        buffer_add_string(&help, command->help);
    else
        add_overview(&help);
    for (Check check = 0; command && command->lists_checks && check < CHECK_COUNT; check++)
        buffer_format(&help, "%s  %-21s %-8s %s\n", check ? "" : "\nChecks:\n",
                      check_table[check].name, severity_name(default_severity(check)),
                      check_table[check].summary);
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
            return print_help(arena, command);
    argv[0] = arena_format(arena, "%s", command->name);
    return command->run(arena, argc, argv);
}

static Status dispatch(Arena *arena, int argc, char **argv)
{
    const Command *command = argc > 0 ? command_named(path_name(argv[0])) : NULL;
    if (command == &tracegen_command || command == &tracemerge_command)
        return run(command, arena, argc, argv);
    if (argc < 2)
        return usage_error(NULL, "no command given");
    if (same_text(argv[1], "--version")) {
        Buffer text = {0};
        buffer_format(&text, "tdfc %s\n", PACKAGE_VERSION);
        return write_output(arena, NULL, &text, &terminal);
    }
    if (asks_for_help(argv[1]) || same_text(argv[1], "help"))
        return print_help(arena, argc > 2 ? command_named(argv[2]) : NULL);
    command = command_named(argv[1]);
    if (command)
        return run(command, arena, argc - 1, argv + 1);

    Speller speller = speller_for(argv[1]);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        speller_consider(&speller, commands[i]->name);
    return usage_error(NULL, "unknown command '%s'%s", argv[1], speller_hint(&speller, arena));
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends us quietly, whatever the parent had set */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    /* Fresh pages cost as much as the work on them, so freed memory is kept for the next file. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    Arena arena = {0};
    Status status = dispatch(&arena, argc, argv);
    arena_free(&arena);
    return (int)status;
}
