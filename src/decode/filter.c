#include "decode/filter.h"

#include "base/text.h"
#include "decode/merge.h"

#include <stdlib.h>

static bool names_thread(const char *word, const TraceThread *thread)
{
    char *end;
    uint64_t id =
        strtoull(word, &end, starts_with(word, "0x") || starts_with(word, "0X") ? 16 : 10);
    return same_text(word, thread->name) || (is_digit(*word) && !*end && id == thread->id);
}

static bool *choose_threads(const TraceSet *set, const StringList *words)
{
    bool *wanted = ARENA_NEW(set->arena, bool, set->thread_count);
    memset(wanted, words->count == 0, set->thread_count);
    for (size_t w = 0; w < words->count; w++) {
        bool found = false;
        for (size_t t = 0; t < set->traces.count; t++) {
            const Trace *trace = set->traces.items[t];
            for (size_t i = 0; i < trace->processes.count; i++)
                wanted[trace->processes.items[i]->nobody.index] = true;
            for (size_t i = 0; i < trace->threads.count; i++)
                if (names_thread(words->items[w], trace->threads.items[i]))
                    found = wanted[trace->threads.items[i]->index] = true;
        }
        if (!found)
            report_problem(set->reporter, "warning: there is no thread '%s'; --summary lists them",
                           words->items[w]);
    }
    return wanted;
}

static void find_time_range(Filter *filter, const Filters *filters, Calendar *calendar)
{
    const TraceSet *set = filter->points->traces;
    int64_t start = trace_set_start_ns(set);
    int64_t first = start;
    int64_t last = start;
    if (needs_records(filters->since) || needs_records(filters->until)) {
        Merge merge;
        merge_start(&merge, set);
        merge_next(&merge, &first);
        last = first;
        for (int64_t time; merge_next(&merge, &time);)
            last = time > last ? time : last;
        merge_end(&merge);
    }
    if (filters->since.kind)
        filter->since = resolve_moment(filters->since, calendar, start, first, last);
    if (filters->until.kind)
        filter->until = resolve_moment(filters->until, calendar, start, first, last);
}

/* Counting first keeps --last from holding records in memory. */
static uint64_t count_matches(const Filter *filter)
{
    const TraceSet *set = filter->points->traces;
    uint64_t count = 0;
    Merge merge;
    merge_start(&merge, set);
    BoundRecord bound = {.values = record_values_new(set->arena)};
    while ((bound.record = merge_next(&merge, &bound.time_ns)))
        count += filter_matches(filter, &bound) && bound.point;
    merge_end(&merge);
    return count;
}

void filter_init(Filter *filter, const Filters *filters, Points *points, Calendar *calendar)
{
    filter->points = points;
    filter->thread_wanted = choose_threads(points->traces, &filters->threads);
    filter_open_range(filter);
    find_time_range(filter, filters, calendar);
    uint64_t count = filters->has_last ? count_matches(filter) : 0;
    filter->to_skip = count > filters->last ? count - filters->last : 0;
}

void filter_open_range(Filter *filter)
{
    filter->since = 0;
    filter->until = INT64_MAX;
    filter->to_skip = 0;
}
