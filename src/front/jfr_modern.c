/* The dialect of JDK 11 and later: Metadata, Event, Field, Type. */
#include "base/text.h"
#include "front/jfr.h"

#include <strings.h>

static const ElementRule rules[] = {
    {"Metadata", ROLE_CONTAINER, SPACE_NONE, " "},
    {"Event", ROLE_EVENT, SPACE_NONE,
     " name label description category startTime thread stackTrace period cutoff experimental"
     " throttle internal level commitState "},
    {"Field", ROLE_FIELD, SPACE_NONE,
     " name type label description contentType struct array relation transition experimental "},
    {"Type", ROLE_DEFINITION, SPACE_COMPOSITE, " name label description experimental "},
    {"Constant", ROLE_CONSTANT, SPACE_NONE, " name value "},
    {"Relation", ROLE_DEFINITION, SPACE_RELATION, " name "},
    {"XmlType", ROLE_DEFINITION, SPACE_SCALAR,
     " name javaType unsigned contentType parameterType fieldType "},
    {"XmlContentType", ROLE_DEFINITION, SPACE_UNIT, " name annotation "},
    {NULL, ROLE_CONTAINER, SPACE_NONE, NULL},
};

typedef struct Scalar {
    const char *name;
    TdfType type;
    TdfUnit unit;
} Scalar;

static const Scalar scalars[] = {
    {"byte", TDF_TYPE_INT8, TDF_UNIT_NONE},
    {"ubyte", TDF_TYPE_UINT8, TDF_UNIT_NONE},
    {"short", TDF_TYPE_INT16, TDF_UNIT_NONE},
    {"ushort", TDF_TYPE_UINT16, TDF_UNIT_NONE},
    {"int", TDF_TYPE_INT32, TDF_UNIT_NONE},
    {"uint", TDF_TYPE_UINT32, TDF_UNIT_NONE},
    {"long", TDF_TYPE_INT64, TDF_UNIT_NONE},
    {"ulong", TDF_TYPE_UINT64, TDF_UNIT_NONE},
    {"float", TDF_TYPE_FLOAT, TDF_UNIT_NONE},
    {"double", TDF_TYPE_DOUBLE, TDF_UNIT_NONE},
    {"boolean", TDF_TYPE_BOOL, TDF_UNIT_NONE},
    {"char", TDF_TYPE_CHAR, TDF_UNIT_NONE},
    {"string", TDF_TYPE_STRING, TDF_UNIT_NONE},
    {"java.lang.String", TDF_TYPE_STRING, TDF_UNIT_NONE},
    {"Ticks", TDF_TYPE_UINT64, TDF_UNIT_TICKSTAMP},
    {"Tickspan", TDF_TYPE_INT64, TDF_UNIT_TICKSPAN},
    {"Thread", TDF_TYPE_UINT64, TDF_UNIT_NONE},
    {"StackTrace", TDF_TYPE_UINT64, TDF_UNIT_NONE},
};

static void read_event(JfrReader *reader, const Element *element, Tracepoint *event)
{
    bool timed = jfr_flag(reader, element, "startTime", true) && !attribute(element, "period");
    if (timed || jfr_flag(reader, element, "cutoff", false))
        event->flags |= TDF_TRACEPOINT_TIMED;
    if (jfr_flag(reader, element, "thread", false))
        event->flags |= TDF_TRACEPOINT_THREAD;
    if (jfr_flag(reader, element, "stackTrace", false))
        event->flags |= TDF_TRACEPOINT_STACK_TRACE;
    const char *category = attribute(element, "category");
    if (category)
        jfr_add_groups(reader, event, category, strlen(category), ',');
}

static bool resolve_built_in(const char *name, Resolved *resolved)
{
    for (const Scalar *scalar = scalars; name && scalar < scalars + COUNT_OF(scalars); scalar++) {
        if (strcasecmp(name, scalar->name) == 0) {
            *resolved = (Resolved){scalar->type, scalar->unit, NULL};
            return true;
        }
    }
    *resolved = (Resolved){name && jfr_is_named_handle(name) ? TDF_TYPE_STRING : TDF_TYPE_UINT64,
                           TDF_UNIT_NONE, NULL};
    return resolved->type == TDF_TYPE_STRING;
}

/* A unit that the file declares and tdfc does not know shows as a plain number. */
static bool resolve_unit(JfrReader *reader, const Element *element, Resolved *resolved)
{
    const char *name = attribute(element, "contentType");
    const char *known[UNIT_COUNT] = {0};
    for (TdfUnit unit = 1; name && (int)unit < UNIT_COUNT; unit++) {
        known[unit - 1] = tdf_unit_name(unit);
        if (strcasecmp(name, tdf_unit_name(unit)) == 0) {
            resolved->unit = unit;
            return true;
        }
    }
    return !name || map_get(&reader->definitions[SPACE_UNIT], name) ||
           jfr_unknown(reader, element, "contentType", SPACE_UNIT, known);
}

static bool resolve_declared(JfrReader *reader, const Element *declared, Resolved *resolved)
{
    const char *java_type = attribute(declared, "javaType");
    resolve_built_in(java_type, resolved);
    /* In the table of types, each unsigned integer follows the signed one. */
    if (tdf__type(resolved->type)->value_class == TDF_VALUE_SIGNED &&
        jfr_flag(reader, declared, "unsigned", false))
        resolved->type++;
    return resolve_unit(reader, declared, resolved);
}

static bool has_constants(const Element *type)
{
    return type->children.count &&
           (element_is(type->children.items[0], "Constant") ||
            element_is(type->children.items[type->children.count - 1], "Constant"));
}

static bool report_unknown_type(JfrReader *reader, const Element *field)
{
    const char *known[COUNT_OF(scalars) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        known[i] = scalars[i].name;
    return jfr_unknown(reader, field, "type", SPACE_COMPOSITE, known);
}

static bool resolve(JfrReader *reader, const Element *field, Resolved *resolved)
{
    const char *name = attribute(field, "type");
    const Element *composite = map_get(&reader->definitions[SPACE_COMPOSITE], name);
    const Element *declared = map_get(&reader->definitions[SPACE_SCALAR], name);
    if (jfr_flag(reader, field, "array", false) && jfr_first_blame(reader, field->location))
        diagnose(reader->diagnostics, CHECK_IGNORED_FIELD, attribute_location(field, "array"),
                 "arrays are not recorded, so the field holds one element");
    if (jfr_flag(reader, field, "struct", false)) {
        *resolved = (Resolved){TDF_TYPE_STRUCT, TDF_UNIT_NONE, composite};
        return composite || jfr_unknown(reader, field, "type", SPACE_COMPOSITE, NULL);
    }
    if ((composite && has_constants(composite)) || !resolve_built_in(name, resolved)) {
        if (declared && !resolve_declared(reader, declared, resolved))
            return false;
        if (!declared && !composite)
            return report_unknown_type(reader, field);
        if (!declared)
            *resolved = (Resolved){TDF_TYPE_UINT64, TDF_UNIT_NONE, composite};
    }
    return resolve_unit(reader, field, resolved);
}

const Dialect modern_dialect = {rules, read_event, resolve};
