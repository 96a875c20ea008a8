#include "check/check.h"
#include "base/files.h"
#include "base/map.h"
#include "check/baseline.h"
#include "check/report.h"
#include "cli/definition_options.h"

typedef enum ReportFormat { REPORT_TEXT, REPORT_JSON, REPORT_SARIF } ReportFormat;

typedef struct Settings {
    Arena *arena;
    Target target;
    ReportFormat format;
    StringList releases;
    StringList sources;
    const char *baseline;
    const char *new_baseline;
    Loader loader;
    WarningFlags warnings;
} Settings;

static const Option options[] = {
    {"--target", .help = "also check what that target can record (default: native)",
     SETS_TARGET(Settings, target)},
    {"--sources", "PATH", "check the calls in these C and C++ files; repeatable",
     ADDS_TO_LIST(Settings, sources)},
    {"--against", "OLD", "check that traces of a release still decode; repeatable",
     ADDS_TO_LIST(Settings, releases)},
    {"--baseline", "FILE", "stay quiet about the findings that FILE accepts",
     SETS_STRING(Settings, baseline)},
    {"--write-baseline", "FILE", "accept all present findings",
     SETS_STRING(Settings, new_baseline)},
    {"--format",
     .help = "text goes to standard error (the default), and the others to standard output",
     SETS_CHOICE(Settings, format, "text", "json", "sarif")},
    {0},
};

/* The faults of a release are history. They matter only if they leave its numbers unknown. */
static ModuleList load_release(const Settings *settings, const char *path)
{
    Diagnostics own = diagnostics_new(settings->arena, &terminal);
    Loader loader = {.diagnostics = &own, .xml_module = settings->loader.xml_module};
    const ModuleList *checked = &settings->loader.modules;
    /* One XML file is another's release whatever its name, and a pipe has no name at all. */
    if (!loader.xml_module && checked->count == 1 && !is_directory(path))
        loader.xml_module = checked->items[0]->name.text;
    bool usable = load_paths(&loader, &(StringList){&path, 1, 1}) && !own.io_failed;
    for (size_t i = 0; i < loader.modules.count; i++)
        usable &= !loader.modules.items[i]->numbering_in_doubt;
    for (size_t i = 0; i < own.found.count; i++) {
        Check check = own.found.items[i].check;
        usable &= check != CHECK_BAD_CATALOG && check != CHECK_ENCODING && check != CHECK_LIMIT;
    }
    if (!usable)
        diagnostics_adopt(settings->loader.diagnostics, &own);
    return loader.modules;
}

static void check_against(const Settings *settings, const Map *current, const char *path,
                          bool whole_tree)
{
    Diagnostics *diagnostics = settings->loader.diagnostics;
    ModuleList release = load_release(settings, path);
    bool related = false;
    for (size_t i = 0; i < release.count; i++)
        related |= map_get(current, release.items[i]->name.text) != NULL;

    for (size_t i = 0; i < release.count; i++) {
        const Module *old = release.items[i];
        const Module *new = map_get(current, old->name.text);
        if (new)
            check_release(old, new, settings->target, diagnostics);
        else if (related && whole_tree)
            diagnose(diagnostics, CHECK_MODULE_REMOVED, old->name.location,
                     "module '%s' is gone; keep its catalog for its stored traces", old->name.text)
                ->subject = old->name.text;
    }
    if (release.count && !related) {
        const Module *new = settings->loader.modules.items[0];
        add_note(diagnose(diagnostics, CHECK_UNRELATED_RELEASE, new->name.location,
                          "%s has no module '%s', nor any other that is being checked; traces "
                          "store a module's name, so if it was renamed, restore it",
                          path, new->name.text),
                 release.items[0]->name.location,
                 arena_format(settings->arena, "it has '%s'", release.items[0]->name.text));
    }
}

static void run_checks(Settings *settings, const StringList *paths)
{
    Diagnostics *diagnostics = settings->loader.diagnostics;
    ModuleList *modules = &settings->loader.modules;
    bool all_loaded = diagnostics_status(diagnostics) == STATUS_OK;
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i]->origin == ORIGIN_DEFINITIONS)
            check_module(modules->items[i], settings->target, diagnostics);
    unite_modules(modules, true, diagnostics);
    Map current = {.arena = settings->arena};
    for (size_t i = 0; i < modules->count; i++) {
        if (modules->items[i]->origin != ORIGIN_DEFINITIONS)
            check_module(modules->items[i], settings->target, diagnostics);
        map_add(&current, modules->items[i]->name.text, modules->items[i]);
    }
    check_shared_names(modules, diagnostics);
    if (settings->sources.count)
        check_calls(modules, &settings->sources, diagnostics);

    bool whole_tree = false;
    for (size_t i = 0; i < paths->count; i++)
        whole_tree |= all_loaded && is_directory(paths->items[i]);
    for (size_t i = 0; i < settings->releases.count; i++)
        check_against(settings, &current, settings->releases.items[i], whole_tree);
}

static Status save_baseline(const Settings *settings, const Diagnostics *diagnostics)
{
    if (diagnostics->io_failed)
        return STATUS_FAILURE;
    Buffer text = {0};
    write_baseline(settings->new_baseline, diagnostics, &text);
    Status status = write_output(settings->arena, settings->new_baseline, &text, &terminal);
    complain_of_omitted(diagnostics);
    return status;
}

static Status report(const Settings *settings, Diagnostics *diagnostics)
{
    if (settings->format == REPORT_TEXT)
        return print_diagnostics(diagnostics);
    Buffer text = {0};
    if (settings->format == REPORT_SARIF)
        report_as_sarif(diagnostics, &text);
    for (size_t i = 0; settings->format == REPORT_JSON && i < diagnostics->found.count; i++)
        report_as_json(&diagnostics->found.items[i], &text);
    Status status = write_output(settings->arena, NULL, &text, &terminal);
    complain_of_omitted(diagnostics);
    return worse_status(status, diagnostics_status(diagnostics));
}

static Status run(Arena *arena, int argc, char **argv)
{
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    Settings settings = {.arena = arena,
                         .loader = {.diagnostics = &diagnostics},
                         .warnings = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(&check_command, argc, argv, &settings, arena, &paths))
        return STATUS_FAILURE;
    settle_warning_flags(&settings.warnings);

    if (load_paths(&settings.loader, &paths))
        run_checks(&settings, &paths);
    diagnostics_sort(&diagnostics);
    diagnostics_drop_repeats(&diagnostics);
    if (settings.new_baseline)
        return save_baseline(&settings, &diagnostics);
    Source *baseline = settings.baseline ? read_source(&diagnostics, settings.baseline) : NULL;
    if (baseline)
        apply_baseline(baseline, &diagnostics);
    return report(&settings, &diagnostics);
}

static const OptionGroup groups[] = {
    {.options = options},
    {LOADER_OPTIONS(Settings, loader)},
    {WARNING_OPTIONS(Settings, warnings)},
    {0},
};

const Command check_command = {
    .name = "check",
    .summary = "check definitions, their call sites and their compatibility",
    .operands = "PATH...",
    .description = "Check the definitions in each file or directory, and write nothing.",
    .example = "tdfc check --sources=src --against=<(git show v1:shop.tdf) shop.tdf",
    .groups = groups,
    .lists_checks = true,
    .run = run,
};
