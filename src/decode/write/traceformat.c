/*
 * Records in the lines of OpenJ9's formatter: time, thread, tracepoint, type, message.
 *
 * Scripts read these lines, so they follow the original where `decode` does otherwise: a thread is
 * its id whatever its names, -indent counts entries and exits without pairing them, and of records
 * with equal ticks, those of the thread that printed last come first.
 */
#include "decode/write/traceformat.h"

#include "base/escape.h"
#include "decode/write/traceformat_message.h"
#include "decode/write/traceformat_statistics.h"
#include "decode/write/traceformat_threads.h"

#include <stdlib.h>

enum {
    PLACE_WIDTH = 19,
    LABEL_WIDTH = 10,
    /* Entries whose exits are not traced would make the output grow with the square of the trace.
     */
    DEEPEST_INDENT = 1000,
};

/* Of all the threads that have had one id. */
typedef struct IdState {
    const char *column;
    size_t column_length;
    uint64_t depth;
} IdState;

typedef struct PointState {
    const char *columns;
    size_t columns_length;
    TraceformatMessage message;
    PointTally *tally;
} PointState;

typedef struct WriterState {
    TraceformatSettings *settings;
    Map ids; /* -> IdState */
    ARRAY_OF(IdState *) by_thread;
    const IdState *previous; /* of the last tracepoint */
    PointTallies tallies;
} WriterState;

/* The calendar is at the start of the trace. The minutes have no leading zero in the original. */
static void add_heading(Buffer *out, const Trace *trace, const Calendar *calendar)
{
    int minutes = calendar->offset_minutes;
    buffer_add_string(out, "                Trace Formatted Data \n\n");
    if (minutes)
        buffer_format(out, "Time (UTC %c%d:%d)    ", minutes < 0 ? '-' : '+', abs(minutes) / 60,
                      abs(minutes) % 60);
    else
        buffer_add_string(out, "Time (UTC)          ");
    buffer_format(out, "%-*s %-*s %-*s  Tracepoint Data\n", thread_id_width(trace), "Thread ID",
                  PLACE_WIDTH, "Tracepoint ID", LABEL_WIDTH, "Type");
}

static void begin(Job *job)
{
    WriterState *state = job->state = ARENA_NEW(job->arena, WriterState, 1);
    state->settings = job->presentation.settings;
    state->ids.arena = job->arena;
    job->points.fate_of_unknown = "are shown as raw data";
    job->points.catalog_option = "-datfile";
    const Trace *trace = job->traces->traces.items[0];
    add_traceformat_summary(&job->out, trace, &job->presentation.calendar, job->arena);
    if (!state->settings->omits_records)
        add_heading(&job->out, trace, &job->presentation.calendar);
}

static IdState *new_id_state(Job *job, const TraceThread *thread)
{
    Buffer column = {0};
    if (is_nobody(thread))
        buffer_format(&column, "%-*s", thread_id_width(thread->trace), "-");
    else
        add_thread_id(&column, thread);
    buffer_add_char(&column, ' ');
    IdState *id = ARENA_NEW(job->arena, IdState, 1);
    id->column_length = column.length;
    id->column = buffer_finish(&column, job->arena);
    return id;
}

static void meet(Job *job, const TraceThread *thread, Meeting meeting)
{
    (void)meeting;
    WriterState *state = job->state;
    const uint64_t key[] = {thread->id, is_nobody(thread)};
    void **id = map_slot(&state->ids, key, sizeof key);
    if (!*id)
        *id = new_id_state(job, thread);
    *ITEM_AT(job->arena, &state->by_thread, thread->index) = *id;
}

static const char *label_of(const Point *point)
{
    if (point->tracepoint)
        return tdf__kind(point->kind)->label;
    return point->binding->fit.chosen.module ? "ERROR" : "AppTrace";
}

static PointState *prepare_point(Job *job, const Point *point)
{
    WriterState *writer = job->state;
    PointState *state = ARENA_NEW(job->arena, PointState, 1);
    Buffer text = {0};
    escape_string_for_terminal(&text, point->module->written);
    buffer_format(&text, ".%u", point->number);
    size_t characters = 0;
    for (size_t i = 0; i < text.length; i++)
        characters += (text.data[i] & 0xC0) != 0x80;
    buffer_repeat(&text, ' ', characters < PLACE_WIDTH ? PLACE_WIDTH - characters : 0);
    buffer_format(&text, " %-*s", LABEL_WIDTH, label_of(point));
    state->columns_length = text.length;
    state->columns = buffer_finish(&text, job->arena);
    state->message = prepare_traceformat_message(point, job->arena);
    state->tally = start_tally(&writer->tallies, point, job->arena);
    return state;
}

/* Returns the depth at which the record is shown. */
static uint32_t step_depth(IdState *id, const Point *point)
{
    if (point->tracepoint && is_exit_kind(point->kind) && id->depth)
        id->depth--;
    uint64_t shown = id->depth;
    if (point->tracepoint && is_entry_kind(point->kind))
        id->depth++;
    return shown < DEEPEST_INDENT ? (uint32_t)shown : DEEPEST_INDENT;
}

/* Counts the record too. */
static Cue cue_for(Job *job, const BoundRecord *bound)
{
    WriterState *state = job->state;
    void **slot = point_state(job, bound->point);
    if (!*slot)
        *slot = prepare_point(job, bound->point);
    const PointState *point = *slot;
    IdState *id = state->by_thread.items[bound->record->thread->index];
    Cue cue = {.thread_state = id,
               .point_state = point,
               .depth = job->presentation.indent ? step_depth(id, bound->point) : 0,
               .is_same_thread = id == state->previous};
    state->previous = id;
    state->settings->records++;
    tally_record(point->tally, bound->record);
    return cue;
}

static bool cue_record(Job *job, const BoundRecord *bound, Cue *cue)
{
    *cue = cue_for(job, bound);
    return true;
}

static void start_line(Job *job, const BoundRecord *bound, Cue cue)
{
    const IdState *id = cue.thread_state;
    uint64_t ticks = bound->record->ticks;
    char *text = buffer_reserve(&job->out, LONGEST_TIME + strlen(" *") + id->column_length);
    text = job->presentation.ticks
               ? put_decimal(text, ticks)
               : put_traceformat_time(text, trace_of(bound), &job->presentation.calendar, ticks,
                                      bound->time_ns);
    text = put_piece(text, cue.is_same_thread ? "  " : " *", 2);
    buffer_end_at(&job->out, put_piece(text, id->column, id->column_length));
}

static void end_line(Job *job, size_t start, bool keeps_lines)
{
    escape_in_place(job, start, keeps_lines ? escape_all_but_layout : escape_for_terminal);
    buffer_add_char(&job->out, '\n');
}

static void render_record(Job *job, const BoundRecord *bound, Cue cue)
{
    const TraceformatSettings *settings = job->presentation.settings;
    if (settings->omits_records)
        return;
    const PointState *point = cue.point_state;
    start_line(job, bound, cue);
    buffer_add(&job->out, point->columns, point->columns_length);
    if (cue.depth)
        buffer_repeat(&job->out, ' ', 2 * (size_t)cue.depth);
    size_t start = job->out.length;
    add_traceformat_message(&job->out, &point->message, bound);
    end_line(job, start, !settings->is_for_terminal);
}

/* The original has no such lines. They leave the * of the next tracepoint as it would be. */
static void write_notice(Job *job, const BoundRecord *bound)
{
    WriterState *state = job->state;
    const Record *notice = bound->record;
    const char *label = "Notice";
    if (notice->type == RECORD_LOST) {
        label = "Lost";
        state->settings->places_of_loss++;
        state->settings->lost_buffers += notice->count;
    } else if (notice->type == RECORD_DAMAGE) {
        label = "Damage";
        state->settings->places_of_damage++;
    }
    if (state->settings->omits_records)
        return;
    const IdState *id = state->by_thread.items[notice->thread->index];
    start_line(job, bound, (Cue){.thread_state = id, .is_same_thread = id == state->previous});
    buffer_format(&job->out, "%-*s %-*s  ", PLACE_WIDTH, "-", LABEL_WIDTH, label);
    size_t start = job->out.length;
    buffer_add_string(&job->out, (const char *)notice->bytes);
    end_line(job, start, false);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    if (bound->point)
        render_record(job, bound, cue_for(job, bound));
    else
        write_notice(job, bound);
}

static void end(Job *job)
{
    WriterState *state = job->state;
    if (state->settings->statistics)
        add_traceformat_statistics(state->settings->statistics, &state->tallies, job->arena);
}

const OutputFormat traceformat_output = {.begin = begin,
                                         .write = write_record,
                                         .end = end,
                                         .meet = meet,
                                         .cue = cue_record,
                                         .render = render_record,
                                         .favours_latest_thread = true};
