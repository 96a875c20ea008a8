/*
 * The history of a pool's selection: a ring of bytes, in which each change links to the one before.
 *
 * A changer takes room by advancing a cursor, writes its change there, and publishes it by swapping
 * the header's link to the latest. One that is killed has only wasted room, and one that loses the
 * swap renumbers its change and tries again. A reader follows the links back for as long as the
 * checksums hold, so the oldest changes are forgotten by being overwritten.
 */
#ifndef FORMAT_CHANGES_H
#define FORMAT_CHANGES_H

#include "format/pool.h"

#include <stddef.h>

typedef enum ChangeSource {
    CHANGE_BY_CONTROL,
    CHANGE_BY_PROGRAM,
    CHANGE_BY_GUEST, /* for itself alone, by a child that has to record into its parent's file */
} ChangeSource;

/* The ring has it without the text's NUL and what follows that. */
typedef struct Change {
    uint64_t checksum; /* of the rest, as of a catalog */
    uint64_t ticks;
    uint64_t previous; /* a link */
    uint32_t process_id;
    uint32_t user_id; /* for CHANGE_BY_CONTROL */
    uint32_t source;
    uint32_t length;
    char text[MAX_SELECTION_LENGTH + 1];
} Change;

enum { LEAST_HISTORY = 1600, MOST_HISTORY = 1 << 20 };

static_assert(offsetof(Change, text) == 40 && sizeof(Change) <= LEAST_HISTORY,
              "a change's layout is fixed, and any fits");

/* A *link* is a change's sequence << 32 | its offset in the ring. Sequence 0 is the start. */
static inline uint32_t link_sequence(uint64_t link)
{
    return (uint32_t)(link >> 32);
}

typedef struct History {
    const uint8_t *ring;
    uint32_t size;
    bool big_endian;
} History;

/* Gives it in this machine's order. Returns false for the start, and for one that is forgotten. */
bool tdfrt__load_change(History history, uint64_t link, Change *change);

#endif
