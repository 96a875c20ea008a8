/* Finds the files of one build on this machine. A name is only a hint: the build id decides. */
#ifndef DECODE_SYMBOLS_SEARCH_H
#define DECODE_SYMBOLS_SEARCH_H

#include "base/map.h"
#include "decode/symbols/elf_file.h"

typedef struct Search {
    Arena *arena;
    const Libdw *dw;
    const Reporter *reporter;
    StringList directories; /* the user's */
    bool is_indexed;
    Map index; /* from a build id, or "/" and the name of a file without one, to a StringList */
} Search;

/* Returns whether it has all it needs. The file is of the right build, and is its own to close. */
typedef bool FileTaker(void *context, ElfFile *file);

typedef struct Wanted {
    const char *build_id; /* in hex */
    StringList hints;     /* paths to try first; the taker may add to them */
    FileTaker *take;
    void *context;
    const char *other_build; /* set to the first hint that is an ELF file of another build */
} Wanted;

/* Offers the files of the build until the taker is satisfied, and returns whether it was. */
bool search_by_build_id(Search *search, Wanted *wanted);

/* Adds to the hints the places where the file's .gnu_debuglink may lead. */
void follow_debug_link(const Search *search, const ElfFile *file, Wanted *wanted);

/* Opens the only file in the user's directories that has this name and no build id. */
bool search_by_name(Search *search, const char *name, ElfFile *file);

#endif
