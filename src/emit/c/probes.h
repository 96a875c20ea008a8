/*
 * USDT probes, which -DTDF_USDT compiles in.
 *
 * A macro goes ahead if its tracepoint is on or its semaphore is set. It then hands ut_M_probe its
 * number and its arguments as an array of 64-bit words. That one function, in ut_M.c, has all the
 * probes, and gives each word its own width and sign back.
 */
#ifndef EMIT_C_PROBES_H
#define EMIT_C_PROBES_H

#include "emit/c/macros.h"

enum { MOST_PROBE_ARGUMENTS = 12 }; /* that sdt.h takes */

#define IF_PROBES "#if defined(TDF_USDT) && !defined(TDF_DISABLE_TRACING)\n"

/* Defines ut_M_is_probed(number), which is 0 without probes, and declares ut_M_probe. */
void emit_probe_declarations(Emitter *emitter);
/* Defines those, and what support/probes.h has for making words. */
void emit_probes(Emitter *emitter);

/* For OMR: redefines each ut_M_traceN to serve a probe too, and still evaluate arguments once. */
void emit_omr_probed_calls(Emitter *emitter, const Arities *arities);
/* Defines what those call, which makes words of variable arguments by their type codes. */
void emit_omr_probe_reader(Emitter *emitter);

#endif
