/* The functions that record the arguments of templates. Tracepoints with like types share one. */
#ifndef EMIT_C_WRITERS_H
#define EMIT_C_WRITERS_H

#include "emit/c/macros.h"

void emit_writer_declarations(Emitter *emitter);
void emit_writers(Emitter *emitter);
/* The statement of a tracepoint's macro, without its semicolon. */
void emit_writer_call(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named);

#endif
