#include "front/constants.h"

#include "base/map.h"

static int compare_constants(const void *left, const void *right)
{
    const Constant *a = left;
    const Constant *b = right;
    int order = COMPARE(a->value, b->value);
    return order ? order : COMPARE(a->name.location.begin, b->name.location.begin);
}

static void report_twin(Name again, Name first, const char *what, Check check,
                        Diagnostics *diagnostics)
{
    add_note(diagnose(diagnostics, check, again.location,
                      "'%s' has the %s of another constant; change one", again.text, what),
             first.location, "the other constant");
}

static void drop_repeated_names(ConstantList *constants, Check check, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Map names = {.arena = &scratch};
    size_t kept = 0;
    for (size_t i = 0; i < constants->count; i++) {
        Constant constant = constants->items[i];
        const Constant *twin = map_add(&names, constant.name.text, &constants->items[kept]);
        if (twin)
            report_twin(constant.name, twin->name, "name", check, diagnostics);
        else
            constants->items[kept++] = constant;
    }
    constants->count = kept;
    arena_free(&scratch);
}

void settle_constants(ConstantList *constants, Check check, Diagnostics *diagnostics)
{
    drop_repeated_names(constants, check, diagnostics);
    ARRAY_SORT(constants, compare_constants);
    size_t kept = 0;
    for (size_t i = 0; i < constants->count; i++) {
        Constant constant = constants->items[i];
        if (kept && constant.value == constants->items[kept - 1].value)
            report_twin(constant.name, constants->items[kept - 1].name, "value", check,
                        diagnostics);
        else
            constants->items[kept++] = constant;
    }
    constants->count = kept;
}
