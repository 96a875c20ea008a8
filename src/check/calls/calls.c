/*
 * Checks call sites against the definitions.
 *
 * Each file is scanned once. A side effect is reported at once. A call that matches no live
 * tracepoint is deferred until the last file has been read, since any of them may define its name
 * as a wrapper or a function. The tracepoints that no file has named are then reported as unused.
 */
#include "base/bounds.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "check/calls/call_scanner.h"
#include "check/check.h"
#include "check/paths/paths.h"
#include "model/signature.h"

#include <errno.h>

/* Looking for the name that was meant reads all names, so only so many comparisons are made. */
enum { SPELLING_BUDGET = 20 * 1000 * 1000 };

typedef struct DeferredCall {
    Symbol *symbol;
    Location name;
    size_t argument_count;
} DeferredCall;

typedef struct CallChecker {
    Symbols symbols;
    Diagnostics *diagnostics;
    ARRAY_OF(DeferredCall) deferred;
    size_t spelling_budget;
    PathChecker paths;
    Map spellers; /* by undefined name, so that each is looked for once */
    Buffer contents;
    ScannedFile file;
} CallChecker;

/* The reading that is wrong, or NULL. */
static const size_t *misfit(const Symbol *symbol, const CallArguments *arguments)
{
    const size_t *wrong = NULL;
    bool any_fits = false;
    for (size_t i = 0; i < arguments->reading_count; i++) {
        if (symbol_takes(symbol, arguments->readings[i]))
            any_fits = true;
        else if (!wrong)
            wrong = &arguments->readings[i];
    }
    return arguments->all_occur || !any_fits ? wrong : NULL;
}

static void defer_call(CallChecker *checker, Symbol *symbol, CToken name, size_t argument_count)
{
    Location location = locate_token(&checker->file, name);
    *ARRAY_ADD(checker->diagnostics->arena, &checker->deferred) =
        (DeferredCall){symbol, location, argument_count};
}

static void on_call(void *context, Symbol *symbol, CToken name, const CallArguments *arguments)
{
    CallChecker *checker = context;
    paths_add_call(&checker->paths, symbol, name);
    if (checker->file.is_context)
        return;
    if (!arguments) {
        if (!symbol->tested->has_test && !symbol->tested->unchecked)
            defer_call(checker, symbol, name, 0);
        return;
    }
    if (symbol->live.count && arguments->change.kind != C_END)
        diagnose(checker->diagnostics, CHECK_SIDE_EFFECT,
                 locate_token(&checker->file, arguments->change),
                 "this '%.*s' happens only while '%s' is on; move it out of the call",
                 (int)c_token_length(arguments->change), arguments->change.begin, symbol->name)
            ->subject = symbol->name;
    if (symbol->live.count && arguments->call.kind != C_END &&
        checker->diagnostics->severities[CHECK_CALL_IN_ARGUMENT] != SEVERITY_OFF)
        diagnose(checker->diagnostics, CHECK_CALL_IN_ARGUMENT,
                 locate_token(&checker->file, arguments->call),
                 "'%.*s' is called only while '%s' is on; if it does needed work, move it out",
                 (int)c_token_length(arguments->call), arguments->call.begin, symbol->name)
            ->subject = symbol->name;
    if (symbol->unchecked)
        return;
    const size_t *wrong = misfit(symbol, arguments);
    if (wrong || (symbol->live.count == 0 && !symbol->defined_in_sources))
        defer_call(checker, symbol, name, wrong ? *wrong : 0);
}

static void note_missing_argument(const CallChecker *checker, Diagnostic *found,
                                  const Tracepoint *tracepoint, size_t missing)
{
    Arguments wanted;
    template_arguments(tracepoint, &wanted);
    if (tracepoint->condition.text || wanted.count == 0)
        return;
    size_t values = missing < wanted.count ? wanted.count - missing : 0;
    Arena *arena = checker->diagnostics->arena;
    const Field *field = wanted.items[values].field;
    uint32_t length = field->template_end - field->template_begin;
    add_note(found, specifier_location(tracepoint, field),
             arena_format(arena, "no argument is left for '%.*s'",
                          length < MAX_NAME_LENGTH ? (int)length : MAX_NAME_LENGTH,
                          tracepoint->template.text + field->template_begin));
}

static const char *count_advice(const Tracepoint *tracepoint, Macro macro, size_t given,
                                size_t wanted)
{
    if (macro == MACRO_BEGIN)
        return "pass them where the span ends";
    if (macro == MACRO_RECORD && tracepoint->kind == TDF_KIND_SPAN && given + 1 == wanted)
        return "add the missing one, which may be the span that its _begin() returned";
    if (takes_thread(tracepoint) && given + 1 == wanted)
        return "add the missing one, or NoEnv if no thread is passed";
    if (!takes_thread(tracepoint) && given == wanted + 1)
        return "it is NoEnv, so it takes no thread";
    return "make the call and the definition agree";
}

static const char *leading_arguments(const Tracepoint *tracepoint, Macro macro)
{
    if (macro == MACRO_RECORD && tracepoint->kind == TDF_KIND_SPAN)
        return takes_thread(tracepoint) ? " (the thread and the span first)" : " (the span first)";
    return macro != MACRO_BEGIN && takes_thread(tracepoint) ? " (the thread first)" : "";
}

static void report_count(const CallChecker *checker, const DeferredCall *call)
{
    const Tracepoint *tracepoint = call->symbol->live.items[0];
    Macro macro = symbol_macro(call->symbol, tracepoint);
    size_t wanted = call->symbol->arities.items[0];
    size_t given = call->argument_count;
    Diagnostic *found =
        diagnose(checker->diagnostics, CHECK_ARGUMENT_COUNT, call->name,
                 "'%s' takes %zu argument%s%s, but is given %zu; %s", call->symbol->name, wanted,
                 wanted == 1 ? "" : "s", leading_arguments(tracepoint, macro), given,
                 count_advice(tracepoint, macro, given, wanted));
    found->subject = arena_format(checker->diagnostics->arena, "%s/%zu", call->symbol->name,
                                  call->argument_count);
    add_note(found, tracepoint->name.location, "defined here");
    if (given < wanted)
        note_missing_argument(checker, found, tracepoint, wanted - given);
}

static const Speller *nearest_name(CallChecker *checker, const char *name)
{
    const Symbols *symbols = &checker->symbols;
    void **known = map_slot(&checker->spellers, name, strlen(name));
    if (*known)
        return *known;
    Speller *speller = *known = ARENA_NEW(symbols->arena, Speller, 1);
    *speller = speller_for(name);
    for (size_t i = 0; i < symbols->defined.count && checker->spelling_budget; i++) {
        speller_consider(speller, symbols->defined.items[i]->name);
        checker->spelling_budget--;
    }
    return speller;
}

static void report_undefined(CallChecker *checker, const Symbol *symbol, Location location)
{
    const Symbols *symbols = &checker->symbols;
    Speller speller = *nearest_name(checker, symbol->name);
    /* Unless it is one slip away, a name of another family is of a module that was not given. */
    if (!symbols_in_family(symbols, symbol->name) && !(speller.best && speller.distance <= 1))
        return;
    Diagnostic *found = diagnose(checker->diagnostics, CHECK_UNDEFINED_TRACEPOINT, location,
                                 "no module defines '%s'%s", symbol->name,
                                 speller.best ? speller_hint(&speller, symbols->arena)
                                              : "; define it, or remove the call");
    if (speller.best) {
        const Symbol *meant = map_get(&symbols->by_name, speller.best);
        add_note(found, meant->live.items[0]->name.location, "that one is defined here");
    }
}

static void check_deferred_call(CallChecker *checker, const DeferredCall *call)
{
    const Symbol *symbol = call->symbol->tested ? call->symbol->tested : call->symbol;
    if (symbol->live.count && !call->symbol->tested) {
        report_count(checker, call);
    } else if (call->symbol->defined_in_sources) {
        return;
    } else if (symbol->live.count) {
        add_note(diagnose(checker->diagnostics, CHECK_UNDEFINED_TRACEPOINT, call->name,
                          "'%s' does not exist; add Test to the tracepoint's definition",
                          call->symbol->name),
                 symbol->live.items[0]->name.location, "defined here");
    } else if (symbol->obsolete) {
        add_note(diagnose(checker->diagnostics, CHECK_OBSOLETE_TRACEPOINT, call->name,
                          "'%s' is obsolete, so it has no macro; remove the call, or use the "
                          "tracepoint that replaced it",
                          symbol->name),
                 symbol->obsolete->name.location, "marked Obsolete here");
    } else {
        report_undefined(checker, symbol, call->name);
    }
}

static void report_unused(const CallChecker *checker)
{
    const Symbols *symbols = &checker->symbols;
    for (size_t i = 0; i < symbols->defined.count; i++) {
        const Symbol *symbol = symbols->defined.items[i];
        for (size_t d = 0; d < symbol->live.count && !symbol->unchecked && !symbol->used; d++) {
            const Tracepoint *tracepoint = symbol->live.items[d];
            if (symbol_macro(symbol, tracepoint) != MACRO_RECORD ||
                tracepoint_is_used(symbols, tracepoint))
                continue;
            diagnose(checker->diagnostics, CHECK_UNUSED_TRACEPOINT, tracepoint->name.location,
                     "'%s' is never used; call it, or mark it Obsolete", symbol->name)
                ->subject = symbol->name;
        }
    }
}

/* A build in the source tree leaves generated files, which name every tracepoint. */
static bool is_generated(const char *path, const char *text)
{
    return starts_with(path_name(path), "ut_") &&
           (strstr(text, "_MODULE_HEADER") || strstr(text, "Generated by tdfc"));
}

static void scan_file(CallChecker *checker, SourceFile listed)
{
    const char *path = listed.path;
    if (!read_file(path, &checker->contents)) {
        if (errno != ENOENT || !listed.may_vanish)
            diagnose_unreadable(checker->diagnostics, path);
        return;
    }
    Source file = {.text = buffer_string(&checker->contents), .size = checker->contents.length};
    checker->file = (ScannedFile){
        path, file.text, file.size, listed.is_context, checker->diagnostics->arena, NULL};
    if (source_is_utf16(&file))
        diagnose(checker->diagnostics, CHECK_NOT_UTF8,
                 whole_file(source_new(checker->diagnostics->arena, path, "", 0)),
                 "the file is in UTF-16, so its calls are not checked; save it as UTF-8");
    else if (!is_generated(path, file.text))
        scan_calls(file.text, file.size, &checker->symbols, on_call, checker);
    paths_end_file(&checker->paths, &checker->file);
}

void check_calls(const ModuleList *modules, const SourceFiles *files, Diagnostics *diagnostics)
{
    CallChecker checker = {.diagnostics = diagnostics,
                           .spelling_budget = SPELLING_BUDGET,
                           .spellers = {.arena = diagnostics->arena}};
    symbols_init(&checker.symbols, modules, diagnostics->arena);
    checker.paths = (PathChecker){.symbols = &checker.symbols, .diagnostics = diagnostics};
    for (size_t i = 0; i < files->count; i++)
        scan_file(&checker, files->items[i]);
    buffer_free(&checker.contents);
    paths_report(&checker.paths);
    for (size_t i = 0; i < checker.deferred.count; i++)
        check_deferred_call(&checker, &checker.deferred.items[i]);
    if (!diagnostics->io_failed)
        report_unused(&checker);
}
