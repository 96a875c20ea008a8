#include "check/check.h"
#include "cli/definition_options.h"
#include "emit/emit.h"
#include "model/later_version.h"

typedef enum CatalogFormat { CATALOG_BINARY, CATALOG_TEXT } CatalogFormat;

typedef struct Settings {
    CatalogFormat format;
    Loader loader; /* what it excludes is the output */
} Settings;

static const Option options[] = {
    {"--output", "FILE", "the catalog to write, or - for standard output", 'o',
     SETS_STRING(Settings, loader.excluded)},
    {"--format", .help = "text is what OpenJ9's tools read (default: binary)",
     SETS_CHOICE(Settings, format, "binary", "text")},
    {0},
};

static Status run(Arena *arena, int argc, char **argv)
{
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    diagnostics_silence_advice(&diagnostics);
    Settings settings = {.loader = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(&merge_command, argc, argv, &settings, arena, &paths))
        return STATUS_FAILURE;
    const char *output = settings.loader.excluded;
    if (!output)
        return usage_error(merge_command.name, "no output given; name it with -o");

    ModuleList *modules = &settings.loader.modules;
    load_paths(&settings.loader, &paths);
    unite_modules(modules, false, &diagnostics);
    for (size_t i = 0; i < modules->count; i++) {
        check_names(modules->items[i], &diagnostics);
        if (settings.format == CATALOG_TEXT)
            require_text_form(modules->items[i], &diagnostics);
    }
    Status status = print_diagnostics(&diagnostics);
    if (status != STATUS_OK)
        return status;

    sort_modules(modules);
    Buffer catalog = {0};
    if (settings.format == CATALOG_TEXT)
        emit_text_catalog(modules, TEXT_MAJOR_VERSION, TEXT_MINOR_VERSION, &catalog);
    else
        emit_binary_catalog(modules, &catalog);
    if (is_readable_catalog(output, &catalog))
        return write_output(arena, output, &catalog, &terminal);
    buffer_free(&catalog);
    return STATUS_BAD_INPUT;
}

static const OptionGroup groups[] = {
    {.options = options},
    {LOADER_OPTIONS(Settings, loader)},
    {0},
};

const Command merge_command = {
    .name = "merge",
    .summary = "join modules into one catalog",
    .operands = "-o FILE INPUT...",
    .description = "Write one catalog of the definitions and catalogs in each file or directory.",
    .example = "tdfc merge -o shop-1.0.dat ut_shop.dat ut_stock.dat",
    .groups = groups,
    .run = run,
};
