#include "decode/decoder.h"

#include "decode/bind/subjects.h"
#include "decode/merge.h"
#include "decode/sink.h"

#include <inttypes.h>

enum { FLUSH_SIZE = 64 << 10, MOST_DAMAGE_REPORTS = 20 };

typedef struct Decoder {
    Job job;
    const Request *request;
    Filter filter;
    Sink sink;
    uint64_t *latest_ticks; /* by process */

    uint64_t passed;
    uint64_t damage_count;
    uint64_t damaged_bytes;
    bool failed; /* to read or to write */
} Decoder;

/* To a reader, bytes that could not be read look like damage. Returns whether it is real. */
static bool note_damage(Decoder *decoder, const Record *notice)
{
    decoder->failed = decoder->failed || !trace_set_is_readable(decoder->job.traces);
    if (decoder->failed)
        return false;
    decoder->damaged_bytes += notice->count;
    if (++decoder->damage_count <= MOST_DAMAGE_REPORTS)
        report_problem(decoder->job.traces->reporter, "%s", (const char *)notice->bytes);
    return true;
}

__attribute__((always_inline)) static inline void deliver(Decoder *decoder, BoundRecord *bound)
{
    if (bound->record->type == RECORD_DAMAGE && !note_damage(decoder, bound->record))
        return;
    if (!filter_passes(&decoder->filter, bound))
        return;
    decoder->passed += bound->point != NULL;
    if (bound->problem)
        points_report(&decoder->job.points, bound->point, bound->problem);
    decoder->request->writer->write(&decoder->job, bound);
    if (decoder->job.out.length >= FLUSH_SIZE) {
        sink_flush(&decoder->sink, &decoder->job.out);
        decoder->failed |= decoder->sink.failed;
    }
}

static void deliver_records(Decoder *decoder)
{
    const Request *request = decoder->request;
    Merge merge;
    merge_start(&merge, decoder->job.traces);
    uint64_t chunks_shown = 0;
    BoundRecord bound = {.values = record_values_new(decoder->job.arena)};
    while (!decoder->failed && (bound.record = merge_next(&merge, &bound.time_ns))) {
        decoder->latest_ticks[bound.record->thread->process->index] = bound.record->ticks;
        deliver(decoder, &bound);
        if (merge.chunks_done != chunks_shown && request->on_progress)
            request->on_progress(chunks_shown = merge.chunks_done, merge.chunk_total);
    }
    merge_end(&merge);
}

/* What a trace says of itself follows all records, whatever the range of time. */
static void deliver_closing_notices(Decoder *decoder)
{
    const TraceSet *set = decoder->job.traces;
    filter_open_range(&decoder->filter);
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->notices.count && !decoder->failed; i++) {
            Record notice = trace->notices.items[i];
            const TraceProcess *process = notice.thread->process;
            uint64_t latest = decoder->latest_ticks[process->index];
            if (notice.type != RECORD_CRASH)
                notice.ticks = latest > process->end_ticks ? latest : process->end_ticks;
            deliver(decoder, &(BoundRecord){.record = &notice,
                                            .time_ns = clock_time_ns(&trace->clock, notice.ticks)});
        }
    }
}

static void write_records(Decoder *decoder)
{
    const OutputFormat *format = decoder->request->writer;
    Job *job = &decoder->job;
    filter_init(&decoder->filter, &decoder->request->filters, &job->points,
                &job->presentation.calendar);
    decoder->latest_ticks = ARENA_NEW(job->arena, uint64_t, job->traces->process_count);
    if (format->begin)
        format->begin(job);
    deliver_records(decoder);
    deliver_closing_notices(decoder);
    if (format->end)
        format->end(job);
}

static void finish_output(Decoder *decoder)
{
    const OutputFormat *format = decoder->request->writer;
    Buffer *out = &decoder->job.out;
    sink_flush(&decoder->sink, out);
    if (format && format->final_header && !decoder->failed) {
        format->final_header(&decoder->job, decoder->sink.size, out);
        sink_replace_header(&decoder->sink, out);
    }
}

static Status run(Decoder *decoder)
{
    const Request *request = decoder->request;
    if (request->summary)
        write_summary(&decoder->job);
    if (request->writer)
        write_records(decoder);
    finish_output(decoder);
    if (decoder->failed || decoder->sink.failed || !trace_set_is_readable(decoder->job.traces))
        return STATUS_FAILURE;
    if (request->writer && request->filters.selection)
        review_selection(&decoder->job.points);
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
    Decoder *decoder = ARENA_NEW(traces->arena, Decoder, 1);
    if (!trace_set_is_readable(traces) ||
        !sink_open(&decoder->sink, output, request->writer && request->writer->final_header))
        return STATUS_FAILURE;
    Job *job = &decoder->job;
    job->arena = traces->arena;
    job->traces = traces;
    job->presentation = request->presentation;
    job->symbols = symbols_open(job->arena, &request->symbol_directories, traces->reporter);
    job->json.out = &job->out;
    decoder->request = request;
    points_init(&job->points, traces, catalogs, request->filters.selection);

    Status status = run(decoder);
    sink_close(&decoder->sink);
    symbols_close(job->symbols);
    points_free(&job->points);
    buffer_free(&job->out);
    buffer_free(&job->scratch);
    return status;
}
