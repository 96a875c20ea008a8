#include "decode/latency/latency.h"
#include "cli/trace_inputs.h"
#include "decode/latency/slowest.h"

typedef enum LatencyFormat { LATENCY_TEXT, LATENCY_JSON } LatencyFormat;

typedef struct Settings {
    TraceInputs inputs;
    LatencyRequest latency;
    LatencyFormat format;
} Settings;

static bool take_slowest(void *target, const char *value, Arena *arena)
{
    (void)arena;
    uint64_t *count = target;
    if (!parse_count("--slowest", value, MOST_SLOWEST, count))
        return false;
    if (*count == 0)
        complain("--slowest takes a number from 1 to %d", MOST_SLOWEST);
    return *count != 0;
}

static const Option options[] = {
    {"--format", .help = "text (the default), or JSON lines",
     SETS_CHOICE(Settings, format, "text", "json")},
    {"--by", "ARG", "a row for each value of that argument, or of thread or pid",
     SETS_STRING(Settings, latency.by)},
    {"--slowest", "N", "list the N slowest calls instead, with what happened inside them",
     CALLS(take_slowest, Settings, latency.slowest, uint64_t)},
    {0},
};

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {0};
    if (!parse_options(&latency_command, argc, argv, &settings, arena, &settings.inputs.paths) ||
        !settle_filters(&settings.inputs))
        return STATUS_FAILURE;
    settings.inputs.request.presentation.json = settings.format == LATENCY_JSON;
    ask_for_latency(&settings.inputs.request, &settings.latency);
    Status status = write_traces(&settings.inputs, NULL, arena);
    if (!settings.latency.hint_for_by)
        return status;
    return usage_error(latency_command.name,
                       "--by: no span, timed event, entry or exit has an argument '%s'%s",
                       settings.latency.by, settings.latency.hint_for_by);
}

static const OptionGroup groups[] = {
    {.options = options},
    {CATALOG_OPTIONS(Settings, inputs)},
    {FILTER_OPTIONS(Settings, inputs)},
    {0},
};

const Command latency_command = {
    .name = "latency",
    .summary = "say how long calls took, and show the slowest",
    .operands = "TRACE...",
    .description = "Give the count, total and self time, percentiles and maximum of each span, "
                   "timed event, and entry with its exit. One name alone gets a histogram.",
    .example = "tdfc latency --select=Trc_Shop_sell --slowest=3 shop.trace",
    .groups = groups,
    .run = run,
};
