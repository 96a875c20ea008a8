/* What the generators of C share. */
#ifndef EMIT_C_EMITTER_H
#define EMIT_C_EMITTER_H

#include "model/model.h"
#include "model/target.h"

typedef struct Emitter Emitter;

/* All that differs by target. */
typedef struct TargetInfo {
    const char *first_include; /* comes before the header's defaults, so it can set them; or NULL */
    bool converts_arguments;   /* so one need not have its specifier's very type */
    void (*emit_header)(Emitter *emitter);
    void (*emit_source)(Emitter *emitter);
} TargetInfo;

struct Emitter {
    const Module *module;
    const TargetInfo *target;
    const char *upper_name;
    size_t name_length;
    Buffer *out;
    Arena *arena;
    const Buffer *catalog; /* to embed, or NULL */
    bool is_survey;        /* its macros only tell of their arguments' types */
};

/* Takes %s, %d, %u, %zu and %% as printf does; $m is the module's name, and $M that in capitals. */
void emit(Emitter *emitter, const char *format, ...) PRINTF_LIKE(2, 3);

/* For the lines of each tracepoint, where reading a format would cost as much as all else. */
static inline void emit_text(Emitter *emitter, const char *text)
{
    buffer_add_string(emitter->out, text);
}

static inline void emit_count(Emitter *emitter, size_t count)
{
    if (count < 10)
        buffer_add_char(emitter->out, (char)('0' + count));
    else
        buffer_add_decimal(emitter->out, count, 1);
}

/* ut_M and the suffix. */
static inline void emit_own_name(Emitter *emitter, const char *suffix)
{
    emit_text(emitter, "ut_");
    buffer_add(emitter->out, emitter->module->name.text, emitter->name_length);
    emit_text(emitter, suffix);
}

/* Copies a support header that the build has embedded, given as lines and then NULL. */
void emit_lines(Emitter *emitter, const char *const *lines);

/*
 * Makes the rest of the header pass for a system header. gcc then puts an error from one of its
 * macros on the user's line, without a note for each macro in between.
 */
void emit_quiet_mark(Emitter *emitter);
const char *in_capitals(Arena *arena, const char *name);

/* The parts of each file that differ by target and by kind of module. */
void emit_omr_header(Emitter *emitter);
void emit_omr_source(Emitter *emitter);
void emit_native_header(Emitter *emitter);
void emit_native_source(Emitter *emitter);
void emit_constants(Emitter *emitter);
void emit_event_declarations(Emitter *emitter);
void emit_event_classes(Emitter *emitter);
void emit_event_writers(Emitter *emitter);
/* Defines the array ut_M_catalog: EMBEDDING_MARK, the catalog and a NUL. */
void emit_embedded_catalog(Emitter *emitter);

#endif
