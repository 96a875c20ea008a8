/* The head of a report: the run, how its processes ended, and how much of it the trace holds. */
#include "base/text.h"
#include "decode/report/findings.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 9, MOST_OUTCOMES = 5, MOST_PIDS = 4, MOST_NOTICES = 2 };

static void write_item(Sheet *sheet, const char *label, Ink ink, unsigned rows, Buffer *text)
{
    sheet_format(sheet, (LineStyle){ink, rows, LABEL_WIDTH}, "%-*s%s", LABEL_WIDTH, label,
                 buffer_string(text));
    text->length = 0;
}

static bool has_times(const Findings *findings)
{
    return !findings->survey.trace->clock.is_counter;
}

static void write_source(const Findings *findings, Sheet *sheet, Buffer *text)
{
    const RunChoice *choice = &findings->choice;
    buffer_add_string(text, findings->survey.trace->path);
    write_item(sheet, "Trace", INK_PLAIN, 0, text);
    if (choice->runs < 2)
        return;
    const char *runs = count_text(sheet->arena, choice->runs, "run");
    if (choice->failures > 1)
        buffer_format(text, "the latest of %zu that failed, among %s", choice->failures, runs);
    else if (choice->failures)
        buffer_format(text, "the only one that failed, among %s", runs);
    else
        buffer_format(text, "the latest of %s, of which none failed", runs);
    write_item(sheet, "", INK_PLAIN, 1, text);
    if (choice->running) {
        buffer_format(text, "still running: %s", choice->running->path);
        write_item(sheet, "", INK_YELLOW, 0, text);
    }
}

/* OMR's traces do not name their program, but describe it. */
static const char *program_of(const Trace *trace)
{
    for (size_t i = 0; i < trace->facts.count; i++)
        if (same_text(trace->facts.items[i].key, "service_level") && *trace->facts.items[i].value)
            return trace->facts.items[i].value;
    return trace->program;
}

static void write_program(const Findings *findings, Sheet *sheet, Buffer *text)
{
    const Survey *survey = &findings->survey;
    Calendar *calendar = &findings->job->presentation.calendar;
    buffer_format(text, "%s, from ", program_of(survey->trace));
    add_moment(text, calendar, survey->start_ns, true);
    if (has_times(findings))
        buffer_format(text, ", for %s",
                      duration_text(sheet->arena, survey->end_ns - survey->start_ns));
    write_item(sheet, "Program", INK_PLAIN, 2, text);
}

static void add_processes(const Findings *findings, Buffer *text, const Outcome *outcome)
{
    size_t count = outcome->fates.count;
    size_t shown = findings->request->all || count <= MOST_PIDS ? count : MOST_PIDS - 1;
    if (count > 1)
        buffer_format(text, "%s (", count_text(findings->job->arena, count, "process"));
    else
        buffer_add_string(text, "process ");
    for (size_t i = 0; i < shown; i++)
        buffer_format(text, "%s%" PRIu32, i ? ", " : "", outcome->fates.items[i]->process->pid);
    buffer_add_string(text, count == 1 ? " " : shown < count ? ", ...) " : ") ");
}

static void write_outcome(const Findings *findings, Sheet *sheet, Buffer *text,
                          const Outcome *outcome, const char *label)
{
    const Fate *latest = outcome->fates.items[0];
    for (size_t i = 1; i < outcome->fates.count; i++)
        if (outcome->fates.items[i]->end_ns > latest->end_ns)
            latest = outcome->fates.items[i];
    add_processes(findings, text, outcome);
    buffer_add_string(text, outcome->words);
    if (!latest->is_live) {
        bool is_exact = !outcome->vanished && latest->process->ending != ENDING_UNKNOWN &&
                        latest->process->ending != ENDING_RUNNING;
        buffer_add_string(text, !is_exact                  ? ", last seen at "
                                : outcome->fates.count > 1 ? ", the last at "
                                                           : " at ");
        add_moment(text, &findings->job->presentation.calendar, latest->end_ns,
                   latest->end_ns - findings->survey.start_ns > NS_PER_SECOND * 12 * 3600);
    }
    write_item(sheet, label, outcome->is_failure ? INK_RED : INK_PLAIN, 2, text);
    if (!outcome->vanished)
        return;
    buffer_add_string(
        text, "so it was killed (SIGKILL, the OOM killer, SIGTERM) or used _exit or exec, perhaps "
              "much later; or this is a copy of the trace of a process that was running");
    write_item(sheet, "", INK_PLAIN, 2, text);
}

static void write_outcomes(const Findings *findings, Sheet *sheet, Buffer *text)
{
    const Trace *trace = findings->survey.trace;
    if (!trace->processes.items[0]->pid)
        return;
    Outcomes outcomes = fold_processes(&findings->survey, sheet->arena);
    size_t shown = findings->request->all || outcomes.count <= MOST_OUTCOMES ? outcomes.count
                                                                             : MOST_OUTCOMES - 1;
    uint64_t others = 0;
    for (size_t i = 0; i < outcomes.count; i++) {
        if (i < shown)
            write_outcome(findings, sheet, text, outcomes.items[i], i ? "" : "Outcome");
        else
            others += outcomes.items[i]->fates.count;
    }
    if (!others)
        return;
    buffer_format(text, "and %s in %zu other ways; --all shows them",
                  count_text(sheet->arena, others, "process"), outcomes.count - shown);
    write_item(sheet, "", INK_DIM, 1, text);
}

static void write_coverage(const Findings *findings, Sheet *sheet, Buffer *text)
{
    const Survey *survey = &findings->survey;
    const Trace *trace = survey->trace;
    Arena *arena = sheet->arena;
    if (!survey->records) {
        buffer_add_string(text, "no records");
        if (trace->selection)
            buffer_format(text, "; the selection was '%s'", trace->selection);
        write_item(sheet, "Covers", INK_YELLOW, 1, text);
        return;
    }
    buffer_format(text, "%s of %s", count_text(arena, survey->records, "record"),
                  count_text(arena, survey->stories.count, "thread"));
    if (has_times(findings) && survey->records > 1) {
        int64_t span = survey->last_ns - survey->first_ns;
        int64_t whole = survey->last_ns - survey->losses.latest_ns;
        buffer_format(text, ", over %s", duration_text(arena, span > 0 ? span : 0));
        if (survey->losses.latest_ns > survey->first_ns && whole >= 0)
            buffer_format(text, "; none of them has a gap in the last %s",
                          duration_text(arena, whole));
    }
    if (survey->later_selection)
        buffer_format(text, "; the selection changed meanwhile, last to '%s'",
                      survey->later_selection);
    write_item(sheet, "Covers", INK_PLAIN, 2, text);
}

static void write_losses(const Findings *findings, Sheet *sheet, Buffer *text)
{
    static const char *const words[][2] = {
        [RECORD_LOST] = {"buffer", "never written"},
        [RECORD_OVERWRITTEN] = {"older record", "overwritten"},
        [RECORD_DROPPED] = {"record", "dropped for want of room"},
        [RECORD_DAMAGE] = {"byte", "damaged"},
    };
    const uint64_t *counts = findings->survey.losses.counts;
    for (RecordType type = RECORD_LOST; is_loss(type); type++)
        if (counts[type])
            buffer_format(text, "%s%s %s", text->length ? ", " : "",
                          count_text(sheet->arena, counts[type], words[type][0]), words[type][1]);
    bool is_native = findings->survey.trace->encoding & TDF_ENCODING_NATIVE;
    if (!text->length)
        buffer_add_string(text, is_native ? "nothing" : "nothing that the trace counts");
    bool is_unusual = counts[RECORD_LOST] || counts[RECORD_DROPPED] || counts[RECORD_DAMAGE];
    write_item(sheet, "Lost", is_unusual ? INK_YELLOW : INK_PLAIN, 2, text);
}

static void write_notices(const Findings *findings, Sheet *sheet, Buffer *text)
{
    const Trace *trace = findings->survey.trace;
    size_t count = 0;
    for (size_t i = 0; i < trace->notices.count; i++) {
        const Record *notice = &trace->notices.items[i];
        if (notice->type == RECORD_NOTICE && (++count <= MOST_NOTICES || findings->request->all)) {
            buffer_add_string(text, (const char *)notice->bytes);
            write_item(sheet, "Notice", INK_YELLOW, 1, text);
        }
    }
    if (count > MOST_NOTICES && !findings->request->all) {
        buffer_format(text, "and %zu more; --all shows them", count - MOST_NOTICES);
        write_item(sheet, "", INK_DIM, 1, text);
    }
}

void write_report_text(const Findings *findings)
{
    Job *job = findings->job;
    const ReportRequest *request = findings->request;
    Sheet sheet = {.arena = job->arena,
                   .out = &job->out,
                   .colour = job->presentation.colour,
                   .is_endless = request->all,
                   .columns = request->columns > SHEET_COLUMNS ? request->columns : SHEET_COLUMNS};
    Buffer text = {0};
    write_source(findings, &sheet, &text);
    write_program(findings, &sheet, &text);
    write_outcomes(findings, &sheet, &text);
    write_coverage(findings, &sheet, &text);
    write_losses(findings, &sheet, &text);
    write_notices(findings, &sheet, &text);
    buffer_free(&text);
    write_folds(findings, &sheet);
}
