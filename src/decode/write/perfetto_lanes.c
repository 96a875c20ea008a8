/*
 * A timed slice goes to its thread's first lane if it holds whole every slice there that it
 * touches, so that spans within spans show as a stack. Any other goes to the lane that was busy
 * last before it began, which leaves those that are idle for longer to longer slices, and needs the
 * fewest.
 */
#include "decode/write/perfetto_lanes.h"

/* Viewers read times as doubles, and may be a nanosecond off in a start and again in a duration. */
enum { MARGIN_NS = 2 };
/* Forgetting more than these costs lanes, and never makes slices cross. */
enum { MOST_OUTERMOST = 1024, MOST_OTHERS = 16384 };

static bool is_before(int64_t earlier_ns, int64_t later_ns)
{
    return earlier_ns < later_ns && (uint64_t)later_ns - (uint64_t)earlier_ns > MARGIN_NS;
}

/* How many end before that time. They must be in the order of their ends. */
static size_t count_before(const Lane *lanes, size_t count, int64_t time_ns)
{
    if (count && is_before(lanes[count - 1].busy.end_ns, time_ns))
        return count;
    size_t before = 0;
    while (before < count) {
        size_t middle = (before + count) / 2;
        if (is_before(lanes[middle].busy.end_ns, time_ns))
            before = middle + 1;
        else
            count = middle;
    }
    return before;
}

static bool try_to_nest(Arena *arena, TimedLanes *lanes, Interval slice)
{
    Lane *outermost = lanes->outermost.items;
    size_t count = lanes->outermost.count;
    size_t outside = count_before(outermost, count, slice.start_ns);
    if (outside < count && !(is_before(slice.start_ns, outermost[outside].busy.start_ns) &&
                             is_before(outermost[count - 1].busy.end_ns, slice.end_ns)))
        return false;
    if (outside == MOST_OUTERMOST) { /* the earlier half counts as one from now on */
        outside /= 2;
        outermost[0].busy.end_ns = outermost[outside - 1].busy.end_ns;
        memmove(outermost + 1, outermost + outside, outside * sizeof *outermost);
        outside++;
    }
    lanes->outermost.count = outside;
    *ARRAY_ADD(arena, &lanes->outermost) = (Lane){lanes->nesting, slice};
    return true;
}

const Track *place_timed(Tracks *tracks, TimedLanes *lanes, const TraceThread *thread,
                         Interval slice)
{
    if (!lanes->count)
        lanes->nesting = add_span_lane(tracks, thread, ++lanes->count);
    if (try_to_nest(tracks->job->arena, lanes, slice))
        return lanes->nesting;

    Lane *others = lanes->others.items;
    size_t count = lanes->others.count;
    size_t idle = count_before(others, count, slice.start_ns);
    Lane lane = {idle ? others[idle - 1].track : add_span_lane(tracks, thread, ++lanes->count),
                 slice};
    if (count && others[count - 1].busy.end_ns > slice.end_ns) /* the clock was stepped */
        lane.busy.end_ns = others[count - 1].busy.end_ns;
    if (idle || count == MOST_OTHERS) {
        size_t leaving = idle ? idle - 1 : 0;
        memmove(others + leaving, others + leaving + 1,
                (--lanes->others.count - leaving) * sizeof *others);
    }
    *ARRAY_ADD(tracks->job->arena, &lanes->others) = lane;
    return lane.track;
}

const Track *take_lane(Tracks *tracks, KeyedLanes *lanes, int64_t time_ns)
{
    if (lanes->idle.count && lanes->idle.items[lanes->idle.count - 1].busy.end_ns <= time_ns)
        return lanes->idle.items[--lanes->idle.count].track;
    return add_keyed_lane(tracks, lanes->pid, lanes->name, ++lanes->count);
}

void return_lane(Tracks *tracks, KeyedLanes *lanes, Lane lane)
{
    *ARRAY_ADD(tracks->job->arena, &lanes->idle) = lane;
}
