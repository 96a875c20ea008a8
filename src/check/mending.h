/* Mends the text of one .tdf in memory, until no finding about it has edits. */
#ifndef CHECK_MENDING_H
#define CHECK_MENDING_H

#include "base/diagnostics.h"
#include "model/model.h"
#include "model/target.h"

/* A release, or a newer branch. */
typedef struct Reference {
    const char *path;
    bool is_newer;
    ModuleList modules;
} Reference;

typedef ARRAY_OF(Reference) ReferenceList;

typedef struct Mender {
    const Diagnostics *diagnostics; /* says which checks are on */
    Target target;
    ReferenceList references;
    Source *baseline; /* or NULL */
    /* Reads a .tdf, which is the front end's job. */
    void (*read)(Source *source, Diagnostics *diagnostics, ModuleList *modules);
} Mender;

typedef struct Mended {
    Source *source; /* the one that was given, if nothing was mended */
    ARRAY_OF(Diagnostic) findings;
    const char *obstacle; /* why some edits were not made, or NULL */
} Mended;

Mended mend_source(const Mender *mender, Source *source);

#endif
