/* Binds an expression to a point, and folds away all that does not depend on the record. */
#include "base/text.h"
#include "decode/where/condition.h"

const Condition where_never = {.junction = JUNCTION_ANY};
static const Condition always = {.junction = JUNCTION_ALL};

typedef struct Binder {
    Arena *arena;
    const Point *point;
    bool pairs;              /* so an entry or an exit may have a duration */
    const Comparison *blind; /* one that needed the point's missing catalog, or NULL */
} Binder;

static const Condition *constant(bool holds)
{
    return holds ? &always : &where_never;
}

static const Condition *stored(Binder *binder, Condition condition)
{
    Condition *copy = ARENA_NEW(binder->arena, Condition, 1);
    *copy = condition;
    return copy;
}

static const Condition *bind_argument(Binder *binder, const Comparison *comparison)
{
    const Point *point = binder->point;
    Test test;
    uint32_t field;
    if (point->built_in == BUILT_IN_APPLICATION &&
        same_text(comparison->path, APPLICATION_ARGUMENT))
        return make_topic_test(comparison, &test) ? &where_never
                                                  : stored(binder, (Condition){.test = test});
    if (!point->tracepoint || !find_field(point->tracepoint, comparison->path, &field) ||
        make_field_test(binder->arena, comparison, tdf_tracepoint_field(point->tracepoint, field),
                        point->module->trace->encoding, &test))
        return &where_never;
    test.field = field;
    return stored(binder, (Condition){.test = test});
}

static bool needs_catalog(Topic topic)
{
    return topic == TOPIC_ARGUMENT || topic == TOPIC_NAME || topic == TOPIC_LEVEL ||
           topic == TOPIC_DURATION;
}

static const Condition *bind_comparison(Binder *binder, const Comparison *comparison)
{
    const Point *point = binder->point;
    if (point->problem && needs_catalog(comparison->topic))
        binder->blind = comparison;
    if (comparison->topic == TOPIC_ARGUMENT)
        return bind_argument(binder, comparison);
    Test test;
    if (make_topic_test(comparison, &test))
        return &where_never;
    if (comparison->topic == TOPIC_NAME)
        return constant(point->name && test_text(&test, point->name, strlen(point->name)));
    if (comparison->topic == TOPIC_MODULE)
        return constant(test_text(&test, point->module->name, strlen(point->module->name)));
    if (comparison->topic == TOPIC_LEVEL)
        return constant(point->tracepoint &&
                        test_integer(&test, tdf_tracepoint_level(point->tracepoint), false));
    bool is_paired = binder->pairs && (is_entry_kind(point->kind) || is_exit_kind(point->kind));
    if (comparison->topic == TOPIC_DURATION && !is_timed(point) && !is_paired)
        return &where_never;
    return stored(binder, (Condition){.test = test});
}

static const Condition *bind_node(Binder *binder, const Where *where)
{
    if (where->junction == JUNCTION_NONE)
        return bind_comparison(binder, &where->comparison);
    const Condition *decisive = constant(where->junction == JUNCTION_ANY);
    Condition condition = {.junction = where->junction};
    for (size_t i = 0; i < where->parts.count; i++) {
        const Condition *part = bind_node(binder, where->parts.items[i]);
        if (part != &always && part != &where_never)
            *ARRAY_ADD(binder->arena, &condition.parts) = part;
        else if (where->junction == JUNCTION_NOT)
            return constant(part == &where_never);
        else if (part == decisive)
            return decisive;
    }
    if (condition.parts.count == 0)
        return constant(where->junction == JUNCTION_ALL);
    if (condition.parts.count == 1 && where->junction != JUNCTION_NOT)
        return condition.parts.items[0];
    return stored(binder, condition);
}

const Condition *where_bind(const Where *where, const Point *point, const Points *points)
{
    Binder binder = {points->arena, point, points->defers_where, NULL};
    const Condition *condition = bind_node(&binder, where);
    if (binder.blind && !point->binding->blindness_reported) {
        point->binding->blindness_reported = true;
        report_problem(points->catalogs->reporter,
                       "warning: no catalog describes %s.%u, so %s finds no '%s' in its records",
                       point->module->name, point->number, binder.blind->name_at.option,
                       binder.blind->path);
    }
    return condition == &always ? NULL : condition;
}
