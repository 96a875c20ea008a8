/* Loads a command's inputs, and says what is wrong with them. */
#include "base/bounds.h"
#include "base/files.h"
#include "check/report.h"
#include "cli/cli.h"
#include "decode/read/trace.h"
#include "front/front.h"

#include <sys/stat.h>
#include <unistd.h>

/* Each process of a trace may list a module, so most catalogs come more than once. */
static void load_trace(Loader *loader, const char *path)
{
    Diagnostics *diagnostics = loader->diagnostics;
    Arena scratch = {0};
    TraceSet traces = {.arena = &scratch, .reporter = diagnostics->reporter};
    diagnostics->io_failed |= trace_set_add(&traces, path) == STATUS_FAILURE;
    Map seen = {.arena = &scratch};
    for (size_t t = 0; t < traces.traces.count; t++) {
        const Trace *trace = traces.traces.items[t];
        for (size_t m = 0; m < trace->modules.count; m++) {
            const TraceModule *module = trace->modules.items[m];
            if (module->catalog && map_mark(&seen, module->catalog, module->catalog_size))
                read_binary_catalog(source_new(diagnostics->arena, path,
                                               (const char *)module->catalog, module->catalog_size),
                                    diagnostics, &loader->modules);
        }
    }
    if (seen.count == 0)
        diagnose(diagnostics, CHECK_BAD_CATALOG,
                 whole_file(source_new(diagnostics->arena, path, "", 0)),
                 "the trace holds no catalog; give the ut_M.dat or the definitions of its program");
    trace_set_close(&traces);
    arena_free(&scratch);
}

void load_input(Loader *loader, const char *path)
{
    /* To open a named pipe for a look would cut off its writer. */
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && is_trace_file(path))
        load_trace(loader, path);
    else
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
