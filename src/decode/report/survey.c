#include "decode/report/survey.h"

#include "decode/bind/subjects.h"
#include "decode/merge.h"

enum { MOST_DAMAGE_REPORTS = 3 };

typedef struct Surveyor {
    Survey *survey;
    Arena *arena;
    Points *points;
    Spans spans;
    size_t last;
    unsigned damage_reports;
    bool has_keyed_pairs;
    ARRAY_OF(Record) selections;
} Surveyor;

static void note_loss(Surveyor *surveyor, const Record *notice)
{
    const TraceSet *traces = surveyor->points->traces;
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
    if (bound->point && may_pair_by_key(&surveyor->spans.families, bound->point)) {
        surveyor->has_keyed_pairs = true;
        return;
    }
    SpanStep step = spans_step(&surveyor->spans, bound);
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
        BoundRecord bound = {.record = record, .point = points_find(surveyor->points, record)};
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

static void take_stream(Surveyor *surveyor, const Stream *stream, Chunk *chunk)
{
    Survey *survey = surveyor->survey;
    Story *previous = NULL;
    for (size_t index = 0; index < stream->chunk_count; index++) {
        chunk_clear(chunk);
        stream->read_chunk(stream, index, chunk);
        if (chunk->count && chunk->records[0].thread->trace != survey->trace)
            return;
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
            take_records(surveyor, story, record, chunk->records + end);
            /* OMR gives an id to a new thread only after the old one's end. */
            if (previous && previous != story)
                previous->has_ended = true;
            story->has_ended = story->thread->life == THREAD_ENDED;
            previous = story;
        }
    }
}

/* The streams of an archive each have records of any thread, and may overlap in time. */
static void take_archive(Surveyor *surveyor)
{
    Survey *survey = surveyor->survey;
    Merge merge;
    merge_start(&merge, surveyor->points->traces);
    int64_t time_ns;
    for (const Record *record; (record = merge_next(&merge, &time_ns));) {
        Story *story = survey->by_thread[record->thread->index];
        if (record->thread->trace != survey->trace)
            continue;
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
    const TraceSet *traces = surveyor->points->traces;
    const TraceFormat *format = surveyor->survey->trace->format;
    if (format != &omr_format && format != &native_format) {
        take_archive(surveyor);
        return;
    }
    Chunk chunk = {0};
    for (size_t i = 0; i < traces->streams.count; i++)
        take_stream(surveyor, traces->streams.items[i], &chunk);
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

static void end_at(Fate *fate, const Clock *clock, uint64_t ticks)
{
    const Clock *piece = clock_piece(clock, ticks);
    int64_t time = piece_time_ns(piece, ticks);
    if (time + piece->order_shift_ns > fate->end_ns + fate->end_shift_ns) {
        fate->end_ns = time;
        fate->end_shift_ns = piece->order_shift_ns;
    }
}

static void end_story(Survey *survey, Story *story)
{
    Fate *fate = &survey->fates[story->thread->process->index];
    fate->is_live &= story->thread->life != THREAD_STAYED;
    if (!story->records)
        return;
    const KeptRecord *last = story_last(story, 0);
    story->has_ended |= last->point->built_in == BUILT_IN_END_OF_THREAD;
    fate->failed_assertion |= ends_in_assertion(story);
    end_at(fate, &survey->trace->clock, last->record.ticks);
}

static void settle_fates(Survey *survey)
{
    const Trace *trace = survey->trace;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        Fate *fate = &survey->fates[process->index];
        *fate = (Fate){.process = process, .is_live = process->ending == ENDING_RUNNING};
        end_at(fate, &trace->clock, process->end_ticks ? process->end_ticks : trace->start_ticks);
        survey->losses.counts[RECORD_OVERWRITTEN] += process->overwritten;
    }
    for (size_t i = 0; i < survey->stories.count; i++)
        end_story(survey, survey->stories.items[i]);
    survey->end_ns = survey->start_ns;
    int64_t now = wall_ns();
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        Fate *fate = &survey->fates[process->index];
        if (fate->is_live && now > fate->end_ns) {
            fate->end_ns = now;
            fate->end_shift_ns = 0;
        } else if (died_of_crash(process)) {
            fate->end_ns = fate->end_shift_ns = 0;
            end_at(fate, &trace->clock, process->crash->record.ticks);
        }
        if (fate->end_ns > survey->end_ns)
            survey->end_ns = fate->end_ns;
    }
}

static Surveyor new_surveyor(Survey *survey, Points *points, size_t last)
{
    Surveyor surveyor = {
        .survey = survey, .arena = points->traces->arena, .points = points, .last = last};
    spans_init(&surveyor.spans, points->traces);
    surveyor.spans.families.recorded = survey->trace->selection;
    surveyor.spans.keeps_innermost = true;
    return surveyor;
}

void survey_trace(Survey *survey, const Trace *trace, Points *points, size_t last)
{
    const TraceSet *traces = points->traces;
    Arena *arena = traces->arena;
    *survey = (Survey){.trace = trace,
                       .by_thread = ARENA_NEW(arena, Story *, traces->thread_count),
                       .fates = ARENA_NEW(arena, Fate, traces->process_count),
                       .start_ns = clock_time_ns(&trace->clock, trace->start_ticks)};
    Surveyor surveyor = new_surveyor(survey, points, last);
    begin_stories(survey, arena);
    take_streams(&surveyor);
    if (surveyor.has_keyed_pairs)
        add_keyed_entries(survey, points);
    heed_selections(&surveyor);
    for (size_t i = 0; i < trace->notices.count; i++)
        if (is_loss(trace->notices.items[i].type))
            note_loss(&surveyor, &trace->notices.items[i]);
    settle_fates(survey);
}

void survey_recall(Survey *survey, Points *points, const bool *wanted, size_t last)
{
    const TraceSet *traces = points->traces;
    Survey again = {.trace = survey->trace,
                    .by_thread = ARENA_NEW(traces->arena, Story *, traces->thread_count)};
    for (size_t i = 0; i < traces->thread_count; i++) {
        if (!wanted[i])
            continue;
        again.by_thread[i] = ARENA_NEW(traces->arena, Story, 1);
        *again.by_thread[i] =
            (Story){.thread = survey->by_thread[i]->thread, .crash = survey->by_thread[i]->crash};
    }
    Surveyor surveyor = new_surveyor(&again, points, last);
    surveyor.damage_reports = MOST_DAMAGE_REPORTS;
    take_streams(&surveyor);
    /* The counts differ only if the file has changed. */
    for (size_t i = 0; i < traces->thread_count; i++)
        if (wanted[i] && again.by_thread[i]->records == survey->by_thread[i]->records)
            survey->by_thread[i]->last = again.by_thread[i]->last;
}

int64_t age_ns(const Survey *survey, const Story *story, const KeptRecord *kept)
{
    const Clock *clock = &survey->trace->clock;
    Fate end = story->crash ? (Fate){0} : *fate_of(survey, story);
    if (story->crash)
        end_at(&end, clock, story->crash->record.ticks);
    Fate start = {0};
    end_at(&start, clock, kept->record.ticks);
    return (end.end_ns + end.end_shift_ns) - (start.end_ns + start.end_shift_ns);
}
