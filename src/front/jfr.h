/* What the two dialects of JFR definitions share. A dialect says how each thing is spelt. */
#ifndef FRONT_JFR_H
#define FRONT_JFR_H

#include "base/map.h"
#include "front/xml_tree.h"
#include "model/model.h"

/* Definitions have separate name spaces. */
typedef enum Space {
    SPACE_SCALAR,    /* XmlType, primary_type */
    SPACE_COMPOSITE, /* Type, struct */
    SPACE_TABLE,     /* content_type */
    SPACE_UNIT,
    SPACE_RELATION,
    SPACE_COUNT,
    SPACE_NONE = SPACE_COUNT,
} Space;

typedef enum Role {
    ROLE_CONTAINER,
    ROLE_DEFINITION,
    ROLE_EVENT,
    ROLE_FIELD,
    ROLE_CONSTANT,
} Role;

typedef struct ElementRule {
    const char *name;
    Role role;
    Space space;            /* of a definition */
    const char *attributes; /* all that are known, each between blanks; the first is its name */
} ElementRule;

/* What a field's type comes to. */
typedef struct Resolved {
    TdfType type;
    TdfUnit unit;
    const Element *definition; /* of a struct or an enum */
} Resolved;

typedef struct JfrReader JfrReader;

typedef struct Dialect {
    const ElementRule *rules; /* ending with a NULL name */
    /* Sets the flags and the groups. */
    void (*read_event)(JfrReader *reader, const Element *element, Tracepoint *event);
    /* Returns false after a report. */
    bool (*resolve)(JfrReader *reader, const Element *field, Resolved *resolved);
} Dialect;

extern const Dialect modern_dialect;
extern const Dialect legacy_dialect;

struct JfrReader {
    const Dialect *dialect;
    Diagnostics *diagnostics;
    Arena *arena;
    Module *module;
    Map definitions[SPACE_COUNT]; /* name -> Element */
    StringList names[SPACE_COUNT];
    Map constants; /* Element -> ConstantList */
    Map reported;  /* the places already blamed, since a struct is read at each use */
    ARRAY_OF(const Element *) events;
    size_t expansion; /* the bytes that the fields will take in a catalog */
};

/* "true" or "false", in any letter case. */
bool jfr_flag(JfrReader *reader, const Element *element, const char *name, bool absent);
/* Adds the first `length` bytes of `path`, split at `separator`, as the event's groups. */
void jfr_add_groups(JfrReader *reader, Tracepoint *event, const char *path, size_t length,
                    char separator);
/* Reports that an attribute names nothing. `built_in` ends with NULL. Returns false. */
bool jfr_unknown(JfrReader *reader, const Element *element, const char *name, Space space,
                 const char *const *built_in);
/* Whether nothing has been reported at this place yet. */
bool jfr_first_blame(JfrReader *reader, Location location);
/* Reports an element's fault, once. Returns false. */
bool jfr_refuse(JfrReader *reader, Check check, Location location, const char *message);
/* Whether a type is a JVM handle that a C program gives as a string: Class, Method and so on. */
bool jfr_is_named_handle(const char *type);

#endif
