/* Generates the body of a function that writes one record through libtdfrt. */
#ifndef EMIT_C_RECORD_WRITER_H
#define EMIT_C_RECORD_WRITER_H

#include "base/bounds.h"
#include "emit/c/emitter.h"
#include "format/prefix.h"

/* One value of a record, as C expressions. */
typedef struct Slot {
    TdfType type;
    const char *value;     /* an lvalue, unless it is a string */
    const char *precision; /* of a counted string */
} Slot;

typedef struct Slots {
    size_t count;
    Slot items[PREFIX_COUNT + MAX_EVENT_FIELDS];
} Slots;

/* `number` and `ticks` are C expressions. */
void emit_record_writer(Emitter *emitter, const Slots *slots, const char *number,
                        const char *ticks);

#endif
