#include "cli/omr_options.h"

#include "base/bounds.h"
#include "base/escape.h"
#include "base/files.h"
#include "cli/cli.h"
#include "emit/emit.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

/* Exactly one of the three places is set. */
typedef struct OmrOption {
    const char *name;
    bool *flag;
    uint64_t *number;
    StringList *list;
} OmrOption;

static void add_paths(Arena *arena, const char *text, StringList *list)
{
    while (*text) {
        size_t length = strcspn(text, ",");
        if (length)
            *ARRAY_ADD(arena, list) = arena_copy(arena, text, length);
        text += length + (text[length] == ',');
    }
}

bool parse_omr_options(int argc, char **argv, Arena *arena, OmrOptions *options)
{
    *options = (OmrOptions){.threshold = DEFAULT_THRESHOLD,
                            .major_version = TEXT_MAJOR_VERSION,
                            .minor_version = TEXT_MINOR_VERSION};
    const OmrOption table[] = {
        {"-root", .list = &options->roots},
        {"-file", .list = &options->files},
        {"-threshold", .number = &options->threshold},
        {"-majorversion", .number = &options->major_version},
        {"-minorversion", .number = &options->minor_version},
        {"-w2cd", .flag = &options->write_to_current_directory},
        {"-generateCfiles", .flag = &options->generate_c_files},
        {"-treatWarningAsError", .flag = &options->warnings_are_errors},
        {"-statErrorsAreFatal", .flag = &options->stat_errors_are_fatal},
        {"-force", .flag = &options->force},
        {"-verbose", .flag = &options->verbose},
        {"-debug", .flag = &options->verbose},
    };
    const OmrOption *end = table + COUNT_OF(table);
    for (int i = 1; i < argc; i++) {
        /* The originals look only at the start of an argument, so -files works too. */
        const OmrOption *option = table;
        while (option < end && strncasecmp(argv[i], option->name, strlen(option->name)) != 0)
            option++;
        if (option == end || (!option->flag && i + 1 == argc)) {
            usage_error(argv[0], option == end ? "unknown option %s" : "%s needs a value", argv[i]);
            return false;
        }
        if (option->flag)
            *option->flag = true;
        else if (option->list)
            add_paths(arena, argv[++i], option->list);
        else if (!parse_count(option->name, argv[++i], MAX_OVERHEAD, option->number))
            return false;
    }
    if (options->roots.count == 0 && options->files.count == 0)
        *ARRAY_ADD(arena, &options->roots) = ".";
    return true;
}

void read_omr_inputs(const OmrOptions *options, const char *suffix, Diagnostics *diagnostics,
                     SourceHandler *handle, void *context)
{
    Arena *arena = diagnostics->arena;
    FileSearch search = {.suffixes = (const char *[]){suffix, NULL},
                         .tolerant = !options->stat_errors_are_fatal};
    StringList paths = {0};
    for (size_t i = 0; i < options->roots.count; i++)
        diagnostics->io_failed |=
            !find_files(arena, options->roots.items[i], search, &terminal, &paths);
    size_t found = paths.count;
    for (size_t i = 0; i < options->files.count; i++)
        *ARRAY_ADD(arena, &paths) = options->files.items[i];

    Buffer contents = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        narrate(options, "reading", path);
        if (read_file(path, &contents))
            handle(context, source_new(arena, path, contents.data, contents.length));
        else if (errno != ENOENT || i >= found)
            diagnose_unreadable(diagnostics, path);
    }
    buffer_free(&contents);
}

void narrate(const OmrOptions *options, const char *action, const char *path)
{
    if (!options->verbose)
        return;
    Buffer line = {0};
    buffer_format(&line, "%s ", action);
    escape_string_for_terminal(&line, path);
    buffer_add_char(&line, '\n');
    write_all(STDOUT_FILENO, line.data, line.length);
    buffer_free(&line);
}
