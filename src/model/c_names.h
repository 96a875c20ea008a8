/* Users' names as C identifiers. */
#ifndef MODEL_C_NAMES_H
#define MODEL_C_NAMES_H

#include "base/diagnostics.h"
#include "model/model.h"

#include <stdbool.h>

/* A keyword of C or C++, or a name that their compilers and headers commonly define. */
bool is_reserved_in_c(const char *name);

/*
 * The name, with an underscore added if it is reserved or generated code may use it. Different
 * names stay different.
 */
const char *c_name(Arena *arena, const char *name);

/* Reports a name that is no identifier, or too long. The role is "a module" or the like. */
void require_identifier(Name name, const char *role, Diagnostics *diagnostics);

#endif
