/*
 * A writer for `tdfc record` and `decode --follow` to keep up with. It records one counter.
 *   paced RATE RECORDS THREADS
 * The threads share the records, and run one after another. A RATE of 0 is as fast as it can.
 * It prints the records a second that it reached, and the mean and median nanoseconds of a record.
 */
#include "ut_bench.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tdfrt.h>

enum { BURST = 1000, STEPS_IN_NS = 100, HIGHEST_COST = 1000 * STEPS_IN_NS };

static uint64_t rate, records_each, written, start_ns, busy_ns;
static uint64_t bursts_by_cost[HIGHEST_COST + 1];

/* Spins, since a sleep would leave the caches cold. */
static uint64_t await_turn(void)
{
    uint64_t due = rate ? start_ns + (uint64_t)((double)written * 1e9 / (double)rate) : 0;
    uint64_t now;
    do
        now = tdfrt_monotonic_ns();
    while (now < due);
    return now;
}

static void *write_records(void *unused)
{
    for (uint64_t end = written + records_each; written < end; written += BURST) {
        uint64_t before = await_turn();
        for (unsigned item = (unsigned)written, left = BURST; left; left--)
            Trc_Bench_count(item++);
        uint64_t ns = tdfrt_monotonic_ns() - before;
        busy_ns += ns;
        uint64_t cost = ns * STEPS_IN_NS / BURST;
        bursts_by_cost[cost < HIGHEST_COST ? cost : HIGHEST_COST]++;
    }
    return unused;
}

static double median_ns(void)
{
    uint64_t cost = 0;
    for (uint64_t seen = 0; (seen += bursts_by_cost[cost]) < written / BURST / 2;)
        cost++;
    return (double)cost / STEPS_IN_NS;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint64_t threads = strtoull(argv[3], NULL, 10);
    rate = strtoull(argv[1], NULL, 10);
    records_each = strtoull(argv[2], NULL, 10) / threads;
    start_ns = tdfrt_monotonic_ns();
    for (pthread_t thread; threads; threads--)
        if (pthread_create(&thread, NULL, write_records, NULL) != 0 ||
            pthread_join(thread, NULL) != 0)
            return 2;
    double seconds = (double)(tdfrt_monotonic_ns() - start_ns) / 1e9;
    printf("%.0f %.2f %.2f\n", (double)written / seconds, (double)busy_ns / (double)written,
           median_ns());
    return 0;
}
