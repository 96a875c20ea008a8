/*
 * The directory of a recording: its segments, and the limits on their size and age.
 *
 * A segment is named TIME-RUN-NUMBER.tdfa, by when it was begun. Files with other names are neither
 * counted nor touched. The oldest segment goes first, even if it is open.
 */
#ifndef DECODE_DRAIN_REPOSITORY_H
#define DECODE_DRAIN_REPOSITORY_H

#include "base/reporter.h"

#include <stdint.h>

typedef struct Retention {
    uint64_t most_bytes;
    uint64_t most_age_ns;
} Retention;

typedef struct Segment {
    struct Segment *newer;
    struct Segment **holder; /* while it is open: what points to it, and is cleared as it closes */
    int descriptor;
    int64_t begun_ns; /* since 1970 */
    uint64_t run;
    uint64_t number;
    uint64_t size;
    char name[];
} Segment;

typedef struct Repository {
    const char *path;
    const Reporter *reporter;
    Retention retention;
    int directory;
    Segment *oldest;
    Segment *newest;
    uint64_t size;
    uint64_t file_limit;     /* the user's RLIMIT_FSIZE */
    uint64_t size_when_full; /* when the disk first had no room, or 0 */
    int error;               /* of the last write that was given up, or 0 */
} Repository;

/* Makes the directory if it is missing, and locks it. Returns false after a report. */
bool repository_open(Repository *repository, const char *path, Retention retention,
                     const Reporter *reporter);
void repository_close(Repository *repository);
/* Removes the segments that are past the limits. */
void repository_trim(Repository *repository);

/* The size at which a segment should end now. No more is written at once, so little is displaced.
 */
uint64_t repository_segment_size(const Repository *repository);

/* These two return false with errno set. */

bool segment_create(Repository *repository, uint64_t run, uint64_t number, Segment **holder);
/*
 * Calls `write`, and again for as long as that fails for want of room that can be made. It must
 * leave the file as it was if it fails. `growth` is an estimate, but the limit on size is exact.
 */
bool segment_write(Repository *repository, Segment *segment, uint64_t growth,
                   bool (*write)(void *context), void *context);

/* Whether it is large or old enough to be closed. */
bool segment_is_due(const Repository *repository, const Segment *segment);
/* An empty one is removed. */
void segment_close(Repository *repository, Segment *segment);

#endif
