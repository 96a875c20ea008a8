/* Writes the binary catalog that catalog/layout.h describes. */
#include "base/hash.h"
#include "catalog/layout.h"
#include "emit/emit.h"
#include "model/signature.h"

/* The catalog is laid out twice: once to measure the sections, and once to fill them. */
typedef struct Writer {
    uint8_t *bytes; /* NULL while measuring */
    uint64_t next[SECTION_COUNT];
} Writer;

/* An entry, by its offset in the file. */
typedef uint64_t Entry;

static void put_word(const Writer *writer, Entry entry, size_t word, uint64_t value)
{
    if (writer->bytes)
        store_integer(writer->bytes + entry + word * WORD_SIZE, WORD_SIZE, value, false);
}

static void put_long(const Writer *writer, Entry entry, size_t word, uint64_t value)
{
    put_word(writer, entry, word, value);
    put_word(writer, entry, word + 1, value >> 32);
}

static Entry add_entry(Writer *writer, Section section)
{
    Entry entry = writer->next[section];
    writer->next[section] += section_layout(section).entry_size;
    put_word(writer, entry, ENTRY_SIZE, section_layout(section).entry_size);
    return entry;
}

static void put_string(Writer *writer, Entry entry, size_t word, const char *text)
{
    if (!text)
        return;
    size_t size = strlen(text) + 1;
    put_word(writer, entry, word, writer->next[SECTION_STRINGS] - entry);
    if (writer->bytes)
        memcpy(writer->bytes + writer->next[SECTION_STRINGS], text, size);
    writer->next[SECTION_STRINGS] += size;
}

/* Points at the next `count` entries of a section. */
static void put_list(const Writer *writer, Entry entry, size_t word, Section section, size_t count)
{
    put_word(writer, entry, word, count ? writer->next[section] - entry : 0);
    put_word(writer, entry, word + 1, count);
}

static void put_names(Writer *writer, Entry entry, size_t word, const NameList *names)
{
    put_list(writer, entry, word, SECTION_NAMES, names->count);
    for (size_t i = 0; i < names->count; i++)
        put_string(writer, add_entry(writer, SECTION_NAMES), NAME_TEXT, names->items[i].text);
}

static void add_field(Writer *writer, const Field *field)
{
    const Annotations *annotations = field->annotations;
    Entry entry = add_entry(writer, SECTION_FIELDS);
    put_word(writer, entry, FIELD_FLAGS, field->flags);
    put_word(writer, entry, FIELD_TYPE, field->type);
    put_word(writer, entry, FIELD_UNIT, field->unit);
    put_word(writer, entry, FIELD_MEMBER_COUNT, field->member_count);
    put_string(writer, entry, FIELD_NAME, field->name.text);
    put_string(writer, entry, FIELD_LABEL, annotations->label);
    put_string(writer, entry, FIELD_DESCRIPTION, annotations->description);
    put_string(writer, entry, FIELD_TYPE_NAME, annotations->type_name);
    put_string(writer, entry, FIELD_RELATION, annotations->relation);
    put_list(writer, entry, FIELD_CONSTANTS, SECTION_CONSTANTS, annotations->constants.count);
    for (size_t i = 0; i < annotations->constants.count; i++) {
        Entry constant = add_entry(writer, SECTION_CONSTANTS);
        put_string(writer, constant, CONSTANT_NAME, annotations->constants.items[i].name.text);
        put_long(writer, constant, CONSTANT_VALUE, (uint64_t)annotations->constants.items[i].value);
    }
}

static void add_tracepoint(Writer *writer, const Tracepoint *tracepoint, uint64_t fingerprint)
{
    Entry entry = add_entry(writer, SECTION_TRACEPOINTS);
    put_word(writer, entry, TRACEPOINT_FLAGS, tracepoint->flags);
    put_word(writer, entry, TRACEPOINT_NUMBER, tracepoint->number);
    put_word(writer, entry, TRACEPOINT_KIND, tracepoint->kind);
    put_word(writer, entry, TRACEPOINT_LEVEL, tracepoint->level);
    put_word(writer, entry, TRACEPOINT_OVERHEAD, tracepoint->overhead);
    put_string(writer, entry, TRACEPOINT_NAME, tracepoint->name.text);
    put_string(writer, entry, TRACEPOINT_TEMPLATE, tracepoint->template.text);
    put_string(writer, entry, TRACEPOINT_CONDITION, tracepoint->condition.text);
    put_string(writer, entry, TRACEPOINT_LABEL, tracepoint->label);
    put_string(writer, entry, TRACEPOINT_DESCRIPTION, tracepoint->description);
    put_names(writer, entry, TRACEPOINT_GROUPS, &tracepoint->groups);
    put_long(writer, entry, TRACEPOINT_FINGERPRINT, fingerprint);
    put_list(writer, entry, TRACEPOINT_FIELDS, SECTION_FIELDS, tracepoint->fields.count);
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        add_field(writer, &tracepoint->fields.items[i]);
}

static void add_module(Writer *writer, const Module *module)
{
    Entry entry = add_entry(writer, SECTION_MODULES);
    put_word(writer, entry, MODULE_FLAGS, module->flags);
    put_string(writer, entry, MODULE_NAME, module->name.text);
    put_string(writer, entry, MODULE_CATALOG_NAME, module->catalog_name.text);
    put_names(writer, entry, MODULE_SUBMODULES, &module->submodules);
    put_list(writer, entry, MODULE_TRACEPOINTS, SECTION_TRACEPOINTS, module->tracepoints.count);
    uint64_t fingerprint = fingerprint_start(module);
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        fingerprint = fingerprint_add(fingerprint, &module->tracepoints.items[i]);
        add_tracepoint(writer, &module->tracepoints.items[i], fingerprint);
    }
}

void emit_binary_catalog(const ModuleList *modules, Buffer *out)
{
    Writer sizes = {0};
    for (size_t i = 0; i < modules->count; i++)
        add_module(&sizes, modules->items[i]);

    Writer writer = {0};
    uint64_t size = (uint64_t)(HEADER_WORDS + SECTION_COUNT * DIRECTORY_WORDS) * WORD_SIZE;
    for (Section section = 0; section < SECTION_COUNT; section++) {
        writer.next[section] = size;
        size += sizes.next[section];
    }
    if (size > UINT32_MAX)
        return;
    buffer_repeat(out, 0, size);
    writer.bytes = (uint8_t *)out->data + out->length - size;

    memcpy(writer.bytes, CATALOG_MAGIC, CATALOG_MAGIC_SIZE);
    put_word(&writer, 0, HEADER_VERSION, CATALOG_VERSION);
    put_word(&writer, 0, HEADER_OLDEST_READER, CATALOG_VERSION);
    put_word(&writer, 0, HEADER_FILE_SIZE, size);
    put_word(&writer, 0, HEADER_SECTION_COUNT, SECTION_COUNT);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        SectionLayout layout = section_layout(section);
        Entry entry = (Entry)(HEADER_WORDS + section * DIRECTORY_WORDS) * WORD_SIZE;
        put_word(&writer, entry, DIRECTORY_TAG, load_u32(layout.tag, false));
        put_word(&writer, entry, DIRECTORY_OFFSET, writer.next[section]);
        put_word(&writer, entry, DIRECTORY_COUNT, sizes.next[section] / layout.entry_size);
        put_word(&writer, entry, DIRECTORY_ENTRY_SIZE, layout.entry_size);
    }
    for (size_t i = 0; i < modules->count; i++)
        add_module(&writer, modules->items[i]);
    put_long(&writer, CATALOG_CHECKSUM_OFFSET, 0,
             XXH64(writer.bytes + CATALOG_CHECKED_FROM, size - CATALOG_CHECKED_FROM, 0));
}
