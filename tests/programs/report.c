/* Runs that end badly, or not at all, for test_report.py. The first argument names the scene. */
#include "ut_desk.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

typedef void *Work(void *);

static sem_t arrived;
static int *volatile nowhere;
static volatile int sink;

static pthread_t start(Work *work, void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, work, argument) != 0)
        exit(77);
    return thread;
}

static void start_and_await(Work *work, void *argument)
{
    start(work, argument);
    sem_wait(&arrived);
}

static void *stay(void)
{
    sem_post(&arrived);
    pause();
    return NULL;
}

static void *idle(void *name)
{
    pthread_setname_np(pthread_self(), name);
    Trc_Desk_request_Entry(0);
    Trc_Desk_request_Exit();
    return stay();
}

static void *stuck(void *name)
{
    pthread_setname_np(pthread_self(), name);
    Trc_Desk_request_Entry(7);
    Trc_Desk_lock_Entry("ledger");
    for (int i = 0; i < 1000; i++)
        Trc_Desk_note("retrying");
    return stay();
}

/* The bits of the number choose its open entries, so that each number is another place. */
static void *scatter(void *number)
{
    for (uintptr_t bits = *(const uintptr_t *)number; bits; bits >>= 1) {
        Trc_Desk_request_Entry(1);
        if (bits & 1)
            Trc_Desk_lock_Entry("one");
        else
            Trc_Desk_descend_Entry(0);
    }
    return stay();
}

static void *passing(void *unused)
{
    pthread_setname_np(pthread_self(), "passing");
    Trc_Desk_note("in passing");
    return unused;
}

OWN_FRAME static void fault(const char *note)
{
    Trc_Desk_request_Entry(42);
    Trc_Desk_note(note);
    *nowhere = 1; /* the fault */
}

OWN_FRAME static void descend(int depth, int bottom);

/* NOLINTNEXTLINE(misc-no-recursion) */
OWN_FRAME static void turn(int depth, int bottom)
{
    descend(depth + 1, bottom);
    sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
OWN_FRAME static void descend(int depth, int bottom)
{
    Trc_Desk_descend_Entry(depth);
    if (depth == bottom)
        fault("at the bottom");
    else
        turn(depth, bottom);
    Trc_Desk_descend_Exit();
}

static void *overflow(void *unused)
{
    descend(0, -1);
    return unused;
}

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static void *cross(void *name)
{
    static const char *const names[] = {"left", "right"};
    int first = strcmp(name, "right") == 0;
    pthread_setname_np(pthread_self(), name);
    Trc_Desk_request_Entry(first);
    for (int i = 0; i < 2; i++) {
        Trc_Desk_lock_Entry(names[first ^ i]);
        if (i == 1)
            sem_post(&arrived);
        pthread_mutex_lock(&locks[first ^ i]);
        Trc_Desk_lock_Exit(names[first ^ i]);
        pthread_barrier_wait(&both_hold_one);
    }
    return NULL;
}

static void deadlock(void)
{
    start_and_await(stuck, "bystander");
    pthread_barrier_init(&both_hold_one, NULL, 2);
    start(cross, "left");
    start_and_await(cross, "right");
    sem_wait(&arrived);
    puts("ready");
    fflush(stdout);
    pause();
}

static void crowd(int count, uintptr_t places)
{
    for (int i = 0; i < 20; i++)
        pthread_join(start(passing, NULL), NULL);
    for (int i = 0; i < count; i++)
        start_and_await(idle, "idle");
    start_and_await(stuck, "stuck");
    for (uintptr_t i = 1; i <= places; i++)
        start_and_await(scatter, &i);
    fault("in a crowd");
}

/* Three crash alike, two are killed, ten exit with a status of their own, and the rest with 0. */
static void workers(int count)
{
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            Trc_Desk_request_Entry(i);
            if (i >= count - 3)
                fault("in a worker");
            if (i >= count - 5)
                raise(SIGKILL);
            Trc_Desk_request_Exit();
            exit(i >= count - 15 ? count - i : 0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    const char *text = argc > 2 ? argv[2] : "0";
    int number = (int)strtol(text, NULL, 10);
    sem_init(&arrived, 0, 0);
    if (strcmp(scene, "fault") == 0 && argc > 3)
        pthread_setname_np(pthread_self(), argv[3]);
    Trc_Desk_note("starting");
    if (strcmp(scene, "fault") == 0) {
        fault(text);
    } else if (strcmp(scene, "assert") == 0) {
        Assert_Desk_true(number == 1);
    } else if (strcmp(scene, "overflow") == 0) {
        pthread_join(start(overflow, NULL), NULL);
    } else if (strcmp(scene, "deep") == 0) {
        descend(0, number);
    } else if (strcmp(scene, "deadlock") == 0) {
        deadlock();
    } else if (strcmp(scene, "crowd") == 0) {
        crowd(number, argc > 3 ? strtoul(argv[3], NULL, 10) : 0);
    } else if (strcmp(scene, "workers") == 0) {
        workers(number);
    } else if (strcmp(scene, "flood") == 0) {
        for (int i = 0; i < number; i++) {
            Trc_Desk_request_Entry(i);
            Trc_Desk_request_Exit();
        }
    }
    return sink = 0;
}
