#include "cli/follow.h"

#include "base/files.h"
#include "decode/control/probe.h"
#include "decode/follow.h"

#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t interruption;

static void die_of_interruption(int number)
{
    (void)number;
    raise(interruption);
}

/* The line in progress gets a second to be written, since a reader may have stopped reading. */
static void interrupt(int number)
{
    interruption = number;
    signal(number, SIG_DFL);
    signal(SIGALRM, die_of_interruption);
    alarm(1);
}

static void catch_unless_ignored(int number)
{
    if (signal(number, interrupt) == SIG_IGN)
        signal(number, SIG_IGN);
}

/* A file gets its name at once, so that it can be read while it grows. */
static bool open_growing_output(Output *output, const char *path, Arena *arena)
{
    if (!output_open(output, arena, path, &terminal))
        return false;
    if (output->temporary && rename(output->temporary, output->path) != 0) {
        report_errno(&terminal, "replace", output->path);
        return output_close(output, false);
    }
    output->temporary = NULL;
    return true;
}

static Status write_polls(const TraceInputs *inputs, Tail *tail, const TraceSet *traces,
                          const char *path)
{
    CatalogSearch search;
    Status status = open_catalogs(&search, inputs, traces, true);
    Output output;
    if (status != STATUS_FAILURE && open_growing_output(&output, path, traces->arena)) {
        Request request = inputs->request;
        request.interruption = &interruption;
        catch_unless_ignored(SIGINT);
        catch_unless_ignored(SIGTERM);
        status =
            worse_status(status, follow_trace(tail, traces, &search.catalogs, &request, &output));
        status = output_close(&output, true) ? status : STATUS_FAILURE;
    } else {
        status = STATUS_FAILURE;
    }
    catalogs_close(&search.catalogs);
    return status;
}

Status write_growing_trace(const TraceInputs *inputs, const char *output, Arena *arena)
{
    const char *path = inputs->paths.items[0];
    ProbeState state = probe_trace(path).state;
    if (state != PROBE_RUNNING) {
        Status status = write_traces(inputs, output, arena);
        if (state != PROBE_FINISHED && status != STATUS_FAILURE)
            complain(
                "note: only a file that libtdfrt records into can be followed, so this is what "
                "%s holds now",
                path);
        return status;
    }
    TraceSet traces = {.arena = arena, .reporter = &terminal};
    Status status = STATUS_OK;
    Tail *tail = tail_open(&traces, path, TAIL_IN_ORDER, &status);
    if (tail) {
        status = write_polls(inputs, tail, &traces, output);
        tail_close(tail);
    }
    trace_set_close(&traces);
    if (interruption)
        raise(interruption);
    return status;
}
