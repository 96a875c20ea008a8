/* What the two ways to record share: beside a running process, and above a program. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "cli/cli.h"
#include "decode/drain/drain.h"

#include <dirent.h>
#include <signal.h>

typedef struct Recording {
    Arena *arena;
    Repository repository;
    DrainTally tally;
    sigset_t awaited; /* the signals that end a pause */
} Recording;

/* Trims the repository, and waits for a monotonic time. Returns true if a signal came instead. */
bool pause_recording(Recording *recording, int64_t until_ns, siginfo_t *received);
/* Whether the signal ends a recording that has no program to pass it to. */
bool ends_recording(int signal_number);
void print_tally(const Recording *recording);

/* record_pools.c */

typedef struct Pools {
    const char *path;
    DIR *entries;
} Pools;

/* Returns false after a complaint. */
bool make_pools(const Recording *recording, Pools *pools);
bool is_pool_name(const char *name);
void remove_pool(const Pools *pools, const char *path);
/* A snapshot that the program has taken there is left for the user. */
void remove_pools(const Pools *pools);
/* Drains and removes the finished pools that a killed recording into this repository has left. */
void recover_pools(Recording *recording);

/* record_process.c */
Status record_process(Recording *recording, const char *path);

/* record_program.c: returns the program's exit status. The selection may be NULL. */
int record_program(Recording *recording, char *const *words, const char *selection);

#endif
