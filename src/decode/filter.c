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

void filter_meet(Filter *filter, const TraceThread *thread)
{
    bool *wanted = ITEM_AT(filter->points->arena, &filter->thread_wanted, thread->index);
    *wanted = filter->threads.count == 0 || is_nobody(thread);
    for (size_t i = 0; i < filter->threads.count && !is_nobody(thread); i++)
        if (names_thread(filter->threads.items[i], thread))
            *wanted = filter->was_met[i] = true;
}

static void meet(void *filter, const TraceThread *thread)
{
    filter_meet(filter, thread);
}

void filter_report_unknown_threads(const Filter *filter)
{
    for (size_t i = 0; i < filter->threads.count; i++)
        if (!filter->was_met[i])
            report_problem(filter->points->traces->reporter,
                           "warning: there is no thread '%s'; --summary lists them",
                           filter->threads.items[i]);
}

static void find_time_range(Filter *filter, const Filters *filters, Calendar *calendar)
{
    const TraceSet *set = filter->points->traces;
    int64_t start = trace_set_start_ns(set);
    int64_t first = start;
    int64_t last = start;
    if (filters->now_ns) {
        last = filters->now_ns;
    } else if (needs_records(filters->since) || needs_records(filters->until)) {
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
    /* Of a run that has lasted for days, "until 15:00" at 14:59 does not mean yesterday. */
    if (filters->until.kind)
        filter->until =
            resolve_moment(filters->until, calendar, start, filters->now_ns ? last : first, last);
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
    *filter = (Filter){.points = points,
                       .threads = filters->threads,
                       .was_met = ARENA_NEW(points->arena, bool, filters->threads.count)};
    visit_threads(points->traces, meet, filter);
    if (!filters->now_ns)
        filter_report_unknown_threads(filter);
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
