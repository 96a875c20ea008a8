#include "decode/decoder.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLUSH_SIZE = 64 << 10, MOST_DAMAGE_COMPLAINTS = 20 };

typedef struct Decoder {
    Job job;
    const Request *request;
    const Output *output;
    bool *thread_wanted; /* by index */
    int64_t since;
    int64_t until;
    uint64_t to_skip;       /* of the records that pass, for --last */
    uint64_t *latest_ticks; /* by trace */

    uint64_t passed;
    uint64_t damage_count;
    uint64_t damaged_bytes;
    uint64_t written_bytes;
    bool output_failed;
} Decoder;

static bool names_thread(const char *word, const TraceThread *thread)
{
    char *end;
    uint64_t id =
        strtoull(word, &end, starts_with(word, "0x") || starts_with(word, "0X") ? 16 : 10);
    return same_text(word, thread->name) || (is_digit(*word) && !*end && id == thread->id);
}

static void choose_threads(Decoder *decoder)
{
    const TraceSet *set = decoder->job.traces;
    const StringList *words = &decoder->request->filters.threads;
    decoder->thread_wanted = ARENA_NEW(set->arena, bool, set->thread_count);
    memset(decoder->thread_wanted, words->count == 0, set->thread_count);
    for (size_t w = 0; w < words->count; w++) {
        bool found = false;
        for (size_t t = 0; t < set->traces.count; t++) {
            const Trace *trace = set->traces.items[t];
            decoder->thread_wanted[trace->nobody.index] = true;
            for (size_t i = 0; i < trace->threads.count; i++)
                if (names_thread(words->items[w], trace->threads.items[i]))
                    found = decoder->thread_wanted[trace->threads.items[i]->index] = true;
        }
        if (!found)
            report_problem(decoder->job.traces->reporter,
                           "warning: there is no thread '%s'; --summary lists them",
                           words->items[w]);
    }
}

/* Fills in the entry, and returns whether it passes all filters but --last. */
__attribute__((always_inline)) static inline bool admit(Decoder *decoder, BoundRecord *entry)
{
    const Record *record = entry->record;
    entry->point = NULL;
    if (!decoder->thread_wanted[record->thread->index] || entry->time_ns < decoder->since ||
        entry->time_ns > decoder->until)
        return false;
    if (record->type != RECORD_TRACEPOINT)
        return true;
    Point *point = entry->point = points_find(&decoder->job.points, record->module, record->number);
    if (!point->selected.on)
        return false;
    entry->problem = point_read(point, record);
    return !point->selected.threshold_ns || !is_timed(point) ||
           (uint64_t)entry_duration_ns(entry) >= point->selected.threshold_ns;
}

static void find_time_range(Decoder *decoder)
{
    const Filters *filters = &decoder->request->filters;
    const TraceSet *set = decoder->job.traces;
    int64_t start = trace_set_start_ns(set);
    int64_t first = start;
    int64_t last = start;
    if (needs_records(filters->since) || needs_records(filters->until)) {
        Merge merge;
        merge_start(&merge, set);
        merge_next(&merge, &first);
        last = first;
        for (int64_t time; merge_next(&merge, &time);)
            last = time > last ? time : last;
        merge_end(&merge);
    }
    Calendar *calendar = &decoder->job.presentation.calendar;
    decoder->since =
        filters->since.kind ? resolve_moment(filters->since, calendar, start, first, last) : 0;
    decoder->until = filters->until.kind
                         ? resolve_moment(filters->until, calendar, start, first, last)
                         : INT64_MAX;
}

/* Counting first keeps --last from holding records in memory. */
static void find_records_to_skip(Decoder *decoder)
{
    uint64_t count = 0;
    Merge merge;
    merge_start(&merge, decoder->job.traces);
    for (BoundRecord entry; (entry.record = merge_next(&merge, &entry.time_ns));)
        count += admit(decoder, &entry) && entry.point;
    merge_end(&merge);
    uint64_t last = decoder->request->filters.last;
    decoder->to_skip = count > last ? count - last : 0;
}

static void flush(Decoder *decoder)
{
    Buffer *out = &decoder->job.out;
    if (!decoder->output_failed)
        decoder->output_failed = !output_write(decoder->output, out->data, out->length);
    decoder->written_bytes += out->length;
    out->length = 0;
}

static void note_damage(Decoder *decoder, const Record *notice)
{
    decoder->damaged_bytes += notice->count;
    if (++decoder->damage_count <= MOST_DAMAGE_COMPLAINTS) {
        report_problem(decoder->job.traces->reporter, "%s", (const char *)notice->bytes);
    }
}

static inline void deliver(Decoder *decoder, BoundRecord *entry)
{
    if (entry->record->type == RECORD_DAMAGE)
        note_damage(decoder, entry->record);
    if (!admit(decoder, entry))
        return;
    if (decoder->to_skip) {
        decoder->to_skip -= entry->point != NULL;
        return;
    }
    decoder->passed += entry->point != NULL;
    if (entry->point && entry->problem) {
        points_report(&decoder->job.points, entry->point, entry->problem);
    }
    decoder->request->writer->write(&decoder->job, entry);
    if (decoder->job.out.length >= FLUSH_SIZE)
        flush(decoder);
}

/* What a trace says of itself follows all records, whatever the range of time. */
static void deliver_closing_notices(Decoder *decoder)
{
    const TraceSet *set = decoder->job.traces;
    decoder->since = 0;
    decoder->until = INT64_MAX;
    decoder->to_skip = 0;
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->notices.count; i++) {
            Record notice = trace->notices.items[i];
            uint64_t latest = decoder->latest_ticks[t];
            notice.ticks = latest > trace->end_ticks ? latest : trace->end_ticks;
            deliver(decoder,
                    &(BoundRecord){&notice, clock_time_ns(&trace->clock, notice.ticks), NULL, 0});
        }
    }
}

static void write_records(Decoder *decoder)
{
    const OutputFormat *writer = decoder->request->writer;
    const TraceSet *set = decoder->job.traces;
    choose_threads(decoder);
    find_time_range(decoder);
    if (decoder->request->filters.has_last)
        find_records_to_skip(decoder);
    decoder->latest_ticks = ARENA_NEW(set->arena, uint64_t, set->traces.count);

    if (writer->begin)
        writer->begin(&decoder->job);
    Merge merge;
    merge_start(&merge, set);
    uint64_t chunks_shown = 0;
    for (BoundRecord entry;
         !decoder->output_failed && (entry.record = merge_next(&merge, &entry.time_ns));) {
        decoder->latest_ticks[entry_trace(&entry)->index] = entry.record->ticks;
        deliver(decoder, &entry);
        if (merge.chunks_done != chunks_shown && decoder->request->on_progress)
            decoder->request->on_progress(chunks_shown = merge.chunks_done, merge.chunk_total);
    }
    merge_end(&merge);
    deliver_closing_notices(decoder);
    if (writer->end)
        writer->end(&decoder->job);
}

typedef struct TermReview {
    const Subject *subjects;
    size_t count;
    const Reporter *reporter;
} TermReview;

static void review_term(void *context, const Term *term)
{
    const TermReview *review = context;
    for (size_t i = 0; i < review->count; i++)
        if (tdfrt__term_matches(term, &review->subjects[i]))
            return;
    if (!term->excludes)
        report_problem(review->reporter, "warning: '%.*s' matches no record",
                       (int)(term->item.end - term->item.begin), term->item.begin);
}

static void review_selection(Decoder *decoder)
{
    const Points *points = &decoder->job.points;
    Subject *subjects = ARENA_NEW(points->arena, Subject, points->all.count);
    for (size_t i = 0; i < points->all.count; i++)
        subjects[i] = point_subject(points->all.items[i], points->arena);
    tdfrt__parse_selection(
        points->selection, review_term,
        &(TermReview){subjects, points->all.count, decoder->job.traces->reporter});
}

/* Puts the final header on what went to a scratch file, and passes it all on to the output. */
static bool copy_with_header(Decoder *decoder, const Output *output)
{
    int scratch = decoder->output->descriptor;
    Buffer header = {0};
    decoder->request->writer->final_header(&decoder->job, decoder->written_bytes, &header);
    bool copied = output_write(output, header.data, header.length) &&
                  ((lseek(scratch, (off_t)header.length, SEEK_SET) >= 0 &&
                    copy_stream(scratch, output->descriptor)) ||
                   report_errno(output->reporter, "write", output->path));
    buffer_free(&header);
    return copied;
}

static Status run(Decoder *decoder)
{
    const Request *request = decoder->request;
    if (request->summary)
        write_summary(&decoder->job);
    if (request->writer)
        write_records(decoder);
    flush(decoder);
    if (decoder->output_failed)
        return STATUS_FAILURE;
    if (request->writer && request->filters.selection)
        review_selection(decoder);
    if (decoder->damage_count)
        report_problem(decoder->job.traces->reporter,
                       "%" PRIu64 " records were decoded; %" PRIu64
                       " bytes are lost to damage, in %" PRIu64 " place%s",
                       decoder->passed, decoder->damaged_bytes, decoder->damage_count,
                       decoder->damage_count == 1 ? "" : "s");
    return decoder->damage_count || decoder->job.points.incomplete ? STATUS_BAD_INPUT : STATUS_OK;
}

Status decode_traces(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                     const Output *output)
{
    Output scratch = {.path = "a temporary file", .descriptor = -1, .reporter = output->reporter};
    bool spooled = request->writer && request->writer->final_header;
    if (spooled && (scratch.descriptor = open_scratch_file(output->reporter)) < 0)
        return STATUS_FAILURE;
    Decoder *decoder = ARENA_NEW(traces->arena, Decoder, 1);
    decoder->job =
        (Job){.arena = traces->arena, .traces = traces, .presentation = request->presentation};
    decoder->request = request;
    decoder->output = spooled ? &scratch : output;
    points_init(&decoder->job.points, traces->arena, catalogs, request->filters.selection);

    Status status = run(decoder);
    if (spooled && status != STATUS_FAILURE && !copy_with_header(decoder, output))
        status = STATUS_FAILURE;
    if (spooled)
        close(scratch.descriptor);
    points_free(&decoder->job.points);
    buffer_free(&decoder->job.out);
    buffer_free(&decoder->job.scratch);
    return status;
}
