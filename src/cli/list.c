#include "base/spelling.h"
#include "base/text.h"
#include "check/check.h"
#include "cli/definition_options.h"
#include "emit/emit.h"

typedef enum ListFormat { LIST_TEXT, LIST_JSON } ListFormat;

typedef struct Settings {
    ListFormat format;
    Loader loader;
} Settings;

static const Option options[] = {
    {"--format", .help = "text (the default) or JSON lines",
     SETS_CHOICE(Settings, format, "text", "json")},
    {"--module", "NAME", "list only this module, and give a JFR .xml this name",
     CALLS(take_module_name, Settings, loader.xml_module, const char *)},
    {0},
};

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
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    diagnostics_silence_advice(&diagnostics);
    Settings settings = {.loader = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(&list_command, argc, argv, &settings, arena, &paths))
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

static const OptionGroup groups[] = {
    {.options = options},
    {0},
};

const Command list_command = {
    .name = "list",
    .summary = "show the tracepoints of definitions or catalogs",
    .operands = "INPUT...",
    .description = "Print a line for each tracepoint in each file or directory.",
    .example = "tdfc list --format=json ut_shop.dat",
    .groups = groups,
    .run = run,
};
