/* The options that the commands share which load and check definitions. */
#ifndef CLI_DEFINITION_OPTIONS_H
#define CLI_DEFINITION_OPTIONS_H

#include "cli/cli.h"

#define SETS_TARGET(Struct, member) SETS_CHOICE(Struct, member, "native", "omr")

/* Its target is a `const char *`. */
bool take_module_name(void *target, const char *value, Arena *arena);

extern const Option loader_options[];
#define LOADER_OPTIONS(Settings, member)                                                           \
    loader_options, .offset = TYPED_OFFSET(Settings, member, Loader)

typedef struct WarningFlags {
    Diagnostics *diagnostics;
    bool all_errors;
    bool exempt[CHECK_COUNT]; /* from -Werror */
} WarningFlags;

extern const Option warning_options[];
#define WARNING_OPTIONS(Settings, member)                                                          \
    warning_options, .offset = TYPED_OFFSET(Settings, member, WarningFlags)

/* Applies -Werror, once all flags are known. */
void settle_warning_flags(WarningFlags *flags);

#endif
