/*
 * Finds native traces that are being written: by their files, and by the processes that map them.
 */
#ifndef DECODE_CONTROL_PROBE_H
#define DECODE_CONTROL_PROBE_H

#include "base/buffer.h"
#include "base/map.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum ProbeState {
    PROBE_UNREADABLE, /* errno says why */
    PROBE_NOT_NATIVE,
    PROBE_FINISHED, /* or it is a snapshot or a copy */
    PROBE_RUNNING,
} ProbeState;

typedef struct Probe {
    ProbeState state;
    uint64_t start_ns; /* on the wall clock; for what is no pool of this machine, the last write */
    uint64_t parent_file; /* these two as the header of a pool has them */
    uint64_t first_file;
} Probe;

/* It opens nothing but a regular file. */
Probe probe_trace(const char *path);

typedef struct MappedTraces {
    StringList paths;         /* by which the caller can open them */
    ARRAY_OF(uint64_t) sizes; /* of the mapping that starts each */
    const char *unreachable; /* the name of a file that may be one, but cannot be opened; or NULL */
    int error;               /* why not */
} MappedTraces;

/* Fails with errno set, to ESRCH if there is no such process. */
bool find_mapped_traces(Arena *arena, uint32_t pid, MappedTraces *found);
/* The same, but it opens only the files whose inodes (u64) are in the map. */
bool find_mapped_traces_among(Arena *arena, uint32_t pid, const Map *inodes, MappedTraces *found);

#endif
