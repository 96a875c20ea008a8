/* Depfiles: the rule by which a build learns the files that a module was read from. */
#ifndef EMIT_DEPENDENCIES_H
#define EMIT_DEPENDENCIES_H

#include "model/model.h"

/* Ninja reads make's syntax, but takes most of its quoting as part of the name. */
typedef enum DepfileFormat { DEPFILE_MAKE, DEPFILE_NINJA } DepfileFormat;

/* Adds a rule for `target`. Returns NULL, or a path that the format has no way to name. */
const char *emit_depfile_rule(const Module *module, const char *target, DepfileFormat format,
                              Buffer *out);

#endif
