/* What the decoder offers an output format. A new format is one more OutputFormat. */
#ifndef DECODE_OUTPUT_FORMAT_H
#define DECODE_OUTPUT_FORMAT_H

#include "base/output.h"
#include "decode/bind/points.h"
#include "decode/read/trace.h"

/* A record, ready to be written. */
typedef struct BoundRecord {
    const Record *record;
    int64_t time_ns;
    Point *point; /* NULL for a notice; its message holds the record's values */
    Problem problem;
} BoundRecord;

typedef struct Presentation {
    Calendar calendar;
    bool indent;
    bool date;
    bool ticks;
    bool colour;
    bool json; /* for the reports, which come in both forms */
} Presentation;

typedef struct Job {
    Arena *arena;
    const TraceSet *traces;
    Points points;
    Presentation presentation;
    Buffer out; /* the decoder empties it into the output now and then */
    Buffer scratch;
    void *state; /* the writer's */
} Job;

/* Any member may be NULL. */
typedef struct OutputFormat {
    void (*begin)(Job *job);
    void (*write)(Job *job, const BoundRecord *entry);
    void (*end)(Job *job);
    /* For a format with a header that is known only at the end: what replaces the first bytes. */
    void (*final_header)(Job *job, uint64_t file_size, Buffer *header);
} OutputFormat;

extern const OutputFormat text_output;
extern const OutputFormat json_output;
extern const OutputFormat perfetto_output;
extern const OutputFormat jfr_output;
extern const OutputFormat statistics_output;

void write_summary(Job *job);

/* The entry's message, not escaped, in the job's scratch buffer. */
static inline const Buffer *entry_message(Job *job, const BoundRecord *entry)
{
    job->scratch.length = 0;
    if (entry->point)
        add_message(&job->scratch, entry->point, entry->record, entry->problem);
    else
        buffer_add_string(&job->scratch, (const char *)entry->record->bytes);
    return &job->scratch;
}

static inline const Trace *entry_trace(const BoundRecord *entry)
{
    return entry->record->thread->trace;
}

static inline bool is_timed(const Point *point)
{
    return point->flags & TDF_TRACEPOINT_TIMED;
}

/* Of a timed event, whose record is stamped with its end. 0 for any other. */
static inline int64_t entry_duration_ns(const BoundRecord *entry)
{
    if (!entry->point || !is_timed(entry->point))
        return 0;
    uint64_t ticks = tdf_message_duration(entry->point->message);
    int64_t duration = clock_span_ns(&entry_trace(entry)->clock, (int64_t)(ticks & INT64_MAX));
    return duration < entry->time_ns ? duration : entry->time_ns;
}

/* The members of a JSON object that holds the entry's arguments by name, without the braces. */
void add_json_arguments(Job *job, const BoundRecord *entry);

#endif
