/* A private temporary directory and a process for each core, neither of which outlives tdfc. */
#ifndef CHECK_COMPILER_WORKSHOP_H
#define CHECK_COMPILER_WORKSHOP_H

#include "base/buffer.h"
#include "base/reporter.h"

#include <signal.h>

typedef struct Job {
    const char *directory;
    StringList words;
    /* Once it has run: */
    bool succeeded;
    const char *output; /* both streams; valid for the call of the JobHandler */
    bool output_is_cut;
} Job;

typedef void JobHandler(void *context, size_t index, const Job *job);

typedef struct Workshop {
    Arena *arena;
    const Reporter *reporter;
    const char *directory; /* absolute */
    char **environment;
    sigset_t awaited;
    sigset_t old_mask;
    int interruption; /* the signal that has stopped the work, or 0 */
} Workshop;

/* Signals that would end tdfc wait from now on. These three return false after a report. */
bool workshop_open(Workshop *workshop, Arena *arena, const Reporter *reporter);
/* Makes the directories in `name`, and frees the buffer. */
bool workshop_write(const Workshop *workshop, const char *name, Buffer *contents);
/* Hands over each job as it ends. A signal too makes it return false. */
bool workshop_run(Workshop *workshop, Job *jobs, size_t count, JobHandler *handle, void *context);
/* Removes the directory. After a signal, tdfc then dies of it. */
void workshop_close(Workshop *workshop);

#endif
