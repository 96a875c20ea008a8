/*
 * What differs between Windows, Linux and other POSIX systems, as far as the compiler needs it.
 *
 * On every system a path is UTF-8 with forward slashes, and a file is its bytes. A function that
 * fails sets errno.
 */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include "base/buffer.h"

#include <stdbool.h>

/* read_file takes this name even where no file has it. On Windows, none can. */
#ifdef _WIN32
#define STANDARD_INPUT "<stdin>"
#else
#define STANDARD_INPUT "/dev/stdin"
#endif

/* Call it first. On Windows it turns the words' backslashes, and drops .exe from the first. */
void system_start(char **words);
/* A hint that a megabyte or more will be allocated soon. Only the main thread may give it. */
void expect_much_memory(void);

/* The length of a path's "/", and on Windows of its "C:", "C:/" or "//server/share/"; or 0. */
size_t path_root_length(const char *path);
/* The absolute path of a file that exists, without links; or NULL. */
const char *resolve_path(Arena *arena, const char *path);

typedef struct FileFacts {
    bool is_regular;
    bool is_directory;
    uint64_t size;
    uint64_t identity[2]; /* the same under each of its names */
    int64_t modified_seconds;
    int64_t modified_ns; /* within that second */
} FileFacts;

/* Follows links. */
bool examine_file(const char *path, FileFacts *facts);
bool make_directory(const char *path);
/* Gives a new file the owner and the mode of the one at `path`, or else those of any new file. */
void inherit_permissions(int descriptor, const char *path);
/* Renames over whatever is there, in one step. */
bool replace_file(const char *from, const char *to);

/* Waits while another process has locked the current directory. Where none can, it does nothing. */
void lock_current_directory(void);
void unlock_current_directory(void);

/* Whether it is a terminal that obeys escape sequences. */
bool is_terminal(int descriptor);
/* At least 1. */
size_t usable_cores(void);

/* Takes it out of the environment of this process, and so of the programs that it starts. */
void unset_variable(const char *name);

typedef struct Program {
    intptr_t process;
    int output; /* reads its standard output */
} Program;

/* Looks for words[0] on the PATH, and uses no shell. The words end with NULL. */
bool program_start(Program *program, const char *const *words);
/* Closes its output, waits for it, and returns whether it succeeded. */
bool program_finish(const Program *program);

#endif
