#include "decode/filter.h"

#include "base/text.h"

#include <stdlib.h>

static bool names_thread(const char *word, const TraceThread *thread)
{
    char *end;
    uint64_t id =
        strtoull(word, &end, starts_with(word, "0x") || starts_with(word, "0X") ? 16 : 10);
    return same_text(word, thread->name) || (is_digit(*word) && !*end && id == thread->id);
}

void filter_meet(Filter *filter, const TraceThread *thread)
{
    bool *wanted = ITEM_AT(filter->points->arena, &filter->thread_wanted, thread->index);
    *wanted = filter->threads.count == 0 || is_nobody(thread);
    for (size_t i = 0; i < filter->threads.count && !is_nobody(thread); i++)
        if (names_thread(filter->threads.items[i], thread))
            *wanted = filter->was_met[i] = true;
}

void filter_report_unknown_threads(const Filter *filter)
{
    for (size_t i = 0; i < filter->threads.count; i++)
        if (!filter->was_met[i])
            report_problem(filter->points->traces->reporter,
                           "warning: there is no thread '%s'; --summary lists them",
                           filter->threads.items[i]);
}

void filter_init(Filter *filter, const Filters *filters, Points *points)
{
    *filter = (Filter){.points = points,
                       .threads = filters->threads,
                       .was_met = ARENA_NEW(points->arena, bool, filters->threads.count),
                       .until = INT64_MAX,
                       .looks_at_points = filters->selection || filters->where};
}

void filter_free(Filter *filter)
{
    buffer_free(&filter->scratch);
}

static void meet(void *filter, const TraceThread *thread)
{
    filter_meet(filter, thread);
}

bool *find_wanted_threads(StringList names, Points *points)
{
    Filter filter;
    filter_init(&filter, &(Filters){.threads = names}, points);
    visit_threads(points->traces, meet, &filter);
    filter_report_unknown_threads(&filter);
    return filter.thread_wanted.items;
}

bool filter_can_reject(const Filter *filter)
{
    return filter->looks_at_points || filter->threads.count;
}
