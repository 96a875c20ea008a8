/* Text in the columns of OpenJ9's formatter: time, thread, tracepoint, type, message. */
#include "base/escape.h"
#include "decode/output_format.h"
#include "decode/spans.h"
#include "decode/write/stack_text.h"

#include <inttypes.h>
#include <stdio.h>

enum { PLACE_WIDTH = 19, NAME_WIDTH = 39, LABEL_WIDTH = 10, PREPARED_SIZE = 32 };

#define DIM "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

/* Text that is the same for each record of a point, so it is made once. */
typedef struct Prepared {
    const char *text; /* padded to PREPARED_SIZE */
    size_t length;
} Prepared;

typedef struct ThreadState {
    char id[PREPARED_SIZE];
    size_t id_length; /* 0 until the thread has been introduced */
} ThreadState;

typedef struct PointState {
    Prepared columns;
    Prepared marks;
    const char *colour;
    bool is_plain; /* none of its messages can need an escape */
} PointState;

typedef struct TextState {
    ARRAY_OF(ThreadState) threads;
    Spans spans; /* for --indent */
    const TraceThread *previous;
} TextState;

static int thread_digits(const Trace *trace)
{
    return trace->encoding & TDF_ENCODING_POINTER_32 ? 8 : 16;
}

static int place_width(const Job *job)
{
    return job->presentation.names ? NAME_WIDTH : PLACE_WIDTH;
}

static Prepared prepared(Job *job, Buffer *text)
{
    size_t length = text->length;
    buffer_repeat(text, 0, PREPARED_SIZE);
    return (Prepared){buffer_finish(text, job->arena), length};
}

/* It needs PREPARED_SIZE bytes of room past the text. */
static inline char *put_prepared(char *text, Prepared prepared)
{
    memcpy(text, prepared.text, PREPARED_SIZE);
    if (prepared.length > PREPARED_SIZE)
        memcpy(text, prepared.text, prepared.length);
    return text + prepared.length;
}

static inline char *put_time(char *text, Presentation *presentation, const BoundRecord *bound)
{
    if (presentation->ticks || trace_of(bound)->clock.is_counter)
        return put_decimal(text, bound->record->ticks);
    if (presentation->date)
        return put_date_time(text, &presentation->calendar, bound->time_ns);
    return put_time_of_day(text, &presentation->calendar, bound->time_ns);
}

static void begin(Job *job)
{
    TextState *state = job->state = ARENA_NEW(job->arena, TextState, 1);
    spans_init(&state->spans, job->traces);

    /* The heading is as wide as a time, and names the zone that the first trace started in. */
    const Trace *trace = job->traces->traces.items[0];
    Presentation *presentation = &job->presentation;
    Buffer sample = {0};
    add_date_time(&sample, &presentation->calendar,
                  clock_time_ns(&trace->clock, trace->start_ticks));
    const char *zone = presentation->calendar.offset_minutes ? presentation->calendar.zone : "";
    const char *title = presentation->ticks || trace->clock.is_counter
                            ? "Ticks"
                            : arena_format(job->arena, "Time (UTC%s%s)", *zone ? " " : "", zone);
    int width = (int)(presentation->date ? sample.length : strlen("00:00:00.000000000"));
    buffer_format(&job->out, "%-*s  %-*s %-*s %-*s  Tracepoint Data\n", width, title,
                  2 + thread_digits(trace), "Thread ID", place_width(job), "Tracepoint ID",
                  LABEL_WIDTH, "Type");
    buffer_free(&sample);
}

static void meet(Job *job, const TraceThread *thread, Meeting meeting)
{
    TextState *state = job->state;
    ITEM_AT(job->arena, &state->threads, thread->index)->id_length = 0;
    if (meeting == MEETING_RENAMED)
        return;
    spans_meet(&state->spans, thread);
    if (state->previous == thread)
        state->previous = NULL;
}

/* A tail lists only the processes that are there, but its set counts the most that were. */
static bool has_several_processes(const Job *job, const Trace *trace)
{
    return (job->traces->traces.count == 1 ? job->traces->process_count : trace->processes.count) >
           1;
}

/* The names of constants come from the catalog, which may be anyone's. */
static bool field_prints_plainly(const TdfField *field)
{
    const TdfConstant *constant;
    for (uint32_t i = 0; (constant = tdf_field_constant(field, i)); i++) {
        const char *name = tdf_constant_name(constant);
        if (!is_plain_text(name, strlen(name)))
            return false;
    }
    return !is_string_type(tdf_field_type(field)) && tdf_field_type(field) != TDF_TYPE_CHAR;
}

static bool prints_plainly(const TdfTracepoint *tracepoint)
{
    const char *template = tracepoint ? tdf_tracepoint_template(tracepoint) : NULL;
    if (!template || strchr(template, '\\') || !is_plain_text(template, strlen(template)))
        return false;
    const TdfField *field;
    for (uint32_t i = 0; (field = tdf_tracepoint_field(tracepoint, i)); i++)
        if (!field_prints_plainly(field))
            return false;
    return true;
}

static PointState *prepare_point(Job *job, const Point *point)
{
    PointState *state = ARENA_NEW(job->arena, PointState, 1);
    const KindInfo *kind = tdf__kind(point->kind);
    Buffer text = {0};
    bool is_named = job->presentation.names && point->name;
    escape_string_for_terminal(&text, is_named ? point->name : point->module->written);
    if (!is_named)
        buffer_format(&text, ".%u", point->number);
    size_t width = (size_t)place_width(job);
    buffer_repeat(&text, ' ', text.length < width ? width - text.length : 0);
    const char *label = point->built_in == BUILT_IN_APPLICATION ? "AppTrace" : kind->label;
    buffer_format(&text, " %-*s", LABEL_WIDTH, has_known_kind(point) ? label : "Unknown");
    state->columns = prepared(job, &text);
    buffer_format(&text, "%s%s", *kind->marks == '*' ? " " : "", kind->marks);
    state->marks = prepared(job, &text);
    state->is_plain = prints_plainly(point->tracepoint);
    if (*kind->marks == '*')
        state->colour = RED;
    else if (is_entry_kind(point->kind) || is_exit_kind(point->kind))
        state->colour = CYAN;
    return state;
}

static inline Cue turn_to(TextState *state, const TraceThread *thread)
{
    Cue cue = {.thread_state = &state->threads.items[thread->index],
               .is_same_thread = thread == state->previous};
    state->previous = thread;
    return cue;
}

/* Returns the end of the output, which has room for so many more bytes. */
__attribute__((always_inline)) static inline char *
start_line(Job *job, const BoundRecord *bound, Cue cue, const char *colour, size_t room)
{
    enum { START_ROOM = LONGEST_TIME + 2 * PREPARED_SIZE };
    const ThreadState *thread = cue.thread_state;
    char *text = buffer_reserve(&job->out, START_ROOM + room);
    if (job->presentation.colour)
        text = PUT_LITERAL(text, DIM);
    text = put_time(text, &job->presentation, bound);
    text = put_piece(text, cue.is_same_thread ? "  " : " *", 2);
    text = put_prepared(text, (Prepared){thread->id, thread->id_length});
    return job->presentation.colour ? stpcpy(PUT_LITERAL(text, PLAIN), colour ? colour : "") : text;
}

static inline void add_line_end(Job *job, size_t start, bool is_plain)
{
    if (!is_plain)
        escape_in_place(job, start, escape_for_terminal);
    if (job->presentation.colour)
        buffer_add_string(&job->out, PLAIN);
    buffer_add_char(&job->out, '\n');
}

/* A line for each call, below the record. */
static void add_stack_lines(Buffer *out, Places places, bool is_cut)
{
    for (size_t i = 0; i < places.count; i++) {
        buffer_add_string(out, "    #");
        buffer_add_decimal(out, i, 1);
        buffer_add_string(out, i < 10 ? "  " : " ");
        add_place(out, &places.items[i]);
        buffer_add_string(out, places.items[i].is_inlined ? " (inlined)\n" : "\n");
    }
    if (is_cut)
        buffer_add_string(out, "    ... the rest of the stack was not recorded\n");
}

static void write_notice(Job *job, const BoundRecord *bound, const char *label, const char *text)
{
    buffer_end_at(&job->out, start_line(job, bound, turn_to(job->state, bound->record->thread),
                                        bound->record->type == RECORD_CRASH ? RED : YELLOW, 0));
    buffer_format(&job->out, "%-*s %-*s  ", place_width(job), "-", LABEL_WIDTH, label);
    size_t start = job->out.length;
    const TraceThread *thread = bound->record->thread;
    if (bound->record->type == RECORD_END && job->traces->traces.count > 1)
        buffer_format(&job->out, "%s: ", thread->trace->path);
    if (bound->record->type == RECORD_SELECTION && text != thread->name)
        buffer_add_string(&job->out, *text ? "selection changed to " : "selection changed to none");
    else if (has_several_processes(job, thread->trace) &&
             (is_nobody(thread) || text == thread->name || bound->record->type == RECORD_CRASH))
        buffer_format(&job->out, "process %u: ", thread->process->pid);
    buffer_add_string(&job->out, text);
    add_line_end(job, start, false);
}

/* A thread is introduced by name in a native trace, and where a javacore has named it. */
static void introduce(Job *job, const BoundRecord *bound, ThreadState *state)
{
    const TraceThread *thread = bound->record->thread;
    int digits = thread_digits(thread->trace);
    int length = is_nobody(thread) ? snprintf(state->id, sizeof state->id, "%-*s ", 2 + digits, "-")
                                   : snprintf(state->id, sizeof state->id, "0x%0*" PRIx64 " ",
                                              digits, thread->id);
    state->id_length = (size_t)length;
    bool tells_something =
        *thread->name || (!is_nobody(thread) && has_several_processes(job, thread->trace));
    if (tells_something &&
        ((thread->trace->encoding & TDF_ENCODING_NATIVE) || thread->is_named_by_javacore))
        write_notice(job, bound, "Thread", thread->name);
}

static inline Cue cue_for(Job *job, const BoundRecord *bound, size_t depth)
{
    void **slot = point_state(job, bound->point);
    if (!*slot)
        *slot = prepare_point(job, bound->point);
    Cue cue = turn_to(job->state, bound->record->thread);
    cue.point_state = *slot;
    cue.depth = (uint32_t)depth;
    return cue;
}

static bool cue_record(Job *job, const BoundRecord *bound, Cue *cue)
{
    TextState *text = job->state;
    if (bound->record->frames || !text->threads.items[bound->record->thread->index].id_length)
        return false;
    size_t depth = job->presentation.indent ? spans_step(&text->spans, bound).depth : 0;
    *cue = cue_for(job, bound, depth);
    return true;
}

static void render_record(Job *job, const BoundRecord *bound, Cue cue)
{
    const PointState *state = cue.point_state;
    size_t indent = 2 * (size_t)cue.depth;
    char *text = start_line(job, bound, cue, bound->problem ? YELLOW : state->colour,
                            state->columns.length + indent + 2 * (size_t)PREPARED_SIZE);
    text = put_prepared(text, state->columns);
    if (indent)
        memset(text, ' ', indent);
    buffer_end_at(&job->out, put_prepared(text + indent, state->marks));
    size_t start = job->out.length;
    add_message_with_duration(&job->out, bound);
    add_line_end(job, start, state->is_plain);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    static const char *const notice_labels[] = {
        [RECORD_LOST] = "Lost",    [RECORD_OVERWRITTEN] = "Lost",
        [RECORD_DROPPED] = "Lost", [RECORD_DAMAGE] = "Damage",
        [RECORD_END] = "End",      [RECORD_NOTICE] = "Notice",
        [RECORD_CRASH] = "Crash",  [RECORD_SELECTION] = "Selection",
    };
    TextState *text = job->state;
    size_t depth = job->presentation.indent ? spans_step(&text->spans, bound).depth : 0;
    ThreadState *thread = &text->threads.items[bound->record->thread->index];
    if (!thread->id_length)
        introduce(job, bound, thread);
    if (bound->point)
        render_record(job, bound, cue_for(job, bound, depth));
    else
        write_notice(job, bound, notice_labels[bound->record->type],
                     (const char *)bound->record->bytes);
    if (bound->record->frames)
        add_stack_text(job, bound->record, add_stack_lines);
}

const OutputFormat text_output = {.begin = begin,
                                  .write = write_record,
                                  .meet = meet,
                                  .cue = cue_record,
                                  .render = render_record};
