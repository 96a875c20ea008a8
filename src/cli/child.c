#include "cli/child.h"

#include "cli/cli.h"
#include "format/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };
enum { FIELDS_BEFORE_FLAGS = 6, KERNEL_FLAG_EXITING = 4, LONGEST_DEATH_MS = 5000 };

/* The signals whose dispositions tdfc changes. It only blocks the others. */
static const int changed[] = {SIGPIPE, SIGXFSZ, SIGCHLD};
static struct sigaction inherited_actions[COUNT_OF(changed)];
static sigset_t inherited_mask;

void child_note_signals(void)
{
    sigprocmask(SIG_BLOCK, NULL, &inherited_mask);
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i], NULL, &inherited_actions[i]);
}

void child_add_signals(sigset_t *signals)
{
    static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGWINCH, SIGPWR};
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(signals, forwarded[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(signals, number);
}

/* If that fails, it writes errno to the pipe, which otherwise closes. */
static _Noreturn void execute(char *const *words, int pipe)
{
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i], &inherited_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(words[0], words);
    int error = errno;
    _exit(write(pipe, &error, sizeof error) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* Returns errno, or 0. */
static int spawn(Child *child, char *const *words)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    child->pid = fork();
    if (child->pid == 0)
        execute(words, ends[1]);
    int error = child->pid < 0 ? errno : 0;
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(ends[0]);
    return error;
}

/* Whoever is at the other end of a pipe then sees it close when the program closes it. */
static void let_go_of_input_and_output(void)
{
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

bool child_start(Child *child, char *const *words)
{
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, the kernel keeps no status */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    errno = spawn(child, words);
    if (errno) {
        child->exit_status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        return report_errno(&terminal, "run", words[0]);
    }
    let_go_of_input_and_output();
    return true;
}

/* A terminal signals its whole foreground group, but a hangup only to the session's leader. */
static bool has_reached_child(const Child *child, const siginfo_t *received)
{
    if (received->si_code != SI_KERNEL)
        return received->si_pid == child->pid;
    if (received->si_signo == SIGALRM || (received->si_signo == SIGHUP && getsid(0) == getpid()))
        return false;
    return getpgid(child->pid) == getpgrp();
}

void child_forward(const Child *child, const siginfo_t *received)
{
    if (has_reached_child(child, received))
        return;
    if (received->si_code == SI_QUEUE)
        sigqueue(child->pid, received->si_signo, received->si_value);
    else
        kill(child->pid, received->si_signo);
}

static void note_exit(Child *child, pid_t pid, int wait_status)
{
    child->exits[child->exit_count++ % REMEMBERED_EXITS] = (Exit){pid, wait_status};
    if (pid != child->pid || child->has_ended)
        return;
    child->has_ended = true;
    child->exit_status = WIFSIGNALED(wait_status) ? EXIT_BY_SIGNAL + WTERMSIG(wait_status)
                                                  : WEXITSTATUS(wait_status);
}

bool child_reap(Child *child)
{
    uint64_t before = child->exit_count;
    int wait_status;
    pid_t ended;
    while ((ended = waitpid(-1, &wait_status, WNOHANG)) > 0)
        note_exit(child, ended, wait_status);
    child->has_descendants = ended == 0;
    return child->exit_count > before;
}

/* A process gives up its memory before its parent can wait for it, and that may take long. */
static bool is_dying(pid_t pid)
{
    char path[64];
    char status[512];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    tdfrt__read_text(path, status, sizeof status);
    const char *field = strrchr(status, ')');
    for (int passed = 0; field && passed <= FIELDS_BEFORE_FLAGS; passed++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & KERNEL_FLAG_EXITING;
}

bool child_find_exit(Child *child, pid_t pid, int *wait_status)
{
    pid_t ended = pid > 0 ? waitpid(pid, wait_status, WNOHANG) : -1;
    for (int ms = 0; ended == 0 && ms < LONGEST_DEATH_MS && is_dying(pid); ms++) {
        usleep(1000);
        ended = waitpid(pid, wait_status, WNOHANG);
    }
    if (ended > 0)
        note_exit(child, pid, *wait_status);
    if (ended >= 0)
        return ended > 0;
    for (uint64_t age = 1; age <= child->exit_count && age <= REMEMBERED_EXITS; age++) {
        const Exit *earlier = &child->exits[(child->exit_count - age) % REMEMBERED_EXITS];
        if (earlier->pid == pid) {
            *wait_status = earlier->wait_status;
            return true;
        }
    }
    return false;
}
