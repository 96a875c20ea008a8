/*
 * A trace holds no pid, but it starts moments after its VM, and the javacore says when that was.
 * The javacore's times are local and the trace's are UTC, so they are compared up to a time zone.
 *
 * The files of one dump are numbered in a row: core, heap dump, javacore, Snap. Where both names
 * have their numbers those decide, since a core may be far later than its last record. Otherwise
 * the javacore must have been written near the end of the trace.
 */
#include "decode/read/javacore_match.h"

#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    SECOND_MS = 1000,
    MINUTE_MS = 60 * SECOND_MS,
    ZONE_STEP_MS = 15 * MINUTE_MS,
    MOST_ZONE_MS = 14 * 60 * MINUTE_MS,
    MOST_STARTUP_MS = MINUTE_MS,
    MOST_NUMBERED_GAP_MS = 10 * MINUTE_MS,
    MOST_UNNUMBERED_GAP_MS = 2 * MINUTE_MS,
    MOST_SEQUENCE_STEPS = 3,
    UNUSUAL_ORDER_MS = MINUTE_MS, /* what it weighs, as a gap */
};

/* What is left of the difference between a local time and UTC, after the nearest time zone. */
static int64_t without_zone(int64_t ms)
{
    int64_t zone = (ms + (ms < 0 ? -ZONE_STEP_MS : ZONE_STEP_MS) / 2) / ZONE_STEP_MS * ZONE_STEP_MS;
    return imaxabs(zone) <= MOST_ZONE_MS ? ms - zone : ms;
}

static int64_t start_ms(const Roster *roster)
{
    return roster->omr->trace.clock.base_ns / 1000000;
}

static int64_t startup_ms(const Roster *roster, const Javacore *javacore)
{
    return without_zone(start_ms(roster) - javacore->started_local_ms);
}

static const char *why_other_process(const Roster *roster, DumpName name, const Javacore *javacore)
{
    if (name.pid && javacore->pid && name.pid != javacore->pid)
        return "it has another process id";
    int64_t startup = startup_ms(roster, javacore);
    if (javacore->started_local_ms && (startup < -SECOND_MS || startup > MOST_STARTUP_MS))
        return "its VM started at another time";
    return NULL;
}

/* Local time jumps in spring and autumn, and the monotonic clock stands still in a suspension. */
static int64_t gap_after_end(const Roster *roster, const Javacore *javacore)
{
    if (!javacore->started_local_ms)
        return without_zone(javacore->written_local_ms - roster->end_ms);
    int64_t end = roster->end_ms - start_ms(roster) + startup_ms(roster, javacore);
    int64_t by_date = javacore->written_local_ms - javacore->started_local_ms - end;
    if (!javacore->started_ns || !javacore->written_ns)
        return by_date;
    int64_t by_clock = (int64_t)((javacore->written_ns - javacore->started_ns) / 1000000) - end;
    return imaxabs(by_clock) < imaxabs(by_date) ? by_clock : by_date;
}

/* Threads that dump at once take numbers in turn, so in the same second any number will do. */
static JavacoreMatch match_numbers(const char *trace_path, DumpName trace, DumpName javacore)
{
    int64_t gap = javacore.local_ms - trace.local_ms;
    int64_t steps = (int64_t)javacore.sequence - trace.sequence;
    const char *name = path_name(trace_path);
    bool is_core = strstr(name, ".dmp") || (starts_with(name, "core") && !strstr(name, ".trc"));
    bool is_usual_order = is_core == (steps > 0);
    return (JavacoreMatch){.is_same_dump = gap == 0 || (imaxabs(steps) <= MOST_SEQUENCE_STEPS &&
                                                        imaxabs(gap) <= MOST_NUMBERED_GAP_MS),
                           .has_gap = true,
                           .gap_ms = gap,
                           .distance = (uint64_t)(imaxabs(gap) + imaxabs(steps) +
                                                  (is_usual_order ? 0 : UNUSUAL_ORDER_MS))};
}

JavacoreMatch match_javacore(const Roster *roster, const Javacore *javacore)
{
    const char *path = roster->omr->trace.path;
    DumpName name = parse_dump_name(path);
    JavacoreMatch match = {.distance = UINT64_MAX};
    if (name.pid && javacore->name.pid) {
        match = match_numbers(path, name, javacore->name);
    } else if (javacore->written_local_ms) {
        int64_t gap = gap_after_end(roster, javacore);
        match = (JavacoreMatch){.is_same_dump = imaxabs(gap) <= MOST_UNNUMBERED_GAP_MS,
                                .has_gap = true,
                                .gap_ms = gap,
                                .distance = (uint64_t)imaxabs(gap)};
    }
    match.other_process = why_other_process(roster, name, javacore);
    if (match.other_process)
        match = (JavacoreMatch){.other_process = match.other_process, .distance = UINT64_MAX};
    return match;
}
