/* What the .tdf lexer and grammar call to build a module. */
#ifndef FRONT_TDF_BUILDER_H
#define FRONT_TDF_BUILDER_H

#include "base/diagnostics.h"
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

typedef struct Setting {
    Form form;
    Location location; /* of the value */
    NameList words;
} Setting;

typedef struct TdfBuilder {
    Source *source;
    Diagnostics *diagnostics;
    Module *module;
    Location headers[HEADER_COUNT]; /* where each was given */

    const char *cursor;
    bool inside_line;
    bool line_failed;

    /* The line being read. */
    Tracepoint *tracepoint;
    Location keys[KEY_COUNT];
    Setting argument_names;
    Tracepoint surplus; /* takes the lines past the limit */
} TdfBuilder;

bool find_kind(Location word, TdfKind *kind);
bool find_header(Location word, Header *header);

/* Adds a word to a list, which `before` begins unless it is NULL. */
Setting build_words(TdfBuilder *builder, const Setting *before, Location word);
void build_header(TdfBuilder *builder, Header header, Location keyword, const Setting *setting);
void build_tracepoint(TdfBuilder *builder, TdfKind kind, Location name);
void build_field(TdfBuilder *builder, Location keyword, const Setting *setting);
/* Ends a tracepoint's line, or any line that could not be parsed. */
void build_line_end(TdfBuilder *builder, bool parsed);

void build_unknown_statement(TdfBuilder *builder, Location word);
void build_syntax_error(TdfBuilder *builder, Location location, const char *const *expected,
                        size_t count, const char *found);

#endif
