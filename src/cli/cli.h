/* The commands, and what they share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/diagnostics.h"
#include "base/output.h"
#include "cli/options.h"
#include "front/load.h"
#include "model/target.h"

typedef struct Command {
    const char *name;
    const char *summary;     /* for the list of commands */
    const char *operands;    /* for the line of usage; NULL if it has none */
    const char *description; /* for its own help */
    const char *example;
    const OptionGroup *groups; /* ends with {0} */
    OptionSyntax syntax;
    bool may_lack_operands;
    bool lists_checks; /* its help ends with the table of checks */
    /* The options start at argv[1]. */
    Status (*run)(Arena *arena, int argc, char **argv);
} Command;

extern const Command compile_command;
extern const Command check_command;
extern const Command merge_command;
extern const Command list_command;
extern const Command control_command;
extern const Command report_command;
extern const Command decode_command;
extern const Command latency_command;
extern const Command record_command;
extern const Command pack_command;
extern const Command tracegen_command;
extern const Command tracemerge_command;
extern const Command traceformat_command;

/* compiler_only.c */

#define BUILT_COMPILER_ONLY "this tdfc was built with --enable-compiler-only"
extern const char *const absent_commands[]; /* ends with NULL */

/* trace_catalogs.c, or compiler_only.c */

/* Returns whether the regular file is a trace, and then adds the modules of its catalogs. */
bool load_trace(Loader *loader, const char *path);

/* terminal.c */

/* Prints "tdfc: MESSAGE" to stderr, with control characters escaped. */
extern const Reporter terminal;
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* Complains, points to the command's help, and returns STATUS_FAILURE. */
Status usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* Allocates nothing. */
void complain_of_no_memory(void);
/* Whether the descriptor is a terminal whose user has not declined colour. */
bool wants_colour(int descriptor);

/* inputs.c */

/* As load_path, but it also takes a trace, for the catalogs in it. */
void load_input(Loader *loader, const char *path);
/* Returns whether a module was loaded. If none was, a finding says why. */
bool load_paths(Loader *loader, const StringList *paths);
/* The second half of that. */
bool require_modules(const Loader *loader, const StringList *paths);
/* Complains of a catalog that is too large for tdfc to read back. */
bool is_readable_catalog(const char *path, const Buffer *catalog);
/* Prints the findings as text, in order, and returns the exit status that they mean. */
Status print_diagnostics(Diagnostics *diagnostics);
void complain_of_omitted(const Diagnostics *diagnostics);

#endif
