/*
 * What comes before --since need not be read, and nor need most of what --last would skip. For that
 * it counts the matches in ever longer ends of the traces, until one has enough. So it never holds
 * records in memory, and at worst reads the traces a little more than twice.
 */
#include "decode/flow.h"

enum { GROWTH = 8 };

static const TraceSet *set_of(const Flow *flow)
{
    return flow->filter.points->traces;
}

/* Then a record's order is not its time, and the latest time may lie anywhere. */
static bool has_step_back(const TraceSet *set)
{
    for (size_t i = 0; i < set->traces.count; i++)
        if (clock_piece(&set->traces.items[i]->clock, 0)->order_shift_ns)
            return true;
    return false;
}

static void find_ends(Flow *flow, int64_t *first, int64_t *last)
{
    const TraceSet *set = set_of(flow);
    extents_find(&flow->extents, set);
    if (flow->extents.most_at_once == 0)
        return;
    *first = flow->extents.first.time_ns;
    *last = flow->extents.last.time_ns;
    if (!has_step_back(set))
        return;
    merge_start_at(&flow->merge, set, &flow->extents, NULL, INT64_MIN);
    for (int64_t time; merge_next(&flow->merge, &time);)
        *last = time > *last ? time : *last;
    merge_end(&flow->merge);
}

static void find_time_range(Flow *flow, const Filters *filters, Calendar *calendar)
{
    int64_t start = trace_set_start_ns(set_of(flow));
    int64_t first = start;
    int64_t last = start;
    if (filters->now_ns)
        last = filters->now_ns;
    else if (needs_records(filters->since) || needs_records(filters->until))
        find_ends(flow, &first, &last);
    if (filters->since.kind)
        flow->filter.since = resolve_moment(filters->since, calendar, start, first, last);
    /* Of a run that has lasted for days, "until 15:00" at 14:59 does not mean yesterday. */
    if (filters->until.kind)
        flow->filter.until =
            resolve_moment(filters->until, calendar, start, filters->now_ns ? last : first, last);
}

static uint64_t count_matches(Flow *flow, TdfMessage *values)
{
    FlowHooks hooks = flow->hooks;
    flow->hooks = (FlowHooks){0};
    uint64_t count = 0;
    flow_start(flow);
    for (BoundRecord bound = {.values = values}; flow_next(flow, &bound);)
        count += bound.point != NULL;
    flow_end(flow);
    flow->hooks = hooks;
    return count;
}

/* It takes more than `wanted`, since the notices before the first of them are not shown. */
static void find_last(Flow *flow, uint64_t wanted, bool may_seek)
{
    TdfMessage *values = record_values_new(set_of(flow)->arena);
    const int64_t earliest_ns = flow->from_ns;
    uint64_t count = 0;
    if (may_seek) {
        const Extents *extents = &flow->extents;
        extents_find(&flow->extents, set_of(flow));
        int64_t start_ns =
            extents->first.order_ns > earliest_ns ? extents->first.order_ns : earliest_ns;
        int64_t whole_ns = extents->last.order_ns / GROWTH - start_ns / GROWTH;
        for (int64_t length_ns = 1000; count <= wanted && length_ns < whole_ns;
             length_ns *= GROWTH) {
            flow->from_ns = extents->last.order_ns - length_ns;
            count = count_matches(flow, values);
        }
    }
    if (count <= wanted) {
        flow->from_ns = earliest_ns;
        count = count_matches(flow, values);
    }
    flow->to_skip = count > wanted ? count - wanted : 0;
}

void flow_meet(Flow *flow, const TraceThread *thread, Meeting meeting)
{
    if (flow->delay && meeting == MEETING_FIRST)
        delay_meet(flow->delay, thread);
    if (is_nobody(thread))
        *ITEM_AT(set_of(flow)->arena, &flow->latest_ticks, thread->process->index) = 0;
    filter_meet(&flow->filter, thread);
}

static void meet_first(void *flow, const TraceThread *thread)
{
    flow_meet(flow, thread, MEETING_FIRST);
}

/* The ends of the streams stand for the records that are not read. */
static void note_unread_ends(Flow *flow)
{
    memset(flow->latest_ticks.items, 0, flow->latest_ticks.count * sizeof(uint64_t));
    for (size_t i = 0; flow->from_ns != INT64_MIN && i < set_of(flow)->streams.count; i++) {
        const Extent *extent = &flow->extents.of_streams[i];
        uint64_t *latest = extent->last_thread
                               ? &flow->latest_ticks.items[extent->last_thread->process->index]
                               : NULL;
        if (latest && extent->last_ticks > *latest)
            *latest = extent->last_ticks;
    }
}

void flow_open(Flow *flow, const Filters *filters, Points *points, Calendar *calendar,
               FlowHooks hooks)
{
    const TraceSet *set = points->traces;
    *flow = (Flow){.hooks = hooks, .from_ns = INT64_MIN};
    filter_init(&flow->filter, filters, points);
    visit_threads(set, meet_first, flow);
    if (!filters->now_ns)
        filter_report_unknown_threads(&flow->filter);
    find_time_range(flow, filters, calendar);
    bool may_seek = !filters->now_ns && !hooks.on_rejected;
    if (may_seek && filters->since.kind && !has_step_back(set)) {
        extents_find(&flow->extents, set);
        flow->from_ns = flow->filter.since > 0 ? flow->filter.since - SEEK_MARGIN_NS : INT64_MIN;
    }
    bool delays = selection_has_thresholds(filters->selection);
    if (filters->has_last) { /* an exit's entry may lie anywhere before it */
        flow->delay = delays ? delay_new(points, set) : NULL;
        find_last(flow, filters->last, may_seek && !delays);
        delay_free(flow->delay);
    }
    flow->delay = delays ? delay_new(points, set) : NULL;
    note_unread_ends(flow);
}

void flow_close(Flow *flow)
{
    extents_free(&flow->extents);
    filter_free(&flow->filter);
    delay_free(flow->delay);
}

void flow_start(Flow *flow)
{
    bool sieves = !flow->hooks.on_rejected && filter_can_reject(&flow->filter);
    merge_start_at(&flow->merge, set_of(flow), &flow->extents, sieves ? &flow->filter : NULL,
                   flow->from_ns);
    flow->merge.favours_latest = flow->favours_latest;
    flow->chunks_shown = 0;
    flow->is_drained = false;
}

static inline bool is_skipped(Flow *flow, const BoundRecord *bound)
{
    if (flow->to_skip == 0)
        return false;
    flow->to_skip -= bound->point != NULL;
    return true;
}

__attribute__((always_inline)) static inline bool next_match(Flow *flow, BoundRecord *bound,
                                                             bool skips)
{
    const FlowHooks *hooks = &flow->hooks;
    Merge *merge = &flow->merge;
    for (const Record *record; (record = bound->record = merge_next(merge, &bound->time_ns));) {
        flow->latest_ticks.items[record->thread->process->index] = record->ticks;
        if (merge->chunks_done != flow->chunks_shown && hooks->on_progress)
            hooks->on_progress(flow->chunks_shown = merge->chunks_done, merge->chunk_total);
        if (record->type != RECORD_TRACEPOINT && hooks->on_notice &&
            !hooks->on_notice(hooks->context, record))
            return false;
        if (filter_matches(&flow->filter, bound) && !(skips && is_skipped(flow, bound)))
            return true;
        if (hooks->on_rejected)
            hooks->on_rejected(hooks->context, bound);
    }
    return false;
}

/* Nothing waits from one pass to the next, since a tail may reuse the threads by then. */
static bool next_delayed(Flow *flow, BoundRecord *bound)
{
    for (;;) {
        bound->record = delay_pop(flow->delay, &bound->time_ns);
        if (bound->record) {
            bool is_notice = bound->record->type != RECORD_TRACEPOINT;
            bound->point = is_notice ? NULL : points_find(flow->filter.points, bound->record);
            bound->problem = PROBLEM_NONE;
            if (!is_skipped(flow, bound))
                return true;
            if (flow->hooks.on_rejected)
                flow->hooks.on_rejected(flow->hooks.context, bound);
        } else if (flow->is_drained) {
            return false;
        } else if (next_match(flow, bound, false)) {
            delay_push(flow->delay, bound);
        } else {
            delay_finish(flow->delay);
            flow->is_drained = true;
        }
    }
}

bool flow_next(Flow *flow, BoundRecord *bound)
{
    return flow->delay ? next_delayed(flow, bound) : next_match(flow, bound, true);
}

void flow_end(Flow *flow)
{
    merge_end(&flow->merge);
    flow->to_skip = 0;
}
