/* What the .tdf lexer and grammar call to build a module. */
#ifndef FRONT_TDF_BUILDER_H
#define FRONT_TDF_BUILDER_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "base/spelling.h"
#include "base/text.h"
#include "model/model.h"

typedef enum Header {
    HEADER_EXECUTABLE,
    HEADER_DAT_FILE_NAME,
    HEADER_SUBMODULES,
    HEADER_AUXILIARY,
    HEADER_OUTPUT_DIRECTORY,
    HEADER_COUNT,
} Header;

typedef enum Key {
    KEY_OVERHEAD,
    KEY_LEVEL,
    KEY_TEMPLATE,
    KEY_NO_ENV,
    KEY_ENV,
    KEY_GROUP,
    KEY_OBSOLETE,
    KEY_TEST,
    KEY_ASSERT,
    KEY_ARGS,
    KEY_STACK,
    KEY_FIRST_HISTORICAL,
    KEY_COUNT = KEY_FIRST_HISTORICAL + 5,
} Key;

/* How a keyword's value is written. */
typedef enum Form {
    FORM_FLAG = 1 << 0,          /* NoEnv */
    FORM_WORD = 1 << 1,          /* Level=3 */
    FORM_LIST = 1 << 2,          /* Group=a,b */
    FORM_STRING = 1 << 3,        /* Template="..." */
    FORM_DOUBLE_EQUALS = 1 << 4, /* Overhead==1 */
} Form;

/* What follows a colon in a list: the State of to:State. */
typedef struct Qualifier {
    Name name;
    size_t word; /* the index of the word that it belongs to */
} Qualifier;

typedef ARRAY_OF(Qualifier) QualifierList;

/* The value of a keyword. */
typedef struct Setting {
    Form form;
    Location location;
    ARRAY_OF(Location) words; /* whose room the next value takes over */
    QualifierList qualifiers;
} Setting;

/* A field that the lexer has read whole: a flag, a number or a string. */
typedef struct PlainField {
    Key key;
    Form form;
    Location keyword;
    Location value;
} PlainField;

typedef struct PlainFields {
    PlainField items[6];
    size_t count;
} PlainFields;

typedef struct Keyword {
    const char *name;
    unsigned forms;
    const char *example; /* of its value */
} Keyword;

/* An Enum or Flags line. */
typedef struct Declaration {
    Name name;
    TdfMeaning meaning;
    Annotations annotations;
    Location values; /* where Values was given */
    unsigned bits;   /* that an argument needs to tell the constants apart */
    Name widest;     /* the constant that brought it to so many */
} Declaration;

/* The types in a tracepoint's Args, which wait until every declaration has been read. */
typedef struct TypedArguments {
    uint32_t tracepoint;
    QualifierList qualifiers;
} TypedArguments;

/* The value of Args. */
typedef struct ArgumentList {
    Location location;
    NameList names;
    QualifierList qualifiers;
} ArgumentList;

/* The latest Defaults line. */
typedef struct Defaults {
    Tracepoint values;
    size_t group_size;  /* what a copy of its groups counts for */
    uint64_t expansion; /* the sizes of all the copies so far, of any line's */
} Defaults;

typedef struct TdfBuilder {
    Source *source;
    Diagnostics *diagnostics;
    Module *module;
    Location headers[HEADER_COUNT]; /* where each was given */

    Defaults defaults;
    Map declarations; /* by name */
    ARRAY_OF(TypedArguments) typed_arguments;

    const char *cursor;
    bool inside_line;
    bool colon_separates;
    bool value_is_due; /* the token before was '=', ',' or ':' */
    bool line_failed;
    bool after_declaration; /* the statement before was one */

    /* The line being read. */
    Declaration *declaration;
    Tracepoint *tracepoint; /* on a Defaults line, its values */
    Location keys[KEY_COUNT];
    Setting setting;   /* the latest */
    PlainFields plain; /* the latest row of them */
    ArgumentList arguments;
    Tracepoint surplus; /* takes the lines past the limit */
} TdfBuilder;

static inline Arena *arena_of(const TdfBuilder *builder)
{
    return builder->diagnostics->arena;
}

static inline Name name_at(const TdfBuilder *builder, Location location)
{
    return (Name){location_text(location, arena_of(builder)), location};
}

/* In any letter case. Unlike `spells`, it is quickest where the case is the same. */
static inline bool location_spells(Location word, const char *keyword)
{
    const char *text = word.source->text;
    for (uint32_t at = word.begin; at < word.end; at++, keyword++)
        if (text[at] != *keyword && to_lower(text[at]) != to_lower(*keyword))
            return false;
    return !*keyword;
}

/* tdf_keywords.c */

extern const Keyword header_keywords[HEADER_COUNT];
extern const Keyword field_keywords[KEY_COUNT];

bool find_kind(Location word, TdfKind *kind);
bool find_header(Location word, Header *header);
bool find_declaration(Location word, TdfMeaning *meaning);
bool find_key(Location word, Key *key);

/* Checks a keyword's form, and that `*seen` has no earlier use of it. */
bool accept_keyword(TdfBuilder *builder, const Keyword *keyword, Location *seen, Location location,
                    const Setting *setting);

/* A search for the word that was meant, which knows whether another comes as close. */
typedef struct Guess {
    Speller speller;
    bool tied;
} Guess;

void guess_consider(Guess *guess, const char *candidate);
/* Gives the finding an edit that respells its word, if one candidate was the closest. */
void respell(TdfBuilder *builder, Diagnostic *found, const Guess *guess);

void report_unknown_field(TdfBuilder *builder, Location keyword, const Setting *setting);
void build_unknown_statement(TdfBuilder *builder, Location word);
void build_syntax_error(TdfBuilder *builder, Location location, const char *const *expected,
                        size_t count, const char *found);

/* tdf_builder.c */

/* These read a value, which the next header or field takes. */
void build_value(TdfBuilder *builder, Form form, Location location);
void build_first_word(TdfBuilder *builder, Location word);
void build_next_word(TdfBuilder *builder, Location word);
void build_qualifier(TdfBuilder *builder, Location word);
void build_header(TdfBuilder *builder, Header header, Location keyword);
void build_tracepoint(TdfBuilder *builder, TdfKind kind, Location name);
void build_field(TdfBuilder *builder, Location keyword);
void build_plain_fields(TdfBuilder *builder);
/* Ends any line but a header that was parsed. */
void build_line_end(TdfBuilder *builder, bool parsed);

/* tdf_defaults.c */

void build_defaults(TdfBuilder *builder, Location keyword);
/* Whether the line is a Defaults line and cannot have the field, which is then reported. */
bool refuse_as_default(TdfBuilder *builder, Key key, Location keyword);
void finish_defaults(TdfBuilder *builder);
/* Gives the tracepoint of this line the fields that it has left out. */
void apply_defaults(TdfBuilder *builder, Tracepoint *tracepoint);

/* tdf_declarations.c */

void build_declaration(TdfBuilder *builder, TdfMeaning meaning, Location location);
void build_declaration_field(TdfBuilder *builder, Location keyword);
void finish_declaration(TdfBuilder *builder, bool parsed);

/* tdf_arguments.c */

/* Whether Args takes exactly this spelling for a type of its own. */
bool is_built_in_type(const char *name);
/* Names the fields from this line's Args, and keeps the types for later. */
void name_arguments(TdfBuilder *builder, Tracepoint *tracepoint);
/* Gives every argument its types, at the end of the file. */
void resolve_argument_types(TdfBuilder *builder);

#endif
