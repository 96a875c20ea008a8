/* The clock of the records, and the anchors by which a decoder turns it into wall time. */
#include "runtime/recorder.h"

#include <time.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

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

static bool has_invariant_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
    const unsigned power_management_leaf = 0x80000007;
    const unsigned invariant_tsc = 1U << 8;
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    return __get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) && (edx & invariant_tsc);
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

void tdfrt__choose_clock(bool counter_allowed)
{
    tdfrt_counter_is_invariant = counter_allowed && has_invariant_counter();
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

void tdfrt__renew_anchor(Session *session)
{
    if (__atomic_test_and_set(&session->anchoring, __ATOMIC_ACQUIRE))
        return;
    TraceHeader *header = session->header;
    uint32_t spare = !header->latest_index;
    header->latest[spare] = tdfrt__read_anchor();
    __atomic_store_n(&header->latest_index, spare, __ATOMIC_RELEASE);
    __atomic_clear(&session->anchoring, __ATOMIC_RELEASE);
}
