#include "decode/stack.h"

#include "format/stack.h"

#include <stdlib.h>

static int compare_number(const void *number, const void *object)
{
    return COMPARE(*(const uint32_t *)number, (*(const TraceObject *const *)object)->number);
}

Frame record_frame(const Record *record, size_t index)
{
    uint64_t word;
    memcpy(&word, record->bytes + record->size + index * sizeof word, sizeof word);
    Frame frame = {NULL, word & (FRAME_IS_EXACT - 1), (word & FRAME_IS_EXACT) != 0};
    if (!(word & FRAME_HAS_OBJECT))
        return frame;
    const Trace *trace = record->thread->trace;
    uint32_t number = (uint32_t)(frame.offset >> FRAME_OFFSET_BITS);
    const TraceObject *const *found =
        trace->objects.count ? bsearch(&number, trace->objects.items, trace->objects.count,
                                       sizeof(const TraceObject *), compare_number)
                             : NULL;
    frame.object = found ? *found : NULL;
    frame.offset &= (UINT64_C(1) << FRAME_OFFSET_BITS) - 1;
    return frame;
}

int compare_resolved_frames(const void *a, const void *b)
{
    const ResolvedFrame *x = a;
    const ResolvedFrame *y = b;
    return x->offset != y->offset ? COMPARE(x->offset, y->offset) : x->is_exact - y->is_exact;
}

const ResolvedFrame *find_resolved_frame(Frame frame)
{
    if (!frame.object || !frame.object->resolved_count)
        return NULL;
    ResolvedFrame key = {.offset = frame.offset, .is_exact = frame.is_exact};
    return bsearch(&key, frame.object->resolved, frame.object->resolved_count, sizeof key,
                   compare_resolved_frames);
}

uint8_t *make_room_for_frames(Arena *arena, Record *record, size_t count, bool is_cut)
{
    record->frames = count & 0x7F;
    record->stack_is_cut = is_cut;
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, record_extent(record));
    record->bytes = memcpy(bytes, record->bytes, record->size);
    return bytes + record->size;
}
