/* What the definitions and the sources say about each name that is, or looks like, a tracepoint. */
#ifndef CHECK_SYMBOLS_H
#define CHECK_SYMBOLS_H

#include "base/map.h"
#include "check/c_lexer.h"
#include "model/signature.h"

#define ENABLED_PREFIX "TrcEnabled_"

/* What a tracepoint means to a path through a function. */
typedef enum PathRole {
    ROLE_NONE,
    ROLE_ENTRY,
    ROLE_EXIT,
    ROLE_EXIT_BY_NAME, /* of another kind, but it shows that the author has traced the way out */
} PathRole;

/* What the entries and exits of one stem share. */
typedef struct Pair {
    bool exits_elsewhere; /* in a macro, or in a function without an entry */
} Pair;

typedef struct Symbol {
    const char *name;
    ARRAY_OF(const Tracepoint *) live; /* one for each module that defines the name */
    ARRAY_OF(size_t) arities; /* of those, each once and in their order; void if `unchecked` */
    const Tracepoint *obsolete;
    struct Symbol *tested; /* for TrcEnabled_NAME, the symbol of NAME */
    PathRole role;
    Pair *pair;     /* unless it has no role */
    bool unchecked; /* its definition is faulty, or comes from a text catalog */
    bool has_test;  /* a live one has Test */
    bool used;
    bool defined_in_sources; /* as a macro or a function, or asked for with #ifdef */
} Symbol;

/* A name built with ##, of which only the ends are known. */
typedef struct Pattern {
    const char *prefix;
    const char *suffix;
} Pattern;

typedef struct Symbols {
    Arena *arena;
    Map by_name;
    Map families;                   /* such as PRT_, for Trc_PRT_ and Assert_PRT_ */
    ARRAY_OF(Symbol *) defined;     /* in the order of the definitions */
    Map pasted;                     /* the keys of the patterns */
    Map pairs;                      /* by stem */
    Map flow_macros;                /* the macros that jump, or fire an entry or an exit */
    uint8_t first_letters[256][32]; /* a bit for each pair of bytes that starts a known name */
} Symbols;

void symbols_init(Symbols *symbols, const ModuleList *modules, Arena *arena);

/* Which of the tracepoint's macros the symbol is. The tracepoint must be one of the symbol's. */
Macro symbol_macro(const Symbol *symbol, const Tracepoint *tracepoint);

/* Whether any of its live tracepoints does. */
bool symbol_takes(const Symbol *symbol, size_t argument_count);

/* A quick test that rules out most identifiers. The name is followed by at least one byte. */
static inline bool symbols_may_have(const Symbols *symbols, const char *name)
{
    uint8_t second = (uint8_t)name[1];
    return symbols->first_letters[(uint8_t)name[0]][second / 8] >> second % 8 & 1;
}

/* The symbol of a tracepoint, or of a name with a tracepoint's prefix; otherwise NULL. */
Symbol *symbols_find(Symbols *symbols, const char *name, size_t length);

/* The symbol of a live tracepoint, or NULL. */
const Symbol *symbols_known(const Symbols *symbols, CToken name);

/* Whether an undefined name is of a family that the modules define, such as Trc_PRT_. */
bool symbols_in_family(const Symbols *symbols, const char *name);

void symbols_add_pattern(Symbols *symbols, Pattern pattern);
/* Whether the sources name any macro of the tracepoint, whole or through ##. */
bool tracepoint_is_used(const Symbols *symbols, const Tracepoint *tracepoint);

#endif
