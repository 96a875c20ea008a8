/* Reads a binary catalog back into the model, through libtdf. Strings stay in the source. */
#include "base/text.h"
#include "front/front.h"

typedef struct Reader {
    Arena *arena;
    Location location;
} Reader;

static Name name_of(const Reader *reader, const char *text)
{
    return (Name){text, reader->location};
}

static const Annotations *read_annotations(const Reader *reader, const TdfField *stored)
{
    Annotations *annotations = ARENA_NEW(reader->arena, Annotations, 1);
    annotations->label = tdf_field_label(stored);
    annotations->description = tdf_field_description(stored);
    annotations->type_name = tdf_field_type_name(stored);
    annotations->relation = tdf_field_relation(stored);
    const TdfConstant *constant;
    for (uint32_t i = 0; (constant = tdf_field_constant(stored, i)); i++)
        *ARRAY_ADD(reader->arena, &annotations->constants) =
            (Constant){name_of(reader, tdf_constant_name(constant)), tdf_constant_value(constant)};
    return annotations;
}

/* Returns false if the stored fields disagree with the template. */
static bool read_fields(const Reader *reader, Tracepoint *tracepoint, const TdfTracepoint *stored)
{
    uint32_t count = tdf_tracepoint_field_count(stored);
    if (tracepoint->template.text) {
        tracepoint->broken = !tracepoint_add_template_fields(reader->arena, tracepoint);
        if (tracepoint->fields.count != count)
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const TdfField *from = tdf_tracepoint_field(stored, i);
        Name name = name_of(reader, tdf_field_name(from));
        if (tracepoint->template.text) {
            tracepoint->fields.items[i].name = name;
            continue;
        }
        Field *field = tracepoint_add_field(reader->arena, tracepoint, name, tdf_field_type(from));
        field->unit = tdf_field_unit(from);
        field->flags = tdf_field_flags(from);
        field->member_count = tdf_field_member_count(from);
        field->annotations = read_annotations(reader, from);
    }
    return true;
}

static bool read_tracepoint(const Reader *reader, Module *module, const TdfTracepoint *stored)
{
    Tracepoint *tracepoint =
        module_add_tracepoint(reader->arena, module, name_of(reader, tdf_tracepoint_name(stored)),
                              tdf_tracepoint_kind(stored));
    tracepoint->flags = tdf_tracepoint_flags(stored);
    tracepoint->level = tdf_tracepoint_level(stored);
    tracepoint->overhead = tdf_tracepoint_overhead(stored);
    tracepoint->template = name_of(reader, tdf_tracepoint_template(stored));
    tracepoint->condition = name_of(reader, tdf_tracepoint_condition(stored));
    tracepoint->label = tdf_tracepoint_label(stored);
    tracepoint->description = tdf_tracepoint_description(stored);
    const char *group;
    for (uint32_t i = 0; (group = tdf_tracepoint_group(stored, i)); i++)
        *ARRAY_ADD(reader->arena, &tracepoint->groups) = name_of(reader, group);
    return read_fields(reader, tracepoint, stored);
}

/* What the other front ends guarantee by construction, and the emitters rely on. */
static bool is_coherent(const Module *module, const Tracepoint *tracepoint)
{
    const char *template = tracepoint->template.text;
    if (module->flags & TDF_MODULE_EVENTS)
        return !template && !tracepoint->condition.text && tracepoint->kind == TDF_KIND_EVENT;
    if (module->flags & TDF_MODULE_FROM_TEXT)
        return template || tracepoint->fields.count == 0;
    if (tracepoint->kind == TDF_KIND_ASSERT)
        return same_text(template, ASSERTION_TEMPLATE);
    return !tracepoint->broken && !tracepoint->condition.text &&
           (template || tracepoint->fields.count == 0);
}

static Module *read_module(const Reader *reader, const TdfModule *stored)
{
    Module *module = module_new(reader->arena, reader->location.source, ORIGIN_BINARY_CATALOG);
    module->name.text = tdf_module_name(stored);
    module->catalog_name.text = tdf_module_catalog_name(stored);
    module->flags = tdf_module_flags(stored);
    const char *submodule;
    for (uint32_t i = 0; (submodule = tdf_module_submodule(stored, i)); i++)
        *ARRAY_ADD(reader->arena, &module->submodules) = name_of(reader, submodule);
    const TdfTracepoint *tracepoint;
    for (uint32_t i = 0; (tracepoint = tdf_module_tracepoint(stored, i)); i++)
        if (!read_tracepoint(reader, module, tracepoint) ||
            !is_coherent(module, &module->tracepoints.items[i]))
            return NULL;
    return module;
}

void read_binary_catalog(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    Reader reader = {diagnostics->arena, whole_file(source)};
    TdfCatalog *catalog;
    TdfStatus status = tdf_catalog_open_memory(source->text, source->size, &catalog);
    for (uint32_t i = 0; status == TDF_OK && i < tdf_catalog_module_count(catalog); i++) {
        Module *module = read_module(&reader, tdf_catalog_module(catalog, i));
        if (module)
            *ARRAY_ADD(reader.arena, modules) = module;
        else
            status = TDF_ERROR_DAMAGED;
    }
    if (status != TDF_OK)
        diagnose(diagnostics, CHECK_BAD_CATALOG, reader.location, "%s", tdf_status_text(status));
    tdf_catalog_close(catalog);
}
