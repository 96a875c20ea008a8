/* What the two ways to record share: beside a running process, and above a program. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "cli/cli.h"
#include "decode/drain/drain.h"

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

/* record_process.c */
Status record_process(Recording *recording, const char *path);

/* record_program.c: returns the program's exit status. The selection may be NULL. */
int record_program(Recording *recording, char *const *words, const char *selection);

#endif
