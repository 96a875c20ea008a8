/*
 * The stages, each in a file of its own:
 *
 *   functions   finds the bodies that have an entry
 *   variants    makes plain token runs of a body, one for each choice of #if branches
 *   graph       turns one into control flow, with expressions, conditions and dead_ends
 *   facts       picks the conditions that a path must be consistent in
 *   walk        follows the paths
 *
 * A false alarm costs more than a missed fault, so a stage that is in doubt drops the path or the
 * whole function. Findings wait until all files are read. They are dropped then if the function
 * uses a macro that hides control flow, or if the pair's exit is also fired from somewhere else.
 */
#include "check/paths/paths.h"

#include "base/bounds.h"
#include "check/paths/variants.h"
#include "check/paths/walk.h"

/* Of walking, over all the variants of a function. */
enum { STEPS_PER_TOKEN = 128 };

typedef struct PathFinding {
    Check check;
    Location place;
    Location entry;
    const Symbol *symbol;
    const StringList *names; /* every identifier of the function */
} PathFinding;

typedef struct FileCheck {
    PathChecker *checker;
    ScannedFile *scanned;

    /* Of the function being checked. */
    Map seen;
    ARRAY_OF(PathFault) faults;
} FileCheck;

void paths_add_call(PathChecker *checker, const Symbol *symbol, CToken name)
{
    if (symbol->role != ROLE_NONE)
        *ARRAY_ADD(checker->diagnostics->arena, &checker->calls) =
            (PairCall){.symbol = symbol, .name = name};
}

/* An event that is labelled an entry repeats all over a function, which is one fault. */
static void on_fault(void *context, PathFault fault)
{
    FileCheck *file = context;
    const void *key[] = {fault.check == CHECK_MISSING_EXIT ? fault.place.begin : NULL,
                         fault.symbol->pair};
    if (map_mark(&file->seen, key, sizeof key))
        *ARRAY_ADD(file->seen.arena, &file->faults) = fault;
}

static void keep_faults(FileCheck *file, const Variants *variants)
{
    Arena *arena = file->checker->diagnostics->arena;
    StringList *names = ARENA_NEW(arena, StringList, 1);
    Map listed = {.arena = file->seen.arena};
    for (size_t i = 0; i < variants->code.count; i++) {
        CToken token = variants->code.items[i].text;
        if (token.kind == C_IDENTIFIER && map_mark(&listed, token.begin, c_token_length(token)))
            *ARRAY_ADD(arena, names) = arena_copy(arena, token.begin, c_token_length(token));
    }
    for (size_t i = 0; i < file->faults.count; i++) {
        const PathFault *fault = &file->faults.items[i];
        *ARRAY_ADD(arena, &file->checker->findings) =
            (PathFinding){fault->check, locate_token(file->scanned, fault->place),
                          locate_token(file->scanned, fault->entry), fault->symbol, names};
    }
}

/* Returns whether the variant could be followed. */
static bool check_variant(FileCheck *file, const Variants *variants, size_t index, size_t *budget)
{
    Arena scratch = {0};
    Tokens body;
    Graph graph;
    VariantStatus status = select_variant(&scratch, variants, index, &body);
    bool followed = status == VARIANT_READ &&
                    build_graph(&scratch, file->checker->symbols, body, &graph) &&
                    derive_facts(&scratch, &graph);
    if (followed)
        walk_graph(&scratch, &graph, budget, on_fault, file);
    arena_free(&scratch);
    return followed || status == VARIANT_IMPOSSIBLE;
}

static void check_function(FileCheck *file, const Function *function)
{
    if (function->end - function->begin > MAX_FUNCTION_SIZE)
        return;
    Arena scratch = {0};
    file->seen = (Map){.arena = &scratch};
    memset(&file->faults, 0, sizeof file->faults);
    Variants variants;
    read_variants(&scratch,
                  (CLexer){function->begin, file->scanned->text + file->scanned->size, false},
                  function->end, &variants);
    size_t budget = variants.code.count * STEPS_PER_TOKEN;
    bool followed = true;
    for (size_t i = 0; i < variants.count && followed; i++)
        followed = check_variant(file, &variants, i, &budget);
    if (followed && file->faults.count)
        keep_faults(file, &variants);
    arena_free(&scratch);
}

static bool has_entry(const PairCalls *calls)
{
    for (size_t i = 0; i < calls->count; i++)
        if (calls->items[i].symbol->role == ROLE_ENTRY)
            return true;
    return false;
}

void paths_end_file(PathChecker *checker, ScannedFile *scanned)
{
    const Severity *severities = checker->diagnostics->severities;
    bool is_wanted = severities[CHECK_MISSING_EXIT] || severities[CHECK_REPEATED_ENTRY];
    Arena scratch = {0};
    Functions functions = {0};
    if (is_wanted && has_entry(&checker->calls))
        find_functions(&scratch, c_lexer_for(scanned->text, scanned->size), &checker->calls,
                       &functions);
    for (size_t i = 0; i < checker->calls.count; i++) {
        const PairCall *call = &checker->calls.items[i];
        if (call->symbol->role == ROLE_EXIT && !call->is_dead &&
            !(call->function && call->function->has_entry))
            call->symbol->pair->exits_elsewhere = true;
    }
    checker->calls.count = 0;
    FileCheck file = {.checker = checker, .scanned = scanned};
    for (size_t i = 0; !scanned->is_context && i < functions.count; i++)
        check_function(&file, functions.items[i]);
    arena_free(&scratch);
}

static bool hides_flow(const Symbols *symbols, const StringList *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (map_get(&symbols->flow_macros, names->items[i]))
            return true;
    return false;
}

static void report(Diagnostics *diagnostics, const PathFinding *finding)
{
    const char *name = finding->symbol->name;
    Diagnostic *found;
    if (finding->check == CHECK_MISSING_EXIT)
        found = diagnose(diagnostics, finding->check, finding->place,
                         "a path returns here after '%s' without an exit; fire one first", name);
    else if (finding->place.begin == finding->entry.begin)
        found =
            diagnose(diagnostics, finding->check, finding->place,
                     "a path loops back to '%s' without an exit; fire one in every round", name);
    else
        found = diagnose(diagnostics, finding->check, finding->place,
                         "'%s' fires a second time without an exit; use the exit, or a TraceEvent",
                         name);
    found->subject = name;
    if (finding->place.begin != finding->entry.begin)
        add_note(found, finding->entry, "entered here");
}

void paths_report(const PathChecker *checker)
{
    const StringList *names = NULL;
    bool is_hidden = false;
    for (size_t i = 0; i < checker->findings.count; i++) {
        const PathFinding *finding = &checker->findings.items[i];
        if (finding->names != names)
            is_hidden = hides_flow(checker->symbols, names = finding->names);
        if (!is_hidden && !finding->symbol->pair->exits_elsewhere)
            report(checker->diagnostics, finding);
    }
}
