/* The catalogs at hand, and the choice of the one that fits a trace's module. */
#ifndef DECODE_BIND_CATALOGS_H
#define DECODE_BIND_CATALOGS_H

#include "base/map.h"
#include "base/reporter.h"
#include "catalog/tdf.h"
#include "decode/record.h"

typedef struct Candidate {
    const TdfModule *module;
    const char *path;
    uint32_t place;      /* in the order of the search; the files of one directory share it */
    const void *catalog; /* the bytes in which the module lies */
    size_t catalog_size;
} Candidate;

typedef ARRAY_OF(Candidate) CandidateList;

typedef struct Catalogs {
    Arena *arena;
    const Reporter *reporter;
    Map by_name;     /* -> the candidates, in order of precedence */
    Map by_contents; /* the traces' own catalogs, which many modules may share */
    ARRAY_OF(TdfCatalog *) opened;
    /* Adds the catalogs of the next place to search. Returns false if none is left. May be NULL. */
    bool (*search_further)(struct Catalogs *catalogs);
    bool wants_groups;         /* so a text catalog, which has none, does not end the search */
    uint32_t place;            /* of the catalogs that are being added */
    uint32_t last_named_place; /* those up to it come before a trace's own catalogs */
    const struct Where *where; /* that was checked against them, for their points; or NULL */
} Catalogs;

/*
 * What is added from now on comes from a later place in the user's order, and so gives way to
 * earlier catalogs without a warning.
 */
void catalogs_begin_place(Catalogs *catalogs);
/* Copies a binary catalog. Returns false if it is not sound. */
bool catalogs_add(Catalogs *catalogs, const Buffer *bytes, const char *path);
void catalogs_close(Catalogs *catalogs);

typedef struct Fit {
    Candidate chosen;   /* its module is NULL if none fits */
    const char *misfit; /* the path of a catalog that has the name and does not fit, or NULL */
    uint32_t renamed;   /* tracepoints that the chosen one names otherwise than the trace */
} Fit;

/*
 * Prefers a catalog that the user has named, then the trace's own, and only then searches. Warns,
 * once for each module, if the trace could be of catalogs that disagree on its text.
 */
Fit catalogs_find(Catalogs *catalogs, const TraceModule *wanted);

/*
 * All that have the module, whether they fit or not, and the trace's own. It searches on while they
 * are all text catalogs.
 */
CandidateList catalogs_of_module(Catalogs *catalogs, const TraceModule *wanted);
bool fits_trace(const TdfModule *module, const TraceModule *wanted);

#endif
