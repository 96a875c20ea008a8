#include "base/crew.h"

#include "base/memory.h"
#include "base/system.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* Beyond so many, the one thread that merges and writes is the limit. */
enum { MOST_THREADS = 15, RANGES_PER_THREAD = 4 };
/* The usual 8 MiB each would use up a limit on addresses, on a machine with many cores. */
enum { STACK_SIZE = 256 << 10 };

enum { TASK_IDLE, TASK_QUEUED, TASK_RUNNING };

struct Crew {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_finished;
    Task *first;
    Task **end;
    size_t wanted;
    size_t started;
    bool is_dismissed;
    pthread_t threads[MOST_THREADS];
};

Crew *crew_new(void)
{
    Crew *crew = must_have(calloc(1, sizeof *crew));
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->has_work, NULL);
    pthread_cond_init(&crew->has_finished, NULL);
    crew->end = &crew->first;
    size_t others = usable_cores() - 1;
    crew->wanted = others < MOST_THREADS ? others : MOST_THREADS;
    return crew;
}

void crew_free(Crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    pthread_cond_broadcast(&crew->has_work);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->started; i++)
        pthread_join(crew->threads[i], NULL);
    free(crew);
}

size_t crew_size(const Crew *crew)
{
    return crew->wanted + 1;
}

/* Takes the task at `link` off the queue, and runs it without the lock. */
static void run_queued(Crew *crew, Task **link)
{
    Task *task = *link;
    *link = task->next;
    if (!*link)
        crew->end = link;
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&crew->lock);
    task->run(task);
    pthread_mutex_lock(&crew->lock);
    task->state = TASK_IDLE;
    pthread_cond_signal(&crew->has_finished);
}

static void *work(void *context)
{
    Crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_dismissed) {
        if (crew->first)
            run_queued(crew, &crew->first);
        else
            pthread_cond_wait(&crew->has_work, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* If one cannot be had, the others do its share. */
static void start_threads(Crew *crew)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (crew->started < crew->wanted &&
           pthread_create(&crew->threads[crew->started], &attributes, work, crew) == 0)
        crew->started++;
    pthread_attr_destroy(&attributes);
    crew->wanted = crew->started;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void crew_submit(Crew *crew, Task *task)
{
    if (crew->started < crew->wanted)
        start_threads(crew);
    pthread_mutex_lock(&crew->lock);
    task->state = TASK_QUEUED;
    task->next = NULL;
    *crew->end = task;
    crew->end = &task->next;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->has_work);
}

void crew_finish(Crew *crew, Task *task)
{
    pthread_mutex_lock(&crew->lock);
    while (task->state != TASK_IDLE) {
        Task **link = &crew->first;
        while (task->state == TASK_QUEUED && *link != task)
            link = &(*link)->next;
        if (*link)
            run_queued(crew, link);
        else
            pthread_cond_wait(&crew->has_finished, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

typedef struct Range {
    Task task;
    RangeVisitor *visit;
    void *context;
    size_t first;
    size_t end;
} Range;

static void visit_range(Task *task)
{
    const Range *range = (const Range *)task;
    range->visit(range->context, range->first, range->end);
}

void crew_divide(Crew *crew, size_t count, RangeVisitor *visit, void *context)
{
    Range ranges[(MOST_THREADS + 1) * RANGES_PER_THREAD];
    size_t parts = crew_size(crew) * RANGES_PER_THREAD;
    size_t size = count / parts + 1;
    size_t used = 0;
    for (size_t first = 0; first < count; first += size, used++) {
        ranges[used] = (Range){{.run = visit_range},
                               visit,
                               context,
                               first,
                               count - first < size ? count : first + size};
        crew_submit(crew, &ranges[used].task);
    }
    while (used > 0)
        crew_finish(crew, &ranges[--used].task);
}
