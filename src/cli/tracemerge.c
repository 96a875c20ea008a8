#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "cli/cli.h"
#include "cli/omr_options.h"
#include "emit/emit.h"
#include "front/front.h"

#include <unistd.h>

static void add_partial_catalog(void *context, Source *source)
{
    Loader *loader = context;
    read_text_catalog_lines(source, loader->diagnostics, &loader->modules);
}

/* The modules that go into one catalog: those just found, and the others that it already has. */
static ModuleList modules_for(const char *catalog, const ModuleList *found,
                              Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    ModuleList modules = {0};
    Map names = {.arena = arena};
    for (size_t i = 0; i < found->count; i++) {
        if (same_text(found->items[i]->catalog_name.text, catalog)) {
            *ARRAY_ADD(arena, &modules) = found->items[i];
            map_add(&names, found->items[i]->name.text, found);
        }
    }
    ModuleList earlier = {0};
    Source *source = access(catalog, F_OK) == 0 ? read_source(diagnostics, catalog) : NULL;
    if (source)
        read_text_catalog_lines(source, diagnostics, &earlier);
    for (size_t i = 0; i < earlier.count; i++)
        if (!map_get(&names, earlier.items[i]->name.text))
            *ARRAY_ADD(arena, &modules) = earlier.items[i];
    unite_modules(&modules, false, diagnostics);
    sort_modules(&modules);
    return modules;
}

static Status merge(const OmrOptions *options, Diagnostics *diagnostics)
{
    Loader loader = {.diagnostics = diagnostics};
    const ModuleList *found = &loader.modules;
    read_omr_inputs(options, ".pdat", diagnostics, add_partial_catalog, &loader);
    for (size_t i = 0; i < found->count; i++)
        check_names(found->items[i], diagnostics);

    OutputSet outputs = {.arena = diagnostics->arena, .reporter = &terminal};
    Map catalogs = {.arena = diagnostics->arena};
    for (size_t i = 0; i < found->count; i++) {
        const char *catalog = found->items[i]->catalog_name.text;
        if (map_add(&catalogs, catalog, found) || diagnostics_status(diagnostics) != STATUS_OK)
            continue;
        ModuleList modules = modules_for(catalog, found, diagnostics);
        Buffer text = {0};
        emit_text_catalog(&modules, (unsigned)options->major_version,
                          (unsigned)options->minor_version, &text);
        narrate(options, "generating", catalog);
        outputs_stage(&outputs, catalog, &text, REWRITE_ALWAYS);
    }
    Status status = print_diagnostics(diagnostics);
    outputs.failed |= status != STATUS_OK;
    return outputs_commit(&outputs) || status != STATUS_OK ? status : STATUS_FAILURE;
}

static Status run(Arena *arena, int argc, char **argv)
{
    OmrOptions options;
    if (!parse_omr_options(&tracemerge_command, argc, argv, arena, &options))
        return STATUS_FAILURE;
    /*
     * A merge reads the catalog that it replaces, so merges into one directory take turns. Where
     * a directory cannot be locked, as on NFS, each still leaves a whole catalog.
     */
    lock_current_directory();
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    Status status = merge(&options, &diagnostics);
    unlock_current_directory();
    return status;
}

static const OptionGroup groups[] = {
    {.options = omr_input_options},
    {.options = tracemerge_options},
    {.options = tracegen_options, .unlisted = true},
    {0},
};

const Command tracemerge_command = {
    .name = "tracemerge",
    .summary = "stand in for OMR's tracemerge",
    .description =
        "Merge each .pdat into the text catalog that it names, in the current directory.",
    .example = "tdfc tracemerge -root runtime",
    .groups = groups,
    .syntax = SYNTAX_OMR,
    .run = run,
};
