/* What the decoder offers an output format. A new format is one more OutputFormat. */
#ifndef DECODE_OUTPUT_FORMAT_H
#define DECODE_OUTPUT_FORMAT_H

#include "base/json.h"
#include "base/output.h"
#include "decode/bind/bound_record.h"
#include "decode/by_thread.h"
#include "decode/calendar.h"
#include "decode/symbols/symbols.h"

typedef struct Presentation {
    Calendar calendar;
    bool indent;
    bool date;
    bool ticks;
    bool names; /* of tracepoints, in place of module.number */
    bool colour;
    bool json;      /* for the reports, which come in both forms */
    void *settings; /* of a format that has its own */
} Presentation;

typedef struct Job {
    Arena *arena;
    const TraceSet *traces;
    Points points;
    Symbols *symbols;
    Presentation presentation;
    Buffer out; /* the decoder empties it into the output now and then */
    Buffer scratch;
    Json json;   /* writes to `out` */
    void *state; /* the format's */
    ARRAY_OF(void *) point_states;
    struct StackTexts *stack_texts;
} Job;

/* What the text of a record depends on besides the record, such as the records before it. */
typedef struct Cue {
    const void *thread_state;
    const void *point_state;
    uint32_t depth;
    bool is_same_thread; /* as the line before */
} Cue;

/* Any member may be NULL. */
typedef struct OutputFormat {
    void (*begin)(Job *job);
    void (*write)(Job *job, const BoundRecord *bound);
    void (*end)(Job *job);
    /* After `begin`. A format that lacks it knows only the threads that were there by then. */
    void (*meet)(Job *job, const TraceThread *thread, Meeting meeting);

    /*
     * These two stand for `write`, so that records can be formatted on all cores. `cue` takes each
     * tracepoint's record in order, without its values, or returns false to leave it to `write`.
     * `render` is called later on any thread. Its job has no arena, points, symbols or state, and
     * what the cue points to must not change until the format next meets a thread.
     */
    bool (*cue)(Job *job, const BoundRecord *bound, Cue *cue);
    void (*render)(Job *job, const BoundRecord *bound, Cue cue);

    /* Of records with equal ticks, those of the thread that had the latest turn come first. */
    bool favours_latest_thread;
} OutputFormat;

extern const OutputFormat text_output;
extern const OutputFormat json_output;
extern const OutputFormat perfetto_output;
extern const OutputFormat jfr_output;
extern const OutputFormat statistics_output;

void write_summary(Job *job);

/* Where the format keeps what it has prepared for a point. It starts as NULL. */
static inline void **point_state(Job *job, const Point *point)
{
    while (point->index >= job->point_states.count)
        *ARRAY_ADD(job->arena, &job->point_states) = NULL;
    return &job->point_states.items[point->index];
}

/* The record's message, not escaped, in the job's scratch buffer. */
static inline const Buffer *message_of(Job *job, const BoundRecord *bound)
{
    job->scratch.length = 0;
    add_message(&job->scratch, bound);
    return &job->scratch;
}

typedef void Escaper(Buffer *out, const char *text, size_t length);

/* For text that was written in place, from `start` on, since it seldom needs escaping. */
static inline void escape_in_place(Job *job, size_t start, Escaper *escape)
{
    Buffer *out = &job->out;
    if (is_plain_text(out->data + start, out->length - start))
        return;
    job->scratch.length = 0;
    buffer_add(&job->scratch, out->data + start, out->length - start);
    out->length = start;
    escape(out, job->scratch.data, job->scratch.length);
}

/* For people: a span's message does not say how long it took, so that goes before it. */
static inline void add_message_with_duration(Buffer *out, const BoundRecord *bound)
{
    if (bound->point->kind == TDF_KIND_SPAN &&
        prefix_of(bound->values, PREFIX_DURATION)->value_class != TDF_VALUE_MISSING) {
        buffer_add_char(out, '[');
        add_duration(out, duration_ns_of(bound));
        buffer_add_string(out, "] ");
    }
    add_message(out, bound);
}

#endif
