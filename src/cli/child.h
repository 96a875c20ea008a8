/* Runs a program as if nothing stood between it and the user. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { REMEMBERED_EXITS = 1024 };

typedef struct Exit {
    pid_t pid;
    int wait_status;
} Exit;

typedef struct Child {
    pid_t pid;
    bool has_ended;
    bool has_descendants;         /* itself included, as of the last child_reap */
    int exit_status;              /* as a shell gives it */
    Exit exits[REMEMBERED_EXITS]; /* a ring of the latest, its orphans' included */
    uint64_t exit_count;
} Child;

/* Call it before tdfc changes a signal's mask or disposition, so that a child gets them back. */
void child_note_signals(void);
/* Those that child_forward takes. */
void child_add_signals(sigset_t *signals);

/*
 * Starts the program, leaves standard input and output to it, and adopts its orphans from then on.
 * Returns false after a complaint, with an exit status of 126 or 127.
 */
bool child_start(Child *child, char *const *words);
/* Sends the child a signal that tdfc has received, unless it has had that one too. */
void child_forward(const Child *child, const siginfo_t *received);
/* Collects the child and the orphans that have ended, and returns whether there were any. */
bool child_reap(Child *child);
/* Whether the process is one of those, and its status from waitpid. It waits for a dying one. */
bool child_find_exit(Child *child, pid_t pid, int *wait_status);

#endif
