/* The one model of definitions: every front end fills it and every back end reads it. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/buffer.h"
#include "base/source.h"
#include "catalog/template.h"
#include "catalog/types.h"

#define DEFAULT_CATALOG_NAME "c_TraceFormat.dat"
#define ASSERTION_TEMPLATE "** ASSERTION FAILED ** at %s:%d: %s"

enum { DEFAULT_LEVEL = 1 };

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

/* What a field may have beyond its type and unit. Any string may be NULL. */
typedef struct Annotations {
    const char *label;
    const char *description;
    const char *type_name; /* of a struct or an enum */
    const char *relation;
    ConstantList constants; /* by rising value */
} Annotations;

typedef ARRAY_OF(const Annotations *) TypeList;

typedef struct Field {
    Name name;
    TdfType type;
    TdfUnit unit;
    unsigned flags;                 /* TDF_FIELD_, and those of its meaning */
    uint32_t member_count;          /* of a struct: the fields after it that lie inside it */
    const Annotations *annotations; /* never NULL */
    /* How a template prints the field; all zero if none does. */
    Specifier specifier;
    uint32_t template_begin;
    uint32_t template_end;
} Field;

/* The fields that a line of a .tdf gives itself, whatever Defaults say. */
typedef struct OwnFields {
    unsigned flags; /* TDF_TRACEPOINT_ */
    bool level;
    bool overhead;
    bool groups;
    bool env;
} OwnFields;

typedef struct Tracepoint {
    Name name;
    uint32_t number;
    TdfKind kind;
    unsigned flags; /* TDF_TRACEPOINT_ */
    unsigned level;
    unsigned overhead;
    bool broken;           /* it has an error, so checks that would only add noise leave it alone */
    bool template_intact;  /* though it is broken, its fields say what its records hold */
    bool stack_is_default; /* it has Stack from a Defaults line */
    bool template_is_bound; /* from a binary catalog: each field has its specifier */
    OwnFields own;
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

/* A section that a later version has added. Its bytes stay in the source. */
typedef struct AddedSection {
    uint32_t tag;
    uint32_t count;
    uint32_t entry_size;
    const char *entries;
} AddedSection;

/* What a binary catalog holds besides its modules. */
typedef struct StoredCatalog {
    Source *source;
    uint32_t version;
    uint32_t module_count;
    ARRAY_OF(AddedSection) added_sections;
    bool is_pinned; /* an added section depends on this very file, so nothing in it may move */
} StoredCatalog;

typedef struct Module {
    Name name;
    Name catalog_name;
    NameList submodules;
    unsigned flags; /* TDF_MODULE_ */
    Origin origin;
    bool numbering_in_doubt; /* a line that may be a tracepoint could not be read */
    StringList includes;     /* the other files that were read for it */
    /* The Enum and Flags lines of a .tdf, used or not. A field of that type points at the same. */
    TypeList declared_types;
    Location first_defaults; /* the first Defaults line; its source is NULL if there is none */
    Location default_stack;  /* likewise, the first Stack on such a line */
    ARRAY_OF(Tracepoint) defaults; /* what each Defaults line gives, named by its keyword */
    ARRAY_OF(Tracepoint) tracepoints;
    /* Its entry in a binary catalog, or NULL. It may hold more than the model does. */
    const TdfModule *stored;
    /* The binary catalog that it came from, and then those of the duplicates that it replaced. */
    ARRAY_OF(const StoredCatalog *) catalogs;
} Module;

typedef ARRAY_OF(Module *) ModuleList;

static inline TdfMeaning field_meaning(const Field *field)
{
    return tdf__meaning(field->type, field->flags, field->annotations->constants.count > 0);
}

static inline bool is_tdf(const Module *module)
{
    return module->origin == ORIGIN_DEFINITIONS && !(module->flags & TDF_MODULE_EVENTS);
}

static inline bool is_live(const Tracepoint *tracepoint)
{
    return !(tracepoint->flags & TDF_TRACEPOINT_OBSOLETE);
}

static inline bool takes_thread(const Tracepoint *tracepoint)
{
    return !(tracepoint->flags & TDF_TRACEPOINT_NO_ENV);
}

/* Whether it asks for the call stack, in either language. A failed assertion has one unasked. */
static inline bool asks_for_stack(const Tracepoint *tracepoint)
{
    return tracepoint->flags & (TDF_TRACEPOINT_STACK | TDF_TRACEPOINT_STACK_TRACE);
}

Module *module_new(Arena *arena, Source *source, Origin origin);
/*
 * Adds a tracepoint with the next number, the default level and its kind's flags. Others may move.
 */
Tracepoint *module_add_tracepoint(Arena *arena, Module *module, Name name, TdfKind kind);
Field *tracepoint_add_field(Arena *arena, Tracepoint *tracepoint, Name name, TdfType type);
/* Only a template can give such a string its length, so an XML event never has one. */
bool has_counted_string(const Tracepoint *tracepoint);

/* Adds a field for each specifier, up to the first bad one. Returns whether none was bad. */
bool tracepoint_add_template_fields(Arena *arena, Tracepoint *tracepoint);

/*
 * Gives the fields that the tracepoint has their specifiers, up to the first that does not suit
 * its field. Returns whether specifiers and fields pair off exactly.
 */
bool tracepoint_bind_template(Tracepoint *tracepoint);

/* Where a part of the template was written, as nearly as is known. */
Location template_location(const Tracepoint *tracepoint, size_t begin, size_t end);
Location specifier_location(const Tracepoint *tracepoint, const Field *field);
const char *specifier_text(Arena *arena, const Tracepoint *tracepoint, const Field *field);

/* The types with constants, one of each name: those declared, and then others that fields have. */
TypeList module_types(const Module *module, Arena *arena);

/* Sorts by name, which is the order of modules in every catalog. */
void sort_modules(ModuleList *modules);

#endif
