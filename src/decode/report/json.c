/*
 * A report as JSON lines. Nothing is folded or left out, but threads come in the order of the text.
 */
#include "decode/report/findings.h"
#include "decode/write/json_arguments.h"

static void write_run(const Findings *findings)
{
    Job *job = findings->job;
    Json *json = &job->json;
    const Survey *survey = &findings->survey;
    json_begin_entry(json, "report");
    json_string(json, "file", survey->trace->path);
    json_string(json, "program", survey->trace->program);
    json_string(json, "ending", ending_name(survey->trace->ending));
    add_json_time(job, "start", survey->start_ns);
    add_json_time(job, "end", survey->end_ns);
    json_unsigned(json, "records", survey->records);
    if (survey->records) {
        add_json_time(job, "first_record", survey->first_ns);
        add_json_time(job, "last_record", survey->last_ns);
    }
    if (survey->losses.latest_ns)
        add_json_time(job, "last_gap", survey->losses.latest_ns);
    for (RecordType type = RECORD_LOST; is_loss(type); type++)
        json_unsigned(json, record_type_name(type), survey->losses.counts[type]);
    json_begin_array(json, "notices");
    for (size_t i = 0; i < survey->trace->notices.count; i++)
        if (survey->trace->notices.items[i].type == RECORD_NOTICE)
            json_string(json, NULL, (const char *)survey->trace->notices.items[i].bytes);
    json_end_array(json);
    json_end_entry(json);
}

static void write_end(Job *job, const Fate *fate, const char *words)
{
    Json *json = &job->json;
    const TraceProcess *process = fate->process;
    json_begin_entry(json, "end");
    add_json_time(job, "time", fate->end_ns);
    if (process->pid)
        json_unsigned(json, "pid", process->pid);
    json_string(json, "ending", ending_name(process->ending));
    if (process->has_status)
        json_unsigned(json, "status", process->status);
    if (process->crash)
        json_string(json, "signal", process->crash->signal_name);
    else if (process->killed_by)
        json_string(json, "signal", process->killed_by);
    json_unsigned(json, "overwritten", process->overwritten);
    json_unsigned(json, "dropped", process->dropped);
    json_string(json, "message", words);
    json_end_entry(json);
}

static void add_thread(Json *json, const Story *story)
{
    json_hex(json, "thread", story->thread->id);
    json_string(json, "thread_name", story->name);
    if (story->thread->process->pid)
        json_unsigned(json, "pid", story->thread->process->pid);
}

static void write_crash(const Findings *findings, const TraceCrash *crash)
{
    Job *job = findings->job;
    Json *json = &job->json;
    const Record *record = &crash->record;
    json_begin_entry(json, "crash");
    add_json_time(job, "time", clock_time_ns(&findings->survey.trace->clock, record->ticks));
    add_thread(json, findings->survey.by_thread[record->thread->index]);
    json_string(json, "signal", crash->signal_name);
    json_string(json, "code", crash->code_name);
    if (crash->has_address)
        json_hex(json, "address", crash->address);
    else
        json_null(json, "address");
    json_bool(json, "stack_overflow", crash->is_overflow);
    json_stack(json, "stack", symbols_of_stack(job->symbols, record));
    json_string(json, "message", (const char *)record->bytes);
    json_end_entry(json);
}

static void add_record(const Findings *findings, const Story *story, const KeptRecord *kept)
{
    Job *job = findings->job;
    Json *json = &job->json;
    BoundRecord bound = bind_kept(findings, kept);
    const Point *point = bound.point;
    json_begin_object(json, NULL);
    add_json_time(job, "time", bound.time_ns);
    json_signed(json, "age_ns", age_ns(&findings->survey, story, kept));
    add_json_point(json, point);
    if (is_timed(point))
        json_signed(json, "duration_ns", duration_ns_of(&bound));
    add_json_values(job, &bound);
    if (kept->record.frames)
        json_stack(json, "stack", symbols_of_stack(job->symbols, &kept->record));
    const Buffer *message = message_of(job, &bound);
    json_text(json, "message", message->data, message->length);
    json_end_object(json);
}

static void add_kernel_state(Json *json, const KernelState *kernel)
{
    if (kernel->state)
        json_string(json, "state", kernel->state);
    if (kernel->channel)
        json_string(json, "wchan", kernel->channel);
    if (!kernel->mutex)
        return;
    json_hex(json, "mutex", kernel->mutex);
    json_hex(json, "holder", kernel->holder);
    json_bool(json, "deadlocked", kernel->is_deadlocked);
}

static void write_thread(const Findings *findings, const Story *story, size_t place)
{
    Json *json = &findings->job->json;
    json_begin_entry(json, "thread");
    add_thread(json, story);
    json_unsigned(json, "place", place);
    json_bool(json, "ended", story->has_ended);
    add_kernel_state(json, &story->kernel);
    json_begin_array(json, "open");
    for (size_t i = 0; i < story->open.count; i++)
        add_record(findings, story, &story->open.items[i]);
    json_end_array(json);
    if (story->forgotten)
        json_unsigned(json, "more_open", story->forgotten);
    json_begin_array(json, "last");
    for (size_t back = story->last.count; back-- > 0;)
        add_record(findings, story, story_last(story, back));
    json_end_array(json);
    json_end_entry(json);
    flush_when_long(findings);
}

void write_report_json(const Findings *findings)
{
    const Trace *trace = findings->survey.trace;
    write_run(findings);
    Outcomes outcomes = fold_processes(&findings->survey, findings->job->arena);
    for (size_t i = 0; i < outcomes.count; i++)
        for (size_t k = 0; k < outcomes.items[i]->fates.count; k++)
            write_end(findings->job, outcomes.items[i]->fates.items[k], outcomes.items[i]->words);
    for (size_t i = 0; i < trace->crashes.count; i++)
        write_crash(findings, trace->crashes.items[i]);
    for (size_t i = 0; i < findings->folds.count; i++)
        for (size_t k = 0; k < findings->folds.items[i]->stories.count; k++)
            write_thread(findings, findings->folds.items[i]->stories.items[k], i);
}
