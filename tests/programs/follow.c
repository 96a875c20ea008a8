/* Records what the lines of its input ask for, and answers each line once that is done. */
#include "ut_probe.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tdfrt.h>
#include <unistd.h>

static unsigned next_step;
static char argument[256];

static void take_steps(int count)
{
    for (; count > 0; count--)
        Trc_Probe_step(0, next_step++, "");
}

static void *run_named(void *name)
{
    tdfrt_name_thread(name);
    Trc_Probe_note((const char *)name);
    return NULL;
}

static void *run_briefly(void *unused)
{
    take_steps(150);
    return unused;
}

static void in_threads(long count, void *(*run)(void *))
{
    for (pthread_t thread; count > 0; count--)
        if (pthread_create(&thread, NULL, run, argument) != 0 || pthread_join(thread, NULL) != 0)
            exit(EXIT_FAILURE);
}

static void in_child(const char *text)
{
    pid_t child = fork();
    if (child == 0) {
        Trc_Probe_note(text);
        exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
}

int main(void)
{
    setvbuf(stdin, NULL, _IONBF, 0);
    for (char command[16]; scanf("%15s %255s", command, argument) == 2;) {
        if (strcmp(command, "steps") == 0)
            take_steps((int)strtol(argument, NULL, 10));
        else if (strcmp(command, "note") == 0)
            Trc_Probe_note(argument);
        else if (strcmp(command, "thread") == 0)
            in_threads(1, run_named);
        else if (strcmp(command, "threads") == 0)
            in_threads(strtol(argument, NULL, 10), run_briefly);
        else if (strcmp(command, "fork") == 0)
            in_child(argument);
        else if (strcmp(command, "name") == 0)
            tdfrt_name_thread(argument);
        else if (strcmp(command, "select") == 0)
            tdfrt_select(argument);
        else
            abort();
        puts("done");
        fflush(stdout);
    }
    return 0;
}
