/* Records events from C, beside a tracepoint, and is killed. events.cpp records the same. */
#include "ut_events.h"
#include "ut_probe.h"

#include <signal.h>
#include <unistd.h>

static void inflate(unsigned microseconds, uint64_t cause)
{
    events_JavaMonitorInflate event;
    events_JavaMonitorInflate_begin(&event);
    usleep(microseconds);
    if (events_JavaMonitorInflate_should_commit(&event)) {
        event.monitorClass = "java.util.Queue";
        event.address = 0xffff7f0012345678;
        event.cause = cause;
        events_JavaMonitorInflate_commit(&event);
    }
}

int main(void)
{
    Trc_Probe_note("between events");
    inflate(20000, events_InflateCause_Wait);
    inflate(0, 99);
    if (events_DataLoss_is_enabled())
        events_DataLoss_emit(4096, 4000000000U);
    events_Keywords_emit(-5, true, (events_Range){.new_ = -2, .end = 200}, 0.5);
    uint64_t now = tdfrt_now();
    events_Pause_emit(now, now);
    events_Pause_emit(now, now - 1);
    return raise(SIGKILL);
}
