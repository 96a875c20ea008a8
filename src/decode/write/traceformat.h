/* The output of OpenJ9's formatter, TraceFormat, for a set of one OMR trace. */
#ifndef DECODE_WRITE_TRACEFORMAT_H
#define DECODE_WRITE_TRACEFORMAT_H

#include "decode/output_format.h"

/* The `settings` of the presentation. */
typedef struct TraceformatSettings {
    bool omits_records;   /* they are only counted */
    bool is_for_terminal; /* so even a record's tabs and line ends are escaped */
    Buffer *statistics;   /* receives them at the end; may be NULL */

    /* The format counts these. */
    uint64_t records;
    uint64_t lost_buffers;
    uint64_t places_of_loss;
    uint64_t places_of_damage;
} TraceformatSettings;

/* The summary, and then a line for each record. */
extern const OutputFormat traceformat_output;

/* The summary alone: the trace's header and its threads. */
void add_traceformat_summary(Buffer *out, const Trace *trace, Calendar *calendar, Arena *arena);

/* The time of day, or the ticks in hex if the clock tells none. It needs room for LONGEST_TIME. */
static inline char *put_traceformat_time(char *text, const Trace *trace, Calendar *calendar,
                                         uint64_t ticks, int64_t time_ns)
{
    enum { HEX_DIGITS = 16 };
    if (!trace->clock.is_counter)
        return put_time_of_day(text, calendar, time_ns);
    hex_digits(text + HEX_DIGITS, ticks, 'a');
    return text + HEX_DIGITS;
}

#endif
