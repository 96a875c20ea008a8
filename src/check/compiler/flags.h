/* Turns a build's command for gcc or clang into one that writes nothing and hides no error. */
#ifndef CHECK_COMPILER_FLAGS_H
#define CHECK_COMPILER_FLAGS_H

#include "check/compiler/database.h"

typedef struct CompilerCommand {
    StringList program; /* the words before the first flag, without a launcher */
    StringList flags;   /* and the file */
} CompilerCommand;

/* Reads response files. Returns false if the command does not compile C or C++. */
bool tame_command(Arena *arena, const Compilation *compilation, CompilerCommand *command);

#endif
