// Records what events.c does, in HotSpot's manner.
#include "ut_events.h"
#include "ut_probe.h"

#include <csignal>
#include <unistd.h>

static void inflate(unsigned microseconds, uint64_t cause)
{
    EventJavaMonitorInflate event;
    usleep(microseconds);
    if (event.should_commit()) {
        event.set_monitorClass("java.util.Queue");
        event.set_address(0xffff7f0012345678);
        event.set_cause(cause);
        event.commit();
    }
}

int main()
{
    Trc_Probe_note("between events");
    inflate(20000, events_InflateCause_Wait);
    inflate(0, 99);
    if (EventDataLoss::is_enabled())
        EventDataLoss::commit(4096, 4000000000U);

    JfrStructRange range;
    range.set_new(-2);
    range.set_end(200);
    EventKeywords keywords;
    keywords.set_class(-5);
    keywords.set_int(true);
    keywords.set_duration(range);
    keywords.set_errno(0.5);
    keywords.commit();

    uint64_t now = tdfrt_now();
    EventPause pause(UNTIMED);
    pause.set_starttime(now);
    pause.set_endtime(now);
    pause.commit();
    EventPause without_times(UNTIMED);
    without_times.commit();
    EventPause never_committed;
    return std::raise(SIGKILL);
}
