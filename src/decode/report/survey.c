#include "decode/report/survey.h"

#include "decode/bind/subjects.h"
#include "decode/merge.h"

enum { MOST_DAMAGE_REPORTS = 3 };

typedef struct Surveyor {
    Survey *survey;
    Arena *arena;
    Surveys *surveys;
    Spans *spans;      /* NULL if open entries are not wanted */
    KeptRecords spare; /* room for those of the next thread */
    size_t last;
    unsigned damage_reports;
    bool has_keyed_pairs;
    ARRAY_OF(Record) selections;
} Surveyor;

static void note_loss(Surveyor *surveyor, const Record *notice)
{
    const TraceSet *traces = surveyor->surveys->points->traces;
    surveyor->survey->losses.counts[notice->type] += notice->count;
    if (notice->type == RECORD_DAMAGE && surveyor->damage_reports++ < MOST_DAMAGE_REPORTS)
        report_problem(traces->reporter, "%s", (const char *)notice->bytes);
}

static void keep_bytes(Arena *arena, KeptRecord *kept)
{
    size_t size = record_extent(&kept->record);
    if (!kept->room || size > kept->room_size) {
        kept->room_size = (kept->room ? 2 * size : size) | 15;
        kept->room = arena_allocate(arena, kept->room_size);
    }
    kept->record.bytes = memcpy(kept->room, kept->record.bytes, size);
}

/* The slot keeps its room, but the bytes stay in the chunk for now. */
static void keep(KeptRecord *slot, const BoundRecord *bound, uint64_t serial)
{
    slot->record = *bound->record;
    slot->point = bound->point;
    slot->serial = serial;
}

/* The slots are swapped, since each owns its room. */
static void forget_middle(Story *story)
{
    KeptRecord *open = story->open.items;
    for (size_t i = SPANS_OUTER; i + SPANS_FORGOTTEN < story->open.count; i++) {
        KeptRecord forgotten = open[i];
        open[i] = open[i + SPANS_FORGOTTEN];
        open[i + SPANS_FORGOTTEN] = forgotten;
    }
    story->forgotten += SPANS_FORGOTTEN;
}

/* Slots beyond the count are zero or still have their room, since the arena's memory is zeroed. */
static inline void follow_spans(Surveyor *surveyor, Story *story, const BoundRecord *bound)
{
    if (!surveyor->spans)
        return;
    if (bound->point && may_pair_by_key(&surveyor->spans->families, bound->point)) {
        surveyor->has_keyed_pairs = true;
        return;
    }
    SpanStep step = spans_step(surveyor->spans, bound);
    if (step.role == SPAN_DISPLACES)
        forget_middle(story);
    else if (step.stacked < SPANS_OUTER)
        story->forgotten = 0;
    story->open.count = step.stacked;
    if (step.role == SPAN_OPENS || step.role == SPAN_DISPLACES)
        keep(ARRAY_ADD(surveyor->arena, &story->open), bound, story->records);
}

static void note_gap(Surveyor *surveyor, Story *story, const Record *notice)
{
    Survey *survey = surveyor->survey;
    int64_t time = clock_time_ns(&survey->trace->clock, notice->ticks);
    follow_spans(surveyor, story, &(BoundRecord){.record = notice});
    if (time > survey->losses.latest_ns)
        survey->losses.latest_ns = time;
}

static void note_times(Survey *survey, const Story *story, const Record *first, const Record *last)
{
    const Clock *clock = &survey->trace->clock;
    int64_t first_ns = clock_time_ns(clock, first->ticks);
    int64_t last_ns = clock_time_ns(clock, last->ticks);
    if (!survey->records || first_ns < survey->first_ns)
        survey->first_ns = first_ns;
    if (!survey->records || last_ns >= survey->last_ns) {
        survey->last_ns = last_ns;
        survey->last_writer = story;
    }
    survey->records += (uint64_t)(last - first) + 1;
}

/* Most rings are short, and the arena would keep each size that they outgrew. */
static void lengthen_ring(const Surveyor *surveyor, Story *story)
{
    enum { SHORT_RING = 8 };
    if (!story->last.capacity)
        ARRAY_RESERVE(surveyor->arena, &story->last,
                      surveyor->last < SHORT_RING ? surveyor->last : SHORT_RING);
    *ARRAY_ADD(surveyor->arena, &story->last) = (KeptRecord){0};
}

/* Takes neighbouring tracepoint records of one thread. */
static void take_records(Surveyor *surveyor, Story *story, const Record *first, const Record *end)
{
    Arena *arena = surveyor->arena;
    note_times(surveyor->survey, story, first, end - 1);
    while (story->crash && end > first && end[-1].ticks > story->crash->record.ticks)
        end--;
    uint64_t first_serial = story->records;
    for (const Record *record = first; record < end; record++, story->records++) {
        BoundRecord bound = {.record = record,
                             .point = points_find(surveyor->surveys->points, record)};
        if (is_entry_kind(bound.point->kind) || is_exit_kind(bound.point->kind))
            follow_spans(surveyor, story, &bound);
        if (story->last.count < surveyor->last)
            lengthen_ring(surveyor, story);
        if ((size_t)(end - record) <= surveyor->last) {
            KeptRecord *slot = &story->last.items[story->records % surveyor->last];
            keep(slot, &bound, story->records);
            keep_bytes(arena, slot);
        }
    }
    for (size_t i = story->open.count; i > 0 && story->open.items[i - 1].serial >= first_serial;
         i--)
        keep_bytes(arena, &story->open.items[i - 1]);
}

static void take_notice(Surveyor *surveyor, Story *story, const Record *notice)
{
    if (notice->type == RECORD_SELECTION) {
        Record *kept = ARRAY_ADD(surveyor->arena, &surveyor->selections);
        *kept = *notice;
        kept->bytes =
            memcpy(arena_allocate(surveyor->arena, notice->size), notice->bytes, notice->size);
    }
    if (!is_loss(notice->type))
        return;
    /* The process has the full count of these. */
    if (notice->type != RECORD_OVERWRITTEN)
        note_loss(surveyor, notice);
    if (story)
        note_gap(surveyor, story, notice);
}

static void lend_spare(Surveyor *surveyor, Story *story)
{
    if (story->open.capacity)
        return;
    story->open = surveyor->spare;
    surveyor->spare = (KeptRecords){0};
}

/* A thread has only one stream. After that it needs no slots, and no room for more open entries. */
static void take_back_room(Surveyor *surveyor, Story *story)
{
    spans_meet(surveyor->spans, story->thread);
    KeptRecords roomy = story->open;
    ARRAY_RESERVE(surveyor->arena, &story->open, roomy.count);
    for (size_t i = 0; i < roomy.count; i++) {
        story->open.items[i] = roomy.items[i];
        story->open.items[i].room = NULL;
        keep_bytes(surveyor->arena, &story->open.items[i]);
    }
    roomy.count = 0;
    surveyor->spare = roomy;
}

static void take_stream(Surveyor *surveyor, const Stream *stream, Chunk *chunk)
{
    Survey *survey = surveyor->survey;
    Story *previous = NULL;
    for (size_t index = 0; index < stream->chunk_count; index++) {
        chunk_clear(chunk);
        stream->read_chunk(stream, index, chunk);

        for (size_t at = 0, end; at < chunk->count; at = end) {
            const Record *record = &chunk->records[at];
            Story *story = survey->by_thread[record->thread->index];
            end = at + 1;
            if (record->type != RECORD_TRACEPOINT || !story) {
                take_notice(surveyor, story, record);
                continue;
            }
            while (end < chunk->count && chunk->records[end].type == RECORD_TRACEPOINT &&
                   chunk->records[end].thread == record->thread)
                end++;
            lend_spare(surveyor, story);
            take_records(surveyor, story, record, chunk->records + end);
            /* OMR gives an id to a new thread only after the old one's end. */
            if (previous && previous != story)
                previous->has_ended = true;
            story->has_ended = story->thread->life == THREAD_ENDED;
            previous = story;
        }
    }
    if (previous && surveyor->spans)
        take_back_room(surveyor, previous);
}

/* The streams of an archive each have records of any thread, and may overlap in time. */
static void take_archive(Surveyor *surveyor, const TraceSet *own)
{
    Survey *survey = surveyor->survey;
    Merge merge;
    merge_start(&merge, own);
    int64_t time_ns;
    for (const Record *record; (record = merge_next(&merge, &time_ns));) {
        Story *story = survey->by_thread[record->thread->index];

        if (record->type != RECORD_TRACEPOINT || !story) {
            take_notice(surveyor, story, record);
            continue;
        }
        take_records(surveyor, story, record, record + 1);
        story->has_ended = story->thread->life == THREAD_ENDED;
    }
    merge_end(&merge);
}

static void take_streams(Surveyor *surveyor)
{
    const TraceSet own = streams_of(surveyor->surveys, surveyor->survey->trace);
    const TraceFormat *format = surveyor->survey->trace->format;
    if (format != &omr_format && format != &native_format) {
        take_archive(surveyor, &own);
        return;
    }
    Chunk chunk = {0};
    for (size_t i = 0; i < own.streams.count; i++)
        take_stream(surveyor, own.streams.items[i], &chunk);
    chunk_free(&chunk);
}

/* Its exit could not be seen then. A thread that has been silent since may well still be there. */
static bool was_switched_off(const Surveyor *surveyor, const Story *story, const KeptRecord *entry)
{
    Subject subject = point_subject(entry->point, surveyor->arena);
    for (size_t i = 0; i < surveyor->selections.count; i++) {
        const Record *change = &surveyor->selections.items[i];
        if (change->ticks > entry->record.ticks &&
            change->ticks < story_last(story, 0)->record.ticks &&
            !tdfrt__apply_selection((const char *)change->bytes, &subject, false).on)
            return true;
    }
    return false;
}

static void heed_selections(const Surveyor *surveyor)
{
    Survey *survey = surveyor->survey;
    for (size_t i = 0; i < survey->stories.count && surveyor->selections.count; i++) {
        Story *story = survey->stories.items[i];
        size_t kept = 0;
        for (size_t depth = 0; depth < story->open.count; depth++)
            if (!was_switched_off(surveyor, story, &story->open.items[depth]))
                story->open.items[kept++] = story->open.items[depth];
        story->forgotten = kept < SPANS_OUTER ? 0 : story->forgotten;
        story->open.count = kept;
    }
    for (size_t i = 0; i < surveyor->selections.count; i++) {
        const Record *change = &surveyor->selections.items[i];
        if (clock_time_ns(&survey->trace->clock, change->ticks) > survey->first_ns)
            survey->later_selection = (const char *)change->bytes;
    }
}

static void begin_stories(Survey *survey, Arena *arena)
{
    const Trace *trace = survey->trace;
    ARRAY_RESERVE(arena, &survey->stories, trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const TraceThread *thread = trace->threads.items[i];
        Story *story = ARENA_NEW(arena, Story, 1);
        *story = (Story){
            .thread = thread, .name = thread->name, .has_ended = thread->life == THREAD_ENDED};
        survey->by_thread[thread->index] = *ARRAY_ADD(arena, &survey->stories) = story;
    }
    for (size_t i = trace->crashes.count; i-- > 0;)
        survey->by_thread[trace->crashes.items[i]->record.thread->index]->crash =
            trace->crashes.items[i];
}

/* NULL for a stream without a record. */
static const Trace *trace_of_stream(const Stream *stream, Chunk *chunk)
{
    chunk_clear(chunk);
    for (size_t index = 0; index < stream->chunk_count && chunk->count == 0; index++) {
        chunk_clear(chunk);
        stream->read_chunk(stream, index, chunk);
    }
    return chunk->count ? chunk->records->thread->trace : NULL;
}

void surveys_init(Surveys *surveys, Points *points)
{
    const TraceSet *set = points->traces;
    *surveys = (Surveys){.points = points,
                         .streams = ARENA_NEW(set->arena, Streams, set->traces.count),
                         .by_thread = ARENA_NEW(set->arena, Story *, set->thread_count),
                         .fates = ARENA_NEW(set->arena, Fate, set->process_count)};
    spans_init(&surveys->spans, set);
    surveys->spans.keeps_innermost = true;

    Chunk chunk = {0};
    for (size_t i = 0; set->traces.count > 1 && i < set->streams.count; i++) {
        const Trace *trace = trace_of_stream(set->streams.items[i], &chunk);
        if (trace)
            *ARRAY_ADD(set->arena, &surveys->streams[trace->index]) = set->streams.items[i];
    }
    chunk_free(&chunk);
}

TraceSet streams_of(const Surveys *surveys, const Trace *trace)
{
    TraceSet own = *surveys->points->traces;
    if (own.traces.count > 1) {
        own.streams.items = surveys->streams[trace->index].items;
        own.streams.count = surveys->streams[trace->index].count;
    }
    return own;
}

void survey_trace(Survey *survey, const Trace *trace, Surveys *surveys, size_t last)
{
    Arena *arena = surveys->points->arena;
    *survey = (Survey){.trace = trace,
                       .by_thread = surveys->by_thread,
                       .fates = surveys->fates,
                       .start_ns = clock_time_ns(&trace->clock, trace->start_ticks)};
    Surveyor surveyor = {.survey = survey,
                         .arena = arena,
                         .surveys = surveys,
                         .spans = &surveys->spans,
                         .last = last};
    surveys->spans.families.recorded = trace->selection;
    begin_stories(survey, arena);
    take_streams(&surveyor);
    if (surveyor.has_keyed_pairs)
        add_keyed_entries(survey, surveys);
    heed_selections(&surveyor);
    for (size_t i = 0; i < trace->notices.count; i++)
        if (is_loss(trace->notices.items[i].type))
            note_loss(&surveyor, &trace->notices.items[i]);
    settle_fates(survey);
}

void survey_recall(Survey *survey, Surveys *surveys, const bool *wanted, size_t last)
{
    const TraceSet *traces = surveys->points->traces;
    Survey again = {.trace = survey->trace,
                    .by_thread = ARENA_NEW(traces->arena, Story *, traces->thread_count)};
    for (size_t i = 0; i < traces->thread_count; i++) {
        if (!wanted[i])
            continue;
        again.by_thread[i] = ARENA_NEW(traces->arena, Story, 1);
        *again.by_thread[i] =
            (Story){.thread = survey->by_thread[i]->thread, .crash = survey->by_thread[i]->crash};
    }
    Surveyor surveyor = {.survey = &again,
                         .arena = traces->arena,
                         .surveys = surveys,
                         .last = last,
                         .damage_reports = MOST_DAMAGE_REPORTS};
    take_streams(&surveyor);
    /* The counts differ only if the file has changed. */
    for (size_t i = 0; i < traces->thread_count; i++)
        if (wanted[i] && again.by_thread[i]->records == survey->by_thread[i]->records)
            survey->by_thread[i]->last = again.by_thread[i]->last;
}
