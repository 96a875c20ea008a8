
#include "decode/report/findings.h"

/* Of more threads, the last records would take too much memory. */
enum { CROWD = 10000 };

BoundRecord bind_kept(const Findings *findings, const KeptRecord *kept)
{
    BoundRecord bound = {.record = &kept->record,
                         .time_ns =
                             clock_time_ns(&findings->survey.trace->clock, kept->record.ticks),
                         .point = kept->point,
                         .values = findings->values};
    read_values(&bound);
    if (bound.problem)
        points_report(&findings->job->points, bound.point, bound.problem);
    return bound;
}

void flush_when_long(const Findings *findings)
{
    Job *job = findings->job;
    if (job->out.length >= FLUSH_SIZE)
        sink_flush(findings->sink, &job->out);
}

static const Trace *later_of(const Trace *a, const Trace *b)
{
    bool is_later =
        a && clock_time_ns(&a->clock, a->start_ticks) > clock_time_ns(&b->clock, b->start_ticks);
    return is_later ? a : b;
}

/* A server that goes on after a worker's crash has failed too. */
static bool has_failed(const Trace *trace)
{
    return trace->ending == ENDING_ABNORMAL || trace->crashes.count;
}

static const Trace *choose_run(const TraceSet *traces, RunChoice *choice)
{
    const Trace *latest = NULL;
    const Trace *failed = NULL;
    *choice = (RunChoice){.runs = traces->traces.count};
    for (size_t i = 0; i < traces->traces.count; i++) {
        const Trace *trace = traces->traces.items[i];
        latest = later_of(latest, trace);
        failed = has_failed(trace) ? later_of(failed, trace) : failed;
        choice->failures += has_failed(trace);
    }
    const Trace *chosen = failed ? failed : latest;
    for (size_t i = 0; i < traces->traces.count; i++) {
        const Trace *trace = traces->traces.items[i];
        if (trace != chosen && trace->ending == ENDING_RUNNING)
            choice->running = later_of(choice->running, trace);
    }
    return chosen;
}

/* The duration of an open entry is its age. */
static bool meets_condition(const Findings *findings, const Story *story, const KeptRecord *kept,
                            bool is_open)
{
    BoundRecord bound = bind_kept(findings, kept);
    bound.has_pair_duration = is_open;
    bound.pair_duration_ns = age_ns(&findings->survey, story, kept);
    const Condition *condition = kept->point->condition;
    return !condition || where_matches(condition, &bound, &findings->job->scratch);
}

/* A crash is a notice, and passes as it does in decode. */
static bool story_matches(const Findings *findings, const Story *story)
{
    for (size_t i = 0; i < story->open.count; i++)
        if (meets_condition(findings, story, &story->open.items[i], true))
            return true;
    for (size_t back = 0; back < story->last.count; back++) {
        const KeptRecord *kept = story_last(story, back);
        bool is_open = false;
        for (size_t i = 0; i < story->open.count; i++)
            is_open |= story->open.items[i].serial == kept->serial;
        if (!is_open && meets_condition(findings, story, kept, false))
            return true;
    }
    return story->crash != NULL;
}

static void apply_where(const Findings *findings, bool *wanted)
{
    size_t left = 0;
    for (size_t i = 0; i < findings->survey.stories.count; i++) {
        const Story *story = findings->survey.stories.items[i];
        bool *is_wanted = &wanted[story->thread->index];
        *is_wanted = *is_wanted && story_matches(findings, story);
        left += *is_wanted;
    }
    if (left == 0)
        report_problem(findings->job->traces->reporter,
                       "warning: --where matches no open entry or last record in %s; --last=N "
                       "looks further back",
                       findings->survey.trace->path);
}

/* Text shows the records of only the first thread in each fold. */
static void recall_leaders(Findings *findings, size_t last)
{
    Job *job = findings->job;
    bool *leads = ARENA_NEW(job->arena, bool, job->traces->thread_count);
    for (size_t i = 0; i < findings->folds.count; i++)
        leads[findings->folds.items[i]->stories.items[0]->thread->index] = true;
    survey_recall(&findings->survey, &findings->surveys, leads, last);
}

static Status report_run(Findings *findings, const Trace *trace, bool *wanted)
{
    Job *job = findings->job;
    const ReportRequest *request = findings->request;
    size_t last = request->last ? (size_t)request->last : USUAL_LAST;
    bool needs_all = request->all || job->presentation.json || job->points.where;
    bool reads_twice = trace->threads.count > CROWD && !needs_all;
    survey_trace(&findings->survey, trace, &findings->surveys, reads_twice ? 1 : last);
    if (!trace_set_is_readable(job->traces))
        return STATUS_FAILURE;
    ask_kernel(&findings->survey, job->arena);
    if (job->points.where)
        apply_where(findings, wanted);
    findings->folds = fold_threads(&findings->survey, job->arena, wanted,
                                   request->all && !job->presentation.json);
    if (reads_twice)
        recall_leaders(findings, last);
    if (job->presentation.json)
        write_report_json(findings);
    else
        write_report_text(findings);
    return findings->survey.losses.counts[RECORD_DAMAGE] ? STATUS_BAD_INPUT : STATUS_OK;
}

static Status report_runs(Job *job, const ReportRequest *request, Sink *sink)
{
    const TraceSet *traces = job->traces;
    Findings findings = {
        .job = job, .sink = sink, .request = request, .values = record_values_new(job->arena)};
    surveys_init(&findings.surveys, &job->points);
    bool *thread_wanted = find_wanted_threads(request->common->filters.threads, &job->points);
    if (request->chooses_run)
        return report_run(&findings, choose_run(traces, &findings.choice), thread_wanted);
    Status status = STATUS_OK;
    for (size_t i = 0; i < traces->traces.count && status != STATUS_FAILURE; i++) {
        flush_when_long(&findings);
        if (i > 0 && !job->presentation.json)
            buffer_add_char(&job->out, '\n');
        status =
            worse_status(status, report_run(&findings, traces->traces.items[i], thread_wanted));
    }
    return status;
}

Status report_traces(const TraceSet *traces, Catalogs *catalogs, const ReportRequest *request,
                     const Output *output)
{
    Job *job = ARENA_NEW(traces->arena, Job, 1);
    job->arena = traces->arena;
    job->traces = traces;
    job->presentation = request->common->presentation;
    job->json.out = &job->out;
    job->symbols = symbols_open(job->arena, &request->common->symbol_directories, traces->reporter);
    points_init(&job->points, traces, catalogs, NULL);
    job->points.defers_where = true;

    Sink sink = {.output = output};
    Status status = report_runs(job, request, &sink);
    if (job->points.incomplete)
        status = worse_status(status, STATUS_BAD_INPUT);
    if (status == STATUS_FAILURE || !trace_set_is_readable(traces))
        status = STATUS_FAILURE;
    else
        sink_flush(&sink, &job->out);
    if (sink.failed)
        status = STATUS_FAILURE;
    symbols_close(job->symbols);
    points_free(&job->points);
    buffer_free(&job->out);
    buffer_free(&job->scratch);
    return status;
}
