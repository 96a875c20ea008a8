#include "decode/bind/points.h"

#include "base/text.h"
#include "decode/bind/application.h"
#include "decode/bind/subjects.h"
#include "decode/where/where.h"

/* OMR's engine ends a thread with this tracepoint of OpenJ9's. */
#define ENGINE_MODULE "dg"
enum { END_OF_THREAD = 262 };

void points_init(Points *points, const TraceSet *traces, Catalogs *catalogs, const char *selection)
{
    Arena *arena = traces->arena;
    catalogs->wants_groups = selection && may_name_group(selection);
    *points = (Points){.arena = arena,
                       .traces = traces,
                       .catalogs = catalogs,
                       .selection = selection,
                       .where = catalogs->where,
                       .fate_of_unknown = "are shown in hex",
                       .catalog_option = "--catalog",
                       .bindings = {.arena = arena},
                       .module_contents = {.arena = arena},
                       .by_place = {.arena = arena}};
}

void points_free(Points *points)
{
    for (size_t i = 0; i < points->all.count; i++)
        tdf__plan_free(points->all.items[i]->plan);
}

/* A submodule is written differently under each container, but is one module. */
static Binding *binding_of(Points *points, const Record *first)
{
    const TraceModule *module = first->module;
    const char *key = module->count || module->catalog
                          ? arena_format(points->arena, "%p", (const void *)module)
                          : module->name;
    Binding *binding = map_get(&points->bindings, key);
    if (binding)
        return binding;
    binding = ARENA_NEW(points->arena, Binding, 1);
    binding->fit = catalogs_find(points->catalogs, module);
    if (binding->fit.renamed)
        report_problem(points->catalogs->reporter,
                       "warning: %s names %u tracepoint%s of module '%s' otherwise than %s does; "
                       "taking that for a renaming",
                       binding->fit.chosen.path, binding->fit.renamed,
                       binding->fit.renamed == 1 ? "" : "s", module->name, module->trace->path);
    if (binding->fit.chosen.module && points->selection)
        binding->assumed_groups = assume_groups(points, binding->fit.chosen);
    if (!binding->fit.chosen.module && !module->count)
        binding->is_application_trace = is_application_trace(points, first);
    map_add(&points->bindings, key, binding);
    return binding;
}

static void define_without_catalog(Point *point)
{
    const TraceModule *module = point->module;
    if (!module->count && same_text(module->name, ENGINE_MODULE) &&
        point->number == END_OF_THREAD) {
        point->built_in = BUILT_IN_END_OF_THREAD;
        point->kind = TDF_KIND_DEBUG;
    } else if (point->binding->is_application_trace) {
        point->built_in = BUILT_IN_APPLICATION;
    } else {
        point->problem =
            point->binding->fit.chosen.module ? PROBLEM_NO_TRACEPOINT : PROBLEM_NO_CATALOG;
    }
}

static void define(Point *point, const TdfTracepoint *tracepoint)
{
    point->name = tdf_tracepoint_name(tracepoint);
    if (tdf__plan_new(tracepoint, &point->plan) == TDF_ERROR_TOO_NEW) {
        point->problem = PROBLEM_TOO_NEW;
        return;
    }
    must_have(point->plan);
    point->tracepoint = tracepoint;
    point->kind = tdf_tracepoint_kind(tracepoint);
    point->flags = tdf_tracepoint_flags(tracepoint);
}

const Point *points_look_up(Points *points, const Record *record)
{
    uint64_t place[] = {(uintptr_t)record->module, record->number};
    Point *point = map_find(&points->by_place, place, sizeof place);
    if (point)
        return point;
    point = ARENA_NEW(points->arena, Point, 1);
    *point = (Point){.module = record->module,
                     .number = record->number,
                     .index = (uint32_t)points->all.count,
                     .binding = binding_of(points, record),
                     .selected = {.on = true}};
    const TdfModule *stored = point->binding->fit.chosen.module;
    const TdfTracepoint *tracepoint = stored ? tdf_module_tracepoint(stored, point->number) : NULL;
    if (tracepoint)
        define(point, tracepoint);
    else
        define_without_catalog(point);
    if (points->selection) {
        Subject subject = point_subject(point, points->arena);
        point->selected = tdfrt__apply_selection(points->selection, &subject, false);
    }
    if (points->where && (point->selected.on || points->defers_where))
        point->condition = where_bind(points->where, point, points);
    if (point->condition == &where_never && !points->defers_where)
        point->selected.on = false;
    *map_slot(&points->by_place, place, sizeof place) = point;
    return *ARRAY_ADD(points->arena, &points->all) = point;
}

void points_report(Points *points, const Point *point, Problem problem)
{
    const Fit *fit = &point->binding->fit;
    const char *name = point->module->name;
    points->incomplete = true;
    if (point->binding->problem_reported)
        return;
    point->binding->problem_reported = true;
    if (problem == PROBLEM_NO_CATALOG && fit->misfit)
        report_problem(points->catalogs->reporter,
                       "module '%s' in %s is from another build and does not fit the trace, so its "
                       "records %s; give the right catalog with --catalog",
                       name, fit->misfit, points->fate_of_unknown);
    else if (problem == PROBLEM_NO_CATALOG)
        report_problem(points->catalogs->reporter,
                       "no catalog has module '%s', so its records %s; give one with "
                       "%s or TDF_CATALOG_PATH",
                       name, points->fate_of_unknown, points->catalog_option);
    else if (problem == PROBLEM_TOO_NEW)
        report_problem(points->catalogs->reporter,
                       "%s.%u in %s has a kind or type that needs a later release of tdfc, so its "
                       "records %s",
                       name, point->number, fit->chosen.path, points->fate_of_unknown);
    else if (problem == PROBLEM_TEMPLATE)
        report_problem(points->catalogs->reporter,
                       "the template of %s.%u in %s has a specifier that cannot be rendered", name,
                       point->number, fit->chosen.path);
    else
        report_problem(points->catalogs->reporter,
                       "%s.%u %s %s, so that catalog is probably from another build", name,
                       point->number,
                       problem == PROBLEM_MISFIT ? "has a record that does not fit its template in"
                                                 : "is not in",
                       fit->chosen.path);
}
