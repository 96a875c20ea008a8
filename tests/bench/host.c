/*
 * What the recorder costs a host as a whole.
 *   host crowd THREADS   each thread records ten times a second, for two seconds
 *   host start PATH      prints the milliseconds that tdfrt_start takes
 */
#include "ut_bench.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tdfrt.h>
#include <time.h>

enum { STEPS = 20, STEP_NS = 100000000, STACK_SIZE = 128 << 10 };

static void *tick(void *argument)
{
    for (int step = 0; step < STEPS; step++) {
        Trc_Bench_pair(step, argument);
        nanosleep(&(struct timespec){.tv_nsec = STEP_NS}, NULL);
    }
    return NULL;
}

static int crowd(size_t count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t *threads = calloc(count, sizeof *threads);
    size_t started = 0;
    while (threads && started < count &&
           pthread_create(&threads[started], &attributes, tick, NULL) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return started == count ? 0 : 2;
}

static int start(const char *path)
{
    uint64_t before = tdfrt_monotonic_ns();
    TdfrtStatus status = tdfrt_start(path, NULL, 0, 0);
    printf("%.3f\n", (double)(tdfrt_monotonic_ns() - before) / 1e6);
    return status == TDFRT_OK && remove(path) == 0 ? 0 : 2;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    return strcmp(argv[1], "start") == 0 ? start(argv[2]) : crowd(strtoul(argv[2], NULL, 10));
}
