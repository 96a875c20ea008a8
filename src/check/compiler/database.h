/* Reads a compile_commands.json. */
#ifndef CHECK_COMPILER_DATABASE_H
#define CHECK_COMPILER_DATABASE_H

#include "base/reporter.h"
#include "base/source.h"

typedef struct Compilation {
    const char *directory;
    const char *file; /* joined to the directory */
    StringList words; /* at least one */
} Compilation;

typedef ARRAY_OF(Compilation) Compilations;

/* Adds to the source's arena. Returns false after a report. */
bool read_compilations(const Source *database, const Reporter *reporter, Compilations *found);

/* Adds the words as a shell would split them, but expands nothing. False if a quote stays open. */
bool split_words(Arena *arena, const char *text, StringList *words);

#endif
