/*
 * Reads a binary catalog back into the model, through libtdf. Strings stay in the source.
 *
 * Every field is taken as it is stored, and then given its specifier if the template has one that
 * suits it. A tracepoint that this release could not have written is marked as broken, and costs
 * nothing else. Each module keeps its stored entry, from which what the model lacks can be copied.
 */
#include "base/text.h"
#include "catalog/layout.h"
#include "front/front.h"
#include "model/later_version.h"

typedef struct BinaryCatalogReader {
    Arena *arena;
    Location location;
    const StoredCatalog *catalog;
} BinaryCatalogReader;

static Name name_of(const BinaryCatalogReader *reader, const char *text)
{
    return (Name){text, reader->location};
}

static const Annotations *read_annotations(const BinaryCatalogReader *reader,
                                           const TdfField *stored)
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

static bool has_annotations(const TdfField *stored)
{
    return tdf_field_label(stored) || tdf_field_description(stored) ||
           tdf_field_type_name(stored) || tdf_field_relation(stored) ||
           tdf_field_constant(stored, 0);
}

static void read_fields(const BinaryCatalogReader *reader, Tracepoint *tracepoint,
                        const TdfTracepoint *stored)
{
    uint32_t count = tdf_tracepoint_field_count(stored);
    ARRAY_RESERVE(reader->arena, &tracepoint->fields, count);
    for (uint32_t i = 0; i < count; i++) {
        const TdfField *from = tdf_tracepoint_field(stored, i);
        Name name = name_of(reader, tdf_field_name(from));
        Field *field = tracepoint_add_field(reader->arena, tracepoint, name, tdf_field_type(from));
        field->unit = tdf_field_unit(from);
        field->flags = tdf_field_flags(from);
        field->member_count = tdf_field_member_count(from);
        if (has_annotations(from))
            field->annotations = read_annotations(reader, from);
    }
}

/* What the other front ends guarantee by construction, and the emitters of code rely on. */
static bool is_coherent(const Module *module, const Tracepoint *tracepoint)
{
    const char *template = tracepoint->template.text;
    if (module->flags & TDF_MODULE_EVENTS)
        return !template && !tracepoint->condition.text && tracepoint->kind == TDF_KIND_EVENT &&
               !has_counted_string(tracepoint);
    if ((tracepoint->kind == TDF_KIND_SPAN) != ((tracepoint->flags & TDF_TRACEPOINT_TIMED) != 0))
        return false;
    if (tracepoint->kind == TDF_KIND_ASSERT && !(module->flags & TDF_MODULE_FROM_TEXT))
        return same_text(template, ASSERTION_TEMPLATE);
    return is_known_kind(tracepoint->kind) && !tracepoint->condition.text &&
           (template || tracepoint->fields.count == 0);
}

static void read_tracepoint(const BinaryCatalogReader *reader, Module *module,
                            const TdfTracepoint *stored)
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
    read_fields(reader, tracepoint, stored);

    bool is_bound = !tracepoint->template.text || tracepoint_bind_template(tracepoint);
    bool is_measurable = has_known_types(tracepoint);
    tracepoint->template_is_bound =
        is_bound && (tracepoint->template.text || tracepoint->fields.count == 0);
    tracepoint->broken = !is_bound || !is_measurable || !is_coherent(module, tracepoint);
    /* The fields of a text catalog stop at the first bad specifier. */
    tracepoint->template_intact =
        is_measurable && (is_bound || !(module->flags & TDF_MODULE_FROM_TEXT));
}

static Module *read_module(const BinaryCatalogReader *reader, const TdfModule *stored)
{
    Module *module = module_new(reader->arena, reader->location.source, ORIGIN_BINARY_CATALOG);
    module->name.text = tdf_module_name(stored);
    module->catalog_name.text = tdf_module_catalog_name(stored);
    module->flags = tdf_module_flags(stored);
    module->stored = stored;
    *ARRAY_ADD(reader->arena, &module->catalogs) = reader->catalog;
    const char *submodule;
    for (uint32_t i = 0; (submodule = tdf_module_submodule(stored, i)); i++)
        *ARRAY_ADD(reader->arena, &module->submodules) = name_of(reader, submodule);
    const TdfTracepoint *tracepoint;
    for (uint32_t i = 0; (tracepoint = tdf_module_tracepoint(stored, i)); i++)
        read_tracepoint(reader, module, tracepoint);
    return module;
}

/* The source must have been validated. */
static const StoredCatalog *read_directory(Arena *arena, Source *source, uint32_t module_count)
{
    StoredCatalog *catalog = ARENA_NEW(arena, StoredCatalog, 1);
    catalog->source = source;
    catalog->version = entry_word(source->text, HEADER_VERSION);
    catalog->module_count = module_count;
    uint64_t added_size = 0;
    for (uint32_t i = 0; i < entry_word(source->text, HEADER_SECTION_COUNT); i++) {
        const char *row = source->text + directory_offset(i);
        if (section_tagged(row) != SECTION_COUNT)
            continue;
        AddedSection section = {entry_word(row, DIRECTORY_TAG), entry_word(row, DIRECTORY_COUNT),
                                entry_word(row, DIRECTORY_ENTRY_SIZE),
                                source->text + entry_word(row, DIRECTORY_OFFSET)};
        *ARRAY_ADD(arena, &catalog->added_sections) = section;
        added_size += (uint64_t)section.count * section.entry_size;
        catalog->is_pinned |= row[0] >= 'a' && row[0] <= 'z';
    }
    /* Then they overlap, which copies of them would not, and the copies could be of any size. */
    catalog->is_pinned |= added_size > source->size;
    return catalog;
}

void read_binary_catalog(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    TdfCatalog *catalog;
    TdfStatus status = tdf_catalog_open_memory(source->text, source->size, &catalog);
    if (status != TDF_OK) {
        diagnose(diagnostics, CHECK_BAD_CATALOG, whole_file(source), "%s", tdf_status_text(status));
        return;
    }
    Arena *arena = diagnostics->arena;
    uint32_t count = tdf_catalog_module_count(catalog);
    BinaryCatalogReader reader = {arena, whole_file(source), read_directory(arena, source, count)};
    for (uint32_t i = 0; i < count; i++)
        *ARRAY_ADD(arena, modules) = read_module(&reader, tdf_catalog_module(catalog, i));
    tdf_catalog_close(catalog);
}
