/* Many threads in one pool. test_threads.py judges. */
#include "scene.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tdfrt.h>

enum { MOST_THREADS = 4000, RECORDS_EACH = 3, BUSY_RECORDS = 2000000 };

static pthread_t threads[MOST_THREADS];
static pthread_barrier_t barrier;
static atomic_int next_writer;

static void start(int many, void *(*run)(void *))
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (int i = 0; i < many; i++)
        expect(pthread_create(&threads[i], &small, run, NULL) == 0, "a thread starts");
    pthread_attr_destroy(&small);
}

static void join(int many)
{
    for (int i = 0; i < many; i++)
        pthread_join(threads[i], NULL);
}

static void write_steps(unsigned steps)
{
    int writer = next_writer++;
    for (unsigned number = 0; number < steps; number++)
        step(writer, number);
}

static void *write_and_wait(void *unused)
{
    write_steps(RECORDS_EACH);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* All the threads have recorded, and still live, when `meanwhile` runs. */
static void with_crowd(void (*meanwhile)(void))
{
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    start(count, write_and_wait);
    pthread_barrier_wait(&barrier);
    if (meanwhile)
        meanwhile();
    pthread_barrier_wait(&barrier);
    join(count);
    pthread_barrier_destroy(&barrier);
}

static void crowd(void)
{
    with_crowd(NULL);
}

static void two_crowds(void)
{
    crowd();
    crowd();
}

static void fail(void)
{
    Assert_Probe_positive(0);
}

static void crowd_and_failure(void)
{
    with_crowd(fail);
}

static void *write_and_fail(void *unused)
{
    write_steps(RECORDS_EACH);
    fail();
    return unused;
}

/* 16 KiB, or the least that the C library allows. */
static void small_stack(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    for (size_t size = 16 << 10; pthread_attr_setstacksize(&small, size) != 0;)
        size *= 2;
    expect(pthread_create(threads, &small, write_and_fail, NULL) == 0, "a thread starts");
    join(1);
}

/* Each record has 8 bytes of header and 12 of arguments. */
static void be_busy(void)
{
    for (unsigned number = 0; number < BUSY_RECORDS; number++)
        Trc_Probe_note("0123456789");
}

static void crowd_and_busy_thread(void)
{
    with_crowd(be_busy);
}

static void *write_blocks(void *unused)
{
    write_steps(1000);
    return unused;
}

/* The threads are not ordered by anything that ThreadSanitizer can see. */
static void churn(void)
{
    for (int round = 0; round < count; round++) {
        start(4, write_blocks);
        join(4);
    }
}

static void *write_laps(void *unused)
{
    write_steps(150000);
    return unused;
}

static void busy_threads(void)
{
    start(count, write_laps);
    join(count);
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Small numbers are the likeliest to pass for an index or a handle. */
static void scribble(volatile uint32_t *words, size_t many, uint64_t *state)
{
    const size_t fixed_words = 160;
    for (int i = 0; i < 200; i++) {
        size_t at = next_random(state) % (i % 16 ? many : fixed_words);
        uint32_t value = next_random(state);
        const uint32_t values[] = {value, value % 64, 0, UINT32_MAX, 1 << 16 | value % 16};
        at -= i % 4 == 1 ? at % 1024 - at % 16 : 0; /* in the header of a block */
        words[at] = values[next_random(state) % 5];
    }
}

static void scribbled(void)
{
    struct stat about;
    int file = open("t.trace", O_RDWR);
    expect(fstat(file, &about) == 0, "there is a trace");
    size_t size = (size_t)about.st_size;
    uint32_t *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    uint64_t state = (uint64_t)count;
    for (int round = 0; round < 30; round++) {
        start(2, write_blocks);
        scribble(words, size / sizeof *words, &state);
        write_steps(300);
        join(2);
        tdfrt_name_thread("scribbler");
        expect(tdfrt_select("all") == TDFRT_OK, "a selection is taken");
    }
    expect(tdfrt_snapshot("snap.trace") == TDFRT_OK, "a snapshot is taken");
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"crowd", crowd},
        {"two-crowds", two_crowds},
        {"crowd-and-failure", crowd_and_failure},
        {"crowd-and-busy-thread", crowd_and_busy_thread},
        {"small-stack", small_stack},
        {"churn", churn},
        {"busy-threads", busy_threads},
        {"scribbled", scribbled},
    };
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
