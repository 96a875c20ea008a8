/*
 * Open pairs lie in one array, in which slot 0 stands for none. A stacked pair's slot is on its
 * thread's stack. A keyed pair is in a chained hash table and in two lists by age: that of all,
 * from which the oldest gives way, and that of its entry's thread, for a loss there. A loss on the
 * exit's thread is noticed at the exit, since losses are numbered.
 */
#include "decode/spans.h"

#include "format/stem.h"

enum { AMONG_ALL, ON_THREAD };
enum { MOST_KEYED_LEVELS = 4, FIRST_BUCKETS = 64 };
#define HOMELESS UINT32_MAX

typedef struct ThreadPairs {
    ARRAY_OF(uint32_t) stack;
    PairList keyed;
    uint64_t latest_loss;
    /* Entries that were after the SPANS_OUTER. Their exits must not be taken for outer ones. */
    uint64_t forgotten;
    uint64_t forgotten_marks; /* the mark_of each, together */
} ThreadPairs;

void spans_init(Spans *spans, const TraceSet *traces)
{
    Arena *arena = traces->arena;
    *spans = (Spans){.arena = arena,
                     .families.by_stem.arena = arena,
                     .buckets = ARENA_NEW(arena, uint32_t, FIRST_BUCKETS),
                     .bucket_count = FIRST_BUCKETS,
                     .values = record_values_new(arena)};
    ARRAY_RESERVE(arena, &spans->threads, traces->thread_count);
    spans->threads.count = traces->thread_count;
    *ARRAY_ADD(arena, &spans->pairs) = (OpenPair){0};
}

void spans_listen(Spans *spans, AbandonmentListener *listener, void *context)
{
    spans->listener = listener;
    spans->context = context;
}

static inline uint32_t take_slot(Spans *spans, const BoundRecord *bound, const Family *family,
                                 uint64_t identity)
{
    uint32_t slot = spans->free_slot;
    if (!slot) {
        slot = (uint32_t)spans->pairs.count;
        *ARRAY_ADD(spans->arena, &spans->pairs) = (OpenPair){0};
    }
    OpenPair *pair = &spans->pairs.items[slot];
    spans->free_slot = pair->next;
    pair->point = bound->point;
    pair->thread = bound->record->thread;
    pair->time_ns = bound->time_ns;
    pair->identity = identity;
    pair->is_keyed = false;
    pair->family = family;
    return slot;
}

static void release(Spans *spans, uint32_t slot)
{
    spans->pairs.items[slot].next = spans->free_slot;
    spans->free_slot = slot;
}

static void abandon(Spans *spans, uint32_t slot, Abandonment why)
{
    if (spans->listener)
        spans->listener(spans->context, slot, why);
    release(spans, slot);
}

/* Returns how many it abandoned. */
static uint32_t cut_stack(Spans *spans, ThreadPairs *thread, size_t depth, Abandonment why)
{
    uint32_t count = 0;
    if (depth < SPANS_OUTER)
        thread->forgotten = thread->forgotten_marks = 0;
    for (; thread->stack.count > depth; count++)
        abandon(spans, thread->stack.items[--thread->stack.count], why);
    return count;
}

static void list_append(OpenPair *pairs, PairList *list, int which, uint32_t slot)
{
    pairs[slot].neighbours[which] = (struct Neighbours){.older = list->newest};
    *(list->newest ? &pairs[list->newest].neighbours[which].newer : &list->oldest) = slot;
    list->newest = slot;
    list->count++;
}

static void list_remove(OpenPair *pairs, PairList *list, int which, uint32_t slot)
{
    struct Neighbours own = pairs[slot].neighbours[which];
    *(own.older ? &pairs[own.older].neighbours[which].newer : &list->oldest) = own.newer;
    *(own.newer ? &pairs[own.newer].neighbours[which].older : &list->newest) = own.older;
    list->count--;
}

/* Where the slot of that key is, or would be. */
static uint32_t *find_key(Spans *spans, const Family *family, uint64_t process, uint64_t identity)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (identity ^ identity >> 32) * odd + process;
    hash = ((hash ^ hash >> 32) + (uintptr_t)family) * odd;
    uint32_t *link = &spans->buckets[hash >> 32 & (spans->bucket_count - 1)];
    for (OpenPair *pair; *link; link = &pair->next) {
        pair = &spans->pairs.items[*link];
        if (pair->identity == identity && pair->family == family && pair->process == process)
            break;
    }
    return link;
}

static uint32_t *link_of(Spans *spans, const OpenPair *pair)
{
    return find_key(spans, pair->family, pair->process, pair->identity);
}

static void hash_in(Spans *spans, uint32_t slot)
{
    OpenPair *pair = &spans->pairs.items[slot];
    pair->next = 0;
    *link_of(spans, pair) = slot;
}

static void grow_buckets(Spans *spans)
{
    spans->bucket_count *= 4;
    spans->buckets = ARENA_NEW(spans->arena, uint32_t, spans->bucket_count);
    for (uint32_t slot = spans->keyed.oldest; slot;
         slot = spans->pairs.items[slot].neighbours[AMONG_ALL].newer)
        hash_in(spans, slot);
}

static void leave_home(Spans *spans, uint32_t slot)
{
    OpenPair *pairs = spans->pairs.items;
    if (pairs[slot].home != HOMELESS)
        list_remove(pairs, &spans->threads.items[pairs[slot].home].keyed, ON_THREAD, slot);
    pairs[slot].home = HOMELESS;
}

static void remove_keyed(Spans *spans, uint32_t slot)
{
    OpenPair *pair = &spans->pairs.items[slot];
    *link_of(spans, pair) = pair->next;
    list_remove(spans->pairs.items, &spans->keyed, AMONG_ALL, slot);
    leave_home(spans, slot);
}

static void abandon_keyed(Spans *spans, uint32_t slot, Abandonment why)
{
    remove_keyed(spans, slot);
    abandon(spans, slot, why);
}

void spans_meet(Spans *spans, const TraceThread *thread)
{
    ThreadPairs *former = ITEM_AT(spans->arena, &spans->threads, thread->index);
    cut_stack(spans, former, 0, ABANDONED_UNFINISHED);
    while (former->keyed.count) /* another thread may yet close them */
        leave_home(spans, former->keyed.oldest);
    former->latest_loss = 0;
}

void spans_finish(Spans *spans)
{
    for (size_t i = 0; i < spans->threads.count; i++)
        cut_stack(spans, &spans->threads.items[i], 0, ABANDONED_UNFINISHED);
    while (spans->keyed.count)
        abandon_keyed(spans, spans->keyed.oldest, ABANDONED_UNFINISHED);
}

static uint32_t take_loss(Spans *spans, ThreadPairs *thread, const TraceThread *loser)
{
    thread->latest_loss = ++spans->losses;
    while (thread->keyed.count)
        abandon_keyed(spans, thread->keyed.newest, ABANDONED_LOSS);
    for (uint32_t slot = is_nobody(loser) ? spans->keyed.oldest : 0, next; slot; slot = next) {
        const OpenPair *pair = &spans->pairs.items[slot];
        next = pair->neighbours[AMONG_ALL].newer;
        if (pair->point->module->trace == loser->trace)
            abandon_keyed(spans, slot, ABANDONED_LOSS);
    }
    return cut_stack(spans, thread, 0, ABANDONED_LOSS);
}

/* A serial is unique in its run, and an index among those who are there at one time. */
static uint64_t process_of(const BoundRecord *bound)
{
    const TraceProcess *process = bound->record->thread->process;
    return process->nobody.serial ^ (uint64_t)process->index << 32;
}

static SpanStep open_keyed(Spans *spans, ThreadPairs *thread, const BoundRecord *bound,
                           const Family *family, uint64_t key)
{
    uint32_t earlier = *find_key(spans, family, process_of(bound), key);
    if (earlier)
        abandon_keyed(spans, earlier, ABANDONED_NO_EXIT);
    else if (spans->keyed.count == SPANS_KEYS)
        abandon_keyed(spans, spans->keyed.oldest, ABANDONED_NO_ROOM);
    else if (spans->keyed.count == spans->bucket_count)
        grow_buckets(spans);
    uint32_t slot = take_slot(spans, bound, family, key);
    OpenPair *pairs = spans->pairs.items;
    pairs[slot].is_keyed = true;
    pairs[slot].process = process_of(bound);
    pairs[slot].losses = spans->losses;
    pairs[slot].home = bound->record->thread->index;
    hash_in(spans, slot);
    list_append(pairs, &spans->keyed, AMONG_ALL, slot);
    list_append(pairs, &thread->keyed, ON_THREAD, slot);
    return (SpanStep){.role = SPAN_OPENS, .slot = slot, .is_keyed = true};
}

static SpanStep close_keyed(Spans *spans, const ThreadPairs *thread, uint32_t slot)
{
    if (!slot)
        return (SpanStep){0};
    if (thread->latest_loss > spans->pairs.items[slot].losses) {
        abandon_keyed(spans, slot, ABANDONED_LOSS);
        return (SpanStep){0};
    }
    remove_keyed(spans, slot);
    release(spans, slot);
    return (SpanStep){.role = SPAN_CLOSES, .slot = slot, .is_keyed = true};
}

static uint32_t latest_keyed(const Spans *spans, const ThreadPairs *thread, const Family *family)
{
    uint32_t slot = thread->keyed.newest;
    for (int tried = 0; slot && tried < SPANS_DEPTH; tried++) {
        if (spans->pairs.items[slot].family == family)
            return slot;
        slot = spans->pairs.items[slot].neighbours[ON_THREAD].older;
    }
    return 0;
}

static uint64_t mark_of(const OpenPair *pair)
{
    return UINT64_C(1) << (pair->family->number + pair->identity) % 64;
}

static void forget_middle(Spans *spans, ThreadPairs *thread)
{
    uint32_t *middle = thread->stack.items + SPANS_OUTER;
    for (size_t i = SPANS_FORGOTTEN; i-- > 0;) {
        thread->forgotten_marks |= mark_of(&spans->pairs.items[middle[i]]);
        abandon(spans, middle[i], ABANDONED_NO_ROOM);
    }
    thread->forgotten += SPANS_FORGOTTEN;
    thread->stack.count -= SPANS_FORGOTTEN;
    memmove(middle, middle + SPANS_FORGOTTEN, (thread->stack.count - SPANS_OUTER) * sizeof *middle);
}

static inline SpanStep open_stacked(Spans *spans, ThreadPairs *thread, const BoundRecord *bound,
                                    const Family *family, uint64_t method)
{
    bool is_full = thread->stack.count == SPANS_DEPTH;
    if (is_full && !spans->keeps_innermost)
        return (SpanStep){0};
    if (is_full)
        forget_middle(spans, thread);
    uint32_t slot = take_slot(spans, bound, family, method);
    if (thread->stack.count < thread->stack.capacity)
        thread->stack.items[thread->stack.count++] = slot;
    else
        *ARRAY_ADD(spans->arena, &thread->stack) = slot;
    return (SpanStep){.role = is_full ? SPAN_DISPLACES : SPAN_OPENS, .slot = slot};
}

static inline SpanStep close_stacked(Spans *spans, ThreadPairs *thread, const Family *family,
                                     uint64_t method)
{
    for (size_t depth = thread->stack.count; depth > 0; depth--) {
        uint32_t slot = thread->stack.items[depth - 1];
        const OpenPair *pair = &spans->pairs.items[slot];
        if (pair->family != family || pair->identity != method)
            continue;
        if (thread->forgotten && depth <= SPANS_OUTER && thread->forgotten_marks & mark_of(pair)) {
            thread->forgotten--;
            return (SpanStep){.abandoned =
                                  cut_stack(spans, thread, SPANS_OUTER, ABANDONED_NO_EXIT)};
        }
        uint32_t abandoned = cut_stack(spans, thread, depth, ABANDONED_NO_EXIT);
        thread->stack.count--;
        release(spans, slot);
        return (SpanStep){.role = SPAN_CLOSES, .slot = slot, .abandoned = abandoned};
    }
    return (SpanStep){0};
}

/* Leaves the values in spans->values. Returns false if the record has no identity. */
static bool read_identity(Spans *spans, const BoundRecord *bound, const Member *member,
                          uint64_t *identity)
{
    BoundRecord own = {.record = bound->record, .point = bound->point, .values = spans->values};
    read_values(&own);
    if (identify(member, spans->values, identity))
        return true;
    *identity = 0;
    return false;
}

static inline SpanStep take_member(Spans *spans, ThreadPairs *thread, const BoundRecord *bound,
                                   const Member *member)
{
    const Family *family = member->family;
    bool has_key = member->identity == IDENTITY_KEY;
    uint64_t identity = 0;
    if (has_key || member->identity == IDENTITY_METHOD)
        has_key &= read_identity(spans, bound, member, &identity);
    if (is_entry_kind(bound->point->kind))
        return has_key ? open_keyed(spans, thread, bound, family, identity)
                       : open_stacked(spans, thread, bound, family, identity);
    uint32_t slot = has_key ? *find_key(spans, family, process_of(bound), identity) : 0;
    if (slot)
        return close_keyed(spans, thread, slot);
    SpanStep step = close_stacked(spans, thread, family, has_key ? 0 : identity);
    if (step.slot || has_key || !family->entry_keys)
        return step;
    return close_keyed(spans, thread, latest_keyed(spans, thread, family));
}

SpanStep spans_step(Spans *spans, const BoundRecord *bound)
{
    const Record *record = bound->record;
    ThreadPairs *thread = &spans->threads.items[record->thread->index];
    const Member *member = bound->point ? member_of(&spans->families, bound->point) : NULL;
    SpanStep step = {0};
    if (member)
        step = take_member(spans, thread, bound, member);
    else if (!bound->point && is_loss(record->type))
        step.abandoned = take_loss(spans, thread, record->thread);
    bool opens = step.role == SPAN_OPENS || step.role == SPAN_DISPLACES;
    uint32_t keyed = thread->keyed.count - (opens && step.is_keyed);
    step.stacked = (uint32_t)thread->stack.count - (opens && !step.is_keyed);
    step.depth = step.stacked + (keyed < MOST_KEYED_LEVELS ? keyed : MOST_KEYED_LEVELS);
    return step;
}

size_t spans_depth(const Spans *spans, const TraceThread *thread)
{
    return spans->threads.items[thread->index].stack.count;
}

size_t span_name_length(Spans *spans, const Point *point)
{
    bool opens = is_entry_kind(point->kind) && member_of(&spans->families, point);
    return opens ? stem_length(point->name) : strlen(point->name);
}

bool names_each_call(Spans *spans, const Point *point)
{
    const Member *member = member_of(&spans->families, point);
    return member && member->identity == IDENTITY_METHOD;
}

void add_call_name(Buffer *out, Spans *spans, const BoundRecord *bound)
{
    const Point *point = bound->point;
    uint64_t method;
    if (!names_each_call(spans, point) ||
        !read_identity(spans, bound, member_of(&spans->families, point), &method)) {
        buffer_add(out, point->name, span_name_length(spans, point));
        return;
    }
    add_value_text(out, spans->values, 0);
    buffer_add_char(out, '.');
    add_value_text(out, spans->values, 1);
    add_value_text(out, spans->values, 2);
}
