/* The members of events and structs in generated code, and their shield against macros. */
#ifndef EMIT_C_MEMBERS_H
#define EMIT_C_MEMBERS_H

#include "emit/c/emitter.h"
#include "model/c_names.h"

/* The fields of an event or a struct; stepping by `after` skips their members. */
typedef struct Members {
    const Field *first;
    const Field *end;
} Members;

static inline const Field *after(const Field *field)
{
    return field + 1 + field->member_count;
}

static inline Members fields_of(const Tracepoint *event)
{
    const Field *first = event->fields.items;
    return (Members){first, event->fields.count ? first + event->fields.count : first};
}

static inline Members members_of(const Field *structure)
{
    return (Members){structure + 1, after(structure)};
}

static inline const char *member_name(const Emitter *emitter, const Field *field)
{
    return c_name(emitter->arena, field->name.text);
}

/*
 * Calls `emit_code` for code in which no macro of libc has the name of a member of the module.
 * That code may use only macros whose names c_name avoids, or start with TDF_ or
 * TDFRT_.
 */
void emit_shielded(Emitter *emitter, void (*emit_code)(Emitter *emitter));

/* The field's C type, with the blank, if any, that goes before a name. */
void emit_type(Emitter *emitter, const Field *field);
/* Defines M_E_set_FIELD for each event and struct E. A name that is taken gets an underscore. */
void emit_c_setters(Emitter *emitter);

#endif
