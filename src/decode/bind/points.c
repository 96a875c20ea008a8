#include "decode/bind/points.h"

#include "base/digits.h"
#include "base/text.h"

#include <limits.h>

/* OMR's engine ends a thread with this tracepoint of OpenJ9's, and OpenJ9 has free-form ones. */
enum { END_OF_THREAD = 262 };
#define APPLICATION_MODULE "ApplicationTrace"

void points_init(Points *points, Arena *arena, Catalogs *catalogs, const char *selection)
{
    *points = (Points){.arena = arena,
                       .catalogs = catalogs,
                       .selection = selection,
                       .bindings = {.arena = arena},
                       .by_place = {.arena = arena}};
}

void points_free(Points *points)
{
    for (size_t i = 0; i < points->all.count; i++)
        tdf_message_free(points->all.items[i]->message);
}

/* A submodule is written differently under each container, but is one module. */
static Binding *binding_of(Points *points, const TraceModule *module)
{
    const char *key =
        module->count ? arena_format(points->arena, "%p", (const void *)module) : module->name;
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
    map_add(&points->bindings, key, binding);
    return binding;
}

Subject point_subject(const Point *point, Arena *arena)
{
    Subject subject = {point->module->name, point->number, point->name, "", 0};
    if (point->is_built_in)
        return (Subject){point->module->name, point->number, "", "", UINT_MAX};
    if (!point->tracepoint)
        return subject;
    Buffer groups = {0};
    buffer_add_string(&groups, tdf__kind(point->kind)->group);
    const char *group;
    for (uint32_t i = 0; (group = tdf_tracepoint_group(point->tracepoint, i)); i++)
        buffer_format(&groups, ",%s", group);
    subject.groups = buffer_finish(&groups, arena);
    subject.level = tdf_tracepoint_level(point->tracepoint);
    return subject;
}

static void define(Point *point)
{
    const TraceModule *module = point->module;
    const TdfModule *stored = point->binding->fit.chosen.module;
    const TdfTracepoint *tracepoint = stored ? tdf_module_tracepoint(stored, point->number) : NULL;
    if (!tracepoint) {
        bool ends_thread = same_text(module->name, "dg") && point->number == END_OF_THREAD;
        point->is_built_in =
            !module->count && (ends_thread || same_text(module->name, APPLICATION_MODULE));
        point->kind = ends_thread ? TDF_KIND_DEBUG : TDF_KIND_EVENT;
        return;
    }
    tdf_message_new(tracepoint, &point->message);
    tdf_message_set_tick_rate(must_have(point->message), 1e9 / module->trace->clock.ns_per_tick);
    point->tracepoint = tracepoint;
    point->name = tdf_tracepoint_name(tracepoint);
    point->kind = tdf_tracepoint_kind(tracepoint);
    point->flags = tdf_tracepoint_flags(tracepoint);
}

Point *points_look_up(Points *points, const TraceModule *module, uint32_t number)
{
    uint64_t place[] = {(uintptr_t)module, number};
    Point *point = map_find(&points->by_place, place, sizeof place);
    if (point)
        return point;
    point = ARENA_NEW(points->arena, Point, 1);
    *point = (Point){.module = module,
                     .number = number,
                     .binding = binding_of(points, module),
                     .selected = {.on = true}};
    define(point);
    if (points->selection) {
        Subject subject = point_subject(point, points->arena);
        point->selected = tdfrt__apply_selection(points->selection, &subject, false);
    }
    *map_slot(&points->by_place, place, sizeof place) = point;
    return *ARRAY_ADD(points->arena, &points->all) = point;
}

Problem point_read(Point *point, const Record *record)
{
    if (!point->message) {
        if (point->is_built_in)
            return PROBLEM_NONE;
        return point->binding->fit.chosen.module ? PROBLEM_NO_TRACEPOINT : PROBLEM_NO_CATALOG;
    }
    unsigned encoding = point->module->trace->encoding;
    TdfStatus status = tdf_message_read(point->message, encoding, record->bytes, record->size);
    if (status == TDF_OK)
        return PROBLEM_NONE;
    if (status == TDF_ERROR_TEMPLATE)
        return PROBLEM_TEMPLATE;
    /* OMR records no arguments for a tracepoint that is switched on as "minimal". */
    return record->size == 0 && !(encoding & TDF_ENCODING_NATIVE) ? PROBLEM_NONE : PROBLEM_MISFIT;
}

void points_report(Points *points, const Point *point, Problem problem)
{
    const Fit *fit = &point->binding->fit;
    const char *name = point->module->name;
    points->incomplete = true;
    if (point->binding->reported)
        return;
    point->binding->reported = true;
    if (problem == PROBLEM_NO_CATALOG && fit->misfit)
        report_problem(points->catalogs->reporter,
                       "module '%s' in %s is from another build and does not fit the trace, so its "
                       "records are shown in hex; give the right catalog with --catalog",
                       name, fit->misfit);
    else if (problem == PROBLEM_NO_CATALOG)
        report_problem(points->catalogs->reporter,
                       "no catalog has module '%s', so its records are shown in hex; give one with "
                       "--catalog or TDF_CATALOG_PATH",
                       name);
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

void add_hex_bytes(Buffer *out, const Record *record, const char *separator)
{
    for (size_t i = 0; i < record->size; i++) {
        char digits[8];
        store_eight_hex_digits(digits, record->bytes[i], 'a');
        buffer_add_string(out, i ? separator : "");
        buffer_add(out, digits + 6, 2);
    }
}

static void add_rendered(Buffer *out, const TdfMessage *message)
{
    enum { USUAL_LENGTH = 256 };
    char *end = buffer_reserve(out, USUAL_LENGTH);
    size_t room = out->capacity - out->length;
    size_t length = tdf_message_text(message, end, room);
    if (length >= room)
        tdf_message_text(message, buffer_reserve(out, length + 1), length + 1);
    out->length += length;
}

void add_message(Buffer *out, const Point *point, const Record *record, Problem problem)
{
    static const char *const reasons[] = {
        [PROBLEM_NO_CATALOG] = "[no catalog fits",
        [PROBLEM_NO_TRACEPOINT] = "[not in the catalog",
        [PROBLEM_MISFIT] = " [does not fit the template",
        [PROBLEM_TEMPLATE] = " [bad template",
    };
    if (point->message)
        add_rendered(out, point->message);
    else if (point->is_built_in && point->kind == TDF_KIND_DEBUG)
        buffer_add_string(out, "end of thread");
    else if (point->is_built_in)
        buffer_add(out, record->bytes, strnlen((const char *)record->bytes, record->size));
    if (problem == PROBLEM_NONE)
        return;
    buffer_add_string(out, reasons[problem]);
    buffer_add_string(out, record->size ? ": " : "");
    add_hex_bytes(out, record, " ");
    buffer_add_char(out, ']');
}
