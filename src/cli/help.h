/* Describes the commands from their tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/cli.h"

/* `commands` ends with NULL. */
void add_overview(const Command *const *commands, Buffer *out);
/* Shell completion reads this too: an option starts a line, after two blanks. */
void add_help(const Command *command, Arena *arena, Buffer *out);
/* The options of all commands in Markdown, which is docs/options.md. */
void add_option_reference(const Command *const *commands, Arena *arena, Buffer *out);

#endif
