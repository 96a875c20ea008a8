/* check --compile-commands: has the project's own compiler find the types of arguments. */
#ifndef CLI_CHECK_TYPES_H
#define CLI_CHECK_TYPES_H

#include "cli/check_inputs.h"
#include "model/target.h"

typedef struct TypeSettings {
    const char *database; /* or NULL, for no such check */
    StringList flags;
} TypeSettings;

/* If there are `sources`, only the files at or below them are compiled. */
void check_types(const TypeSettings *settings, const CheckInputs *inputs, Target target,
                 const StringList *sources);

#endif
