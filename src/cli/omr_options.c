#include "cli/omr_options.h"

#include "base/bounds.h"
#include "base/escape.h"
#include "base/files.h"
#include "emit/emit.h"

#include <errno.h>
#include <unistd.h>

static bool take_paths(void *target, const char *text, Arena *arena)
{
    StringList *paths = target;
    while (*text) {
        size_t length = strcspn(text, ",");
        if (length)
            *ARRAY_ADD(arena, paths) = arena_copy(arena, text, length);
        text += length + (text[length] == ',');
    }
    return true;
}

const Option omr_input_options[] = {
    {"-root", "DIRS", "search these for inputs (default: .)",
     CALLS(take_paths, OmrOptions, roots, StringList)},
    {"-file", "FILES", "take these files", CALLS(take_paths, OmrOptions, files, StringList)},
    {"-statErrorsAreFatal", .help = "fail if something below a root cannot be examined",
     SETS_FLAG(OmrOptions, stat_errors_are_fatal)},
    {"-verbose", .help = "name each file", SETS_FLAG(OmrOptions, verbose)},
    {"-debug", .help = "the same as -verbose", SETS_FLAG(OmrOptions, verbose)},
    {0},
};

const Option tracegen_options[] = {
    {"-threshold", "N", "compile out tracepoints whose Overhead is above N (default: 1)",
     SETS_COUNT(OmrOptions, threshold, MAX_OVERHEAD)},
    {"-generateCfiles", .help = "write ut_M.c too", SETS_FLAG(OmrOptions, generate_c_files)},
    {"-w2cd", .help = "write to the current directory",
     SETS_FLAG(OmrOptions, write_to_current_directory)},
    {"-treatWarningAsError", .help = "refuse the length %l",
     SETS_FLAG(OmrOptions, warnings_are_errors)},
    {"-force", .help = "replace outputs that are up to date too", SETS_FLAG(OmrOptions, force)},
    {0},
};

const Option tracemerge_options[] = {
    {"-majorversion", "N", "the catalog's major version (default: 5)",
     SETS_COUNT(OmrOptions, major_version, MAX_OVERHEAD)},
    {"-minorversion", "N", "its minor version (default: 1)",
     SETS_COUNT(OmrOptions, minor_version, MAX_OVERHEAD)},
    {0},
};

bool parse_omr_options(const Command *command, int argc, char **argv, Arena *arena,
                       OmrOptions *options)
{
    *options = (OmrOptions){.threshold = DEFAULT_THRESHOLD,
                            .major_version = TEXT_MAJOR_VERSION,
                            .minor_version = TEXT_MINOR_VERSION};
    if (!parse_options(command, argc, argv, options, arena, NULL))
        return false;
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

    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        narrate(options, "reading", path);
        Buffer contents = {0};
        Source *source = NULL;
        if (read_file(path, &contents))
            source = source_new(arena, path, contents.data, contents.length);
        else if (errno != ENOENT || i >= found)
            diagnose_unreadable(diagnostics, path);
        buffer_free(&contents); /* first, so that the model takes these pages and not fresh ones */
        if (source)
            handle(context, source);
    }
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
