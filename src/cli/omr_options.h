/* The command line that OMR's tracegen and tracemerge share. */
#ifndef CLI_OMR_OPTIONS_H
#define CLI_OMR_OPTIONS_H

#include "cli/cli.h"

typedef struct OmrOptions {
    StringList roots;
    StringList files;
    uint64_t threshold;
    uint64_t major_version;
    uint64_t minor_version;
    bool write_to_current_directory;
    bool generate_c_files;
    bool warnings_are_errors;
    bool stat_errors_are_fatal;
    bool force;
    bool verbose;
} OmrOptions;

/* Each fills an OmrOptions. As with the originals, either tool accepts the options of the other. */
extern const Option omr_input_options[];
extern const Option tracegen_options[];
extern const Option tracemerge_options[];

/* Returns false after a complaint. */
bool parse_omr_options(const Command *command, int argc, char **argv, Arena *arena,
                       OmrOptions *options);

typedef void SourceHandler(void *context, Source *source);

/* Reads the files with this suffix below the roots, and then the named files. */
void read_omr_inputs(const OmrOptions *options, const char *suffix, Diagnostics *diagnostics,
                     SourceHandler *handle, void *context);

/* Prints a line to stdout under -verbose. */
void narrate(const OmrOptions *options, const char *action, const char *path);

#endif
