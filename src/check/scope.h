/* Which files a check reports on, which it only learns from, and which it leaves out. */
#ifndef CHECK_SCOPE_H
#define CHECK_SCOPE_H

#include "base/diagnostics.h"
#include "base/map.h"

typedef enum FileRole { FILE_CHECKED, FILE_OF_CONTEXT, FILE_EXCLUDED } FileRole;

/* Zero-initialise it, except for the arena. */
typedef struct Scope {
    Arena *arena;
    StringList context;  /* paths */
    StringList excluded; /* shell patterns */

    /* What has been worked out, so that the time does not grow with files times paths. */
    Map real_paths;       /* of directories and roots, as given */
    Map root_lists;       /* a list's items and count -> its Roots */
    Map listed;           /* the real paths of the sources */
    Map full_directories; /* in which every source is listed */
} Scope;

/* Without links, except for a file's own name; as given, if there is no such directory. */
const char *real_path(Scope *scope, const char *path);

/*
 * A pattern matches any run of whole names in the path from the current directory on. Otherwise
 * the nearest of `checked` and the context that holds the file decides, and `checked` on a tie.
 * None of these lists may change afterwards.
 */
FileRole role_of(Scope *scope, const StringList *checked, const char *path);

typedef struct SourceFile {
    const char *path;
    bool is_context;
    bool may_vanish; /* it was found, not named */
} SourceFile;

typedef ARRAY_OF(SourceFile) SourceFiles;

/* By its name. */
bool is_source_file(const char *path);
/* The C and C++ files at or below `checked` and the context, each once. */
SourceFiles list_sources(Scope *scope, const StringList *checked, Diagnostics *diagnostics);
/* Whether a C or C++ file that is neither listed nor excluded lies beside `path`. Every call takes
 * the same list. */
bool has_unlisted_neighbour(Scope *scope, const SourceFiles *listed, const char *path);

#endif
