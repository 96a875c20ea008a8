/* The binary catalog's layout, for its reader and its writer. docs/formats.md specifies it. */
#ifndef CATALOG_LAYOUT_H
#define CATALOG_LAYOUT_H

#include "base/bytes.h"

#define CATALOG_MAGIC "\x89TDF\r\n\x1a\n"
/* Comes right before each catalog that a program holds. */
#define EMBEDDING_MARK "tdfc-catalog-v1:"

enum {
    EMBEDDING_MARK_SIZE = sizeof EMBEDDING_MARK - 1,
    CATALOG_VERSION = 1,
    CATALOG_MAGIC_SIZE = 8,
    CATALOG_CHECKSUM_OFFSET = 8,
    CATALOG_CHECKED_FROM = 16,
    WORD_SIZE = 4,
};

/*
 * Everything else is little-endian 32-bit words, which these enumerations index. A string is the
 * distance from its entry to the text, or 0. A list is the distance to its first entry, and the
 * next word is the count. Distances let a pointer to an entry serve as its handle.
 */
enum {
    HEADER_VERSION = CATALOG_CHECKED_FROM / WORD_SIZE,
    HEADER_OLDEST_READER,
    HEADER_FILE_SIZE,
    HEADER_SECTION_COUNT,
    HEADER_WORDS,
};

enum { DIRECTORY_TAG, DIRECTORY_OFFSET, DIRECTORY_COUNT, DIRECTORY_ENTRY_SIZE, DIRECTORY_WORDS };

/* Each entry starts with its own size, so that later versions can append words. */
enum { ENTRY_SIZE };

enum {
    MODULE_FLAGS = 1,
    MODULE_NAME,
    MODULE_CATALOG_NAME,
    MODULE_SUBMODULES,
    MODULE_TRACEPOINTS = MODULE_SUBMODULES + 2,
    MODULE_WORDS = MODULE_TRACEPOINTS + 2,
};

enum {
    TRACEPOINT_FLAGS = 1,
    TRACEPOINT_NUMBER,
    TRACEPOINT_KIND,
    TRACEPOINT_LEVEL,
    TRACEPOINT_OVERHEAD,
    TRACEPOINT_NAME,
    TRACEPOINT_TEMPLATE,
    TRACEPOINT_CONDITION,
    TRACEPOINT_LABEL,
    TRACEPOINT_DESCRIPTION,
    TRACEPOINT_GROUPS,
    TRACEPOINT_FIELDS = TRACEPOINT_GROUPS + 2,
    TRACEPOINT_FINGERPRINT = TRACEPOINT_FIELDS + 2,
    TRACEPOINT_WORDS = TRACEPOINT_FINGERPRINT + 2,
};

enum {
    FIELD_FLAGS = 1,
    FIELD_TYPE,
    FIELD_UNIT,
    FIELD_MEMBER_COUNT,
    FIELD_NAME,
    FIELD_LABEL,
    FIELD_DESCRIPTION,
    FIELD_TYPE_NAME,
    FIELD_RELATION,
    FIELD_CONSTANTS,
    FIELD_WORDS = FIELD_CONSTANTS + 2,
};

enum { CONSTANT_NAME = 1, CONSTANT_VALUE, CONSTANT_WORDS = CONSTANT_VALUE + 2 };

enum { NAME_TEXT = 1, NAME_WORDS };

/* In file order, so that every distance is positive. */
typedef enum Section {
    SECTION_MODULES,
    SECTION_TRACEPOINTS,
    SECTION_FIELDS,
    SECTION_CONSTANTS,
    SECTION_NAMES,
    SECTION_STRINGS,
    SECTION_COUNT,
} Section;

typedef struct ListLayout {
    uint32_t word; /* 0 if there is no such list */
    Section section;
} ListLayout;

enum { MOST_LISTS = 2 };

/* An entry's size in this version, and which of its words are distances. */
typedef struct SectionLayout {
    const char *tag;
    uint32_t entry_size;
    uint32_t first_string;
    uint32_t last_string;
    ListLayout lists[MOST_LISTS];
} SectionLayout;

static inline SectionLayout section_layout(Section section)
{
    /* clang-format off */
    static const SectionLayout layouts[SECTION_COUNT] = {
        {"MODS", MODULE_WORDS * WORD_SIZE, MODULE_NAME, MODULE_CATALOG_NAME,
         {{MODULE_SUBMODULES, SECTION_NAMES}, {MODULE_TRACEPOINTS, SECTION_TRACEPOINTS}}},
        {"TPTS", TRACEPOINT_WORDS * WORD_SIZE, TRACEPOINT_NAME, TRACEPOINT_DESCRIPTION,
         {{TRACEPOINT_GROUPS, SECTION_NAMES}, {TRACEPOINT_FIELDS, SECTION_FIELDS}}},
        {"FLDS", FIELD_WORDS * WORD_SIZE, FIELD_NAME, FIELD_RELATION,
         {{FIELD_CONSTANTS, SECTION_CONSTANTS}}},
        {"CNST", CONSTANT_WORDS * WORD_SIZE, CONSTANT_NAME, CONSTANT_NAME, {{0}}},
        {"NAMS", NAME_WORDS * WORD_SIZE, NAME_TEXT, NAME_TEXT, {{0}}},
        {"STRS", 1, 0, 0, {{0}}},
    };
    /* clang-format on */
    return layouts[section];
}

/* SECTION_COUNT for a section that a later version has added. */
static inline Section section_tagged(const void *tag)
{
    Section section = 0;
    while (section < SECTION_COUNT && memcmp(tag, section_layout(section).tag, WORD_SIZE) != 0)
        section++;
    return section;
}

/* Where a row of the directory starts in the file. */
static inline size_t directory_offset(size_t row)
{
    return (HEADER_WORDS + row * DIRECTORY_WORDS) * WORD_SIZE;
}

static inline uint32_t entry_word(const void *entry, size_t word)
{
    return load_u32((const uint8_t *)entry + word * WORD_SIZE, false);
}

static inline uint64_t entry_long(const void *entry, size_t word)
{
    return load_u64((const uint8_t *)entry + word * WORD_SIZE, false);
}

/* The next two trust the entry, so it must have been validated. */
static inline const char *entry_string(const void *entry, size_t word)
{
    uint32_t distance = entry_word(entry, word);
    return distance ? (const char *)entry + distance : NULL;
}

static inline const void *entry_item(const void *entry, size_t list, uint32_t index)
{
    if (index >= entry_word(entry, list + 1))
        return NULL;
    const uint8_t *first = (const uint8_t *)entry + entry_word(entry, list);
    return first + (size_t)index * entry_word(first, ENTRY_SIZE);
}

#endif
