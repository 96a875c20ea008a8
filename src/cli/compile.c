#include "base/bounds.h"
#include "base/files.h"
#include "check/check.h"
#include "cli/definition_options.h"
#include "emit/dependencies.h"
#include "emit/emit.h"

#include <errno.h>

typedef struct Settings {
    Target target;
    const char *directory;
    uint64_t threshold;
    const char *depfile;
    DepfileFormat depfile_format;
    bool no_embed;
    bool only_names;
    bool only_inputs;
    Loader loader;
    WarningFlags warnings;
} Settings;

static const Option options[] = {
    {"--target", .help = "record through libtdfrt (the default) or OMR's engine",
     SETS_TARGET(Settings, target)},
    {"--output", "DIR", "where to write (default: the current directory)", 'o',
     SETS_STRING(Settings, directory)},
    {"--threshold", "N", "compile out tracepoints whose Overhead is above N (default: 1)",
     SETS_COUNT(Settings, threshold, MAX_OVERHEAD)},
    {"--no-embed", .help = "keep the catalog, and so the templates, out of ut_M.c and the traces",
     SETS_FLAG(Settings, no_embed)},
    {"--depfile", "FILE", "write a make rule that names the files read",
     SETS_STRING(Settings, depfile)},
    {"--rule-syntax", .help = "quote the names in that rule for make (the default) or ninja",
     SETS_CHOICE(Settings, depfile_format, "make", "ninja")},
    {"--print-modules", .help = "only print the name of each module, one a line",
     SETS_FLAG(Settings, only_names)},
    {"--list-inputs", .help = "only print the files that each module is read from, one a line",
     SETS_FLAG(Settings, only_inputs)},
    {0},
};

static bool keeps_essential_checks(const Diagnostics *diagnostics)
{
    for (Check check = 0; check < CHECK_COUNT; check++) {
        if (check_table[check].class == CLASS_ESSENTIAL &&
            diagnostics->severities[check] != SEVERITY_ERROR) {
            complain("'%s' must stay an error here, since no correct code can follow it",
                     check_table[check].name);
            return false;
        }
    }
    return true;
}

static void check_inputs(Settings *settings, Diagnostics *diagnostics)
{
    ModuleList *modules = &settings->loader.modules;
    unite_modules(modules, true, diagnostics);
    for (size_t i = 0; i < modules->count; i++) {
        const Module *module = modules->items[i];
        if (module->flags & TDF_MODULE_FROM_TEXT)
            diagnose(diagnostics, CHECK_BAD_CATALOG, module->name.location,
                     "a text catalog lacks what macros need; give the .tdf or a binary catalog");
        else
            check_module(module, settings->target, diagnostics);
    }
    check_shared_names(modules, diagnostics);
}

static bool make_directories(Arena *arena, const char *path)
{
    if (is_directory(path))
        return true;
    const char *parent = path_directory(arena, path);
    if (strcmp(parent, path) != 0 && !make_directories(arena, parent))
        return false;
    return make_directory(path) || (errno == EEXIST && is_directory(path)) ||
           report_errno(&terminal, "create", path);
}

/*
 * A file of code is left alone if it has not changed, so that it is not recompiled. The catalog is
 * always replaced, and last, so that a build can take it as the stamp of the run.
 */
static void stage_module(const Settings *settings, Module *module, OutputSet *outputs,
                         Buffer *rules)
{
    Arena *arena = outputs->arena;
    const char *stem =
        path_join(arena, settings->directory, arena_format(arena, "ut_%s", module->name.text));
    const char *catalog = arena_format(arena, "%s.dat", stem);
    Buffer contents = {0};
    emit_header(module, settings->target, (unsigned)settings->threshold, &contents);
    outputs_stage(outputs, arena_format(arena, "%s.h", stem), &contents, REWRITE_IF_CHANGED);
    Buffer binary = {0};
    emit_binary_catalog(&(ModuleList){&module, 1, 1}, &binary);
    emit_source(module, settings->target, settings->no_embed ? NULL : &binary, &contents);
    outputs_stage(outputs, arena_format(arena, "%s.c", stem), &contents, REWRITE_IF_CHANGED);
    outputs->failed |= !is_readable_catalog(catalog, &binary);
    outputs_stage(outputs, catalog, &binary, REWRITE_ALWAYS);

    if (!settings->depfile)
        return;
    const char *unnamed = emit_depfile_rule(module, catalog, settings->depfile_format, rules);
    if (unnamed) {
        complain("cannot write %s: a rule cannot name %s, for its line end, ';', '|' or final '\\'",
                 settings->depfile, unnamed);
        outputs->failed = true;
    }
}

/* A build needs the names to write its rules. Errors can wait until it runs them. */
static Status print_names(Arena *arena, const Settings *settings)
{
    const ModuleList *modules = &settings->loader.modules;
    Buffer names = {0};
    for (size_t i = 0; i < modules->count; i++) {
        const Module *module = modules->items[i];
        if (settings->only_names)
            buffer_format(&names, "%s\n", module->name.text);
        if (!settings->only_inputs)
            continue;
        buffer_format(&names, "%s\n", module->name.location.source->path);
        for (size_t j = 0; j < module->includes.count; j++)
            buffer_format(&names, "%s\n", module->includes.items[j]);
    }
    return write_output(arena, NULL, &names, &terminal);
}

static Status run(Arena *arena, int argc, char **argv)
{
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    Settings settings = {.directory = ".",
                         .threshold = DEFAULT_THRESHOLD,
                         .loader = {.diagnostics = &diagnostics},
                         .warnings = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(&compile_command, argc, argv, &settings, arena, &paths) ||
        !keeps_essential_checks(&diagnostics))
        return STATUS_FAILURE;
    settle_warning_flags(&settings.warnings);

    bool loaded = load_paths(&settings.loader, &paths);
    if ((settings.only_names || settings.only_inputs) && loaded && !diagnostics.io_failed)
        return print_names(arena, &settings);
    check_inputs(&settings, &diagnostics);
    Status status = print_diagnostics(&diagnostics);
    if (status != STATUS_OK)
        return status;

    OutputSet outputs = {.arena = arena,
                         .reporter = &terminal,
                         .failed = !make_directories(arena, settings.directory)};
    Buffer rules = {0};
    for (size_t i = 0; i < settings.loader.modules.count; i++)
        stage_module(&settings, settings.loader.modules.items[i], &outputs, &rules);
    if (settings.depfile)
        outputs_stage(&outputs, settings.depfile, &rules, REWRITE_IF_CHANGED);
    return outputs_commit(&outputs) ? STATUS_OK : STATUS_FAILURE;
}

static const OptionGroup groups[] = {
    {.options = options},
    {LOADER_OPTIONS(Settings, loader)},
    {WARNING_OPTIONS(Settings, warnings)},
    {0},
};

const Command compile_command = {
    .name = "compile",
    .summary = "generate each module's macros and binary catalog",
    .operands = "FILE...",
    .description = "Check definitions, and write ut_M.h, ut_M.c and ut_M.dat for each module M.",
    .example = "tdfc compile -o generated shop.tdf",
    .groups = groups,
    .run = run,
};
