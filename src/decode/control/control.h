/* Shows and changes what running processes record. docs/pool.md has the protocol. */
#ifndef DECODE_CONTROL_CONTROL_H
#define DECODE_CONTROL_CONTROL_H

#include "base/buffer.h"
#include "base/reporter.h"
#include "base/status.h"
#include "decode/control/modules.h"

typedef ARRAY_OF(uint32_t) Pids;

/* What one file records. */
typedef struct Recording {
    const char *path;
    const char *program;
    Pids pids;
    Pids detached;    /* children that have no file yet, and a selection of their own */
    uint32_t changes; /* how many there have been */
    Change latest;    /* without any, its text is the first selection */
    bool is_known;    /* the latest */
    uint64_t ticks_per_second;
    LiveModules modules;

    /* What tells its relatives. */
    bool is_shared;
    uint64_t inode;
    uint64_t file_size;
    uint64_t own_file;
    uint64_t parent_file;
} Recording;

typedef struct Control {
    Arena *arena;
    const Reporter *reporter;
    const char *selection; /* well formed; NULL only to look */
    ARRAY_OF(Recording *) recordings;
} Control;

/* recording.c */
/* Changes the file if there is a selection, and then adds it to the recordings. */
Status control_file(Control *control, const char *path);

/* workers.c */
/* Does so for the file, and for those that its processes' children have made. */
Status control_family(Control *control, const char *path);

/* review.c */
/* Warns of what the selection does not match or cannot reach. */
void review_control(const Control *control);

/* show.c */
void show_as_text(const Control *control, Buffer *out);
void show_as_json(const Control *control, Buffer *out);

#endif
