/* Mends the text of one .tdf in memory, until no finding about it has edits. */
#ifndef CHECK_MENDING_H
#define CHECK_MENDING_H

#include "base/map.h"
#include "check/baseline.h"
#include "model/model.h"
#include "model/target.h"

/* A release, or a newer branch. */
typedef struct Reference {
    const char *path;
    bool is_newer;
    ModuleList modules;
} Reference;

typedef ARRAY_OF(Reference) ReferenceList;

/* Reads a .tdf, which is the front end's job. */
typedef void TdfReader(Source *source, Diagnostics *diagnostics, ModuleList *modules);

typedef struct Mender {
    const Diagnostics *diagnostics; /* says which checks are on */
    Target target;
    Map versions;       /* the references' modules, by name */
    Baseline *baseline; /* or NULL */
    TdfReader *read;
} Mender;

/* One serves any number of files. The baseline may be NULL. */
Mender mender_new(const Diagnostics *diagnostics, Target target, ReferenceList references,
                  Source *baseline, TdfReader *read);

typedef struct Mended {
    Source *source; /* the one that was given, if nothing was mended */
    ARRAY_OF(Diagnostic) findings;
    const char *obstacle; /* why some edits were not made, or NULL */
} Mended;

Mended mend_source(const Mender *mender, Source *source);

#endif
