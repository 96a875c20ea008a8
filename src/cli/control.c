#include "decode/control/control.h"
#include "cli/cli.h"
#include "cli/running.h"
#include "cli/trace_inputs.h"

typedef enum ControlFormat { CONTROL_TEXT, CONTROL_JSON } ControlFormat;

typedef struct Settings {
    const char *selection;
    ControlFormat format;
} Settings;

static const Option options[] = {
    {"--select", "SELECTION", "record this from now on: none, shop, 'all{level3},shop.4@10ms'",
     CALLS(take_selection, Settings, selection, const char *)},
    {"--format", .help = "text (the default), or JSON lines",
     SETS_CHOICE(Settings, format, "text", "json")},
    {0},
};

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {0};
    StringList operands = {0};
    if (!parse_options(&control_command, argc, argv, &settings, arena, &operands))
        return STATUS_FAILURE;
    if (operands.count > 1)
        return usage_error(control_command.name,
                           "give one trace, directory or process, and a selection with --select");
    if (settings.selection && strlen(settings.selection) > MAX_SELECTION_LENGTH)
        return usage_error(control_command.name,
                           "--select: it is longer than the limit of %d bytes",
                           MAX_SELECTION_LENGTH);
    Status status = STATUS_OK;
    const char *path = find_running_trace(arena, operands.items[0], &status);
    if (!path)
        return status;
    Control control = {.arena = arena, .reporter = &terminal, .selection = settings.selection};
    status = control_family(&control, path);
    review_control(&control);
    Buffer out = {0};
    if (settings.format == CONTROL_JSON)
        show_as_json(&control, &out);
    else
        show_as_text(&control, &out);
    return worse_status(status, write_output(arena, NULL, &out, &terminal));
}

static const OptionGroup groups[] = {{.options = options}, {0}};

const Command control_command = {
    .name = "control",
    .summary = "show or change what a running process records",
    .operands = "TRACE | DIR | PID",
    .description = "Show what a running process records, or change that for it, its forked workers "
                   "and the modules that they load later. To change it, you must be allowed to "
                   "write its trace.",
    .example = "tdfc control --select='shop{level5}' 4711",
    .groups = groups,
    .run = run,
};
