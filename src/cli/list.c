#include "base/spelling.h"
#include "base/text.h"
#include "check/check.h"
#include "cli/cli.h"
#include "emit/emit.h"

typedef enum ListFormat { LIST_TEXT, LIST_JSON } ListFormat;

typedef struct Settings {
    int format;
    Loader loader;
} Settings;

static bool take_option(void *context, int option, const char *value)
{
    Settings *settings = context;
    if (option == 'm')
        return parse_module_name(value, &settings->loader.xml_module);
    return parse_choice("--format", value, (const char *[]){"text", "json", NULL},
                        &settings->format);
}

/* Returns false, after a complaint, if that leaves none. */
static bool keep_only(ModuleList *modules, const char *name, Arena *arena)
{
    Speller speller = speller_for(name);
    size_t kept = 0;
    for (size_t i = 0; i < modules->count; i++) {
        speller_consider(&speller, modules->items[i]->name.text);
        if (same_text(modules->items[i]->name.text, name))
            modules->items[kept++] = modules->items[i];
    }
    modules->count = kept;
    if (!kept)
        complain("there is no module '%s'%s", name, speller_hint(&speller, arena));
    return kept;
}

static Status run(Arena *arena, int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},
        {"module", required_argument, NULL, 'm'},
        {0},
    };
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    diagnostics_silence_advice(&diagnostics);
    Settings settings = {.loader = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(argc, argv, "", options, take_option, &settings, arena, &paths))
        return STATUS_FAILURE;

    ModuleList *modules = &settings.loader.modules;
    const char *wanted = settings.loader.xml_module;
    bool found =
        load_paths(&settings.loader, &paths) && (!wanted || keep_only(modules, wanted, arena));
    unite_modules(modules, true, &diagnostics);
    for (size_t i = 0; i < modules->count; i++)
        check_names(modules->items[i], &diagnostics);
    Status status =
        worse_status(print_diagnostics(&diagnostics), found ? STATUS_OK : STATUS_BAD_INPUT);

    for (size_t i = 0; i < modules->count && status == STATUS_OK; i++) {
        Buffer text = {0};
        (settings.format == LIST_JSON ? emit_listing_json : emit_listing_text)(modules->items[i],
                                                                               &text);
        status = write_output(arena, NULL, &text, &terminal);
    }
    return status;
}

const Command list_command = {
    .name = "list",
    .summary = "show the tracepoints of definitions or catalogs",
    .help = "Usage: tdfc list [OPTION]... INPUT...\n"
            "Print a line for each tracepoint in each file or directory.\n\n"
            "  --format=text|json\n"
            "  --module=NAME       list only this module, and give a JFR .xml this name\n\n"
            "Example:\n"
            "  tdfc list --format=json ut_shop.dat\n",
    .run = run,
};
