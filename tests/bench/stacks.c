/*
 * Times a record with its stack beside glibc's backtrace(), in turns. Usage: stacks DEPTH
 * It prints the frames that backtrace() finds, and the median nanoseconds of each.
 */
#include "ut_bench.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <tdfrt.h>

enum { ROUNDS = 51, CALLS = 1000, MOST_FRAMES = 64 };

static int compare_times(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median_of_a_call(uint64_t times[static ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2] / CALLS;
}

__attribute__((noinline)) static void measure(void)
{
    uint64_t ours[ROUNDS];
    uint64_t theirs[ROUNDS];
    void *frames[MOST_FRAMES];
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = tdfrt_monotonic_ns();
        for (int i = 0; i < CALLS; i++)
            Trc_Bench_stack(i);
        uint64_t middle = tdfrt_monotonic_ns();
        for (int i = 0; i < CALLS; i++)
            count = backtrace(frames, MOST_FRAMES);
        ours[round] = middle - start;
        theirs[round] = tdfrt_monotonic_ns() - middle;
    }
    printf("%d %ju %ju\n", count, (uintmax_t)median_of_a_call(ours),
           (uintmax_t)median_of_a_call(theirs));
}

__attribute__((noinline)) static void descend(long depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    else
        measure();
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    descend(strtol(argv[1], NULL, 10));
    return 0;
}
