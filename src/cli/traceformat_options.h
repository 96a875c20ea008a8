/* The command line of OpenJ9's formatter, and the files that it implies. */
#ifndef CLI_TRACEFORMAT_OPTIONS_H
#define CLI_TRACEFORMAT_OPTIONS_H

#include "cli/trace_inputs.h"

typedef struct TraceformatOptions {
    TraceInputs inputs;
    const char *input; /* as it was given, so it may stand for generations */
    const char *output;
    bool formats_time;
    bool summary;
    bool statistics;
    bool verbose;
    uint64_t debug_level;
} TraceformatOptions;

extern const OptionGroup traceformat_groups[];

/* Fills in all the options, with the traces and catalogs. Returns false after a complaint. */
bool parse_traceformat_options(int argc, char **argv, Arena *arena, TraceformatOptions *options);

/*
 * For `decode`, where getopt would take -format_time for -f -o rmat_time. If a word is an option of
 * traceformat, it says what to use instead and returns true.
 */
bool refuse_traceformat_options(const Command *command, int argc, char **argv);

#endif
