#include "decode/latency/slowest.h"

#include "decode/merge.h"
#include "decode/spans.h"

/* Of equals, the earlier one ranks higher. */
static int compare_slowness(const void *left, const void *right)
{
    const SlowCall *a = *(const SlowCall *const *)left;
    const SlowCall *b = *(const SlowCall *const *)right;
    return a->duration_ns != b->duration_ns ? COMPARE(b->duration_ns, a->duration_ns)
                                            : COMPARE(a->order, b->order);
}

/* The heap has the quickest at its root. */
static void sift_down(Slowest *slowest)
{
    SlowCall **heap = slowest->calls.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < slowest->calls.count; at = child) {
        child += child + 1 < slowest->calls.count &&
                 compare_slowness(&heap[child + 1], &heap[child]) > 0;
        if (compare_slowness(&heap[child], &heap[at]) < 0)
            return;
        SlowCall *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static int compare_quickness(const void *left, const void *right)
{
    return -compare_slowness(left, right);
}

void slowest_offer(Slowest *slowest, const Call *call)
{
    bool is_full = slowest->calls.count == slowest->wanted;
    if (is_full && call->duration_ns <= slowest->calls.items[0]->duration_ns)
        return;
    SlowCall *slow = is_full ? slowest->calls.items[0] : ARENA_NEW(slowest->arena, SlowCall, 1);
    copy_record(&slow->first, slowest->arena, call->first);
    copy_record(&slow->last, slowest->arena, call->last);
    slow->is_pair = call->first != call->last;
    slow->start_ns = slow->latest_ns = call->start_ns;
    slow->duration_ns = call->duration_ns;
    slow->self_ns = call->self_ns;
    slow->identity = call->identity;
    slow->is_keyed = call->is_keyed;
    slow->order = slowest->offered++;
    if (is_full) {
        sift_down(slowest);
        return;
    }
    *ARRAY_ADD(slowest->arena, &slowest->calls) = slow;
    if (slowest->calls.count == slowest->wanted)
        ARRAY_SORT(&slowest->calls, compare_quickness);
}

/* Of the record last added, which is the only one that did not know it. */
static void end_silence(SlowCall *slow, int64_t time_ns)
{
    InnerRecord *inside = slow->inside.items;
    size_t count = slow->inside.count;
    if (count && time_ns - slow->latest_ns > inside[count - 1].silence_ns)
        inside[count - 1].silence_ns = time_ns - slow->latest_ns;
    if (count <= MOST_INSIDE)
        return;
    size_t dullest = count - 1;
    if (inside[dullest].silence_ns > slow->shortest_silence_ns) {
        for (size_t i = dullest; i-- > 0;)
            dullest = inside[i].silence_ns < inside[dullest].silence_ns ? i : dullest;
        slow->shortest_silence_ns = inside[dullest].silence_ns;
    }
    InnerRecord gone = inside[dullest]; /* its room is used again */
    memmove(inside + dullest, inside + dullest + 1, (count - 1 - dullest) * sizeof *inside);
    inside[--slow->inside.count] = gone;
    *(dullest == count - 1 ? &slow->omitted : &inside[dullest].omitted) += gone.omitted + 1;
}

static void add_inner(SlowCall *slow, Arena *arena, const BoundRecord *bound, uint32_t depth)
{
    end_silence(slow, bound->time_ns);
    InnerRecord *inner = ARRAY_ADD(arena, &slow->inside);
    copy_record(&inner->copy, arena, bound);
    inner->depth = depth;
    inner->omitted = slow->omitted;
    inner->silence_ns = bound->time_ns - slow->latest_ns;
    slow->omitted = 0;
    slow->latest_ns = bound->time_ns;
}

static bool is_copy_of(const RecordCopy *copy, const BoundRecord *bound)
{
    const Record *record = bound->record;
    return copy->record.ticks == record->ticks && copy->point == bound->point &&
           copy->record.thread == record->thread && copy->record.size == record->size &&
           (!record->size || memcmp(copy->record.bytes, record->bytes, record->size) == 0);
}

typedef struct Search {
    Arena *arena;
    ARRAY_OF(Member) keys; /* by point */
    TdfMessage *values;
} Search;

static bool read_key(Search *search, BoundRecord bound, uint64_t *key)
{
    if (!bound.point || !bound.point->plan)
        return false;
    Member *member = ITEM_AT(search->arena, &search->keys, bound.point->index);
    if (!member->is_known)
        *member = member_by_keys(bound.point);
    if (member->identity != IDENTITY_KEY)
        return false;
    bound.values = search->values;
    read_values(&bound);
    return identify(member, bound.values, key);
}

static bool belongs_inside(Search *search, const SlowCall *slow, const BoundRecord *bound)
{
    const TraceThread *thread = slow->first.record.thread;
    if (bound->record->thread == thread && slow->last.record.thread == thread)
        return true;
    uint64_t key;
    return slow->is_keyed && bound->record->thread->process == thread->process &&
           read_key(search, *bound, &key) && key == slow->identity;
}

/* Returns whether the call is over. */
static bool take_record(Search *search, SlowCall *slow, const BoundRecord *bound, uint32_t depth)
{
    if (is_copy_of(&slow->last, bound)) {
        end_silence(slow, bound->time_ns);
        return true;
    }
    if (slow->is_pair && !slow->has_begun)
        slow->has_begun = is_copy_of(&slow->first, bound);
    else if (belongs_inside(search, slow, bound))
        add_inner(slow, search->arena, bound, depth);
    return false;
}

/* In the order of the merge, which is the time unless the clock was set back. */
static int64_t order_of(const Record *record, int64_t time_ns)
{
    return time_ns + clock_piece(&record->thread->trace->clock, record->ticks)->order_shift_ns;
}

static int64_t start_order(const SlowCall *slow)
{
    return order_of(&slow->first.record, slow->start_ns);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(start_order(*(const SlowCall *const *)left),
                   start_order(*(const SlowCall *const *)right));
}

/* The calls are by their starts: first those that are over, then those under way, then the rest. */
static void look_inside(Slowest *slowest, Points *points, Search *search)
{
    SlowCall **calls = slowest->calls.items;
    size_t over = 0;
    size_t started = 0;
    int64_t next_start = start_order(calls[0]);
    Spans spans;
    spans_init(&spans, points->traces);
    Extents extents = {0};
    extents_find(&extents, points->traces);
    Merge merge;
    merge_start_at(&merge, points->traces, &extents, NULL, next_start - SEEK_MARGIN_NS);
    BoundRecord bound = {0};
    while (over < slowest->calls.count && (bound.record = merge_next(&merge, &bound.time_ns))) {
        while (started < slowest->calls.count &&
               order_of(bound.record, bound.time_ns) >= next_start)
            if (++started < slowest->calls.count)
                next_start = start_order(calls[started]);
        if (over == started)
            continue;
        bound.point =
            bound.record->type == RECORD_TRACEPOINT ? points_find(points, bound.record) : NULL;
        uint32_t depth = spans_step(&spans, &bound).stacked;
        for (size_t i = over; i < started; i++) {
            SlowCall *slow = calls[i];
            if (take_record(search, slow, &bound, depth)) {
                calls[i] = calls[over];
                calls[over++] = slow;
            }
        }
    }
    for (; over < started; over++)
        end_silence(calls[over], calls[over]->last.time_ns);
    merge_end(&merge);
    extents_free(&extents);
}

/* Where records are missing anyway, a scatter of quick ones would only hide those that matter. */
static void thin_out(SlowCall *slow)
{
    InnerRecord *inside = slow->inside.items;
    uint64_t omitted = slow->omitted;
    int64_t longest_ns = 0;
    for (size_t i = 0; i < slow->inside.count; i++) {
        omitted += inside[i].omitted;
        longest_ns = inside[i].silence_ns > longest_ns ? inside[i].silence_ns : longest_ns;
    }
    if (!omitted)
        return;
    size_t kept = 0;
    omitted = 0;
    for (size_t i = 0; i < slow->inside.count; i++) {
        omitted += inside[i].omitted;
        if (inside[i].silence_ns < longest_ns / 100) {
            omitted++;
            continue;
        }
        inside[kept] = inside[i];
        inside[kept++].omitted = omitted;
        omitted = 0;
    }
    slow->inside.count = kept;
    slow->omitted += omitted;
}

void slowest_finish(Slowest *slowest, Points *points)
{
    Search search = {.arena = slowest->arena, .values = record_values_new(slowest->arena)};
    for (size_t i = 0; i < slowest->calls.count; i++) {
        SlowCall *slow = slowest->calls.items[i];
        if (!slow->is_pair)
            slow->is_keyed = read_key(&search, bind_copy(&slow->first), &slow->identity);
    }
    ARRAY_SORT(&slowest->calls, compare_starts);
    if (slowest->calls.count)
        look_inside(slowest, points, &search);
    for (size_t i = 0; i < slowest->calls.count; i++)
        thin_out(slowest->calls.items[i]);
    ARRAY_SORT(&slowest->calls, compare_slowness);
}
