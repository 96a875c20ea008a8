/* The accessors of modules, tracepoints, fields and constants, which read the catalog in place. */
#include "catalog/layout.h"
#include "catalog/tdf.h"
#include "catalog/types.h"

#include <stdlib.h>

static const char *listed_name(const void *entry, size_t list, uint32_t index)
{
    const void *name = entry_item(entry, list, index);
    return name ? entry_string(name, NAME_TEXT) : NULL;
}

const char *tdf_module_name(const TdfModule *module)
{
    return entry_string(module, MODULE_NAME);
}

unsigned tdf_module_flags(const TdfModule *module)
{
    return entry_word(module, MODULE_FLAGS);
}

const char *tdf_module_catalog_name(const TdfModule *module)
{
    return entry_string(module, MODULE_CATALOG_NAME);
}

const char *tdf_module_submodule(const TdfModule *module, uint32_t index)
{
    return listed_name(module, MODULE_SUBMODULES, index);
}

uint32_t tdf_module_tracepoint_count(const TdfModule *module)
{
    return entry_word(module, MODULE_TRACEPOINTS + 1);
}

const TdfTracepoint *tdf_module_tracepoint(const TdfModule *module, uint32_t number)
{
    return entry_item(module, MODULE_TRACEPOINTS, number);
}

uint64_t tdf_module_fingerprint(const TdfModule *module, uint32_t count)
{
    const TdfTracepoint *last = count ? tdf_module_tracepoint(module, count - 1) : NULL;
    return last ? entry_long(last, TRACEPOINT_FINGERPRINT) : 0;
}

uint32_t tdf_tracepoint_number(const TdfTracepoint *tracepoint)
{
    return entry_word(tracepoint, TRACEPOINT_NUMBER);
}

const char *tdf_tracepoint_name(const TdfTracepoint *tracepoint)
{
    return entry_string(tracepoint, TRACEPOINT_NAME);
}

TdfKind tdf_tracepoint_kind(const TdfTracepoint *tracepoint)
{
    return (TdfKind)entry_word(tracepoint, TRACEPOINT_KIND);
}

unsigned tdf_tracepoint_flags(const TdfTracepoint *tracepoint)
{
    return entry_word(tracepoint, TRACEPOINT_FLAGS);
}

unsigned tdf_tracepoint_level(const TdfTracepoint *tracepoint)
{
    return entry_word(tracepoint, TRACEPOINT_LEVEL);
}

unsigned tdf_tracepoint_overhead(const TdfTracepoint *tracepoint)
{
    return entry_word(tracepoint, TRACEPOINT_OVERHEAD);
}

const char *tdf_tracepoint_group(const TdfTracepoint *tracepoint, uint32_t index)
{
    return listed_name(tracepoint, TRACEPOINT_GROUPS, index);
}

const char *tdf_tracepoint_template(const TdfTracepoint *tracepoint)
{
    return entry_string(tracepoint, TRACEPOINT_TEMPLATE);
}

const char *tdf_tracepoint_condition(const TdfTracepoint *tracepoint)
{
    return entry_string(tracepoint, TRACEPOINT_CONDITION);
}

const char *tdf_tracepoint_label(const TdfTracepoint *tracepoint)
{
    return entry_string(tracepoint, TRACEPOINT_LABEL);
}

const char *tdf_tracepoint_description(const TdfTracepoint *tracepoint)
{
    return entry_string(tracepoint, TRACEPOINT_DESCRIPTION);
}

uint32_t tdf_tracepoint_field_count(const TdfTracepoint *tracepoint)
{
    return entry_word(tracepoint, TRACEPOINT_FIELDS + 1);
}

const TdfField *tdf_tracepoint_field(const TdfTracepoint *tracepoint, uint32_t index)
{
    return entry_item(tracepoint, TRACEPOINT_FIELDS, index);
}

const char *tdf_field_name(const TdfField *field)
{
    return entry_string(field, FIELD_NAME);
}

TdfType tdf_field_type(const TdfField *field)
{
    return (TdfType)entry_word(field, FIELD_TYPE);
}

TdfUnit tdf_field_unit(const TdfField *field)
{
    return (TdfUnit)entry_word(field, FIELD_UNIT);
}

TdfMeaning tdf_field_meaning(const TdfField *field)
{
    return tdf__meaning(tdf_field_type(field), tdf_field_flags(field),
                        tdf_field_constant(field, 0) != NULL);
}

unsigned tdf_field_flags(const TdfField *field)
{
    return entry_word(field, FIELD_FLAGS);
}

uint32_t tdf_field_member_count(const TdfField *field)
{
    return entry_word(field, FIELD_MEMBER_COUNT);
}

const char *tdf_field_label(const TdfField *field)
{
    return entry_string(field, FIELD_LABEL);
}

const char *tdf_field_description(const TdfField *field)
{
    return entry_string(field, FIELD_DESCRIPTION);
}

const char *tdf_field_type_name(const TdfField *field)
{
    return entry_string(field, FIELD_TYPE_NAME);
}

const char *tdf_field_relation(const TdfField *field)
{
    return entry_string(field, FIELD_RELATION);
}

const TdfConstant *tdf_field_constant(const TdfField *field, uint32_t index)
{
    return entry_item(field, FIELD_CONSTANTS, index);
}

static int compare_value(const void *key, const void *constant)
{
    int64_t wanted = *(const int64_t *)key;
    int64_t value = tdf_constant_value(constant);
    return (wanted > value) - (wanted < value);
}

const TdfConstant *tdf_field_find_constant(const TdfField *field, int64_t value)
{
    const TdfConstant *first = tdf_field_constant(field, 0);
    if (!first)
        return NULL;
    return bsearch(&value, first, entry_word(field, FIELD_CONSTANTS + 1),
                   entry_word(first, ENTRY_SIZE), compare_value);
}

const char *tdf_constant_name(const TdfConstant *constant)
{
    return entry_string(constant, CONSTANT_NAME);
}

int64_t tdf_constant_value(const TdfConstant *constant)
{
    return (int64_t)entry_long(constant, CONSTANT_VALUE);
}
