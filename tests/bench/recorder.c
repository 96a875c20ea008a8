/*
 * Times events beside a floor: a read of the counter and the bare stores, inline, into a private
 * ring. Usage: recorder THREADS ROUNDS EVENTS CASE...
 * The cases take turns in each round. It prints each one's best and median, in nanoseconds an
 * event.
 */
#include "ut_bench.h"
#include "ut_events.h"

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RING_SIZE = 256 << 10, MOST_THREADS = 8, MOST_CASES = 16, MOST_ROUNDS = 101 };

typedef struct Floor {
    unsigned char *cursor;
    unsigned char ring[RING_SIZE];
} Floor;

static _Thread_local Floor floor_state;
static volatile unsigned char floor_on = 1;
static volatile unsigned char floor_off;
/* Read for each event, so that its length is not known to the compiler. */
static const char *volatile sixteen_bytes = "0123456789abcdef";

static inline unsigned char *floor_begin(size_t size, int item)
{
    uint64_t ticks = tdfrt_now();
    Floor *floor = &floor_state;
    if (floor->cursor + size > floor->ring + RING_SIZE)
        floor->cursor = floor->ring;
    unsigned char *record = floor->cursor;
    floor->cursor += size;
    memcpy(record, &ticks, sizeof ticks);
    memcpy(record + sizeof ticks, &item, sizeof item);
    return record + sizeof ticks + sizeof item;
}

static inline void floor_pair(int item, const void *address)
{
    memcpy(floor_begin(20, item), &address, sizeof address);
}

#define CASE(name, statement)                                                                      \
    __attribute__((aligned(64))) static void run_##name(int events)                                \
    {                                                                                              \
        for (int i = 0; i < events; i++) {                                                         \
            statement;                                                                             \
            __asm__ volatile("" ::: "memory");                                                     \
        }                                                                                          \
    }

CASE(floor, if (floor_on) floor_pair(i, &floor_state))
CASE(floor_off, if (__builtin_expect(floor_off, 0)) floor_pair(i, &floor_state))
CASE(clock, __asm__ volatile("" ::"r"(tdfrt_now())))
CASE(pair, Trc_Bench_pair(i, &floor_state))
CASE(text, Trc_Bench_text(i, sixteen_bytes))
CASE(off, Trc_Bench_off(i, &floor_state))
CASE(span, TdfrtSpan span = Trc_Bench_span_begin(); Trc_Bench_span(span, i, &floor_state))
CASE(span_off, TdfrtSpan span = Trc_Bench_span_off_begin();
     Trc_Bench_span_off(span, i, &floor_state))
CASE(instant, events_Instant_emit(i, (uintptr_t)&floor_state))
CASE(timed, events_Timed event; events_Timed_begin(&event); event.item = i;
     event.address = (uintptr_t)&floor_state; events_Timed_commit(&event))
#ifdef WITH_LTTNG
CASE(lttng, lttng_ust_tracepoint(bench, pair, i, &floor_state))
#endif

static const struct {
    const char *name;
    void (*run)(int events);
} cases[] = {
    {"floor", run_floor},       {"floor-off", run_floor_off}, {"clock", run_clock},
    {"pair", run_pair},         {"text", run_text},           {"off", run_off},
    {"instant", run_instant},   {"timed", run_timed},         {"span", run_span},
    {"span-off", run_span_off},
#ifdef WITH_LTTNG
    {"lttng", run_lttng},
#endif
};

static struct {
    int rounds;
    int events;
    int count;
    size_t chosen[MOST_CASES];
    pthread_barrier_t start;
} plan;

typedef double Timings[MOST_CASES][MOST_ROUNDS];

/* The thread's own time, which leaves out what other programs take of the machine. */
static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *measure(void *result)
{
    Timings *timings = result;
    floor_state.cursor = floor_state.ring;
    for (int round = 0; round < plan.rounds; round++) {
        for (int c = 0; c < plan.count; c++) {
            pthread_barrier_wait(&plan.start);
            double before = thread_ns();
            cases[plan.chosen[c]].run(plan.events);
            (*timings)[c][round] = (thread_ns() - before) / plan.events;
        }
    }
    return NULL;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool choose_cases(char **names)
{
    for (; *names && plan.count < MOST_CASES; names++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            if (strcmp(*names, cases[i].name) == 0)
                plan.chosen[plan.count++] = i;
    return plan.count > 0;
}

int main(int argc, char **argv)
{
    if (argc < 5 || !choose_cases(argv + 4))
        return 2;
    int threads = (int)strtol(argv[1], NULL, 10);
    plan.rounds = (int)strtol(argv[2], NULL, 10);
    plan.events = (int)strtol(argv[3], NULL, 10);
    if (threads < 1 || threads > MOST_THREADS || plan.rounds < 1 || plan.rounds > MOST_ROUNDS)
        return 2;

    static Timings timings[MOST_THREADS];
    pthread_t handles[MOST_THREADS];
    pthread_barrier_init(&plan.start, NULL, (unsigned)threads);
    for (int t = 0; t < threads; t++)
        pthread_create(&handles[t], NULL, measure, &timings[t]);
    for (int t = 0; t < threads; t++)
        pthread_join(handles[t], NULL);

    for (int c = 0; c < plan.count; c++) {
        double best = 0;
        double median = 0;
        for (int t = 0; t < threads; t++) {
            qsort(timings[t][c], (size_t)plan.rounds, sizeof(double), compare_doubles);
            best += timings[t][c][0] / threads;
            median += timings[t][c][plan.rounds / 2] / threads;
        }
        printf("%s %.3f %.3f\n", cases[plan.chosen[c]].name, best, median);
    }
    return 0;
}
