#include "decode/bind/subjects.h"

#include "decode/bind/term_hints.h"

#include <limits.h>

Subject point_subject(const Point *point, Arena *arena)
{
    Subject subject = {point->module->name, point->number, point->name, "", 0};
    if (point->built_in)
        return (Subject){point->module->name, point->number, "", "", UINT_MAX};
    if (!point->tracepoint)
        return (Subject){point->module->name, point->number, NULL, "", 0};
    Buffer groups = {0};
    buffer_add_string(&groups, tdf__kind(point->kind)->group);
    const char *group;
    for (uint32_t i = 0; (group = tdf_tracepoint_group(point->tracepoint, i)); i++)
        buffer_format(&groups, ",%s", group);
    if (point->binding->assumed_groups)
        buffer_add_string(&groups, point->binding->assumed_groups);
    subject.groups = buffer_finish(&groups, arena);
    subject.level = tdf_tracepoint_level(point->tracepoint);
    return subject;
}

typedef struct GroupSearch {
    const Points *points;
    Candidate catalog;
    Buffer found;
} GroupSearch;

static bool is_level_or_kind(const Term *term)
{
    static const char module[] = "m";
    Term of_module = *term;
    of_module.module = (Span){module, module + strlen(module)};
    for (TdfKind kind = 0; (int)kind < KIND_COUNT; kind++)
        if (tdfrt__term_matches(&of_module, &(Subject){module, 0, "", tdf__kind(kind)->group, 0}))
            return true;
    return false;
}

static void note_group(void *found, const Term *term)
{
    *(bool *)found |= term->may_be_group && !is_level_or_kind(term);
}

bool may_name_group(const char *selection)
{
    bool found = false;
    tdfrt__parse_selection(selection, note_group, &found);
    return found;
}

/* Whether the term's word is a level, a kind or the name of one of the module's tracepoints. */
static bool is_known_word(const Term *term, const TdfModule *module)
{
    if (is_level_or_kind(term))
        return true;
    Subject subject = {tdf_module_name(module), 0, "", "", 0};
    for (uint32_t i = 0; i < tdf_module_tracepoint_count(module); i++) {
        subject.name = tdf_tracepoint_name(tdf_module_tracepoint(module, i));
        if (tdfrt__term_matches(term, &subject))
            return true;
    }
    return false;
}

static void find_group(void *context, const Term *term)
{
    GroupSearch *search = context;
    const char *module = tdf_module_name(search->catalog.module);
    if (!term->may_be_group || !tdfrt__term_names_module(term, module) ||
        is_known_word(term, search->catalog.module))
        return;
    int length = (int)(term->word.end - term->word.begin);
    report_problem(
        search->points->catalogs->reporter,
        "warning: %s is a text catalog, which has no groups, so '%.*s' %s of module '%s'; "
        "give the .tdf or a binary catalog with --catalog",
        search->catalog.path, length, term->word.begin,
        term->excludes ? "excludes none" : "selects all", module);
    if (!term->excludes)
        buffer_format(&search->found, ",%.*s", length, term->word.begin);
}

const char *assume_groups(const Points *points, Candidate catalog)
{
    GroupSearch search = {points, catalog, {0}};
    if (tdf_module_flags(catalog.module) & TDF_MODULE_FROM_TEXT)
        tdfrt__parse_selection(points->selection, find_group, &search);
    return buffer_finish(&search.found, points->arena);
}

typedef struct TermReview {
    const Points *points;
    SubjectList recorded;
    SubjectList defined; /* in the modules of those; made at the first need */
} TermReview;

static void list_defined(TermReview *review)
{
    const Points *points = review->points;
    Map seen = {.arena = points->arena};
    for (size_t i = 0; i < points->all.count; i++) {
        Point point = *points->all.items[i];
        const TdfModule *module = point.binding->fit.chosen.module;
        if (!module)
            *ARRAY_ADD(points->arena, &review->defined) = review->recorded.items[i];
        if (!module || !map_mark(&seen, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t)))
            continue;
        point.built_in = BUILT_IN_NONE;
        for (point.number = 0; (point.tracepoint = tdf_module_tracepoint(module, point.number));
             point.number++) {
            point.name = tdf_tracepoint_name(point.tracepoint);
            point.kind = tdf_tracepoint_kind(point.tracepoint);
            *ARRAY_ADD(points->arena, &review->defined) = point_subject(&point, points->arena);
        }
    }
}

/* An item that matches a tracepoint without records is no slip. */
static void review_term(void *context, const Term *term)
{
    TermReview *review = context;
    if (term->excludes || matches_any_subject(term, &review->recorded))
        return;
    if (review->defined.count == 0)
        list_defined(review);
    report_problem(review->points->catalogs->reporter, "warning: '%.*s' matches no record%s",
                   (int)(term->item.end - term->item.begin), term->item.begin,
                   matches_any_subject(term, &review->defined)
                       ? ""
                       : hint_for_term(review->points->arena, term, &review->defined));
}

void review_selection(const Points *points)
{
    TermReview review = {.points = points};
    for (size_t i = 0; i < points->all.count; i++)
        *ARRAY_ADD(points->arena, &review.recorded) =
            point_subject(points->all.items[i], points->arena);
    tdfrt__parse_selection(points->selection, review_term, &review);
}
