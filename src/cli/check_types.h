/* check --compile-commands: has the project's own compiler find the types of arguments. */
#ifndef CLI_CHECK_TYPES_H
#define CLI_CHECK_TYPES_H

#include "cli/check_inputs.h"
#include "model/target.h"

typedef struct TypeSettings {
    const char *database;
    StringList flags;
} TypeSettings;

/* Returns the files that it compiled: if there are `sources`, only those at or below them. */
StringList check_types(const TypeSettings *settings, const CheckInputs *inputs, Target target,
                       const StringList *sources);

#endif
