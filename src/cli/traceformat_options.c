#include "cli/traceformat_options.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in the original, a list replaces that of an earlier option. */
static bool take_list(void *target, const char *value, Arena *arena)
{
    StringList *list = target;
    list->count = 0;
    for (size_t length; *value; value += length + (value[length] == ',')) {
        length = strcspn(value, ",");
        if (length)
            *ARRAY_ADD(arena, list) = arena_copy(arena, value, length);
    }
    return true;
}

static bool take_offset(void *target, const char *value, Arena *arena)
{
    (void)arena;
    if (parse_time_zone(value, target))
        return true;
    complain("-timezone takes an offset such as +05:30, not '%s'", value);
    return false;
}

static const Option listed_options[] = {
    {"-datfile", "FILES",
     "the catalogs, with commas between (default: J9TraceFormat.dat, OMRTraceFormat.dat and "
     "TraceFormat.dat in $JAVA_HOME/lib)",
     CALLS(take_list, TraceformatOptions, inputs.catalogs, StringList)},
    {"-threads", "IDS", "only these threads, in decimal or with 0x",
     CALLS(take_list, TraceformatOptions, inputs.request.filters.threads, StringList)},
    {"-indent", .help = "nest entries and exits",
     SETS_FLAG(TraceformatOptions, inputs.request.presentation.indent)},
    {"-timezone", "+HH:MM", "show times at this offset from UTC; without one, in the local zone",
     .implied = "local",
     CALLS(take_offset, TraceformatOptions, inputs.request.presentation.calendar, Calendar)},
    {"-format_time", .help = "show raw ticks instead of times", .label = "-format_time=no",
     SETS_FLAG(TraceformatOptions, formats_time)},
    {"-summary", .help = "write only the header and the threads",
     SETS_FLAG(TraceformatOptions, summary)},
    {"-statistics", .help = "print counts and bytes by component and tracepoint too",
     SETS_FLAG(TraceformatOptions, statistics)},
    {"-verbose", .help = "name the inputs, and print the time taken",
     SETS_FLAG(TraceformatOptions, verbose)},
    {"-debug", "LEVEL", "the same as -verbose, unless the level is 0", .label = "-debug[=LEVEL]",
     .implied = "1", SETS_COUNT(TraceformatOptions, debug_level, INT32_MAX)},
    {0},
};

static const Option named_operands[] = {
    {"-input_file", "FILE", SETS_STRING(TraceformatOptions, input)},
    {"-output_file", "FILE", SETS_STRING(TraceformatOptions, output)},
    {0},
};

const OptionGroup traceformat_groups[] = {
    {.options = listed_options}, {.options = named_operands, .unlisted = true}, {0}};

/* NULL if `decode` has nothing like the option. */
static const char *counterpart_in_decode(const Option *option)
{
    static const struct {
        const char *name;
        const char *counterpart;
    } rows[] = {
        {"-datfile", "--catalog"},   {"-threads", "--thread"},    {"-indent", "--indent"},
        {"-timezone", "--timezone"}, {"-format_time", "--ticks"}, {"-summary", "--summary"},
        {"-statistics", "--stats"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (same_text(rows[i].name, option->name))
            return rows[i].counterpart;
    return NULL;
}

bool refuse_traceformat_options(const Command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && !same_text(argv[i], "--");
         i += 1 + takes_next_word(command, argv[i])) {
        for (const Option *option = listed_options; option->type; option++) {
            if (!names_option(argv[i], option))
                continue;
            const char *counterpart = counterpart_in_decode(option);
            usage_error(
                command->name,
                "%s is an option of OpenJ9's formatter; run 'tdfc traceformat' in its place%s%s",
                option->name, counterpart ? ", or give decode " : "",
                counterpart ? counterpart : "");
            return true;
        }
    }
    return false;
}

/* What came with a trace must not decide where its text goes. */
static bool is_fit_default_output(const char *path)
{
    struct stat about;
    if (lstat(path, &about) != 0 || S_ISREG(about.st_mode))
        return true;
    usage_error(traceformat_command.name,
                "%s is a link or no regular file; name it as the output to write there", path);
    return false;
}

static bool settle_operands(TraceformatOptions *options, const StringList *operands, Arena *arena)
{
    size_t taken = 0;
    if (!options->input && taken < operands->count)
        options->input = operands->items[taken++];
    if (!options->output && taken < operands->count)
        options->output = operands->items[taken++];
    if (!options->input) {
        usage_error(traceformat_command.name, "no input given");
        return false;
    }
    if (taken < operands->count) {
        usage_error(traceformat_command.name,
                    "'%s' is one file too many; it takes a trace and an output, and 'tdfc decode' "
                    "merges several traces",
                    operands->items[taken]);
        return false;
    }
    bool is_piped = same_text(options->input, "-");
    if (is_piped)
        options->input = "/dev/stdin";
    if (options->output)
        return true;
    options->output = is_piped ? "-" : arena_format(arena, "%s.fmt", options->input);
    return is_piped || is_fit_default_output(options->output);
}

/* OpenJ9 puts one of these characters for the first # in the name of each generation's file. */
static void find_generations(const char *pattern, Arena *arena, StringList *paths)
{
    const char *mark = strchr(pattern, '#');
    for (const char *next = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; mark && *next; next++) {
        const char *path =
            arena_format(arena, "%.*s%c%s", (int)(mark - pattern), pattern, *next, mark + 1);
        if (access(path, F_OK) == 0)
            *ARRAY_ADD(arena, paths) = path;
    }
}

/* Java 8's own home is the jre in its JDK, which JAVA_HOME usually names. */
static void find_java_catalogs(Arena *arena, StringList *catalogs)
{
    static const char *const directories[] = {"lib", "jre/lib"};
    static const char *const names[] = {"J9TraceFormat.dat", "OMRTraceFormat.dat",
                                        "TraceFormat.dat"};
    const char *home = getenv("JAVA_HOME");
    for (size_t d = 0; home && *home && d < COUNT_OF(directories) && !catalogs->count; d++) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            const char *path = path_join(arena, path_join(arena, home, directories[d]), names[i]);
            if (access(path, F_OK) == 0)
                *ARRAY_ADD(arena, catalogs) = path;
        }
    }
}

/* Any trace is spared, since Snap*.trc may come to two names, of which the second is the output. */
static bool spares_inputs(const TraceformatOptions *options)
{
    const TraceInputs *inputs = &options->inputs;
    const char *output = options->output;
    struct stat about;
    if (same_text(output, "-") || stat(output, &about) != 0 || !S_ISREG(about.st_mode))
        return true;
    const char *victim = is_input_trace(inputs, output) || is_trace_file(output) ? "trace" : NULL;
    for (size_t i = 0; i < inputs->catalogs.count; i++)
        if (same_file(inputs->catalogs.items[i], output))
            victim = "catalog";
    if (victim)
        usage_error(traceformat_command.name, "the output would replace a %s, %s", victim, output);
    return !victim;
}

bool parse_traceformat_options(int argc, char **argv, Arena *arena, TraceformatOptions *options)
{
    *options = (TraceformatOptions){.formats_time = true};
    StringList operands = {0};
    if (!parse_options(&traceformat_command, argc, argv, options, arena, &operands) ||
        !settle_operands(options, &operands, arena))
        return false;
    TraceInputs *inputs = &options->inputs;
    inputs->request.presentation.ticks = !options->formats_time;
    options->verbose |= options->debug_level > 0;
    if (access(options->input, F_OK) != 0)
        find_generations(options->input, arena, &inputs->paths);
    if (!inputs->paths.count)
        *ARRAY_ADD(arena, &inputs->paths) = options->input;
    if (!inputs->catalogs.count)
        find_java_catalogs(arena, &inputs->catalogs);
    return spares_inputs(options);
}
