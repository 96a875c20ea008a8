/* The commands, and what they share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/diagnostics.h"
#include "base/output.h"
#include "front/load.h"
#include "model/target.h"

#include <getopt.h>

typedef struct Command {
    const char *name;
    const char *summary;
    const char *help;
    bool lists_checks; /* its help ends with the table of checks */
    /* argv[0] is the command's name. */
    Status (*run)(Arena *arena, int argc, char **argv);
} Command;

extern const Command compile_command;
extern const Command check_command;
extern const Command merge_command;
extern const Command list_command;
extern const Command decode_command;
extern const Command tracegen_command;
extern const Command tracemerge_command;

/* terminal.c */

/* Prints "tdfc: MESSAGE" to stderr, with control characters escaped. */
extern const Reporter terminal;
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* Whether the descriptor is a terminal whose user has not declined colour. */
bool wants_colour(int descriptor);

/* options.c */

/* Complains, points to the command's help, and returns STATUS_FAILURE. */
Status usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes one option, with its value or NULL. Returns false after a complaint. */
typedef bool OptionHandler(void *settings, int option, const char *value);

/*
 * Hands over each option and collects the operands, of which there must be at least one.
 * `letters` is as for getopt. Returns false after a complaint.
 */
bool parse_options(int argc, char **argv, const char *letters, const struct option *options,
                   OptionHandler *handle, void *settings, Arena *arena, StringList *operands);

/* These return false after a complaint. `choices` ends with NULL. */
bool parse_choice(const char *option, const char *value, const char *const *choices, int *choice);
bool parse_count(const char *option, const char *value, uint64_t most, uint64_t *count);
bool parse_target(const char *value, Target *target);
bool parse_module_name(const char *value, const char **name);

typedef struct WarningFlags {
    Diagnostics *diagnostics;
    bool all_errors;
    bool exempt[CHECK_COUNT]; /* from -Werror */
} WarningFlags;

/* Takes what follows -W. */
bool parse_warning_flag(WarningFlags *flags, const char *value);
/* Applies -Werror, once all flags are known. */
void settle_warning_flags(WarningFlags *flags);

/* inputs.c */

/* Returns whether a module was loaded. If none was, a finding says why. */
bool load_paths(Loader *loader, const StringList *paths);
/* Complains of a catalog that is too large for tdfc to read back. */
bool is_readable_catalog(const char *path, const Buffer *catalog);
/* Prints the findings as text, in order, and returns the exit status that they mean. */
Status print_diagnostics(Diagnostics *diagnostics);
void complain_of_omitted(const Diagnostics *diagnostics);

#endif
