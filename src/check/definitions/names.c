/* The checks of names: that each can serve, and that no two are the same, as typed or in C. */
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "model/c_names.h"
#include "model/signature.h"

static void report_duplicate(Name again, Name first, const char *advice, Diagnostics *diagnostics)
{
    add_note(diagnose(diagnostics, CHECK_DUPLICATE_NAME, again.location,
                      "'%s' is already defined; %s", again.text, advice),
             first.location, "first defined here");
}

static void check_type_names(const Field *field, Diagnostics *diagnostics)
{
    const Annotations *annotations = field->annotations;
    if (annotations->type_name)
        require_identifier((Name){annotations->type_name, field->name.location}, "a type",
                           diagnostics);
    for (size_t i = 0; i < annotations->constants.count; i++)
        require_identifier(annotations->constants.items[i].name, "a constant", diagnostics);
}

static void check_field_names(const Field *fields, size_t count, Diagnostics *diagnostics)
{
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        require_identifier(fields[i].name, "a field", diagnostics);
        for (size_t earlier = 0; earlier < i; earlier += 1 + fields[earlier].member_count) {
            if (same_text(fields[earlier].name.text, fields[i].name.text)) {
                report_duplicate(fields[i].name, fields[earlier].name, "rename one", diagnostics);
                break;
            }
        }
        check_field_names(fields + i + 1, fields[i].member_count, diagnostics);
    }
}

static void check_header_names(const Module *module, Diagnostics *diagnostics)
{
    require_identifier(module->name, "a module", diagnostics);
    for (size_t i = 0; i < module->submodules.count; i++) {
        Name submodule = module->submodules.items[i];
        require_identifier(submodule, "a submodule", diagnostics);
        if (same_text(submodule.text, module->name.text))
            diagnose(diagnostics, CHECK_BAD_NAME, submodule.location,
                     "a module cannot be its own submodule; remove it from the list");
    }
    const char *catalog = module->catalog_name.text;
    if (!*catalog || *catalog == '.' || *catalog == '-' || strpbrk(catalog, "/\\\r\n"))
        diagnose(diagnostics, CHECK_BAD_NAME, module->catalog_name.location,
                 "'%s' cannot name a catalog; give a plain file name, without a directory",
                 catalog);
}

/* Event E comes with functions such as M_E_begin, which an event E_begin would collide with. */
static void check_event_names(const Module *module, const Map *events, Diagnostics *diagnostics)
{
    static const char *const suffixes[] = {"_is_enabled", "_begin", "_should_commit", "_commit",
                                           "_commit_at",  "_emit",  "_emit_at"};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        Name name = module->tracepoints.items[i].name;
        for (size_t s = 0; s < COUNT_OF(suffixes); s++) {
            size_t stem = strlen(name.text) - strlen(suffixes[s]);
            if (stem >= strlen(name.text) || !same_text(name.text + stem, suffixes[s]))
                continue;
            const Tracepoint *other = map_find(events, name.text, stem);
            if (other)
                report_duplicate(name, other->name,
                                 "it names a function of another event, so rename one",
                                 diagnostics);
        }
    }
}

void check_names(const Module *module, Diagnostics *diagnostics)
{
    check_header_names(module, diagnostics);
    /* A text catalog does not say which tracepoints are obsolete, so names may repeat in it. */
    bool may_repeat = module->flags & TDF_MODULE_FROM_TEXT;
    bool names_macros = !may_repeat && !(module->flags & TDF_MODULE_EVENTS);
    Arena scratch = {0};
    Map live = {.arena = &scratch};
    map_reserve(&live, may_repeat ? 0 : module->tracepoints.count);
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        Name name = tracepoint->name;
        require_identifier(name, "a tracepoint", diagnostics);
        check_field_names(tracepoint->fields.items, tracepoint->fields.count, diagnostics);
        /* Declared types were checked where they were read, once for all their uses. */
        for (size_t f = 0; f < tracepoint->fields.count && !module->declared_types.count; f++)
            check_type_names(&tracepoint->fields.items[f], diagnostics);
        if (tracepoint->groups.count > MAX_GROUPS)
            diagnose(diagnostics, CHECK_LIMIT, name.location,
                     "the tracepoint is past the limit of %d groups", MAX_GROUPS);
        if (may_repeat || !is_live(tracepoint))
            continue;
        if (names_macros && is_reserved_in_c(name.text))
            diagnose(diagnostics, CHECK_BAD_NAME, name.location,
                     "'%s' is reserved in C or C++, so it cannot name a macro; add a prefix "
                     "such as Trc_",
                     name.text);
        const Tracepoint *first = map_add(&live, name.text, tracepoint);
        if (first)
            report_duplicate(name, first->name,
                             names_macros ? "rename one, or mark the first Obsolete" : "rename one",
                             diagnostics);
    }
    if (module->flags & TDF_MODULE_EVENTS)
        check_event_names(module, &live, diagnostics);
    arena_free(&scratch);
}

/* The names that a module's header defines, each with the Name that it comes from. */
typedef struct HeaderNames {
    Map defined;
    Diagnostics *diagnostics;
} HeaderNames;

static void define(HeaderNames *names, const char *in_c, const Name *origin, const char *role)
{
    const Name *first = map_add(&names->defined, in_c, origin);
    /* Tracepoints of one name have been reported as such. */
    if (first && (!same_text(first->text, origin->text) || same_text(role, "constant")))
        add_note(diagnose(names->diagnostics, CHECK_DUPLICATE_NAME, origin->location,
                          "the %s '%s' and '%s' would both define '%s' in the header; rename one",
                          role, origin->text, first->text, in_c),
                 first->location, "the other one");
}

static void define_span_macros(HeaderNames *names, const Module *module)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *span = &module->tracepoints.items[i];
        if (span->kind != TDF_KIND_SPAN || !is_live(span))
            continue;
        for (Macro macro = MACRO_BEGIN; macro < MACRO_COUNT; macro++)
            define(names,
                   arena_format(names->defined.arena, "%s%s", span->name.text, macro_suffix(macro)),
                   &span->name, "span");
    }
}

static void define_constants(HeaderNames *names, const Module *module)
{
    Arena *arena = names->defined.arena;
    TypeList types = module_types(module, arena);
    for (size_t t = 0; t < types.count; t++) {
        const Annotations *type = types.items[t];
        /* A name past the limit has been reported, and each constant would copy it. */
        if (strlen(module->name.text) > MAX_NAME_LENGTH ||
            strlen(type->type_name) > MAX_NAME_LENGTH)
            continue;
        for (size_t i = 0; i < type->constants.count; i++) {
            const Name *name = &type->constants.items[i].name;
            define(names,
                   arena_format(arena, "%s_%s_%s", module->name.text, type->type_name, name->text),
                   name, "constant");
        }
    }
}

void check_generated_names(const Module *module, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    HeaderNames names = {{.arena = &scratch}, diagnostics};
    define_constants(&names, module);
    define_span_macros(&names, module);
    bool may_collide = names.defined.count && !(module->flags & TDF_MODULE_EVENTS);
    for (size_t i = 0; may_collide && i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (is_live(tracepoint))
            define(&names, tracepoint->name.text, &tracepoint->name, "tracepoint");
    }
    arena_free(&scratch);
}
