/* A program as release 1's users wrote it. Its argument names what it does. */

/* The source, since the record that a signal interrupts needs its static module. */
#include "ut_sample.c" /* NOLINT(bugprone-suspicious-include) */
#include "ut_vm.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define EXPECT(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

enum { THREAD_COUNT = 3, JOBS_OF_A_THREAD = 1000 /* several blocks */ };

static void give_up(int line, const char *condition)
{
    fprintf(stderr, "line %d: %s\n", line, condition);
    exit(EXIT_FAILURE);
}

static void job(int number, const char *title)
{
    Trc_Sample_work_Entry(NULL, number, title);
}

static void control(void)
{
    job(0, "before the start");
    EXPECT(tdfrt_stop() == TDFRT_ERROR_STOPPED);
    EXPECT(tdfrt_start("t.trace", "sample{", 0, 0) == TDFRT_ERROR_SELECTION);
    EXPECT(tdfrt_start("t.trace", NULL, 0, 1) == TDFRT_ERROR_SIZE);
    EXPECT(tdfrt_start("missing/t.trace", NULL, 0, 0) == TDFRT_ERROR_SYSTEM);
    EXPECT(tdfrt_start("t.trace", "sample{jobs}", 64 << 10, 1 << 20) == TDFRT_OK);
    EXPECT(tdfrt_start("u.trace", NULL, 0, 0) == TDFRT_ERROR_RUNNING);
    EXPECT(strcmp(tdfrt_status_text(TDFRT_OK), tdfrt_status_text(TDFRT_ERROR_SIZE)) != 0);
    tdfrt_name_thread("controller");
    job(1, "by group");
    EXPECT(tdfrt_select("sample{level1}") == TDFRT_OK);
    job(2, "above the level");
    EXPECT(tdfrt_select("sample.Trc_Sample_work_Entry,absent") == TDFRT_UNMATCHED);
    job(3, "by name");
    EXPECT(tdfrt_snapshot("snapshot.trace") == TDFRT_OK);
    job(4, "after the snapshot");
    EXPECT(tdfrt_stop() == TDFRT_OK);
    job(5, "after the stop");
    EXPECT(tdfrt_start("u.trace", NULL, 0, 0) == TDFRT_OK);
    job(6, "in the next recording");
}

/* Expects a threshold of 1 ms. */
static void thresholds(void)
{
    uint64_t now = tdfrt_now();
    vm_Inflate_emit(now, now, "instant", 1, vm_Cause_Wait);

    vm_Inflate event;
    EXPECT(vm_Inflate_is_enabled());
    vm_Inflate_begin(&event);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    EXPECT(vm_Inflate_should_commit(&event));
    event.class_ = "slow";
    event.cause = vm_Cause_Notify;
    vm_Inflate_commit(&event);
}

static void *work(void *name)
{
    tdfrt_name_thread(name);
    for (int i = 0; i < JOBS_OF_A_THREAD; i++)
        job(i, name);
    return NULL;
}

static void threads(void)
{
    static char names[THREAD_COUNT][8] = {"first", "second", "third"};
    pthread_t started[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        EXPECT(pthread_create(&started[i], NULL, work, names[i]) == 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        EXPECT(pthread_join(started[i], NULL) == 0);
}

static void on_signal(int number)
{
    job(number == SIGUSR1, "handler");
}

/* The handler runs between two records, and then in the middle of one. */
static void signals(void)
{
    struct sigaction action = {.sa_handler = on_signal};
    EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
    job(0, "before");
    raise(SIGUSR1);

    int32_t number = 2;
    static char text[2 * TDFRT_MAX_STRING] = "interrupted";
    TdfrtString title = tdfrt_string(text, -1, TDFRT_MAX_STRING);
    size_t size = sizeof number + tdfrt_string_size(title);
    TdfrtRecord record;
    EXPECT(tdfrt_begin(&record, &ut_sample_module, 0, size, tdfrt_now()));
    tdfrt_put(&record, &number, sizeof number);
    raise(SIGUSR1);
    tdfrt_put_string(&record, title);
    tdfrt_commit(&record);
    job(3, "after");
}

static void strings(void)
{
    static char long_title[2 * TDFRT_MAX_STRING];
    memset(long_title, 'x', sizeof long_title - 1);
    job(0, NULL);
    job(1, long_title);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"control", control},
                  {"thresholds", thresholds},
                  {"threads", threads},
                  {"signals", signals},
                  {"strings", strings}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
