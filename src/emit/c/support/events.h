/* When an event happened, and whether it is to be recorded. */
#ifndef TDFC_INLINE
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define TDFC_INLINE inline
#define TDFC_HERE tdfc_site(__FILE__, __func__, __LINE__)
enum EventStartTime { UNTIMED, TIMED };
typedef EventStartTime TdfcStart; /* an event named StartTime hides the other name */
#else
#define TDFC_INLINE static inline
#define TDFC_HERE ((TdfcSite){__FILE__, __func__, __LINE__})
#endif

#ifdef TDF_DISABLE_TRACING
#define tdfrt_now() ((uint64_t)0)
#else
#include <tdfrt.h>
#endif

typedef struct TdfcSite {
    const char *file;
    const char *function;
    uint32_t line;
} TdfcSite;

#ifdef __cplusplus
/* As a default argument, this finds the place of the call. */
inline TdfcSite tdfc_site(const char *file = __builtin_FILE(),
                          const char *function = __builtin_FUNCTION(),
                          uint32_t line = __builtin_LINE())
{
    TdfcSite site = {file, function, line};
    return site;
}
#endif

typedef struct TdfcTiming {
    uint64_t start; /* in ticks of tdfrt_now(); 0 if not set */
    uint64_t end;
    bool untimed; /* the caller gives the times */
    bool decided;
    bool passes;
} TdfcTiming;

/* Reads the clock for a time that is missing. An instant event has no threshold. */
TDFC_INLINE bool tdfc_decide(TdfcTiming *timing, bool timed, uint64_t threshold)
{
    if (!timing->start)
        timing->start = tdfrt_now();
    else if (timed && !timing->end)
        timing->end = tdfrt_now();
    return !timed || (timing->end >= timing->start && timing->end - timing->start >= threshold);
}

TDFC_INLINE bool tdfc_should_commit(TdfcTiming *timing, bool timed, uint64_t threshold)
{
    if (timing->untimed)
        return true;
    timing->decided = true;
    timing->passes = tdfc_decide(timing, timed, threshold);
    return timing->passes;
}

TDFC_INLINE bool tdfc_will_commit(TdfcTiming *timing, bool timed, uint64_t threshold)
{
    return timing->decided ? timing->passes : tdfc_decide(timing, timed, threshold);
}
#endif
