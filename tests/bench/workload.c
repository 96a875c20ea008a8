/*
 * Writes the events that the benchmark of decoding reads.
 *   workload THREADS AT_ONCE EVENTS   each thread records so many events and ends
 * With WITH_LTTNG they go to LTTng instead.
 */
#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#define RECORD(item, address) lttng_ust_tracepoint(bench, pair, item, address)
#else
#include "ut_bench.h"
#define RECORD Trc_Bench_pair
#endif

#include <pthread.h>
#include <stdlib.h>

enum { MOST_AT_ONCE = 64 };

static int events;

static void *work(void *argument)
{
    for (int item = 0; item < events; item++)
        RECORD(item, &item);
    return argument;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long left = strtol(argv[1], NULL, 10);
    long at_once = strtol(argv[2], NULL, 10);
    events = (int)strtol(argv[3], NULL, 10);
    if (at_once < 1 || at_once > MOST_AT_ONCE)
        return 2;
    while (left > 0) {
        pthread_t threads[MOST_AT_ONCE];
        long started = 0;
        for (; started < at_once && left > 0; started++, left--)
            if (pthread_create(&threads[started], NULL, work, NULL) != 0)
                return 2;
        while (started > 0)
            pthread_join(threads[--started], NULL);
    }
    return 0;
}
