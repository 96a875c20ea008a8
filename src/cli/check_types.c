/*
 * A survey puts headers of its own for the modules into a temporary directory, at the front of the
 * search path, and runs each command twice.
 *
 * The first run only lists the headers that the file includes. A file that reaches no module's is
 * done with. The list also shows where one of the project's headers has won all the same, as one
 * beside the file does. The survey's is then forced in first, and its guard shuts the other out.
 * One that is named with a directory and is not generated yet gets a stand-in, and a new first run.
 *
 * The second run checks the syntax, and its errors become findings.
 */
#include "cli/check_types.h"

#include "base/files.h"
#include "base/text.h"
#include "check/check.h"
#include "check/compiler/flags.h"
#include "check/compiler/includes.h"
#include "check/compiler/misfits.h"
#include "check/compiler/workshop.h"
#include "cli/cli.h"
#include "emit/emit.h"

#define PRELUDE "tdfc_survey.h"
#define CLANG_SIGN "tdfc_is_clang.h" /* only clang includes it */
/* Searched last. It is deep, so that a name with ../ stays inside the temporary directory. */
#define STAND_INS "1/2/3/4/5/6/7/8"
enum { MOST_STEPS_UP = 7 };

typedef struct Unit {
    const Compilation *compilation;
    CompilerCommand command;
    bool is_listed;
    const char *absent; /* the last header that got a stand-in for it */
    bool has_tracepoints;
    bool is_clang;
    StringList forced; /* names of headers */
} Unit;

typedef struct Survey {
    Arena *arena;
    const TypeSettings *settings;
    Workshop workshop;
    Misfits misfits;
    ARRAY_OF(Unit *) units; /* those of the present jobs */
} Survey;

/* Whether the name is ut_M and the suffix, for a module of the survey. */
static bool is_generated(const Survey *survey, const char *name, size_t length, const char *suffix)
{
    size_t prefix = strlen("ut_");
    size_t both = prefix + strlen(suffix);
    return length > both && starts_with(name, "ut_") &&
           starts_with(name + length - strlen(suffix), suffix) &&
           map_find(&survey->misfits.modules, name + prefix, length - both);
}

static bool is_within(const char *path, const StringList *roots)
{
    for (size_t i = 0; i < roots->count; i++) {
        size_t length = strlen(roots->items[i]);
        if (starts_with(path, roots->items[i]) &&
            (length == 1 || !path[length] || path[length] == '/'))
            return true;
    }
    return roots->count == 0;
}

static void choose_units(Survey *survey, const Compilations *compilations, Scope *scope,
                         const StringList *sources)
{
    Arena *arena = survey->arena;
    StringList roots = {0};
    for (size_t i = 0; i < sources->count; i++)
        *ARRAY_ADD(arena, &roots) = real_path(scope, sources->items[i]);
    for (size_t i = 0; i < compilations->count; i++) {
        Unit unit = {.compilation = &compilations->items[i]};
        const char *name = path_name(unit.compilation->file);
        if (!is_generated(survey, name, strlen(name), ".c") &&
            is_within(real_path(scope, unit.compilation->file), &roots) &&
            role_of(scope, sources, unit.compilation->file) == FILE_CHECKED &&
            tame_command(arena, unit.compilation, &unit.command))
            *ARRAY_ADD(arena, &survey->units) =
                memcpy(ARENA_NEW(arena, Unit, 1), &unit, sizeof unit);
    }
}

static bool write_headers(Survey *survey, const ModuleList *modules, Target target)
{
    Buffer text = {0};
    bool written = workshop_write(&survey->workshop, CLANG_SIGN, &text);
    buffer_add_string(&text, "#ifdef __clang__\n#include \"" CLANG_SIGN "\"\n#endif\n");
    emit_survey_prelude(&text);
    written &= workshop_write(&survey->workshop, PRELUDE, &text);
    for (size_t i = 0; written && i < modules->count; i++) {
        const char *name = modules->items[i]->name.text;
        if (map_get(&survey->misfits.modules, name) != modules->items[i])
            continue;
        emit_survey_header(modules->items[i], target, &text);
        written =
            workshop_write(&survey->workshop, arena_format(survey->arena, "ut_%s.h", name), &text);
    }
    return written;
}

static void add_words(Arena *arena, StringList *list, const StringList *more)
{
    for (size_t i = 0; i < more->count; i++)
        *ARRAY_ADD(arena, list) = more->items[i];
}

/* `included` is a header of the survey that follows the prelude, or NULL. */
static Job make_job(const Survey *survey, const Unit *unit, const char *mode, const char *included)
{
    Arena *arena = survey->arena;
    const char *own = survey->workshop.directory;
    const char *first[] = {"-iquote",    own,
                           "-I",         own,
                           "-idirafter", path_join(arena, own, STAND_INS),
                           "-include",   path_join(arena, own, PRELUDE)};
    Job job = {.directory = unit->compilation->directory};
    add_words(arena, &job.words, &unit->command.program);
    add_words(arena, &job.words, &(StringList){first, COUNT_OF(first), 0});
    if (included) {
        *ARRAY_ADD(arena, &job.words) = "-include";
        *ARRAY_ADD(arena, &job.words) = path_join(arena, own, included);
    }
    add_words(arena, &job.words, &unit->command.flags);
    add_words(arena, &job.words, &survey->settings->flags);
    split_words(arena, mode, &job.words);
    return job;
}

static void read_errors(void *context, size_t index, const Job *job)
{
    Survey *survey = context;
    bool any = false;
    const char *error = read_misfits(&survey->misfits, job->directory, job->output, &any);
    if (job->succeeded || (any && !error && !job->output_is_cut))
        return;
    if (!error && (job->output_is_cut || !*job->output))
        error = "the compiler ended without a reason";
    else if (!error)
        error = arena_copy(survey->arena, job->output, strcspn(job->output, "\n"));
    report_uncompiled(&survey->misfits, survey->units.items[index]->compilation->file, error);
}

/* Whether that was done, and so is worth another try. */
static bool supply_absent_header(Survey *survey, Unit *unit, const char *output)
{
    const char *path = absent_header(survey->arena, output);
    const char *name = path ? path_name(path) : "";
    if (!is_generated(survey, name, strlen(name), ".h") || *path == '/' ||
        count_steps_up(path) > MOST_STEPS_UP || same_text(path, unit->absent))
        return false;
    unit->absent = path;
    Buffer text = {0};
    buffer_format(&text, "#include <%s>\n", name);
    return workshop_write(&survey->workshop, path_join(survey->arena, STAND_INS, path), &text);
}

/* The output is a rule for make. */
static void read_includes(void *context, size_t index, const Job *job)
{
    Survey *survey = context;
    Unit *unit = survey->units.items[index];
    unit->is_listed = job->succeeded || !supply_absent_header(survey, unit, job->output);
    if (!job->succeeded) {
        if (unit->is_listed)
            read_errors(context, index, job);
        return;
    }
    unit->is_clang = strstr(job->output, CLANG_SIGN) != NULL;
    const char *own = path_name(survey->workshop.directory);
    for (const char *word = job->output; *word; word += strspn(word, " \n")) {
        size_t length = strcspn(word, " \n");
        const char *name = word + length;
        while (name > word && name[-1] != '/')
            name--;
        bool is_own = find_bytes(word, length, own, strlen(own)) != NULL;
        word += length;
        if (!is_generated(survey, name, (size_t)(word - name), ".h"))
            continue;
        unit->has_tracepoints = true;
        if (!is_own)
            *ARRAY_ADD(survey->arena, &unit->forced) =
                arena_copy(survey->arena, name, (size_t)(word - name));
    }
}

static bool write_forced(Survey *survey, const Unit *unit, const char *name)
{
    Buffer text = {0};
    copy_opening(surveyed_source(&survey->misfits, unit->compilation->file), &text);
    for (size_t i = 0; i < unit->forced.count; i++)
        buffer_format(&text, "#include \"%s\"\n", unit->forced.items[i]);
    return workshop_write(&survey->workshop, name, &text);
}

static bool list_includes(Survey *survey, Unit **all, size_t count, Job *jobs)
{
    do {
        survey->units.count = 0;
        for (size_t i = 0; i < count; i++) {
            if (all[i]->is_listed)
                continue;
            jobs[survey->units.count] = make_job(survey, all[i], "-M -w", NULL);
            *ARRAY_ADD(survey->arena, &survey->units) = all[i];
        }
        if (!workshop_run(&survey->workshop, jobs, survey->units.count, read_includes, survey))
            return false;
    } while (survey->units.count);
    return true;
}

static bool run_survey(Survey *survey)
{
    static const char for_gcc[] =
        "-fsyntax-only -w -fno-diagnostics-show-caret -ftrack-macro-expansion=0";
    static const char for_clang[] = "-fsyntax-only -w -fno-caret-diagnostics -ferror-limit=0";
    Arena *arena = survey->arena;
    size_t count = survey->units.count;
    Unit **all =
        memcpy(ARENA_NEW(arena, Unit *, count), survey->units.items, count * sizeof(Unit *));
    Job *jobs = ARENA_NEW(arena, Job, count);
    if (!list_includes(survey, all, count, jobs))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!all[i]->has_tracepoints)
            continue;
        const char *forced =
            all[i]->forced.count ? arena_format(arena, "tdfc_forced_%zu.h", i) : NULL;
        if (forced && !write_forced(survey, all[i], forced))
            return false;
        jobs[survey->units.count] =
            make_job(survey, all[i], all[i]->is_clang ? for_clang : for_gcc, forced);
        *ARRAY_ADD(arena, &survey->units) = all[i];
    }
    return workshop_run(&survey->workshop, jobs, survey->units.count, read_errors, survey);
}

/* Faulty definitions make no header, and those of the context have not been checked yet. */
static bool can_be_surveyed(const Module *module, Target target, Arena *arena)
{
    bool is_sound = module->origin == ORIGIN_DEFINITIONS && is_identifier(module->name.text);
    for (size_t i = 0; i < module->tracepoints.count; i++)
        is_sound &= !module->tracepoints.items[i].broken;
    Diagnostics own = diagnostics_new(arena, NULL);
    diagnostics_silence_advice(&own);
    if (is_sound)
        check_module(module, target, &own);
    for (size_t i = 0; i < own.found.count; i++)
        is_sound &= check_table[own.found.items[i].check].class != CLASS_ESSENTIAL;
    return is_sound;
}

StringList check_types(const TypeSettings *settings, const CheckInputs *inputs, Target target,
                       const StringList *sources)
{
    Diagnostics *diagnostics = inputs->diagnostics;
    Arena *arena = diagnostics->arena;
    Survey survey = {
        .arena = arena, .settings = settings, .misfits = misfits_new(diagnostics, target)};
    const ModuleList modules = known_modules(inputs);
    for (size_t i = 0; i < modules.count; i++)
        if (can_be_surveyed(modules.items[i], target, arena))
            map_add(&survey.misfits.modules, modules.items[i]->name.text, modules.items[i]);

    const char *path = settings->database;
    path = is_directory(path) ? path_join(arena, path, "compile_commands.json") : path;
    const Source *database = read_source(diagnostics, path);
    Compilations compilations = {0};
    if (!database || !read_compilations(database, &terminal, &compilations)) {
        diagnostics->io_failed = true;
        return (StringList){0};
    }
    choose_units(&survey, &compilations, inputs->scope, sources);
    StringList files = {0};
    for (size_t i = 0; i < survey.units.count; i++)
        *ARRAY_ADD(arena, &files) = survey.units.items[i]->compilation->file;
    if (!survey.units.count) {
        complain("%s compiles no C or C++ file%s, so no types were checked", path,
                 sources->count ? " of --sources" : "");
    } else if (workshop_open(&survey.workshop, arena, &terminal)) {
        diagnostics->io_failed |= !write_headers(&survey, &modules, target) || !run_survey(&survey);
        workshop_close(&survey.workshop);
    } else {
        diagnostics->io_failed = true;
    }
    return files;
}
