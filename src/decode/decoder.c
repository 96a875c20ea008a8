#include "decode/decoder.h"

#include "decode/batches.h"
#include "decode/bind/subjects.h"
#include "decode/flow.h"

#include <inttypes.h>

enum { MOST_DAMAGE_REPORTS = 20 };

struct Decoder {
    Job job;
    const Request *request;
    Flow flow;
    Sink sink;
    TdfMessage *values;
    Batches *batches; /* NULL if records are written one by one */

    uint64_t passed;
    uint64_t damage_count;
    uint64_t damaged_bytes;
    bool failed; /* to read or to write */
    bool halted; /* by a failure or an interruption */
};

static void check_for_halt(Decoder *decoder)
{
    const volatile sig_atomic_t *interruption = decoder->request->interruption;
    decoder->failed |= decoder->sink.failed;
    decoder->halted = decoder->failed || (interruption && *interruption);
}

static void flush(Decoder *decoder)
{
    if (decoder->batches)
        batches_flush(decoder->batches);
    sink_flush(&decoder->sink, &decoder->job.out);
    check_for_halt(decoder);
}

/* To a reader, bytes that could not be read look like damage. Returns false for those. */
static bool note_damage(void *context, const Record *notice)
{
    Decoder *decoder = context;
    if (notice->type != RECORD_DAMAGE)
        return true;
    decoder->failed = decoder->failed || !trace_set_is_readable(decoder->job.traces);
    check_for_halt(decoder);
    if (decoder->failed)
        return false;
    decoder->damaged_bytes += notice->count;
    if (++decoder->damage_count <= MOST_DAMAGE_REPORTS)
        report_problem(decoder->job.traces->reporter, "%s", (const char *)notice->bytes);
    return true;
}

static void write_now(Decoder *decoder, BoundRecord *bound)
{
    if (bound->point)
        read_values(bound);
    if (bound->problem)
        points_report(&decoder->job.points, bound->point, bound->problem);
    decoder->request->writer->write(&decoder->job, bound);
    if (decoder->batches)
        batches_add_text(decoder->batches);
    else if (decoder->job.out.length >= FLUSH_SIZE)
        flush(decoder);
}

static void deliver_records(Decoder *decoder)
{
    BoundRecord bound = {.values = decoder->values};
    flow_start(&decoder->flow);
    while (!decoder->halted && flow_next(&decoder->flow, &bound)) {
        decoder->passed += bound.point != NULL;
        if (!decoder->batches || !bound.point || !batches_add_record(decoder->batches, &bound))
            write_now(decoder, &bound);
        check_for_halt(decoder);
    }
    flow_end(&decoder->flow);
}

/* Who follows only the latest records does not want to hear of each worker that has ever left. */
static bool is_old_news(const Filters *filters, int64_t since, const BoundRecord *notice)
{
    return filters->now_ns && notice->record->type == RECORD_END &&
           notice->record->thread->process->ending == ENDING_NORMAL &&
           notice->time_ns < filters->now_ns && (filters->has_last || notice->time_ns < since);
}

/* What a trace says of itself follows all records, whatever the range of time. */
static void deliver_closing_notices(Decoder *decoder)
{
    const TraceSet *set = decoder->job.traces;
    const Filter *filter = &decoder->flow.filter;
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->notices.count && !decoder->halted; i++) {
            Record notice = trace->notices.items[i];
            const TraceProcess *process = notice.thread->process;
            uint64_t latest = decoder->flow.latest_ticks.items[process->index];
            if (notice.type != RECORD_CRASH && notice.type != RECORD_SELECTION)
                notice.ticks = latest > process->end_ticks ? latest : process->end_ticks;
            BoundRecord bound = {.record = &notice,
                                 .time_ns = clock_time_ns(&trace->clock, notice.ticks)};
            if (!is_old_news(&decoder->request->filters, filter->since, &bound) &&
                note_damage(decoder, &notice) && filter_wants_thread(filter, &notice))
                write_now(decoder, &bound);
        }
    }
}

bool decoder_write(Decoder *decoder)
{
    check_for_halt(decoder);
    deliver_records(decoder);
    deliver_closing_notices(decoder);
    flush(decoder);
    decoder->failed = decoder->failed || !trace_set_is_readable(decoder->job.traces);
    return !decoder->failed && !decoder->halted;
}

void decoder_meet(Decoder *decoder, const TraceThread *thread, Meeting meeting)
{
    flow_meet(&decoder->flow, thread, meeting);
    if (decoder->request->writer->meet)
        decoder->request->writer->meet(&decoder->job, thread, meeting);
}

int64_t decoder_until_ns(const Decoder *decoder)
{
    return decoder->flow.filter.until;
}

static void meet_first(void *decoder, const TraceThread *thread)
{
    decoder_meet(decoder, thread, MEETING_FIRST);
}

static void begin_records(Decoder *decoder)
{
    const Request *request = decoder->request;
    Job *job = &decoder->job;
    decoder->values = record_values_new(job->arena);
    flow_open(&decoder->flow, &request->filters, &job->points, &job->presentation.calendar,
              (FlowHooks){decoder, note_damage, NULL, request->on_progress});
    decoder->flow.favours_latest = request->writer->favours_latest_thread;
    if (request->writer->begin)
        request->writer->begin(job);
    visit_threads(job->traces, meet_first, decoder);
    if (request->writer->render && crew_size(job->traces->crew) > 1) {
        decoder->batches = batches_new(job, request->writer, &decoder->sink);
        batches_add_text(decoder->batches);
    }
}

static void finish_output(Decoder *decoder)
{
    const OutputFormat *format = decoder->request->writer;
    if (format && format->end)
        format->end(&decoder->job);
    sink_flush(&decoder->sink, &decoder->job.out);
}

static Status conclude(Decoder *decoder)
{
    const Request *request = decoder->request;
    if (decoder->failed || decoder->sink.failed || !trace_set_is_readable(decoder->job.traces))
        return STATUS_FAILURE;
    if (request->writer && request->filters.now_ns)
        filter_report_unknown_threads(&decoder->flow.filter);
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

Decoder *decoder_open(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                      const Output *output)
{
    Decoder *decoder = ARENA_NEW(traces->arena, Decoder, 1);
    if (!trace_set_is_readable(traces))
        return NULL;
    decoder->sink.output = output;
    Job *job = &decoder->job;
    job->arena = traces->arena;
    job->traces = traces;
    job->presentation = request->presentation;
    job->symbols = symbols_open(job->arena, &request->symbol_directories, traces->reporter);
    job->json.out = &job->out;
    decoder->request = request;
    points_init(&job->points, traces, catalogs, request->filters.selection);
    job->points.defers_where = request->defers_where;
    if (request->summary)
        write_summary(job);
    if (request->writer)
        begin_records(decoder);
    return decoder;
}

Status decoder_close(Decoder *decoder)
{
    Job *job = &decoder->job;
    finish_output(decoder);
    Status status = conclude(decoder);
    batches_free(decoder->batches);
    flow_close(&decoder->flow);
    symbols_close(job->symbols);
    points_free(&job->points);
    buffer_free(&job->out);
    buffer_free(&job->scratch);
    return status;
}

Status decode_traces(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                     const Output *output)
{
    Decoder *decoder = decoder_open(traces, catalogs, request, output);
    if (decoder && request->writer)
        decoder_write(decoder);
    return decoder ? decoder_close(decoder) : STATUS_FAILURE;
}
