/*
 * service_kills SEED singly|together: forks threaded writers, which are killed as they record.
 *
 * A timer does the killing, so that it can come between any two instructions. Each writer tells how
 * far it has got in the file "progress". Together, the whole process group is killed.
 */
#include "ut_service.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { AT_ONCE = 3, WORKERS = 5, THREADS = 2, STEPS = 160, LONGEST_TEXT = 600 };

typedef struct Progress {
    uint32_t pid;
    uint32_t begun;
    uint32_t finished;
} Progress;

static volatile Progress *progress;
static timer_t timer;
static struct itimerspec delay;
static uint32_t fatal_writer;
static uint32_t fatal_step;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void *write_steps(void *argument)
{
    uint32_t who = *(const uint32_t *)argument;
    char text[LONGEST_TEXT];
    progress[who].pid = (uint32_t)getpid();
    for (uint32_t step = 0; step < STEPS; step++) {
        size_t length = (step * 37 + who * 101) % LONGEST_TEXT;
        memset(text, (int)('a' + (step + who) % 26), length);
        text[length] = '\0';
        if (who == fatal_writer && step == fatal_step)
            timer_settime(timer, 0, &delay, NULL);
        progress[who].begun = step + 1;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        Trc_Service_step(who, step, text);
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        progress[who].finished = step + 1;
    }
    for (;;)
        pause();
    return NULL;
}

static void kill_group(int number)
{
    (void)number;
    kill(0, SIGKILL);
}

static void start_worker(uint32_t worker, bool together)
{
    fatal_writer = worker * THREADS + (uint32_t)random() % THREADS;
    fatal_step = random() % 8 ? (uint32_t)random() % STEPS : 0; /* the first record does the most */
    delay.it_value.tv_nsec = 1 + random() % 40000;
    if (together && worker < AT_ONCE - 1)
        fatal_step = STEPS;
    pid_t child = fork();
    require(child >= 0);
    if (child)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = together ? SIGALRM : SIGKILL};
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    uint32_t writers[THREADS] = {worker * THREADS};
    for (uint32_t i = 1; i < THREADS; i++) {
        pthread_t thread;
        writers[i] = writers[0] + i;
        require(pthread_create(&thread, NULL, write_steps, &writers[i]) == 0);
    }
    write_steps(&writers[0]);
}

int main(int argc, char **argv)
{
    require(argc == 3);
    srandom((unsigned)strtoul(argv[1], NULL, 10) + 1);
    bool together = strcmp(argv[2], "together") == 0;
    require(!together || getpgrp() == getpid());
    signal(SIGALRM, kill_group);

    size_t size = sizeof(Progress) * WORKERS * THREADS;
    int file = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    require(file >= 0 && ftruncate(file, (off_t)size) == 0);
    progress = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(progress != MAP_FAILED);
    progress[0].pid = 0; /* the page's first fault is slow */

    uint32_t started = 0;
    while (started < AT_ONCE)
        start_worker(started++, together);
    for (int status; wait(&status) > 0;) {
        require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        if (started < WORKERS && !together)
            start_worker(started++, together);
    }
    return 0;
}
