/* The one model of definitions: every front end fills it and every back end reads it. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/buffer.h"
#include "base/source.h"
#include "catalog/template.h"
#include "catalog/types.h"

#define DEFAULT_CATALOG_NAME "c_TraceFormat.dat"
#define ASSERTION_TEMPLATE "** ASSERTION FAILED ** at %s:%d: %s"

typedef struct Name {
    const char *text;
    Location location;
} Name;

typedef ARRAY_OF(Name) NameList;

typedef struct Constant {
    Name name;
    int64_t value;
} Constant;

typedef ARRAY_OF(Constant) ConstantList;

/* What only the fields of JFR events have. Any string may be NULL. */
typedef struct Annotations {
    const char *label;
    const char *description;
    const char *type_name; /* of a struct or an enum */
    const char *relation;
    ConstantList constants; /* by rising value */
} Annotations;

typedef struct Field {
    Name name;
    TdfType type;
    TdfUnit unit;
    unsigned flags;                 /* TDF_FIELD_ */
    uint32_t member_count;          /* of a struct: the fields after it that lie inside it */
    const Annotations *annotations; /* never NULL */
    /* The rest is for a field that comes from a template. */
    Specifier specifier;
    uint32_t template_begin;
    uint32_t template_end;
} Field;

typedef struct Tracepoint {
    Name name;
    uint32_t number;
    TdfKind kind;
    unsigned flags; /* TDF_TRACEPOINT_ */
    unsigned level;
    unsigned overhead;
    bool broken;          /* it has an error, so checks that would only add noise leave it alone */
    bool template_intact; /* though it is broken */
    NameList groups;
    Name template;  /* as typed; the text may be NULL */
    Name condition; /* of an assertion */
    const char *label;
    const char *description;
    ARRAY_OF(Field) fields;
} Tracepoint;

typedef enum Origin {
    ORIGIN_DEFINITIONS,
    ORIGIN_BINARY_CATALOG,
    ORIGIN_TEXT_CATALOG,
} Origin;

typedef struct Module {
    Name name;
    Name catalog_name;
    NameList submodules;
    unsigned flags; /* TDF_MODULE_ */
    Origin origin;
    bool numbering_in_doubt; /* a line that may be a tracepoint could not be read */
    StringList includes;     /* the other files that were read for it */
    ARRAY_OF(Tracepoint) tracepoints;
} Module;

typedef ARRAY_OF(Module *) ModuleList;

static inline bool is_live(const Tracepoint *tracepoint)
{
    return !(tracepoint->flags & TDF_TRACEPOINT_OBSOLETE);
}

static inline bool takes_thread(const Tracepoint *tracepoint)
{
    return !(tracepoint->flags & TDF_TRACEPOINT_NO_ENV);
}

Module *module_new(Arena *arena, Source *source, Origin origin);
/* Adds a tracepoint with the next number and the default level. Earlier ones may move. */
Tracepoint *module_add_tracepoint(Arena *arena, Module *module, Name name, TdfKind kind);
Field *tracepoint_add_field(Arena *arena, Tracepoint *tracepoint, Name name, TdfType type);

/* Adds a field for each specifier, up to the first bad one. Returns whether none was bad. */
bool tracepoint_add_template_fields(Arena *arena, Tracepoint *tracepoint);

/* Where a part of the template was written, as nearly as is known. */
Location template_location(const Tracepoint *tracepoint, size_t begin, size_t end);
Location specifier_location(const Tracepoint *tracepoint, const Field *field);
const char *specifier_text(Arena *arena, const Tracepoint *tracepoint, const Field *field);

/* Sorts by name, which is the order of modules in every catalog. */
void sort_modules(ModuleList *modules);

#endif
