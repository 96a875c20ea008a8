/* A keyed exit may come on another thread, so these pairs need all threads in the order of time. */
#include "decode/bind/record_copy.h"
#include "decode/merge.h"
#include "decode/report/survey.h"

typedef struct KeyedEntry {
    RecordCopy copy;
    uint64_t serial;
} KeyedEntry;

typedef struct KeyedPass {
    Survey *survey;
    Spans spans;
    ARRAY_OF(KeyedEntry) entries; /* by slot */
    uint64_t *serials;            /* by thread */
} KeyedPass;

static void add_unfinished(void *context, uint32_t slot, Abandonment why)
{
    KeyedPass *pass = context;
    if (why != ABANDONED_UNFINISHED)
        return;
    KeyedEntry *entry = &pass->entries.items[slot];
    Story *story = pass->survey->by_thread[entry->copy.record.thread->index];
    *ARRAY_ADD(pass->spans.arena, &story->open) = (KeptRecord){
        .record = entry->copy.record, .point = entry->copy.point, .serial = entry->serial};
    entry->copy = (RecordCopy){0}; /* the story has its room now */
}

static int compare_serials(const void *left, const void *right)
{
    return COMPARE(((const KeptRecord *)left)->serial, ((const KeptRecord *)right)->serial);
}

static void take_record(KeyedPass *pass, const BoundRecord *bound, uint64_t serial)
{
    if (bound->point && !may_pair_by_key(&pass->spans.families, bound->point))
        return;
    SpanStep step = spans_step(&pass->spans, bound);
    if (step.role != SPAN_OPENS && step.role != SPAN_DISPLACES)
        return;
    KeyedEntry *entry = ITEM_AT(pass->spans.arena, &pass->entries, step.slot);
    copy_record(&entry->copy, pass->spans.arena, bound);
    entry->serial = serial;
}

static KeyedPass *new_pass(const TraceSet *traces)
{
    KeyedPass *pass = ARENA_NEW(traces->arena, KeyedPass, 1);
    spans_init(&pass->spans, traces);
    spans_listen(&pass->spans, add_unfinished, pass);
    pass->spans.keeps_innermost = true;
    pass->serials = ARENA_NEW(traces->arena, uint64_t, traces->thread_count);
    return pass;
}

void add_keyed_entries(Survey *survey, Surveys *surveys)
{
    Points *points = surveys->points;
    if (!surveys->keyed)
        surveys->keyed = new_pass(points->traces);
    KeyedPass *pass = surveys->keyed;
    pass->survey = survey;
    pass->spans.families.recorded = survey->trace->selection;

    const TraceSet own = streams_of(surveys, survey->trace);
    Merge merge;
    merge_start(&merge, &own);
    for (BoundRecord bound = {0}; (bound.record = merge_next(&merge, &bound.time_ns));) {
        const Record *record = bound.record;
        const Story *story = survey->by_thread[record->thread->index];
        if (story && story->crash && record->ticks > story->crash->record.ticks)
            continue;
        bound.point =
            story && record->type == RECORD_TRACEPOINT ? points_find(points, record) : NULL;
        take_record(pass, &bound, pass->serials[record->thread->index]);
        pass->serials[record->thread->index] += bound.point != NULL;
    }
    merge_end(&merge);
    spans_finish(&pass->spans);
    for (size_t i = 0; i < survey->stories.count; i++)
        ARRAY_SORT(&survey->stories.items[i]->open, compare_serials);
}
