#include "base/spelling.h"
#include "base/text.h"
#include "check/check.h"
#include "cli/definition_options.h"
#include "cli/selection_option.h"
#include "decode/bind/term_hints.h"
#include "emit/emit.h"

typedef enum ListFormat { LIST_TEXT, LIST_JSON } ListFormat;

typedef struct Settings {
    ListFormat format;
    const char *selection;
    Loader loader;
} Settings;

static const Option options[] = {
    {"--format", .help = "text (the default) or JSON lines",
     SETS_CHOICE(Settings, format, "text", "json")},
    {"--module", "NAME", "list only this module, and give a JFR .xml this name",
     CALLS(take_module_name, Settings, loader.xml_module, const char *)},
    {"--select", "SELECTION", "list only these tracepoints: 'shop{level3}', 'Trc_Shop_sell*'",
     CALLS(take_selection, Settings, selection, const char *)},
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

static Subject subject_of(const Module *module, const Tracepoint *tracepoint, Arena *arena)
{
    Buffer groups = {0};
    buffer_add_string(&groups, tdf__kind(tracepoint->kind)->group);
    for (size_t i = 0; i < tracepoint->groups.count; i++)
        buffer_format(&groups, ",%s", tracepoint->groups.items[i].text);
    return (Subject){module->name.text, tracepoint->number, tracepoint->name.text,
                     buffer_finish(&groups, arena), tracepoint->level};
}

typedef struct Listed {
    Arena *arena;
    SubjectList subjects;
} Listed;

static void review_term(void *context, const Term *term)
{
    const Listed *listed = context;
    if (!matches_any_subject(term, &listed->subjects))
        complain("warning: '%.*s' matches no tracepoint%s",
                 (int)(term->item.end - term->item.begin), term->item.begin,
                 hint_for_term(listed->arena, term, &listed->subjects));
}

static void keep_selected(ModuleList *modules, const char *selection, Arena *arena)
{
    Listed listed = {.arena = arena};
    for (size_t m = 0; m < modules->count; m++) {
        Module *module = modules->items[m];
        size_t kept = 0;
        for (size_t i = 0; i < module->tracepoints.count; i++) {
            Subject subject = subject_of(module, &module->tracepoints.items[i], arena);
            *ARRAY_ADD(arena, &listed.subjects) = subject;
            if (tdfrt__apply_selection(selection, &subject, false).on)
                module->tracepoints.items[kept++] = module->tracepoints.items[i];
        }
        module->tracepoints.count = kept;
    }
    tdfrt__parse_selection(selection, review_term, &listed);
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
    if (settings.selection && status == STATUS_OK)
        keep_selected(modules, settings.selection, arena);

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
