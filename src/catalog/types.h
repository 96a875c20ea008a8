/* The tables of kinds, argument types and units, for the checks, the emitters and the decoder. */
#ifndef CATALOG_TYPES_H
#define CATALOG_TYPES_H

#include "catalog/tdf.h"

#include <stdbool.h>

enum {
    KIND_COUNT = TDF_KIND_SPAN + 1,
    TYPE_COUNT = TDF_TYPE_STRUCT + 1,
    UNIT_COUNT = TDF_UNIT_MICROS + 1,
    MEANING_COUNT = TDF_MEANING_IP + 1,
};

typedef struct KindInfo {
    const char *keyword; /* in a .tdf file */
    const char *name;    /* in JSON */
    const char *group;   /* that every tracepoint of the kind belongs to */
    const char *label;   /* in decoded text */
    const char *marks;   /* the two characters before the message */
} KindInfo;

/* A later release's catalog may hold kinds, types and units beyond these tables. */
static inline bool is_known_kind(TdfKind kind)
{
    return (unsigned)kind < KIND_COUNT;
}

static inline bool is_known_type(TdfType type)
{
    return (unsigned)type < TYPE_COUNT;
}

static inline bool is_known_unit(TdfUnit unit)
{
    return (unsigned)unit < UNIT_COUNT;
}

/* Takes any value. All that are not known share one row, named "unknown". */
const KindInfo *tdf__kind(TdfKind kind);

static inline bool is_entry_kind(TdfKind kind)
{
    return kind == TDF_KIND_ENTRY || kind == TDF_KIND_ENTRY_EXCEPTION;
}

static inline bool is_exit_kind(TdfKind kind)
{
    return kind == TDF_KIND_EXIT || kind == TDF_KIND_EXIT_EXCEPTION;
}

typedef struct TypeInfo {
    const char *name;
    const char *c_type;
    const char *omr_code;  /* as spelt in a C string; NULL if OMR's engine has none */
    const char *specifier; /* the plainest one that prints it */
    TdfValueClass value_class;
    char storage; /* types with the same letter read each other's records, for any pointer size */
    uint8_t size; /* 0 if it varies */
} TypeInfo;

enum { STORAGE_POINTER = 'p' };

/* Takes any value. All that are not known share one row, named "unknown", with no C type. */
const TypeInfo *tdf__type(TdfType type);

static inline bool is_string_type(TdfType type)
{
    return type == TDF_TYPE_STRING || type == TDF_TYPE_COUNTED_STRING;
}

/* A field's flags hold its meaning in their second byte. Constants alone make it an enum. */
enum { MEANING_SHIFT = 8, MEANING_BITS = 0xFF << MEANING_SHIFT };

static inline unsigned meaning_flags(TdfMeaning meaning)
{
    return meaning == TDF_MEANING_ENUM ? 0 : (unsigned)meaning << MEANING_SHIFT;
}

/* Whether values of the type can have the meaning. Takes any values. */
bool tdf__meaning_suits(TdfMeaning meaning, TdfType type);
/* As tdf_field_meaning, from the field's parts. */
TdfMeaning tdf__meaning(TdfType type, unsigned flags, bool has_constants);

static inline bool is_bytes_meaning(TdfMeaning meaning)
{
    return meaning == TDF_MEANING_BLOB || meaning == TDF_MEANING_IP;
}

#endif
