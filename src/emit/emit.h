/* The back ends. They take modules that have passed the checks, and cannot fail. */
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "model/model.h"
#include "model/target.h"

enum { DEFAULT_THRESHOLD = 1, TEXT_MAJOR_VERSION = 5, TEXT_MINOR_VERSION = 1 };

/* `threshold` is the default of UT_TRACE_OVERHEAD. */
void emit_header(const Module *module, Target target, unsigned threshold, Buffer *out);
/*
 * A survey compiles a program with these in place of its own headers, and the prelude before all
 * else. The compiler then gives an error with a MISFIT_MARK for each argument that does not fit.
 */
void emit_survey_prelude(Buffer *out);
void emit_survey_header(const Module *module, Target target, Buffer *out);
/* `catalog` is the module's binary catalog, for the native target to embed, or NULL. */
void emit_source(const Module *module, Target target, const Buffer *catalog, Buffer *out);

/*
 * The modules must be sorted, with different names, and pass require_joinable. Whatever a later
 * version added to their catalogs is kept. Past the format's 4 GiB it writes nothing.
 */
void emit_binary_catalog(const ModuleList *modules, Buffer *out);

/* The merged text catalog. Version 5.0 has no numbers in its lines. */
void emit_text_catalog(const ModuleList *modules, unsigned major, unsigned minor, Buffer *out);
/* The .pdat of one module. */
void emit_partial_catalog(const Module *module, Buffer *out);

/* A line for each tracepoint. */
void emit_listing_text(const Module *module, Buffer *out);
void emit_listing_json(const Module *module, Buffer *out);

#endif
