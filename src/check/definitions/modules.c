/*
 * The checks across modules.
 *
 * Several inputs may hold one module, as a .tdf and the catalog built from it do. The one that
 * holds most is kept, and each other one must agree with it as far as both can say. When merging,
 * the one that is kept also takes over the others' catalogs, whose added sections must not be lost.
 */
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "model/later_version.h"
#include "model/signature.h"

bool same_names(const NameList *a, const NameList *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!same_text(a->items[i].text, b->items[i].text))
            return false;
    return a->count == b->count;
}

static bool same_constants(const ConstantList *a, const ConstantList *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (a->items[i].value != b->items[i].value ||
            !same_text(a->items[i].name.text, b->items[i].name.text))
            return false;
    return a->count == b->count;
}

static bool same_field(const Field *a, const Field *b)
{
    const Annotations *x = a->annotations;
    const Annotations *y = b->annotations;
    return same_text(a->name.text, b->name.text) && a->type == b->type && a->unit == b->unit &&
           a->flags == b->flags && a->member_count == b->member_count &&
           same_text(x->label, y->label) && same_text(x->description, y->description) &&
           same_text(x->type_name, y->type_name) && same_text(x->relation, y->relation) &&
           same_constants(&x->constants, &y->constants);
}

static const char *text_of(const Tracepoint *tracepoint)
{
    return tracepoint->template.text ? tracepoint->template.text : "null";
}

static bool same_in_text(const Tracepoint *a, const Tracepoint *b)
{
    return same_text(a->name.text, b->name.text) && a->kind == b->kind && a->level == b->level &&
           a->overhead == b->overhead && same_text(text_of(a), text_of(b));
}

static bool same_beyond_text(const Tracepoint *a, const Tracepoint *b)
{
    for (size_t i = 0; i < a->fields.count && i < b->fields.count; i++)
        if (!same_field(&a->fields.items[i], &b->fields.items[i]))
            return false;
    return a->fields.count == b->fields.count && a->flags == b->flags &&
           same_names(&a->groups, &b->groups) && same_text(a->condition.text, b->condition.text) &&
           same_text(a->label, b->label) && same_text(a->description, b->description);
}

bool modules_agree(const Module *a, const Module *b)
{
    bool text_only = (a->flags | b->flags) & TDF_MODULE_FROM_TEXT;
    if (!same_text(a->name.text, b->name.text) || a->tracepoints.count != b->tracepoints.count)
        return false;
    for (size_t i = 0; i < a->tracepoints.count; i++) {
        const Tracepoint *x = &a->tracepoints.items[i];
        const Tracepoint *y = &b->tracepoints.items[i];
        if (!same_in_text(x, y) || !(text_only || same_beyond_text(x, y)))
            return false;
    }
    return text_only || (a->flags == b->flags && same_names(&a->submodules, &b->submodules) &&
                         same_text(a->catalog_name.text, b->catalog_name.text));
}

/* How much of a module an input holds. */
typedef enum Fullness {
    FULLNESS_TEXT,
    FULLNESS_BINARY,
    FULLNESS_DEFINITIONS,
    FULLNESS_LATER_VERSION,
} Fullness;

static bool has_trailing_members(const Module *module)
{
    return !same_trailing_members(module->stored, NULL);
}

static Fullness fullness(const Module *module, bool definitions_win)
{
    if (module->flags & TDF_MODULE_FROM_TEXT)
        return FULLNESS_TEXT;
    if (module->origin == ORIGIN_DEFINITIONS)
        return FULLNESS_DEFINITIONS;
    return !definitions_win && has_trailing_members(module) ? FULLNESS_LATER_VERSION
                                                            : FULLNESS_BINARY;
}

/* Whether `b` cannot give way to `a`. */
static bool clash(const Module *a, const Module *b, bool definitions_win)
{
    int definitions = (a->origin == ORIGIN_DEFINITIONS) + (b->origin == ORIGIN_DEFINITIONS);
    /* One file may be named twice, as by itself and through its directory. */
    if (definitions_win && definitions > 0)
        return definitions == 2 &&
               !same_file(a->name.location.source->path, b->name.location.source->path);
    return !modules_agree(a, b) ||
           (has_trailing_members(b) && !same_trailing_members(a->stored, b->stored));
}

static void take_over_catalogs(Module *kept, const Module *dropped, Arena *arena)
{
    for (size_t i = 0; i < dropped->catalogs.count; i++) {
        const StoredCatalog *catalog = dropped->catalogs.items[i];
        const Source *own = kept->name.location.source;
        /* One file may be named twice, and must then still count as a single catalog. */
        if (catalog->added_sections.count && !same_file(own->path, catalog->source->path))
            *ARRAY_ADD(arena, &kept->catalogs) = catalog;
    }
}

static void report_clash(const Module *first, const Module *second, Diagnostics *diagnostics)
{
    const char *path = first->name.location.source->path;
    /* A trace holds both if a plugin was replaced while it ran. */
    if (first->stored && same_text(path, second->name.location.source->path)) {
        diagnose(
            diagnostics, CHECK_DUPLICATE_MODULE, second->name.location,
            "the file holds two versions of module '%s'; give the library or the catalog of one",
            second->name.text);
        return;
    }
    Diagnostic *found =
        diagnose(diagnostics, CHECK_DUPLICATE_MODULE, second->name.location,
                 "module '%s' is also defined in %s; rename one, or leave one file out",
                 second->name.text, path);
    add_note(found, first->name.location, "the other definition");
}

void unite_modules(ModuleList *modules, bool definitions_win, Diagnostics *diagnostics)
{
    /* The fullest come first, so that the outcome does not depend on the order of the files. */
    Map chosen = {.arena = diagnostics->arena};
    for (int wanted = FULLNESS_LATER_VERSION; wanted >= 0; wanted--) {
        for (size_t i = 0; i < modules->count; i++) {
            const Module *module = modules->items[i];
            if ((int)fullness(module, definitions_win) != wanted)
                continue;
            Module *first = map_add(&chosen, module->name.text, module);
            if (first && !definitions_win)
                take_over_catalogs(first, module, diagnostics->arena);
            if (first && clash(first, module, definitions_win))
                report_clash(first, module, diagnostics);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < modules->count; i++)
        if (map_get(&chosen, modules->items[i]->name.text) == modules->items[i])
            modules->items[kept++] = modules->items[i];
    modules->count = kept;
    if (!definitions_win)
        require_joinable(modules, diagnostics);
}

void check_shared_names(const ModuleList *modules, Diagnostics *diagnostics)
{
    Map live = {.arena = diagnostics->arena};
    for (size_t m = 0; modules->count > 1 && m < modules->count; m++) {
        const Module *module = modules->items[m];
        if (module->flags & (TDF_MODULE_EVENTS | TDF_MODULE_FROM_TEXT))
            continue;
        for (size_t i = 0; i < module->tracepoints.count; i++) {
            const Tracepoint *tracepoint = &module->tracepoints.items[i];
            const Tracepoint *first =
                is_live(tracepoint) ? map_add(&live, tracepoint->name.text, tracepoint) : NULL;
            if (!first || (first->number < i && first == &module->tracepoints.items[first->number]))
                continue;
            Diagnostic *found =
                diagnose(diagnostics, CHECK_SHARED_NAME, tracepoint->name.location,
                         "another module defines '%s' too, so no source file can include both "
                         "headers; rename one",
                         tracepoint->name.text);
            add_note(found, first->name.location, "the other definition")->subject =
                tracepoint->name.text;
        }
    }
}
