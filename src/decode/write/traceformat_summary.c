/* What a trace's header says, under the headings of OpenJ9's formatter. */
#include "base/escape.h"
#include "decode/read/omr_description.h"
#include "decode/write/traceformat.h"
#include "decode/write/traceformat_threads.h"

#define INDENT "        "

static void add_line(Buffer *out, const char *lead, const char *text)
{
    buffer_add_string(out, lead);
    text = text ? text : "Unknown";
    escape_all_but_layout(out, text, strlen(text));
    buffer_add_char(out, '\n');
}

static void add_processor(Buffer *out, const OmrDescription *description)
{
    buffer_add_string(out, "Processor information:\n");
    add_line(out, INDENT "Arch family:         ", description->architecture);
    add_line(out, INDENT "Processor Sub-type:  ", description->processor);
    buffer_format(out, INDENT "Num Processors:      %u\n", description->processors);
    add_line(out, INDENT "Big Endian:          ", description->says_big_endian ? "true" : "false");
    buffer_format(out, INDENT "Word size:           %u\n", description->word_bits);
    add_line(out, INDENT "Using Trace Counter: ", description->clock);
}

void add_traceformat_summary(Buffer *out, const Trace *trace, Calendar *calendar, Arena *arena)
{
    const OmrDescription *description = omr_description_of(trace);
    buffer_add_string(out, "                Trace Summary\n\nService level:\n");
    add_line(out, INDENT, description->service_level);
    buffer_add_string(out, "\nJVM startup options:\n");
    for (size_t i = 0; i < description->startup.count; i++)
        add_line(out, "", description->startup.items[i]);
    add_processor(out, description);
    buffer_add_string(out, "\nTrace activation information::\n");
    for (size_t i = 0; i < description->activation.count; i++)
        add_line(out, INDENT, description->activation.items[i]);

    buffer_add_string(out, "\nTrace file header:\n" INDENT "JVM start time: ");
    buffer_end_at(out, put_traceformat_time(buffer_reserve(out, LONGEST_TIME), trace, calendar,
                                            trace->start_ticks,
                                            clock_time_ns(&trace->clock, trace->start_ticks)));
    buffer_format(out, "\n" INDENT "Generations:    %u\n" INDENT "Pointer size:   %d\n",
                  description->generations, trace->encoding & TDF_ENCODING_POINTER_32 ? 4 : 8);
    buffer_add_string(out, "\nActive threads\n");
    add_thread_list(out, trace, arena);
    buffer_add_string(out, "\n\n");
}
