/* decode --follow: finds the trace, and looks after the output and the signals. */
#ifndef CLI_FOLLOW_H
#define CLI_FOLLOW_H

#include "cli/trace_inputs.h"

/* As write_traces, for one trace. After SIGINT or SIGTERM, it ends the program with that signal. */
Status write_growing_trace(const TraceInputs *inputs, const char *output, Arena *arena);

#endif
