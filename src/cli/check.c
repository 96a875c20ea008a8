#include "check/check.h"
#include "base/files.h"
#include "base/map.h"
#include "check/baseline.h"
#include "check/report.h"
#include "cli/check_fix.h"
#include "cli/check_inputs.h"
#include "cli/check_types.h"
#include "cli/definition_options.h"

typedef enum ReportFormat { REPORT_TEXT, REPORT_JSON, REPORT_SARIF } ReportFormat;

typedef struct Settings {
    Target target;
    ReportFormat format;
    StringList releases;
    StringList newer;
    bool fix;
    StringList sources;
    Scope scope;
    TypeSettings types;
    const char *baseline;
    const char *new_baseline;
    Loader loader;
    WarningFlags warnings;
} Settings;

#define SETS_FORMAT SETS_CHOICE(Settings, format, "text", "json", "sarif")

/* It meant --format before there was --fix. */
static const Option abbreviations[] = {{"--f", SETS_FORMAT}, {0}};

static const Option options[] = {
    {"--target", .help = "also check what that target can record (default: native)",
     SETS_TARGET(Settings, target)},
    {"--sources", "PATH", "check the calls in these C and C++ files; repeatable",
     ADDS_TO_LIST(Settings, sources)},
    {"--compile-commands", "FILE",
     "run the commands of a compile_commands.json to check the types of arguments",
     SETS_STRING(Settings, types.database)},
    {"--compiler-flag", "FLAG", "add a flag such as -m32 to those commands; repeatable",
     ADDS_TO_LIST(Settings, types.flags)},
    {"--against", "OLD", "check that traces of a release, or of git:REV, still decode; repeatable",
     ADDS_TO_LIST(Settings, releases)},
    {"--prefix-of", "NEWER", "check that the numbers are those of a newer branch; repeatable",
     ADDS_TO_LIST(Settings, newer)},
    {"--fix", .help = "make the edits that findings show, and report what is left",
     SETS_FLAG(Settings, fix)},
    {"--context", "PATH",
     "take definitions, wrappers and uses from there, and report nothing in it; repeatable",
     ADDS_TO_LIST(Settings, scope.context)},
    {"--exclude", "GLOB", "leave out the files and directories that match; repeatable",
     ADDS_TO_LIST(Settings, scope.excluded)},
    {"--baseline", "FILE", "stay quiet about the findings that FILE accepts",
     SETS_STRING(Settings, baseline)},
    {"--write-baseline", "FILE", "accept all present findings",
     SETS_STRING(Settings, new_baseline)},
    {"--format",
     .help = "text goes to standard error (the default), and the others to standard output",
     SETS_FORMAT},
    {0},
};

/* One pass of all checks over the files as they are now. */
typedef struct Review {
    const Settings *settings;
    CheckInputs inputs;
    SourceFiles sources;
    StringList compiled;
    Map current; /* the known modules, by name */
    ReferenceList references;
    Source *baseline;
    bool is_whole_tree;
} Review;

static bool is_checked(const Review *review, Location location)
{
    const char *path = location.source->path;
    const StringList *roots =
        is_source_file(path) ? &review->settings->sources : review->inputs.paths;
    return role_of(review->inputs.scope, roots, path) == FILE_CHECKED;
}

static void report_unrelated(const Review *review, const char *path, const ModuleList *release)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    const Module *ours = review->inputs.checked.items[0];
    add_note(diagnose(diagnostics, CHECK_UNRELATED_RELEASE, ours->name.location,
                      "%s has no module '%s', nor any other that is being checked; traces "
                      "store a module's name, so if it was renamed, restore it",
                      path, ours->name.text),
             release->items[0]->name.location,
             arena_format(diagnostics->arena, "it has '%s'", release->items[0]->name.text));
}

/* A revision has only modules that were in the checked files and directories. */
static void check_against(const Review *review, const Reference *reference)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    const ModuleList *modules = &reference->modules;
    bool in_git = is_revision(reference->path);
    bool related = in_git && (review->is_whole_tree || review->inputs.checked.count > 1);
    for (size_t i = 0; i < modules->count; i++)
        related |= map_get(&review->current, modules->items[i]->name.text) != NULL;
    bool misses_modules = related && !reference->is_newer &&
                          (in_git || (review->is_whole_tree && !review->inputs.has_left_out));

    for (size_t i = 0; i < modules->count; i++) {
        const Module *theirs = modules->items[i];
        const Module *ours = map_get(&review->current, theirs->name.text);
        if (!ours && misses_modules)
            diagnose(diagnostics, CHECK_MODULE_REMOVED, theirs->name.location,
                     "module '%s' is gone; keep its catalog for its stored traces",
                     theirs->name.text)
                ->subject = theirs->name.text;
        if (!ours || !is_checked(review, ours->name.location))
            continue;
        if (reference->is_newer)
            check_prefix(ours, theirs, diagnostics);
        else
            check_release(theirs, ours, review->settings->target, diagnostics);
    }
    if (modules->count && !related)
        report_unrelated(review, reference->path, modules);
}

static void check_definitions(Review *review)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    ModuleList *modules = &review->inputs.checked;
    Target target = review->settings->target;
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i]->origin == ORIGIN_DEFINITIONS)
            check_module(modules->items[i], target, diagnostics);
    unite_modules(modules, true, diagnostics);
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i]->origin != ORIGIN_DEFINITIONS)
            check_module(modules->items[i], target, diagnostics);
    check_shared_names(modules, diagnostics);
}

/* A few files out of a tree cannot show that a tracepoint is unused. */
static bool sees_all_uses(const Review *review)
{
    const StringList *named = &review->settings->sources;
    const ModuleList *checked = &review->inputs.checked;
    for (size_t i = 0; i < named->count; i++)
        if (is_directory(named->items[i]))
            return true;
    for (size_t i = 0; i < checked->count; i++)
        if (has_unlisted_neighbour(review->inputs.scope, &review->sources,
                                   checked->items[i]->name.location.source->path))
            return false;
    return true;
}

static void check_sources(Review *review, const ModuleList *known)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    review->sources = list_sources(review->inputs.scope, &review->settings->sources, diagnostics);
    if (!sees_all_uses(review))
        diagnostics->severities[CHECK_UNUSED_TRACEPOINT] = SEVERITY_OFF;
    check_calls(known, &review->sources, diagnostics);
}

static void drop_unchecked_findings(const Review *review)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    size_t kept = 0;
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (is_checked(review, diagnostics->found.items[i].location))
            diagnostics->found.items[kept++] = diagnostics->found.items[i];
    diagnostics->found.count = kept;
}

/* Only once, since any of them may be a pipe. */
static void load_references(Review *review)
{
    const StringList *releases = &review->settings->releases;
    const StringList *newer = &review->settings->newer;
    for (size_t i = 0; i < releases->count + newer->count; i++) {
        bool is_newer = i >= releases->count;
        const char *path = is_newer ? newer->items[i - releases->count] : releases->items[i];
        *ARRAY_ADD(review->inputs.diagnostics->arena, &review->references) =
            (Reference){path, is_newer, load_release(&review->inputs, path)};
    }
}

static void run_checks(Review *review)
{
    const Settings *settings = review->settings;
    CheckInputs *inputs = &review->inputs;
    bool all_loaded = diagnostics_status(inputs->diagnostics) == STATUS_OK;
    for (size_t i = 0; i < inputs->paths->count; i++)
        review->is_whole_tree |= all_loaded && is_directory(inputs->paths->items[i]);
    check_definitions(review);
    load_context(inputs);
    ModuleList known = known_modules(inputs);
    for (size_t i = 0; i < known.count; i++)
        map_add(&review->current, known.items[i]->name.text, known.items[i]);
    if (settings->sources.count)
        check_sources(review, &known);
#ifdef HAVE_COMPILE_COMMANDS
    if (settings->types.database)
        review->compiled =
            check_types(&settings->types, inputs, settings->target, &settings->sources);
#endif
    drop_unchecked_findings(review);
    if (!settings->fix && inputs->checked.count)
        load_references(review);
    for (size_t i = 0; inputs->checked.count && i < review->references.count; i++)
        check_against(review, &review->references.items[i]);
}

static void switch_off(Diagnostics *diagnostics, Check first, Check last)
{
    for (Check check = first; check <= last; check++)
        diagnostics->severities[check] = SEVERITY_OFF;
}

/* A baseline's lines for checks that have not run must not be taken for stale. */
static void switch_off_idle_checks(const Settings *settings, Diagnostics *diagnostics)
{
    if (!settings->sources.count)
        switch_off(diagnostics, CHECK_ARGUMENT_COUNT, CHECK_REPEATED_ENTRY);
    if (!settings->types.database)
        switch_off(diagnostics, CHECK_ARGUMENT_TYPE, CHECK_NOT_COMPILED);
    if (!settings->releases.count)
        switch_off(diagnostics, FIRST_RELEASE_CHECK, LAST_RELEASE_CHECK);
    if (!settings->newer.count)
        switch_off(diagnostics, CHECK_BACKPORT_MISNUMBERED, CHECK_BACKPORT_ARGUMENTS);
}

static void heed_baseline(const Review *review)
{
    Diagnostics *diagnostics = review->inputs.diagnostics;
    switch_off_idle_checks(review->settings, diagnostics);
    StringList examined = review->compiled;
    for (size_t i = 0; i < review->inputs.checked.count; i++)
        *ARRAY_ADD(diagnostics->arena, &examined) =
            review->inputs.checked.items[i]->name.location.source->path;
    for (size_t i = 0; i < review->sources.count; i++)
        if (!review->sources.items[i].is_context)
            *ARRAY_ADD(diagnostics->arena, &examined) = review->sources.items[i].path;
    if (review->baseline)
        apply_baseline(review->baseline, &examined, diagnostics);
    diagnostics_sort(diagnostics);
}

/* Adds the findings, in order, that the baseline does not accept. */
static void review_files(Settings *settings, const StringList *paths, Diagnostics *diagnostics)
{
    Review review = {.settings = settings,
                     .inputs = {.diagnostics = diagnostics,
                                .scope = &settings->scope,
                                .paths = paths,
                                .xml_module = settings->loader.xml_module},
                     .current = {.arena = diagnostics->arena}};
    bool loaded = load_checked(&review.inputs);
    if (settings->baseline && !settings->new_baseline)
        review.baseline = read_source(diagnostics, settings->baseline);
    if (settings->fix) {
        load_references(&review);
        fix_files(&review.inputs, settings->target, review.references, review.baseline);
    }
    if (loaded || review.inputs.checked.count)
        run_checks(&review);
    diagnostics_sort(diagnostics);
    diagnostics_drop_repeats(diagnostics);
    if (settings->baseline && !settings->new_baseline)
        heed_baseline(&review);
}

static Status save_baseline(const Settings *settings, const Diagnostics *diagnostics)
{
    if (diagnostics->io_failed)
        return STATUS_FAILURE;
    Buffer text = {0};
    write_baseline(settings->new_baseline, diagnostics, &text);
    Status status = write_output(diagnostics->arena, settings->new_baseline, &text, &terminal);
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
    Status status = write_output(diagnostics->arena, NULL, &text, &terminal);
    complain_of_omitted(diagnostics);
    return worse_status(status, diagnostics_status(diagnostics));
}

static Status run(Arena *arena, int argc, char **argv)
{
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    Settings settings = {.scope = {.arena = arena}, .warnings = {.diagnostics = &diagnostics}};
    StringList paths = {0};
    if (!parse_options(&check_command, argc, argv, &settings, arena, &paths))
        return STATUS_FAILURE;
    if (paths.count == 0 && (settings.scope.context.count == 0 || settings.sources.count == 0))
        return usage_error(check_command.name, "no input given");
    if (settings.types.flags.count && !settings.types.database)
        return usage_error(check_command.name, "--compiler-flag needs --compile-commands");
#ifndef HAVE_COMPILE_COMMANDS
    if (settings.types.database)
        return usage_error(check_command.name, "this tdfc lacks --compile-commands, which needs "
                                               "a POSIX system, and jansson.h when it is built");
#endif
    settle_warning_flags(&settings.warnings);
    review_files(&settings, &paths, &diagnostics);
    if (settings.new_baseline)
        return save_baseline(&settings, &diagnostics);
    return report(&settings, &diagnostics);
}

static const OptionGroup groups[] = {
    {.options = options},
    {.options = abbreviations, .unlisted = true},
    {LOADER_OPTIONS(Settings, loader)},
    {WARNING_OPTIONS(Settings, warnings)},
    {0},
};

const Command check_command = {
    .name = "check",
    .summary = "check definitions, their call sites and their compatibility",
    .operands = "PATH...",
    .description = "Check the definitions in each file or directory. Only --fix changes them.",
    .example = "tdfc check --sources=src --against=git:v1 shop.tdf",
    .groups = groups,
    .may_lack_operands = true,
    .lists_checks = true,
    .run = run,
};
