/* Loads a command's inputs, and says what is wrong with them. */
#include "base/bounds.h"
#include "base/files.h"
#include "check/report.h"
#include "cli/cli.h"

#include <unistd.h>

void load_input(Loader *loader, const char *path)
{
    /* To open a named pipe for a look would cut off its writer. */
    if (!is_regular_file(path) || !load_trace(loader, path))
        load_path(loader, path);
}

bool require_modules(const Loader *loader, const StringList *paths)
{
    Diagnostics *diagnostics = loader->diagnostics;
    if (loader->modules.count == 0 && diagnostics_status(diagnostics) == STATUS_OK)
        diagnose(diagnostics, CHECK_MISSING_MODULE,
                 whole_file(source_new(diagnostics->arena, paths->items[0], "", 0)),
                 "there are no definitions or catalogs here");
    return loader->modules.count > 0;
}

bool load_paths(Loader *loader, const StringList *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        load_input(loader, paths->items[i]);
    return require_modules(loader, paths);
}

bool is_readable_catalog(const char *path, const Buffer *catalog)
{
    if (catalog->length && catalog->length <= MAX_FILE_SIZE)
        return true;
    complain("%s would be larger than the limit of %d MiB; split its modules", path,
             MAX_FILE_SIZE >> 20);
    return false;
}

void complain_of_omitted(const Diagnostics *diagnostics)
{
    size_t omitted = diagnostics->omitted[SEVERITY_WARNING] + diagnostics->omitted[SEVERITY_ERROR];
    if (omitted)
        complain("%zu more findings are past the limit of %d", omitted, MAX_DIAGNOSTICS);
}

Status print_diagnostics(Diagnostics *diagnostics)
{
    enum { FLUSH_SIZE = 64 << 10 };
    bool colour = diagnostics->found.count && wants_colour(STDERR_FILENO);
    diagnostics_sort(diagnostics);
    Buffer text = {0};
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        report_as_text(&diagnostics->found.items[i], colour, &text);
        if (text.length > FLUSH_SIZE || i + 1 == diagnostics->found.count) {
            write_all(STDERR_FILENO, text.data, text.length);
            text.length = 0;
        }
    }
    buffer_free(&text);
    complain_of_omitted(diagnostics);
    return diagnostics_status(diagnostics);
}
