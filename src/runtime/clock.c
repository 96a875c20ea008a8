/* The clock of the records, and readings of the others beside it. */
#include "format/liveness.h"
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

#include <time.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/"

static_assert(sizeof(time_t) == 8, "times go past 2038");

bool tdfrt_counter_is_invariant;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t tdfrt_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tdfrt__boot_ns(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

/* The kernel tests the counter at boot and watches it after, so its choice is the one to follow. */
static bool kernel_trusts_counter(void)
{
    char sources[128];
    tdfrt__read_text(CLOCK_SOURCES "current_clocksource", sources, sizeof sources);
#if defined(__x86_64__) || defined(__i386__)
    if (strcmp(sources, "tsc\n") == 0)
        return true;
    if (strcmp(sources, "kvm-clock\n") != 0)
        return false;
    /* A guest prefers its hypervisor's clock, but lists the counter only while that is stable. */
    tdfrt__read_text(CLOCK_SOURCES "available_clocksource", sources, sizeof sources);
    const unsigned power_management_leaf = 0x80000007;
    const unsigned invariant_tsc = 1U << 8;
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    return strstr(sources, "tsc ") && __get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) &&
           (edx & invariant_tsc);
#elif defined(__aarch64__)
    return strcmp(sources, "arch_sys_counter\n") == 0;
#else
    return false;
#endif
}

void tdfrt__choose_clock(bool counter_allowed)
{
    tdfrt_counter_is_invariant = counter_allowed && kernel_trusts_counter();
}

/* Takes the tightest of a few readings, since the thread may be preempted during one. */
Anchor tdfrt__read_anchor(void)
{
    Anchor best = {0};
    uint64_t least_spread = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = tdfrt_now();
        Anchor anchor = {0, read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_REALTIME)};
        uint64_t spread = tdfrt_now() - before;
        anchor.ticks = before + spread / 2;
        if (spread <= least_spread) {
            least_spread = spread;
            best = anchor;
        }
    }
    return best;
}
