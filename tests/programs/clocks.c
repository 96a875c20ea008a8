/*
 * Records under clocks that it controls. Each record says what the wall clock read just before it.
 * test_clocks.py judges.
 */
#include "scene.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <tdfrt.h>
#include <time.h>

#define SECOND 1000000000LL

/* Unless they are real, time passes only by `pass`, and by a little at each reading. */
static bool are_real;
static long long monotonic_ns = 1000 * SECOND;
static long long wall_ns = 1700000000 * SECOND;

static void pass(long long ns)
{
    monotonic_ns += ns;
    wall_ns += ns;
}

static long long real_ns(clockid_t clock)
{
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static long long read_ns(clockid_t clock)
{
    pass(are_real ? 0 : 10);
    return (clock == CLOCK_REALTIME ? wall_ns : monotonic_ns) +
           (are_real ? real_ns(CLOCK_MONOTONIC_RAW) : 0);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    long long ns = read_ns(clock);
    *time = (struct timespec){ns / SECOND, ns % SECOND};
    return 0;
}

static void record_time(void)
{
    Trc_Probe_time(read_ns(CLOCK_REALTIME));
}

static sem_t asked;
static sem_t answered;

static void *record_when_asked(void *unused)
{
    while (sem_wait(&asked) == 0) {
        record_time();
        sem_post(&answered);
    }
    return unused;
}

/* Two threads take turns, for several epochs. */
static void record_a_while(void)
{
    for (int i = 0; i < 10; i++) {
        record_time();
        pass(SECOND / 20);
        sem_post(&asked);
        sem_wait(&answered);
        pass(SECOND / 20);
    }
}

static void record_around(void (*upset)(void))
{
    pthread_t other;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    expect(tdfrt_start("t.trace", NULL, 0, 1 << 20) == TDFRT_OK, "it starts");
    expect(pthread_create(&other, NULL, record_when_asked, NULL) == 0, "a thread starts");
    pthread_detach(other);
    record_a_while();
    for (int round = 0; round < 2; round++) {
        pass(SECOND / 5);
        upset();
        record_a_while();
    }
}

static void step_wall_clock(void)
{
    wall_ns += count * SECOND;
}

static void stepped(void)
{
    record_around(step_wall_clock);
}

static void restart_ticks(void)
{
    monotonic_ns = count * SECOND;
    wall_ns += 3600 * SECOND;
}

static void restarted(void)
{
    record_around(restart_ticks);
}

static void record_pairs(void)
{
    for (int i = 0; i < 30; i++) {
        usleep(5000);
        record_time();
        record_time();
    }
}

/* The cycle counter goes on, as the wall clock does, while the monotonic clock stands still. */
static void suspended(void)
{
    are_real = true;
    expect(tdfrt_start("t.trace", NULL, 0, 1 << 20) == TDFRT_OK, "it starts");
    record_pairs();
    usleep(400000);
    monotonic_ns -= SECOND / 4;
    record_pairs();
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"stepped", stepped},
        {"restarted", restarted},
        {"suspended", suspended},
    };
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
