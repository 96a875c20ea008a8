/*
 * How a finished file gets its name, without following a link and without destroying the trace of a
 * failed or a running process. These need the recorder's lock, and fail with errno set.
 */
#ifndef RUNTIME_NAMES_H
#define RUNTIME_NAMES_H

#include "format/trace.h"
#include "runtime/path.h"

/* occupant.c */

typedef enum OccupantKind {
    OCCUPANT_NONE,
    OCCUPANT_HEALTHY, /* also an empty file, and a snapshot */
    OCCUPANT_FAILED,
    OCCUPANT_RUNNING,
    OCCUPANT_FOREIGN, /* errno says more */
} OccupantKind;

/* What has a name. */
typedef struct Occupant {
    OccupantKind kind;
    bool is_mapped; /* though its run may be over, as by a child that has not recorded */
    uint64_t start_ns;
    int file; /* or -1. While it is open, other recorders take the occupant for running */
} Occupant;

Occupant tdfrt__examine(const char *path);
/* Keeps errno. */
void tdfrt__dismiss(const Occupant *occupant);

/* names.c */

/* Returns the descriptor of a new, empty file of mode 0600 beside `path`, or -1. */
int tdfrt__create_temporary(const Path *path, Path *temporary, uint64_t size);
/* With `may_differ`, a name that a running process has gets a suffix, and `path` says which. */
bool tdfrt__publish(const Path *temporary, Path *path, bool may_differ);

/* directory.c */

/*
 * Makes the directory if need be, removes the program's traces but for `keep` - 1 and the running
 * ones, and names a new run.
 */
void tdfrt__prepare_run(const Path *directory, uint32_t keep, Path *path);

#endif
