/*
 * Threads that take work off the calling one, which alone may use these functions.
 *
 * Nothing depends on how many there are: with none, a task runs when it is waited for. They block
 * all signals. A task must not print, nor allocate from an arena that another thread uses.
 */
#ifndef BASE_CREW_H
#define BASE_CREW_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Crew Crew;

/* Embed it at the start of a struct that has the work's inputs and results. */
typedef struct Task {
    void (*run)(struct Task *task);
    struct Task *next; /* these two are the crew's; start them as zero */
    int state;
} Task;

/* One thread for each other core that the process may use. They start with the first task. */
Crew *crew_new(void);
/* No task may be pending. Accepts NULL. */
void crew_free(Crew *crew);
/* Its threads and the caller's. */
size_t crew_size(const Crew *crew);

/* Tasks start in the order of their submission. */
void crew_submit(Crew *crew, Task *task);
/* Returns once the task has run, and runs it or others meanwhile. It may be submitted again. */
void crew_finish(Crew *crew, Task *task);

/* Calls `visit` for ranges that together are 0 to `count`, on all threads, and waits for them. */
typedef void RangeVisitor(void *context, size_t first, size_t end);
void crew_divide(Crew *crew, size_t count, RangeVisitor *visit, void *context);

#endif
