/* What a module from a later version's catalog holds beyond this release, and what that bars. */
#ifndef MODEL_LATER_VERSION_H
#define MODEL_LATER_VERSION_H

#include "base/diagnostics.h"
#include "model/model.h"

/* Whether every field has a type that this release knows, so that its records can be measured. */
bool has_known_types(const Tracepoint *tracepoint);

/*
 * Whether the module's entries have the same trailing members, taking absent ones as 0. Either may
 * be NULL, for a module that has none.
 */
bool same_trailing_members(const TdfModule *a, const TdfModule *b);

/* Whether a reader that has only the template would take the tracepoint's records rightly. */
bool template_gives_fields(const Module *module, const Tracepoint *tracepoint);

/* The catalog whose own bytes stand for the modules, or NULL if a new one must be laid out. */
const StoredCatalog *sole_catalog(const ModuleList *modules);

/* Each of these reports, as CHECK_BAD_CATALOG, what stands in the way of one kind of output. */

/* For code. Unknown kinds, types and units are left to check_module. */
void require_matching_templates(const Module *module, Diagnostics *diagnostics);
/* For a text catalog. */
void require_text_form(const Module *module, Diagnostics *diagnostics);
/* For one binary catalog of them all. */
void require_joinable(const ModuleList *modules, Diagnostics *diagnostics);

#endif
