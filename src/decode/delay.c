/*
 * Records wait in one queue of bytes, each followed by its arguments. A record's *position* counts
 * the bytes that were ever queued before it, so it holds while the queue is moved, and tells
 * whether the record has left. An exit finds its entry by the position that is kept under the
 * pair's slot.
 */
#include "decode/delay.h"

#include "decode/spans.h"

typedef struct Waiting {
    Record record;
    int64_t time_ns;
    uint64_t threshold_ns; /* of an entry that is not yet decided; otherwise 0 */
    bool is_left_out;
} Waiting;

struct Delay {
    Spans spans;
    ARRAY_OF(uint64_t) entries; /* positions, by slot */
    Buffer queue;
    uint64_t base;     /* the position of the buffer's start */
    uint64_t head;     /* of the next to leave */
    uint64_t released; /* those before it wait no longer */
    int64_t now_ns;
};

static void note_threshold(void *found, const Term *term)
{
    *(bool *)found |= term->threshold_ns != 0;
}

bool selection_has_thresholds(const char *selection)
{
    bool found = false;
    if (selection)
        tdfrt__parse_selection(selection, note_threshold, &found);
    return found;
}

Delay *delay_new(Points *points, const TraceSet *traces)
{
    Delay *delay = ARENA_NEW(points->arena, Delay, 1);
    spans_init(&delay->spans, traces);
    delay->spans.keeps_innermost = true;
    return delay;
}

void delay_meet(Delay *delay, const TraceThread *thread)
{
    spans_meet(&delay->spans, thread);
}

static uint64_t end_position(const Delay *delay)
{
    return delay->base + delay->queue.length;
}

static Waiting *waiting_at(const Delay *delay, uint64_t position)
{
    return (Waiting *)(void *)(delay->queue.data + (position - delay->base));
}

static size_t queued_size(const Record *record)
{
    const size_t unit = _Alignof(Waiting);
    return sizeof(Waiting) + (record_extent(record) + unit - 1) / unit * unit;
}

static void enqueue(Delay *delay, const BoundRecord *bound, uint64_t threshold_ns)
{
    Buffer *queue = &delay->queue;
    size_t gone = (size_t)(delay->head - delay->base);
    if (gone && gone >= queue->length / 4) {
        queue->length -= gone;
        memmove(queue->data, queue->data + gone, queue->length);
        delay->base = delay->head;
    }
    const Record *record = bound->record;
    Waiting *waiting = (Waiting *)(void *)buffer_reserve(queue, queued_size(record));
    *waiting = (Waiting){*record, bound->time_ns, threshold_ns, false};
    copy_bytes(waiting + 1, record->bytes, record_extent(record));
    queue->length += queued_size(record);
}

static bool has_lasted(int64_t start_ns, int64_t end_ns, uint64_t threshold_ns)
{
    return threshold_ns == 0 ||
           (end_ns > start_ns && (uint64_t)(end_ns - start_ns) >= threshold_ns);
}

/* Decides the entry too, if that still waits. */
static bool exit_passes(Delay *delay, const BoundRecord *bound, uint32_t slot)
{
    const OpenPair *pair = spans_pair(&delay->spans, slot);
    uint64_t threshold_ns = pair->point->selected.threshold_ns;
    if (!threshold_ns)
        return has_lasted(pair->time_ns, bound->time_ns, bound->point->selected.threshold_ns);
    if (delay->entries.items[slot] < delay->head)
        return true;
    Waiting *entry = waiting_at(delay, delay->entries.items[slot]);
    entry->threshold_ns = 0;
    entry->is_left_out = !has_lasted(pair->time_ns, bound->time_ns, threshold_ns);
    return !entry->is_left_out;
}

void delay_push(Delay *delay, const BoundRecord *bound)
{
    const Point *point = bound->point;
    SpanStep step = spans_step(&delay->spans, bound);
    delay->now_ns = bound->time_ns;
    if (step.role == SPAN_CLOSES) {
        if (exit_passes(delay, bound, step.slot))
            enqueue(delay, bound, 0);
    } else if (step.role != SPAN_NONE) {
        *ITEM_AT(delay->spans.arena, &delay->entries, step.slot) = end_position(delay);
        enqueue(delay, bound, point->selected.threshold_ns);
    } else if (!point || !point->selected.threshold_ns ||
               !member_of(&delay->spans.families, point)) {
        enqueue(delay, bound, 0);
    }
}

const Record *delay_pop(Delay *delay, int64_t *time_ns)
{
    while (delay->head < end_position(delay)) {
        Waiting *next = waiting_at(delay, delay->head);
        if (!has_lasted(next->time_ns, delay->now_ns, next->threshold_ns) &&
            delay->head >= delay->released && end_position(delay) - delay->head < DELAY_LIMIT)
            return NULL;
        delay->head += queued_size(&next->record);
        if (next->is_left_out)
            continue;
        next->record.bytes = (const uint8_t *)(next + 1);
        *time_ns = next->time_ns;
        return &next->record;
    }
    return NULL;
}

void delay_finish(Delay *delay)
{
    delay->released = end_position(delay);
}

void delay_free(Delay *delay)
{
    if (delay)
        buffer_free(&delay->queue);
}
