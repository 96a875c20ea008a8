/* The dialect of JDK 9 and 10: trace, event, value, struct, content_type, primary_type. */
#include "base/text.h"
#include "front/jfr.h"

#include <strings.h>

#define VALUE_ATTRIBUTES " field type label description relation transition experimental "

static const ElementRule rules[] = {
    {"trace", ROLE_CONTAINER, SPACE_NONE, " "},
    {"types", ROLE_CONTAINER, SPACE_NONE, " "},
    {"content_types", ROLE_CONTAINER, SPACE_NONE, " "},
    {"primary_types", ROLE_CONTAINER, SPACE_NONE, " "},
    {"relation_decls", ROLE_CONTAINER, SPACE_NONE, " "},
    {"events", ROLE_CONTAINER, SPACE_NONE, " "},
    {"event", ROLE_EVENT, SPACE_NONE,
     " id path label description is_instant has_thread has_stacktrace is_requestable is_constant"
     " ignore_check experimental cutoff "},
    {"value", ROLE_FIELD, SPACE_NONE, VALUE_ATTRIBUTES},
    {"structvalue", ROLE_FIELD, SPACE_NONE, VALUE_ATTRIBUTES},
    {"array", ROLE_FIELD, SPACE_NONE, VALUE_ATTRIBUTES},
    {"structarray", ROLE_FIELD, SPACE_NONE, VALUE_ATTRIBUTES},
    {"struct", ROLE_DEFINITION, SPACE_COMPOSITE, " id "},
    {"struct_type", ROLE_DEFINITION, SPACE_COMPOSITE, " id "},
    {"content_type", ROLE_DEFINITION, SPACE_TABLE, " id hr_name type jvm_type builtin_type "},
    {"Constant", ROLE_CONSTANT, SPACE_NONE, " name value "},
    {"primary_type", ROLE_DEFINITION, SPACE_SCALAR, " symbol datatype contenttype type sizeop "},
    {"relation_decl", ROLE_DEFINITION, SPACE_RELATION, " id uri "},
    {NULL, ROLE_CONTAINER, SPACE_NONE, NULL},
};

static const char *const datatypes[] = {
    [TDF_TYPE_INT8] = "BYTE",           [TDF_TYPE_UINT8] = "U1",      [TDF_TYPE_INT16] = "SHORT",
    [TDF_TYPE_UINT16] = "U2",           [TDF_TYPE_INT32] = "INT",     [TDF_TYPE_UINT32] = "U4",
    [TDF_TYPE_INT64] = "LONG",          [TDF_TYPE_UINT64] = "U8",     [TDF_TYPE_BOOL] = "BOOLEAN",
    [TDF_TYPE_FLOAT] = "FLOAT",         [TDF_TYPE_DOUBLE] = "DOUBLE", [TDF_TYPE_STRING] = "STRING",
    [TDF_TYPE_COUNTED_STRING] = "UTF8",
};

static void read_event(JfrReader *reader, const Element *element, Tracepoint *event)
{
    if (!jfr_flag(reader, element, "is_instant", false))
        event->flags |= TDF_TRACEPOINT_TIMED;
    if (jfr_flag(reader, element, "has_thread", false))
        event->flags |= TDF_TRACEPOINT_THREAD;
    if (jfr_flag(reader, element, "has_stacktrace", false))
        event->flags |= TDF_TRACEPOINT_STACK_TRACE;
    const char *path = attribute(element, "path");
    const char *last = path ? strrchr(path, '/') : NULL;
    if (last)
        jfr_add_groups(reader, event, path, (size_t)(last - path), '/');
}

static bool resolve_datatype(JfrReader *reader, const Element *primary, Resolved *resolved)
{
    const char *name = attribute(primary, "datatype");
    for (size_t type = 0; name && type < COUNT_OF(datatypes); type++) {
        if (datatypes[type] && strcasecmp(name, datatypes[type]) == 0) {
            resolved->type = is_string_type((TdfType)type) ? TDF_TYPE_STRING : (TdfType)type;
            return true;
        }
    }
    return jfr_refuse(reader, CHECK_UNKNOWN_TYPE, attribute_location(primary, "datatype"),
                      "the datatype must be U1, U2, U4, U8, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, "
                      "BOOLEAN, UTF8 or STRING");
}

/* A primary type names its table by the table's token, not by its id. */
static const Element *table_with_token(JfrReader *reader, const char *token)
{
    const StringList *names = &reader->names[SPACE_TABLE];
    for (size_t i = 0; i < names->count; i++) {
        const Element *table = map_get(&reader->definitions[SPACE_TABLE], names->items[i]);
        reader->expansion++;
        if (same_text(attribute(table, "jvm_type"), token))
            return table;
    }
    return NULL;
}

static void resolve_content(JfrReader *reader, const Element *primary, Resolved *resolved)
{
    const char *content = attribute(primary, "contenttype");
    if (!content || same_text(content, "NONE"))
        return;
    for (TdfUnit unit = 1; (int)unit < UNIT_COUNT; unit++)
        if (strcasecmp(content, tdf_unit_name(unit)) == 0)
            resolved->unit = unit;
    if (same_text(content, "TICKS"))
        resolved->unit = same_text(attribute(primary, "symbol"), "TICKSPAN") ? TDF_UNIT_TICKSPAN
                                                                             : TDF_UNIT_TICKSTAMP;
    if (jfr_is_named_handle(content) || same_text(content, "UTFCONSTANT"))
        resolved->type = TDF_TYPE_STRING;
    else if (resolved->unit == TDF_UNIT_NONE && resolved->type <= TDF_TYPE_UINT64)
        resolved->definition = table_with_token(reader, content);
}

static bool resolve(JfrReader *reader, const Element *field, Resolved *resolved)
{
    const char *name = attribute(field, "type");
    if (ends_with_any_case(field->name, "array") && jfr_first_blame(reader, field->location))
        diagnose(reader->diagnostics, CHECK_IGNORED_FIELD, field->location,
                 "arrays are not recorded, so the field holds one element");
    if (strncasecmp(field->name, "struct", strlen("struct")) == 0) {
        resolved->type = TDF_TYPE_STRUCT;
        resolved->definition = map_get(&reader->definitions[SPACE_COMPOSITE], name);
        return resolved->definition || jfr_unknown(reader, field, "type", SPACE_COMPOSITE, NULL);
    }
    const Element *primary = map_get(&reader->definitions[SPACE_SCALAR], name);
    if (!primary)
        return jfr_unknown(reader, field, "type", SPACE_SCALAR, NULL);
    if (!resolve_datatype(reader, primary, resolved))
        return false;
    resolve_content(reader, primary, resolved);
    return true;
}

const Dialect legacy_dialect = {rules, read_event, resolve};
