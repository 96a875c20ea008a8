#include "check/check.h"
#include "cli/cli.h"
#include "emit/emit.h"

typedef enum CatalogFormat { CATALOG_BINARY, CATALOG_TEXT } CatalogFormat;

typedef struct Settings {
    int format;
    Loader loader; /* what it excludes is the output */
} Settings;

static bool take_option(void *context, int option, const char *value)
{
    Settings *settings = context;
    if (option == 'f')
        return parse_choice("--format", value, (const char *[]){"binary", "text", NULL},
                            &settings->format);
    if (option == 'm')
        return parse_module_name(value, &settings->loader.xml_module);
    settings->loader.excluded = value;
    return true;
}

static Status run(Arena *arena, int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},
        {"output", required_argument, NULL, 'o'},
        {"module", required_argument, NULL, 'm'},
        {0},
    };
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    diagnostics_silence_advice(&diagnostics);
    Settings settings = {.loader = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(argc, argv, "o:", options, take_option, &settings, arena, &paths))
        return STATUS_FAILURE;
    const char *output = settings.loader.excluded;
    if (!output)
        return usage_error(argv[0], "no output given; name it with -o");

    ModuleList *modules = &settings.loader.modules;
    load_paths(&settings.loader, &paths);
    unite_modules(modules, false, &diagnostics);
    for (size_t i = 0; i < modules->count; i++)
        check_names(modules->items[i], &diagnostics);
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

const Command merge_command = {
    .name = "merge",
    .summary = "join modules into one catalog",
    .help = "Usage: tdfc merge [OPTION]... -o FILE INPUT...\n"
            "Write one catalog of the definitions and catalogs in each file or directory.\n\n"
            "  -o, --output=FILE     the catalog to write, or - for standard output\n"
            "  --format=binary|text  text is what OpenJ9's tools read (default: binary)\n"
            "  --module=NAME         name the module of a JFR .xml\n\n"
            "Example:\n"
            "  tdfc merge -o shop-1.0.dat ut_shop.dat ut_stock.dat\n",
    .run = run,
};
