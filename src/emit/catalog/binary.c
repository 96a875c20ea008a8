/*
 * Writes the binary catalog that catalog/layout.h describes.
 *
 * The modules are walked three times: to find each section's longest entry, to measure the
 * sections, and to fill them. Every section has a cursor, so the entries of a list come out side by
 * side, and a distance is a cursor less the offset of the entry that refers to it.
 *
 * A module that came from a binary catalog is not written from the model, which lacks what a later
 * version has added. Its entries are copied, padded with zeros, and given new distances. Added
 * sections follow the known ones as they are.
 */
#include "base/hash.h"
#include "base/map.h"
#include "catalog/layout.h"
#include "emit/emit.h"
#include "model/later_version.h"
#include "model/signature.h"

typedef struct CatalogBuilder {
    uint8_t *bytes; /* NULL while measuring */
    uint64_t next[SECTION_COUNT];
    uint32_t entry_sizes[SECTION_COUNT];
    uint32_t version;
    ARRAY_OF(const AddedSection *) added_sections;
} CatalogBuilder;

/* An entry, by its offset in the file. */
typedef uint64_t EntryOffset;

static void put_word(const CatalogBuilder *builder, EntryOffset entry, size_t word, uint64_t value)
{
    if (builder->bytes)
        store_integer(builder->bytes + entry + word * WORD_SIZE, WORD_SIZE, value, false);
}

static void put_long(const CatalogBuilder *builder, EntryOffset entry, size_t word, uint64_t value)
{
    put_word(builder, entry, word, value);
    put_word(builder, entry, word + 1, value >> 32);
}

static EntryOffset add_entry(CatalogBuilder *builder, Section section)
{
    EntryOffset entry = builder->next[section];
    builder->next[section] += builder->entry_sizes[section];
    put_word(builder, entry, ENTRY_SIZE, builder->entry_sizes[section]);
    return entry;
}

static void put_string(CatalogBuilder *builder, EntryOffset entry, size_t word, const char *text)
{
    if (!text)
        return;
    size_t size = strlen(text) + 1;
    put_word(builder, entry, word, builder->next[SECTION_STRINGS] - entry);
    if (builder->bytes)
        memcpy(builder->bytes + builder->next[SECTION_STRINGS], text, size);
    builder->next[SECTION_STRINGS] += size;
}

/* Points at the next `count` entries of a section. */
static void put_list(const CatalogBuilder *builder, EntryOffset entry, size_t word, Section section,
                     size_t count)
{
    put_word(builder, entry, word, count ? builder->next[section] - entry : 0);
    put_word(builder, entry, word + 1, count);
}

static void put_names(CatalogBuilder *builder, EntryOffset entry, size_t word,
                      const NameList *names)
{
    put_list(builder, entry, word, SECTION_NAMES, names->count);
    for (size_t i = 0; i < names->count; i++)
        put_string(builder, add_entry(builder, SECTION_NAMES), NAME_TEXT, names->items[i].text);
}

static void add_field(CatalogBuilder *builder, const Field *field)
{
    const Annotations *annotations = field->annotations;
    EntryOffset entry = add_entry(builder, SECTION_FIELDS);
    put_word(builder, entry, FIELD_FLAGS, field->flags);
    put_word(builder, entry, FIELD_TYPE, field->type);
    put_word(builder, entry, FIELD_UNIT, field->unit);
    put_word(builder, entry, FIELD_MEMBER_COUNT, field->member_count);
    put_string(builder, entry, FIELD_NAME, field->name.text);
    put_string(builder, entry, FIELD_LABEL, annotations->label);
    put_string(builder, entry, FIELD_DESCRIPTION, annotations->description);
    put_string(builder, entry, FIELD_TYPE_NAME, annotations->type_name);
    put_string(builder, entry, FIELD_RELATION, annotations->relation);
    put_list(builder, entry, FIELD_CONSTANTS, SECTION_CONSTANTS, annotations->constants.count);
    for (size_t i = 0; i < annotations->constants.count; i++) {
        EntryOffset constant = add_entry(builder, SECTION_CONSTANTS);
        put_string(builder, constant, CONSTANT_NAME, annotations->constants.items[i].name.text);
        put_long(builder, constant, CONSTANT_VALUE,
                 (uint64_t)annotations->constants.items[i].value);
    }
}

static void add_tracepoint(CatalogBuilder *builder, const Tracepoint *tracepoint,
                           uint64_t fingerprint)
{
    EntryOffset entry = add_entry(builder, SECTION_TRACEPOINTS);
    put_word(builder, entry, TRACEPOINT_FLAGS, tracepoint->flags);
    put_word(builder, entry, TRACEPOINT_NUMBER, tracepoint->number);
    put_word(builder, entry, TRACEPOINT_KIND, tracepoint->kind);
    put_word(builder, entry, TRACEPOINT_LEVEL, tracepoint->level);
    put_word(builder, entry, TRACEPOINT_OVERHEAD, tracepoint->overhead);
    put_string(builder, entry, TRACEPOINT_NAME, tracepoint->name.text);
    put_string(builder, entry, TRACEPOINT_TEMPLATE, tracepoint->template.text);
    put_string(builder, entry, TRACEPOINT_CONDITION, tracepoint->condition.text);
    put_string(builder, entry, TRACEPOINT_LABEL, tracepoint->label);
    put_string(builder, entry, TRACEPOINT_DESCRIPTION, tracepoint->description);
    put_names(builder, entry, TRACEPOINT_GROUPS, &tracepoint->groups);
    put_long(builder, entry, TRACEPOINT_FINGERPRINT, fingerprint);
    put_list(builder, entry, TRACEPOINT_FIELDS, SECTION_FIELDS, tracepoint->fields.count);
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        add_field(builder, &tracepoint->fields.items[i]);
}

static void copy_entry(CatalogBuilder *builder, Section section, const void *stored)
{
    uint32_t size = entry_word(stored, ENTRY_SIZE);
    if (size > builder->entry_sizes[section])
        builder->entry_sizes[section] = size;
    EntryOffset entry = add_entry(builder, section);
    if (builder->bytes)
        memcpy(builder->bytes + entry + WORD_SIZE, (const uint8_t *)stored + WORD_SIZE,
               size - WORD_SIZE);

    SectionLayout layout = section_layout(section);
    for (size_t word = layout.first_string; word <= layout.last_string; word++)
        put_string(builder, entry, word, entry_string(stored, word));
    for (size_t n = 0; n < MOST_LISTS && layout.lists[n].word; n++) {
        ListLayout list = layout.lists[n];
        uint32_t count = entry_word(stored, list.word + 1);
        put_list(builder, entry, list.word, list.section, count);
        for (uint32_t i = 0; i < count; i++)
            copy_entry(builder, list.section, entry_item(stored, list.word, i));
    }
}

static void add_module(CatalogBuilder *builder, const Module *module)
{
    EntryOffset entry = add_entry(builder, SECTION_MODULES);
    put_word(builder, entry, MODULE_FLAGS, module->flags);
    put_string(builder, entry, MODULE_NAME, module->name.text);
    put_string(builder, entry, MODULE_CATALOG_NAME, module->catalog_name.text);
    put_names(builder, entry, MODULE_SUBMODULES, &module->submodules);
    put_list(builder, entry, MODULE_TRACEPOINTS, SECTION_TRACEPOINTS, module->tracepoints.count);
    uint64_t fingerprint = fingerprint_start(module);
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        fingerprint = fingerprint_add(fingerprint, &module->tracepoints.items[i]);
        add_tracepoint(builder, &module->tracepoints.items[i], fingerprint);
    }
}

/* The cursors start from wherever they are. */
static void add_modules(CatalogBuilder *builder, const ModuleList *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        if (modules->items[i]->stored)
            copy_entry(builder, SECTION_MODULES, modules->items[i]->stored);
        else
            add_module(builder, modules->items[i]);
    }
}

static size_t size_of(const AddedSection *section)
{
    return (size_t)section->count * section->entry_size;
}

/* Takes the latest version, and each added section once, however many catalogs have it. */
static void gather_additions(CatalogBuilder *builder, const ModuleList *modules, Arena *arena)
{
    Map seen_catalogs = {.arena = arena};
    Map seen_sections = {.arena = arena};
    Buffer key = {0};
    for (size_t m = 0; m < modules->count; m++) {
        for (size_t c = 0; c < modules->items[m]->catalogs.count; c++) {
            const StoredCatalog *catalog = modules->items[m]->catalogs.items[c];
            uintptr_t address = (uintptr_t)catalog;
            if (!map_mark(&seen_catalogs, &address, sizeof address))
                continue;
            if (catalog->version > builder->version)
                builder->version = catalog->version;
            for (size_t i = 0; i < catalog->added_sections.count; i++) {
                const AddedSection *section = &catalog->added_sections.items[i];
                const uint32_t shape[] = {section->tag, section->count, section->entry_size};
                key.length = 0;
                buffer_add(&key, shape, sizeof shape);
                buffer_add(&key, section->entries, size_of(section));
                if (map_mark(&seen_sections, key.data, key.length))
                    *ARRAY_ADD(arena, &builder->added_sections) = section;
            }
        }
    }
    buffer_free(&key);
}

/* Leaves each cursor at the size of its section, and returns the size of the file. */
static uint64_t measure(CatalogBuilder *builder, const ModuleList *modules)
{
    for (Section section = 0; section < SECTION_COUNT; section++)
        builder->entry_sizes[section] = section_layout(section).entry_size;
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i]->stored)
            copy_entry(builder, SECTION_MODULES, modules->items[i]->stored);
    memset(builder->next, 0, sizeof builder->next);
    add_modules(builder, modules);

    uint64_t size = directory_offset(SECTION_COUNT + builder->added_sections.count);
    for (Section section = 0; section < SECTION_COUNT; section++)
        size += builder->next[section];
    for (size_t i = 0; i < builder->added_sections.count; i++)
        size += size_of(builder->added_sections.items[i]);
    return size;
}

static void put_directory_row(const CatalogBuilder *builder, size_t row, uint32_t tag,
                              uint64_t offset, uint64_t count, uint32_t entry_size)
{
    put_word(builder, directory_offset(row), DIRECTORY_TAG, tag);
    put_word(builder, directory_offset(row), DIRECTORY_OFFSET, offset);
    put_word(builder, directory_offset(row), DIRECTORY_COUNT, count);
    put_word(builder, directory_offset(row), DIRECTORY_ENTRY_SIZE, entry_size);
}

/* Moves each cursor from the size of its section to its start, and fills the added sections. */
static void place_sections(CatalogBuilder *builder)
{
    uint64_t offset = directory_offset(SECTION_COUNT + builder->added_sections.count);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        uint64_t size = builder->next[section];
        uint32_t entry_size = builder->entry_sizes[section];
        put_directory_row(builder, section, load_u32(section_layout(section).tag, false), offset,
                          size / entry_size, entry_size);
        builder->next[section] = offset;
        offset += size;
    }
    for (size_t i = 0; i < builder->added_sections.count; i++) {
        const AddedSection *section = builder->added_sections.items[i];
        put_directory_row(builder, SECTION_COUNT + i, section->tag, offset, section->count,
                          section->entry_size);
        memcpy(builder->bytes + offset, section->entries, size_of(section));
        offset += size_of(section);
    }
}

static void fill(CatalogBuilder *builder, const ModuleList *modules, uint64_t size)
{
    memcpy(builder->bytes, CATALOG_MAGIC, CATALOG_MAGIC_SIZE);
    put_word(builder, 0, HEADER_VERSION, builder->version);
    put_word(builder, 0, HEADER_OLDEST_READER, CATALOG_VERSION);
    put_word(builder, 0, HEADER_FILE_SIZE, size);
    put_word(builder, 0, HEADER_SECTION_COUNT, SECTION_COUNT + builder->added_sections.count);
    place_sections(builder);
    add_modules(builder, modules);
    put_long(builder, CATALOG_CHECKSUM_OFFSET, 0,
             XXH64(builder->bytes + CATALOG_CHECKED_FROM, size - CATALOG_CHECKED_FROM, 0));
}

void emit_binary_catalog(const ModuleList *modules, Buffer *out)
{
    const StoredCatalog *sole = sole_catalog(modules);
    if (sole) {
        buffer_add(out, sole->source->text, sole->source->size);
        return;
    }
    Arena scratch = {0};
    CatalogBuilder builder = {.version = CATALOG_VERSION};
    gather_additions(&builder, modules, &scratch);
    uint64_t size = measure(&builder, modules);
    if (size <= UINT32_MAX) {
        buffer_repeat(out, 0, size);
        builder.bytes = (uint8_t *)out->data + out->length - size;
        fill(&builder, modules, size);
    }
    arena_free(&scratch);
}
