/*
 * After the header and the checksum, the directory gives the bounds of each section. Then the tree
 * of modules, tracepoints, fields, constants and names is walked once: each list must lie on entry
 * boundaries in its section, and each string must end within STRS.
 *
 * Only structure is checked. Flags, kinds, types, units, trailing members and other sections may
 * come from a later version, so any value passes, and whoever uses one must bound it.
 */
#include "catalog/validate.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "catalog/layout.h"
#include "catalog/types.h"

typedef struct Validator {
    const uint8_t *bytes;
    size_t size;
    Table tables[SECTION_COUNT];
    /* Entries, or bytes of strings, that references have reached. Nothing is shared, so these
     * stay within their tables, which bounds the work of this and of every later reader. */
    uint64_t reached[SECTION_COUNT];
} Validator;

static bool find_tables(Validator *validator)
{
    const uint8_t *bytes = validator->bytes;
    uint64_t count = entry_word(bytes, HEADER_SECTION_COUNT);
    if ((HEADER_WORDS + count * DIRECTORY_WORDS) * WORD_SIZE > validator->size)
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = bytes + directory_offset(i);
        uint32_t offset = entry_word(entry, DIRECTORY_OFFSET);
        Table table = {NULL, entry_word(entry, DIRECTORY_COUNT),
                       entry_word(entry, DIRECTORY_ENTRY_SIZE)};
        if (offset + (uint64_t)table.count * table.entry_size > validator->size)
            return false;
        table.first = bytes + offset;
        Section section = section_tagged(entry);
        if (section != SECTION_COUNT)
            validator->tables[section] = table;
    }
    for (Section section = 0; section < SECTION_COUNT; section++)
        if (validator->tables[section].entry_size < section_layout(section).entry_size)
            return false;
    return true;
}

/* The index of the entry that a distance leads to, or UINT64_MAX. */
static uint64_t index_of_target(const Table *table, const uint8_t *entry, uint32_t distance)
{
    int64_t offset = (entry - table->first) + (int64_t)distance;
    if (offset < 0 || offset % table->entry_size != 0)
        return UINT64_MAX;
    return (uint64_t)offset / table->entry_size;
}

static bool reach(Validator *validator, Section section, uint64_t count)
{
    validator->reached[section] += count;
    return validator->reached[section] <= validator->tables[section].count;
}

/* Checks the strings in words `first` to `last`, of which the first must be present. */
static bool valid_strings(Validator *validator, const uint8_t *entry, size_t first, size_t last)
{
    const Table *strings = &validator->tables[SECTION_STRINGS];
    for (size_t word = first; word <= last; word++) {
        uint32_t distance = entry_word(entry, word);
        if (distance == 0)
            continue;
        int64_t offset = (entry - strings->first) + (int64_t)distance;
        if (offset < 0 || offset >= strings->count)
            return false;
        const uint8_t *text = strings->first + offset;
        const uint8_t *end = memchr(text, '\0', strings->count - (size_t)offset);
        if (!end || !reach(validator, SECTION_STRINGS, (uint64_t)(end - text) + 1))
            return false;
    }
    return entry_word(entry, first) != 0;
}

typedef bool EntryCheck(Validator *validator, const uint8_t *entry, uint32_t index, uint32_t count);

static bool valid_entries(Validator *validator, const Table *table, EntryCheck *check)
{
    for (uint32_t i = 0; i < table->count; i++) {
        const uint8_t *entry = table->first + (size_t)i * table->entry_size;
        if (entry_word(entry, ENTRY_SIZE) != table->entry_size ||
            !check(validator, entry, i, table->count))
            return false;
    }
    return true;
}

static bool valid_list(Validator *validator, const uint8_t *entry, size_t word, Section section,
                       EntryCheck *check)
{
    const Table *table = &validator->tables[section];
    uint32_t count = entry_word(entry, word + 1);
    if (count == 0)
        return true;
    uint64_t first = index_of_target(table, entry, entry_word(entry, word));
    if (first > table->count || count > table->count - first || !reach(validator, section, count))
        return false;
    Table list = {table->first + first * table->entry_size, count, table->entry_size};
    return valid_entries(validator, &list, check);
}

static bool valid_name(Validator *validator, const uint8_t *entry, uint32_t index, uint32_t count)
{
    (void)index;
    (void)count;
    return valid_strings(validator, entry, NAME_TEXT, NAME_TEXT);
}

/* The entry before this one in its list. */
static const uint8_t *previous(const uint8_t *entry)
{
    return entry - entry_word(entry, ENTRY_SIZE);
}

static bool valid_constant(Validator *validator, const uint8_t *entry, uint32_t index,
                           uint32_t count)
{
    (void)count;
    return valid_strings(validator, entry, CONSTANT_NAME, CONSTANT_NAME) &&
           (index == 0 || (int64_t)entry_long(previous(entry), CONSTANT_VALUE) <
                              (int64_t)entry_long(entry, CONSTANT_VALUE));
}

/* Whether a field and its members end within every struct that holds the field. */
static bool nests_properly(const uint8_t *entry, uint32_t index, uint32_t members)
{
    for (uint32_t back = 1; members && back <= index; back++) {
        entry = previous(entry);
        uint32_t outer = entry_word(entry, FIELD_MEMBER_COUNT);
        if (outer >= back)
            return back + members <= outer;
    }
    return true;
}

static bool valid_field(Validator *validator, const uint8_t *entry, uint32_t index, uint32_t count)
{
    TdfType type = (TdfType)entry_word(entry, FIELD_TYPE);
    uint32_t members = entry_word(entry, FIELD_MEMBER_COUNT);
    bool is_struct = type == TDF_TYPE_STRUCT;
    return (!is_known_type(type) || is_struct == (members > 0)) && members < count - index &&
           nests_properly(entry, index, members) &&
           (!is_struct || entry_word(entry, FIELD_TYPE_NAME)) &&
           valid_strings(validator, entry, FIELD_NAME, FIELD_RELATION) &&
           valid_list(validator, entry, FIELD_CONSTANTS, SECTION_CONSTANTS, valid_constant);
}

static bool valid_tracepoint(Validator *validator, const uint8_t *entry, uint32_t index,
                             uint32_t count)
{
    (void)count;
    return entry_word(entry, TRACEPOINT_NUMBER) == index &&
           entry_word(entry, TRACEPOINT_LEVEL) <= MAX_LEVEL &&
           entry_word(entry, TRACEPOINT_OVERHEAD) <= MAX_OVERHEAD &&
           entry_word(entry, TRACEPOINT_GROUPS + 1) <= MAX_GROUPS &&
           entry_word(entry, TRACEPOINT_FIELDS + 1) <= MAX_EVENT_FIELDS &&
           valid_strings(validator, entry, TRACEPOINT_NAME, TRACEPOINT_DESCRIPTION) &&
           valid_list(validator, entry, TRACEPOINT_GROUPS, SECTION_NAMES, valid_name) &&
           valid_list(validator, entry, TRACEPOINT_FIELDS, SECTION_FIELDS, valid_field);
}

static bool valid_module(Validator *validator, const uint8_t *entry, uint32_t index, uint32_t count)
{
    (void)count;
    return valid_strings(validator, entry, MODULE_NAME, MODULE_NAME) &&
           valid_strings(validator, entry, MODULE_CATALOG_NAME, MODULE_CATALOG_NAME) &&
           (index == 0 || strcmp(entry_string(previous(entry), MODULE_NAME),
                                 entry_string(entry, MODULE_NAME)) < 0) &&
           valid_list(validator, entry, MODULE_SUBMODULES, SECTION_NAMES, valid_name) &&
           valid_list(validator, entry, MODULE_TRACEPOINTS, SECTION_TRACEPOINTS, valid_tracepoint);
}

TdfStatus tdf__validate(const uint8_t *bytes, size_t size, Table *modules)
{
    if (size < CATALOG_MAGIC_SIZE || memcmp(bytes, CATALOG_MAGIC, CATALOG_MAGIC_SIZE) != 0)
        return TDF_ERROR_NOT_CATALOG;
    if (size < (size_t)HEADER_WORDS * WORD_SIZE || entry_word(bytes, HEADER_FILE_SIZE) != size)
        return TDF_ERROR_DAMAGED;
    uint64_t checksum = XXH64(bytes + CATALOG_CHECKED_FROM, size - CATALOG_CHECKED_FROM, 0);
    if (checksum != load_u64(bytes + CATALOG_CHECKSUM_OFFSET, false))
        return TDF_ERROR_DAMAGED;
    if (entry_word(bytes, HEADER_OLDEST_READER) > CATALOG_VERSION)
        return TDF_ERROR_TOO_NEW;

    Validator validator = {.bytes = bytes, .size = size};
    if (!find_tables(&validator))
        return TDF_ERROR_DAMAGED;
    *modules = validator.tables[SECTION_MODULES];
    return valid_entries(&validator, modules, valid_module) ? TDF_OK : TDF_ERROR_DAMAGED;
}
