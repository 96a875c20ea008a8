/*
 * The body of a report: a paragraph for each fold of threads.
 *
 * Each is written in the most detail that leaves room for a short form of the next few. To find
 * that, it is written and, if it is too long, taken back. What does not fit at all is counted.
 */
#include "decode/report/findings.h"

#include <inttypes.h>

enum { WHEN_WIDTH = 19, MOST_NAME_WIDTH = 36, MOST_IDS = 5, MOST_COMPARED = 3 };

/* The most that a paragraph shows of each. */
typedef struct Detail {
    size_t stack;
    size_t open;
    size_t last;
    unsigned last_rows; /* for the very last record */
} Detail;

static const Detail details[] = {
    {18, 6, USUAL_LAST, 3}, {12, 4, 4, 3}, {8, 4, 3, 2}, {6, 3, 2, 1}, {6, 1, 1, 1}};
enum { DETAIL_OF_CRASH = 0, DETAIL_OF_THREAD = 2, DETAIL_OF_ENDED = 4 };

typedef struct Paragraph {
    const Findings *findings;
    Sheet *sheet;
    const Fold *fold;
    const Story *story;
    Detail detail;
} Paragraph;

/* A line of a thread's story: a record, or open entries that are left out. */
typedef struct Step {
    const KeptRecord *kept;
    bool is_open;
    uint64_t left_out;
} Step;

static void add_id(Buffer *text, const TraceThread *thread)
{
    if (thread->trace->encoding & TDF_ENCODING_NATIVE)
        buffer_add_decimal(text, thread->id, 1);
    else
        buffer_format(text, "0x%" PRIx64, thread->id);
}

static void add_thread(Buffer *text, const Story *story)
{
    add_id(text, story->thread);
    if (*story->name)
        buffer_format(text, " \"%s\"", story->name);
    if (story->thread->trace->processes.count > 1)
        buffer_format(text, " of process %" PRIu32, story->thread->process->pid);
}

static void add_holder(Buffer *text, const Survey *survey, const KernelState *kernel)
{
    const Story *holder = NULL;
    for (size_t i = 0; i < survey->stories.count; i++)
        if (survey->stories.items[i]->thread->id == kernel->holder &&
            (!holder || holder->has_ended))
            holder = survey->stories.items[i];
    if (holder)
        add_thread(text, holder);
    else
        buffer_add_decimal(text, kernel->holder, 1);
}

static void add_condition(Buffer *text, const Paragraph *paragraph)
{
    const Story *story = paragraph->story;
    const KernelState *kernel = &story->kernel;
    Rank rank = paragraph->fold->rank;
    if (story->crash) {
        buffer_add_string(text, " crashed at ");
        add_moment(text, &paragraph->findings->job->presentation.calendar,
                   clock_time_ns(&story->thread->trace->clock, story->crash->record.ticks), false);
    } else if (rank == RANK_ASSERTED) {
        buffer_add_string(text, " failed an assertion");
    } else if (kernel->mutex) {
        buffer_format(text, " %s mutex 0x%" PRIx64 ", held by thread ",
                      kernel->is_deadlocked ? "is deadlocked on" : "waits for", kernel->mutex);
        add_holder(text, &paragraph->findings->survey, kernel);
        buffer_add_string(text, kernel->holder_has_ended ? ", which has ended" : "");
    } else if (kernel->state) {
        buffer_format(text, " is %s", kernel->state);
        if (kernel->channel)
            buffer_format(text, " in %s", kernel->channel);
        buffer_add_string(text,
                          rank == RANK_HOLDS_MUTEX ? ", and holds a mutex that is wanted" : "");
    } else if (story->has_ended || rank == RANK_ENDED) {
        buffer_add_string(text, " had ended");
    } else if (rank == RANK_WROTE_LAST) {
        buffer_add_string(text, " wrote the last record");
    }
}

static void write_heading(const Paragraph *paragraph)
{
    Buffer text = {0};
    buffer_add_string(&text, "Thread ");
    add_thread(&text, paragraph->story);
    add_condition(&text, paragraph);
    Ink ink = paragraph->fold->rank <= RANK_DEADLOCKED ? INK_RED : INK_BOLD;
    sheet_add(paragraph->sheet, (LineStyle){ink, 2, 2}, text.data, text.length);
    buffer_free(&text);
}

static void write_companions(const Paragraph *paragraph)
{
    const Fold *fold = paragraph->fold;
    size_t others = fold->stories.count - 1;
    if (!others)
        return;
    Buffer text = {0};
    buffer_format(&text,
                  "  and %s %s: ", count_text(paragraph->sheet->arena, others, "more thread"),
                  paragraph->story->crash ? "with the same crash" : "in the same place");
    for (size_t i = 1; i <= others && i <= MOST_IDS; i++) {
        buffer_add_string(&text, i > 1 ? ", " : "");
        add_id(&text, fold->stories.items[i]->thread);
    }
    buffer_add_string(&text, others > MOST_IDS ? ", ..." : "");
    sheet_add(paragraph->sheet, (LineStyle){INK_BOLD, 1, 0}, text.data, text.length);
    buffer_free(&text);
}

/* An assertion's own stack starts at the culprit, and that of its SIGABRT inside the C library. */
static void write_failure(const Paragraph *paragraph)
{
    const Story *story = paragraph->story;
    const TraceCrash *crash = story->crash;
    const Record *stack = crash ? &crash->record : NULL;
    bool asserted = ends_in_assertion(story);
    if (asserted && story_last(story, 0)->record.frames)
        stack = &story_last(story, 0)->record;
    if (crash)
        sheet_format(paragraph->sheet, (LineStyle){INK_RED, 2, 2}, "  %s, %s%s", crash->signal_name,
                     crash->words, asserted ? ", after a failed assertion" : "");
    if (stack && stack->frames)
        write_folded_stack(paragraph->findings, paragraph->sheet, stack, paragraph->detail.stack);
    else if (crash)
        sheet_format(paragraph->sheet, (LineStyle){.ink = INK_DIM}, "  no stack was recorded");
}

/* The outermost open entry, the innermost ones and the last records, in their order. */
static size_t list_steps(const Story *story, Detail detail, Step *steps)
{
    size_t last = detail.last < story->last.count ? detail.last : story->last.count;
    size_t earlier = 0;
    while (earlier < story->open.count && story->open.items[earlier].serial < story->records - last)
        earlier++;
    size_t count = 0;
    size_t gap_at = detail.open > 2;
    size_t left_out = earlier > detail.open + 1 ? earlier - detail.open : 0;
    for (size_t i = 0; i < earlier; i++) {
        if (left_out && i == gap_at) {
            steps[count++] = (Step){.left_out = left_out + story->forgotten};
            i += left_out;
        } else if (!left_out && story->forgotten && i == SPANS_OUTER) {
            steps[count++] = (Step){.left_out = story->forgotten};
        }
        steps[count++] = (Step){&story->open.items[i], true, 0};
    }
    for (size_t back = last, open = earlier; back-- > 0;) {
        const KeptRecord *kept = story_last(story, back);
        bool is_open = open < story->open.count && story->open.items[open].serial == kept->serial;
        open += is_open;
        steps[count++] = (Step){kept, is_open, 0};
    }
    return count;
}

static const char *name_of(Arena *arena, const Point *point)
{
    return point->name && *point->name
               ? point->name
               : arena_format(arena, "%s.%u", point->module->written, point->number);
}

static const char *when_text(const Paragraph *paragraph, Step step)
{
    const Survey *survey = &paragraph->findings->survey;
    const Story *story = paragraph->story;
    Arena *arena = paragraph->sheet->arena;
    if (survey->trace->clock.is_counter)
        return step.is_open ? "open" : "";
    int64_t age = age_ns(survey, story, step.kept);
    const char *duration = duration_text(arena, age < 0 ? -age : age);
    if (age < 0)
        return arena_format(arena, "%s%s after", step.is_open ? "open, " : "", duration);
    if (step.is_open)
        return arena_format(arena, "open for %s", duration);
    bool is_now = fate_of(survey, story)->is_live && !story->crash;
    return arena_format(arena, "%s %s", duration, is_now ? "ago" : "before");
}

static void write_step(const Paragraph *paragraph, Step step, const char *label, int width,
                       unsigned rows)
{
    Sheet *sheet = paragraph->sheet;
    if (!step.kept) {
        sheet_format(sheet, (LineStyle){.ink = INK_DIM}, "%*s  %s", WHEN_WIDTH, "...",
                     count_text(sheet->arena, step.left_out, "more open entry"));
        return;
    }
    BoundRecord bound = bind_kept(paragraph->findings, step.kept);
    Buffer text = {0};
    buffer_format(&text, "%*s  %-*s  ", WHEN_WIDTH, when_text(paragraph, step), width,
                  label ? label : name_of(sheet->arena, bound.point));
    add_message_with_duration(&text, &bound);
    while (text.data[text.length - 1] == ' ')
        text.length--;
    Ink ink = bound.problem                                 ? INK_YELLOW
              : *tdf__kind(bound.point->kind)->marks == '*' ? INK_RED
              : step.is_open                                ? INK_CYAN
                                                            : INK_PLAIN;
    sheet_add(sheet, (LineStyle){ink, rows, WHEN_WIDTH + 4}, text.data, text.length);
    buffer_free(&text);
}

/* A few threads in one place may be waiting for each other, which their arguments would show. */
static void compare_companions(const Paragraph *paragraph, int width)
{
    const Fold *fold = paragraph->fold;
    if (paragraph->story->crash || !paragraph->story->open.count ||
        fold->stories.count > 1 + MOST_COMPARED)
        return;
    for (size_t i = 1; i < fold->stories.count; i++) {
        Paragraph other = *paragraph;
        other.story = fold->stories.items[i];
        Buffer label = {0};
        buffer_add_string(&label, "in thread ");
        add_thread(&label, other.story);
        Step step = {&other.story->open.items[other.story->open.count - 1], true, 0};
        write_step(&other, step, buffer_string(&label), width, 1);
        buffer_free(&label);
    }
}

static void write_steps(const Paragraph *paragraph)
{
    const Story *story = paragraph->story;
    Arena *arena = paragraph->sheet->arena;
    Step *steps = ARENA_NEW(arena, Step, story->open.count + story->last.count + 1);
    size_t count = list_steps(story, paragraph->detail, steps);
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = steps[i].kept ? strlen(name_of(arena, steps[i].kept->point)) : 0;
        width = length > width && length <= MOST_NAME_WIDTH ? length : width;
    }
    for (size_t i = 0; i < count; i++)
        write_step(paragraph, steps[i], NULL, (int)width,
                   i + 1 == count ? paragraph->detail.last_rows : 1);
    compare_companions(paragraph, (int)width);
    if (!count)
        sheet_format(paragraph->sheet, (LineStyle){.ink = INK_DIM},
                     "  the trace has no record of it");
}

static void write_paragraph(const Findings *findings, Sheet *sheet, const Fold *fold, Detail detail)
{
    if (findings->request->last)
        detail.last = (size_t)findings->request->last;
    Paragraph paragraph = {findings, sheet, fold, fold->stories.items[0], detail};
    sheet_skip_line(sheet);
    write_heading(&paragraph);
    write_companions(&paragraph);
    write_failure(&paragraph);
    write_steps(&paragraph);
}

/* Returns whether the paragraph, at this level of detail or a lower one, ends by that line. */
static bool fit_paragraph(const Findings *findings, Sheet *sheet, const Fold *fold, size_t level,
                          size_t limit)
{
    size_t length = sheet->out->length;
    size_t lines = sheet->lines;
    for (; level < COUNT_OF(details); level++) {
        write_paragraph(findings, sheet, fold, details[level]);
        if (sheet->lines <= limit)
            return true;
        sheet->out->length = length;
        sheet->lines = lines;
    }
    return false;
}

/* The lines to keep for the paragraphs that follow one. A crash does not give way as readily. */
static size_t room_after(Folds folds, size_t index)
{
    enum { SHORT_PARAGRAPH = 4 };
    size_t most = folds.items[index]->rank <= RANK_ASSERTED ? 3 : 6;
    size_t count = 0;
    while (count < most && index + count + 1 < folds.count &&
           folds.items[index + count + 1]->rank != RANK_ENDED)
        count++;
    return count * SHORT_PARAGRAPH;
}

static bool fit_fold(const Findings *findings, Sheet *sheet, size_t index, size_t *ended)
{
    enum { LIMIT = SHEET_LINES - 2, MOST_ENDED = 2 };
    Folds folds = findings->folds;
    const Fold *fold = folds.items[index];
    bool is_aside = fold->rank == RANK_ENDED && folds.items[0]->rank != RANK_ENDED;
    if (is_aside && ++*ended > MOST_ENDED)
        return false;
    size_t level = is_aside                                          ? DETAIL_OF_ENDED
                   : fold->rank <= RANK_ASSERTED || folds.count == 1 ? DETAIL_OF_CRASH
                                                                     : DETAIL_OF_THREAD;
    /* --last lengthens the screen by what it adds to each paragraph. */
    size_t limit = LIMIT + (index + 1) * (size_t)findings->request->last;
    return fit_paragraph(findings, sheet, fold, level, limit - room_after(folds, index)) ||
           fit_paragraph(findings, sheet, fold, COUNT_OF(details) - 1, index ? limit : SIZE_MAX);
}

static void write_remainder(Sheet *sheet, Folds folds, size_t first)
{
    enum { CRASHED, PRESENT, ENDED, KINDS };
    static const char *const words[KINDS] = {" that crashed", " in other places",
                                             " that had ended"};
    uint64_t counts[KINDS] = {0};
    for (size_t i = first; i < folds.count; i++) {
        Rank rank = folds.items[i]->rank;
        counts[rank == RANK_CRASHED ? CRASHED
               : rank == RANK_ENDED ? ENDED
                                    : PRESENT] += folds.items[i]->stories.count;
    }
    Buffer text = {0};
    for (size_t kind = 0; kind < KINDS; kind++)
        if (counts[kind])
            buffer_format(&text, "%s%s%s", text.length ? ", " : "",
                          count_text(sheet->arena, counts[kind], "thread"), words[kind]);
    sheet_skip_line(sheet);
    sheet_format(sheet, (LineStyle){.ink = INK_DIM}, "Left out: %s; see --all",
                 buffer_string(&text));
    buffer_free(&text);
}

void write_folds(const Findings *findings, Sheet *sheet)
{
    const ReportRequest *request = findings->request;
    Folds folds = findings->folds;
    size_t shown = 0;
    for (size_t ended = 0; shown < folds.count; shown++) {
        if (request->all)
            write_paragraph(findings, sheet, folds.items[shown],
                            (Detail){SIZE_MAX, SIZE_MAX - 1, USUAL_LAST, 1});
        else if (!fit_fold(findings, sheet, shown, &ended))
            break;
        flush_when_long(findings);
    }
    if (shown < folds.count)
        write_remainder(sheet, folds, shown);
}
