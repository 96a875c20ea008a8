/*
 * What a stage keeps for each thread. It is an ARRAY_OF its own type, by the thread's index.
 *
 * A stage *meets* a thread before the first of its records, and makes its room then, so a record
 * pays for nothing but the index. Under a tail, it meets a thread again if that changes its name,
 * and meets each later holder of an index. It then uses the same memory again.
 */
#ifndef DECODE_BY_THREAD_H
#define DECODE_BY_THREAD_H

#include "decode/read/trace.h"

typedef enum Meeting {
    MEETING_FIRST, /* what is kept under its index, if anything, was another thread's */
    MEETING_RENAMED,
} Meeting;

/* Extends an array with zeroed items until it has that index, and evaluates to the item there. */
#define ITEM_AT(arena, array, index)                                                               \
    ((array)->items = extend_items(arena, (array)->items, &(array)->count, &(array)->capacity,     \
                                   sizeof *(array)->items, index),                                 \
     &(array)->items[index])

static inline void *extend_items(Arena *arena, void *items, size_t *count, size_t *capacity,
                                 size_t item_size, size_t index)
{
    for (; *count <= index; ++*count)
        items = arena_grow(arena, items, *count, capacity, item_size);
    return items;
}

typedef void ThreadVisitor(void *context, const TraceThread *thread);

/* All that the traces list, with the nobody of each process. */
static inline void visit_threads(const TraceSet *set, ThreadVisitor *visit, void *context)
{
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->processes.count; i++)
            visit(context, &trace->processes.items[i]->nobody);
        for (size_t i = 0; i < trace->threads.count; i++)
            visit(context, trace->threads.items[i]);
    }
}

#endif
