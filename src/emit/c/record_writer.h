/* Generates a function that writes one record through libtdfrt. */
#ifndef EMIT_C_RECORD_WRITER_H
#define EMIT_C_RECORD_WRITER_H

#include "base/bounds.h"
#include "emit/c/emitter.h"
#include "format/prefix.h"

/* One value of a record, as C expressions. */
typedef struct Slot {
    TdfType type;
    const char *value; /* an lvalue, unless it is a string */
    const char *bound; /* on the bytes of a string that are read, or NULL */
    bool keeps_nuls;
} Slot;

typedef struct Slots {
    size_t count;
    size_t prefix_count; /* of those, the first so many are no arguments */
    Slot items[PREFIX_COUNT + MAX_EVENT_FIELDS];
} Slots;

/* All but the slots and the flags are pieces of C. */
typedef struct RecordWriter {
    const char *name; /* after ut_M_write */
    const char *parameters;
    const char *arguments; /* that pass those on */
    const char *preamble;  /* statements */
    const char *number;
    const char *ticks;
    bool has_given_ticks; /* and does not read the clock */
    bool has_duration;    /* in the variable of that name */
    bool has_stack;       /* from its caller outwards, who must end the call with TDFC_CALLED_AT */
    const Slots *slots;
} RecordWriter;

void emit_record_writer(Emitter *emitter, const RecordWriter *writer);

#endif
