/* What a selection does to one tracepoint's switch, the same from inside and from outside. */
#ifndef FORMAT_SWITCHES_H
#define FORMAT_SWITCHES_H

#include "format/pool.h"
#include "format/selection.h"

enum { POINT_STARTS_ON = 1 << 0, POINT_AUXILIARY = 1 << 1 };

typedef struct Switch {
    bool on;
    uint64_t threshold; /* in ticks */
} Switch;

static inline Switch switch_for(const char *selection, const Subject *subject, unsigned flags,
                                uint64_t ticks_per_second)
{
    Selected selected = tdfrt__apply_selection(selection, subject, flags & POINT_STARTS_ON);
    double ticks = (double)selected.threshold_ns * ((double)ticks_per_second / 1e9);
    return (Switch){selected.on || (flags & POINT_AUXILIARY),
                    ticks < 0x1p63 ? (uint64_t)ticks : INT64_MAX};
}

/* An entry is recorded before anyone knows how long its call will take, so only a decoder can. */
static inline bool has_threshold_for_decoder(const char *selection, const Subject *subject)
{
    Selected selected = tdfrt__apply_selection(selection, subject, false);
    return selected.on && selected.threshold_ns &&
           tdfrt__apply_selection("all{entry,exit}", subject, false).on;
}

#define THRESHOLD_FOR_DECODER                                                                      \
    ": entries and exits are all recorded, whatever the threshold; give it to tdfc decode "        \
    "--select"

static inline Atomic64 *entry_thresholds(SwitchesEntry *entry)
{
    return (Atomic64 *)(void *)(entry + 1);
}

/* `thresholds` is how many it has. */
static inline unsigned char *entry_switches(SwitchesEntry *entry, uint32_t thresholds)
{
    return (unsigned char *)(entry_thresholds(entry) + thresholds);
}

#endif
