/* Puts the changes of meaning that the rule of fit finds into words. */
#ifndef CHECK_RELEASES_MEANING_H
#define CHECK_RELEASES_MEANING_H

#include "base/diagnostics.h"
#include "format/fit.h"
#include "model/model.h"

typedef struct MeaningReport {
    const Module *old;
    const Module *new;
    Diagnostics *diagnostics;
} MeaningReport;

/* What identifies a finding about a released tracepoint in a baseline. */
const char *release_subject(Arena *arena, const Module *module, const Tracepoint *tracepoint,
                            const char *detail);

/* An observer that makes a finding of each change. The report must outlive it. */
FitObserver meaning_observer(const MeaningReport *report);

#endif
