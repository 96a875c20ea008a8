/*
 * Chooses the catalog for a trace's module.
 *
 * If the trace holds the module's catalog, only one that the user has named can go before it, and
 * nothing is searched. Otherwise:
 *
 * 1. Of the candidates that fit, take the nearest: the fewest renames, then the fewest additions,
 *    then the first. While that leaves none, or one with renames, search the next place. An OMR
 *    trace says nothing of its definitions, so every candidate fits, and the first is taken.
 * 2. If the choice is a text catalog, exchange it for one that shows the same and has groups.
 * 3. Warn of rivals: candidates that would show other text, and that neither the trace nor the
 *    user's order of places rules out.
 */
#include "decode/bind/catalogs.h"

#include "base/text.h"

#define NO_DIFFERENCE UINT32_MAX

typedef struct Candidates {
    CandidateList list;
    bool rivals_reported;
    bool misfit_reported;
} Candidates;

bool catalogs_add(Catalogs *catalogs, const Buffer *bytes, const char *path)
{
    Arena *arena = catalogs->arena;
    TdfCatalog *catalog;
    const char *copy = arena_copy(arena, bytes->data, bytes->length);
    if (tdf_catalog_open_memory(copy, bytes->length, &catalog) != TDF_OK)
        return false;
    *ARRAY_ADD(arena, &catalogs->opened) = catalog;
    path = arena_copy(arena, path, strlen(path));
    const TdfModule *module;
    for (uint32_t i = 0; (module = tdf_catalog_module(catalog, i)); i++) {
        const char *name = tdf_module_name(module);
        void **slot = map_slot(&catalogs->by_name, name, strlen(name));
        if (!*slot)
            *slot = ARENA_NEW(arena, Candidates, 1);
        Candidates *candidates = *slot;
        *ARRAY_ADD(arena, &candidates->list) =
            (Candidate){module, path, catalogs->place, copy, bytes->length};
    }
    return true;
}

void catalogs_begin_place(Catalogs *catalogs)
{
    catalogs->place++;
}

void catalogs_close(Catalogs *catalogs)
{
    for (size_t i = 0; i < catalogs->opened.count; i++)
        tdf_catalog_close(catalogs->opened.items[i]);
}

static bool search_next_place(Catalogs *catalogs)
{
    return catalogs->search_further && catalogs->search_further(catalogs);
}

static bool fits(const TdfModule *module, const TraceModule *wanted, uint32_t *renamed)
{
    TdfFit fit =
        tdf_module_fit(module, wanted->count, wanted->fingerprint, wanted->name_hashes, renamed);
    if (fit == TDF_FIT_NO_MEMORY)
        must_have(NULL);
    return fit == TDF_FIT_YES;
}

bool fits_trace(const TdfModule *module, const TraceModule *wanted)
{
    return fits(module, wanted, NULL);
}

static bool is_nearer(const TdfModule *module, uint32_t renamed, const Fit *best)
{
    if (renamed != best->renamed)
        return renamed < best->renamed;
    return tdf_module_tracepoint_count(module) < tdf_module_tracepoint_count(best->chosen.module);
}

static Fit nearest_fit(const Candidates *candidates, uint32_t last_place, const TraceModule *wanted)
{
    Fit fit = {0};
    for (size_t i = 0; candidates && i < candidates->list.count; i++) {
        const Candidate *candidate = &candidates->list.items[i];
        uint32_t renamed;
        if (candidate->place > last_place)
            break;
        if (wanted->count == 0)
            return (Fit){.chosen = *candidate};
        if (!fits(candidate->module, wanted, &renamed)) {
            fit.misfit = fit.misfit ? fit.misfit : candidate->path;
        } else if (!fit.chosen.module || is_nearer(candidate->module, renamed, &fit)) {
            fit.chosen = *candidate;
            fit.renamed = renamed;
        }
    }
    return fit;
}

static bool is_from_text(const TdfModule *module)
{
    return tdf_module_flags(module) & TDF_MODULE_FROM_TEXT;
}

static bool same_constants(const TdfField *a, const TdfField *b)
{
    for (uint32_t i = 0;; i++) {
        const TdfConstant *x = tdf_field_constant(a, i);
        const TdfConstant *y = tdf_field_constant(b, i);
        if (!x || !y)
            return x == y;
        if (tdf_constant_value(x) != tdf_constant_value(y) ||
            !same_text(tdf_constant_name(x), tdf_constant_name(y)))
            return false;
    }
}

static bool same_fields(const TdfTracepoint *a, const TdfTracepoint *b)
{
    for (uint32_t i = 0;; i++) {
        const TdfField *x = tdf_tracepoint_field(a, i);
        const TdfField *y = tdf_tracepoint_field(b, i);
        if (!x || !y)
            return x == y;
        if (!same_text(tdf_field_name(x), tdf_field_name(y)) ||
            tdf_field_type(x) != tdf_field_type(y) || tdf_field_unit(x) != tdf_field_unit(y) ||
            tdf_field_meaning(x) != tdf_field_meaning(y) ||
            tdf_field_member_count(x) != tdf_field_member_count(y) || !same_constants(x, y))
            return false;
    }
}

/*
 * The first number that the trace may hold and that the two would show differently. A text catalog
 * knows nothing of fields, and the template that it has for an event is made up.
 */
static uint32_t first_difference(const TdfModule *a, const TdfModule *b, const TraceModule *wanted)
{
    bool text_only = is_from_text(a) || is_from_text(b);
    bool names_only = text_only && (tdf_module_flags(a) | tdf_module_flags(b)) & TDF_MODULE_EVENTS;
    for (uint32_t i = 0; !wanted->count || i < wanted->count; i++) {
        const TdfTracepoint *x = tdf_module_tracepoint(a, i);
        const TdfTracepoint *y = tdf_module_tracepoint(b, i);
        if (!x || !y)
            break;
        if (!same_text(tdf_tracepoint_name(x), tdf_tracepoint_name(y)) ||
            tdf_tracepoint_kind(x) != tdf_tracepoint_kind(y) ||
            !(names_only || same_text(tdf_tracepoint_template(x), tdf_tracepoint_template(y))) ||
            !(text_only || same_fields(x, y)))
            return i;
    }
    return NO_DIFFERENCE;
}

/* Whether the module has just the tracepoints that the trace lists, as its writer had. */
static bool is_exact(const TdfModule *module, uint32_t renamed, const TraceModule *wanted)
{
    return wanted->count && !renamed && tdf_module_tracepoint_count(module) == wanted->count;
}

static bool is_ruled_out(const Candidate *other, const Fit *fit, const TraceModule *wanted)
{
    uint32_t renamed;
    return other->module == fit->chosen.module || other->place > fit->chosen.place ||
           !fits(other->module, wanted, &renamed) ||
           (is_exact(fit->chosen.module, fit->renamed, wanted) &&
            !is_exact(other->module, renamed, wanted));
}

static void report_rivals(const Catalogs *catalogs, Candidates *candidates, const Fit *fit,
                          const TraceModule *wanted)
{
    Buffer paths = {0};
    uint32_t first = NO_DIFFERENCE;
    for (size_t i = 0; i < candidates->list.count; i++) {
        const Candidate *other = &candidates->list.items[i];
        if (is_ruled_out(other, fit, wanted))
            continue;
        uint32_t number = first_difference(fit->chosen.module, other->module, wanted);
        if (number == NO_DIFFERENCE)
            continue;
        buffer_format(&paths, "%s%s", paths.length ? ", " : "", other->path);
        first = number < first ? number : first;
    }
    if (first == NO_DIFFERENCE)
        return;
    candidates->rivals_reported = true;
    report_problem(catalogs->reporter,
                   "warning: several catalogs fit module '%s' and disagree on its text, first at "
                   "%s.%u; using %s and not %s; name the right one with --catalog",
                   wanted->name, wanted->name, first, fit->chosen.path,
                   buffer_finish(&paths, catalogs->arena));
}

/* Whether `other` has groups, and shows all that the trace may hold as `text` does. */
static bool can_replace(const TdfModule *other, const TdfModule *text, const TraceModule *wanted)
{
    uint32_t needed = wanted->count ? wanted->count : tdf_module_tracepoint_count(text);
    return !is_from_text(other) && tdf_module_tracepoint_count(other) >= needed &&
           fits(other, wanted, NULL) && first_difference(text, other, wanted) == NO_DIFFERENCE;
}

/* The replacement takes over the text catalog's place, and is named if that overrides the order. */
static void add_groups(Catalogs *catalogs, const Candidates *candidates, Candidate *text,
                       const TraceModule *wanted)
{
    size_t next = 0;
    do {
        for (; next < candidates->list.count; next++) {
            const Candidate *other = &candidates->list.items[next];
            if (can_replace(other->module, text->module, wanted)) {
                if (catalogs->wants_groups && other->place > text->place)
                    report_problem(catalogs->reporter,
                                   "note: %s is a text catalog, which has no groups; taking those "
                                   "of module '%s' from %s",
                                   text->path, wanted->name, other->path);
                *text = (Candidate){other->module, other->path, text->place, other->catalog,
                                    other->catalog_size};
                return;
            }
        }
    } while (catalogs->wants_groups && search_next_place(catalogs));
}

/* The module in the trace's own catalog. NULL if it has none that is sound and fits. */
static const TdfModule *own_module(Catalogs *catalogs, const TraceModule *wanted)
{
    if (!wanted->catalog)
        return NULL;
    catalogs->by_contents.arena = catalogs->arena;
    void **slot = map_slot(&catalogs->by_contents, wanted->catalog, wanted->catalog_size);
    if (!*slot) {
        TdfCatalog *catalog;
        if (tdf_catalog_open_memory(wanted->catalog, wanted->catalog_size, &catalog) != TDF_OK)
            return NULL;
        *slot = *ARRAY_ADD(catalogs->arena, &catalogs->opened) = catalog;
    }
    const TdfModule *module = tdf_catalog_find_module(*slot, wanted->name);
    return module && fits(module, wanted, NULL) ? module : NULL;
}

static Candidate own_candidate(const Catalogs *catalogs, const TdfModule *own,
                               const TraceModule *wanted)
{
    return (Candidate){own, wanted->trace->path, catalogs->last_named_place, wanted->catalog,
                       wanted->catalog_size};
}

static Fit named_or_own(Catalogs *catalogs, const TdfModule *own, const TraceModule *wanted)
{
    Candidates *candidates = map_get(&catalogs->by_name, wanted->name);
    Fit fit = nearest_fit(candidates, catalogs->last_named_place, wanted);
    const TdfModule *named = fit.chosen.module;
    if (named && !candidates->rivals_reported)
        report_rivals(catalogs, candidates, &fit, wanted);
    if (!named && fit.misfit && !candidates->misfit_reported) {
        candidates->misfit_reported = true;
        report_problem(catalogs->reporter,
                       "note: module '%s' in %s is from another build and does not fit %s; using "
                       "the trace's own catalog",
                       wanted->name, fit.misfit, wanted->trace->path);
    }
    if (named && !(is_from_text(named) && can_replace(own, named, wanted)))
        return fit;
    return (Fit){.chosen = own_candidate(catalogs, own, wanted)};
}

Fit catalogs_find(Catalogs *catalogs, const TraceModule *wanted)
{
    const TdfModule *own = own_module(catalogs, wanted);
    if (own)
        return named_or_own(catalogs, own, wanted);

    Candidates *candidates;
    Fit fit;
    do {
        candidates = map_get(&catalogs->by_name, wanted->name);
        fit = nearest_fit(candidates, catalogs->place, wanted);
    } while ((!fit.chosen.module || fit.renamed) && search_next_place(catalogs));
    if (!fit.chosen.module)
        return fit;

    if (is_from_text(fit.chosen.module))
        add_groups(catalogs, candidates, &fit.chosen, wanted);
    if (!candidates->rivals_reported)
        report_rivals(catalogs, candidates, &fit, wanted);
    return fit;
}

static bool are_all_text(const Candidates *candidates)
{
    for (size_t i = 0; candidates && i < candidates->list.count; i++)
        if (!is_from_text(candidates->list.items[i].module))
            return false;
    return true;
}

CandidateList catalogs_of_module(Catalogs *catalogs, const TraceModule *wanted)
{
    const TdfModule *own = own_module(catalogs, wanted);
    const Candidates *candidates;
    do
        candidates = map_get(&catalogs->by_name, wanted->name);
    while ((!own || is_from_text(own)) && are_all_text(candidates) && search_next_place(catalogs));

    CandidateList all = {0};
    for (size_t i = 0; candidates && i < candidates->list.count; i++)
        *ARRAY_ADD(catalogs->arena, &all) = candidates->list.items[i];
    if (own)
        *ARRAY_ADD(catalogs->arena, &all) = own_candidate(catalogs, own, wanted);
    return all;
}
