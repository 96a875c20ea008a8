/*
 * A step reads the text, holds it against one reference or none, and makes the edits of what it
 * finds, which agree with each other. Steps go round until none changes anything. Spelling comes
 * first, since it hides numbers, and then the longest reference, which knows the most.
 */
#include "check/mending.h"

#include "base/text.h"
#include "check/baseline.h"
#include "check/check.h"
#include "check/edits.h"

/* References that agree need three or four. */
enum { MOST_ROUNDS = 16 };

/* Another version of the module. Without one, a step only reads the text. */
typedef struct Version {
    const Module *module;
    bool is_newer;
} Version;

typedef ARRAY_OF(Version) VersionList;

typedef struct Step {
    Diagnostics left; /* that the baseline does not accept */
    size_t accepted;
    const Module *module;
} Step;

static Step examine(const Mender *mender, Source *source, Version version)
{
    Step step = {.left =
                     diagnostics_new(mender->diagnostics->arena, mender->diagnostics->reporter)};
    memcpy(step.left.severities, mender->diagnostics->severities, sizeof step.left.severities);
    step.left.severities[CHECK_STALE_BASELINE] = SEVERITY_OFF;
    step.left.severities[CHECK_BAD_BASELINE] = SEVERITY_OFF;
    ModuleList modules = {0};
    mender->read(source, &step.left, &modules);
    step.module = modules.count ? modules.items[0] : NULL;
    if (version.module && step.module) {
        step.left.found.count = 0;
        if (version.is_newer)
            check_prefix(step.module, version.module, &step.left);
        else
            check_release(version.module, step.module, mender->target, &step.left);
    }
    size_t all = step.left.found.count;
    if (mender->baseline && all)
        apply_baseline(mender->baseline, &(StringList){0}, &step.left);
    step.accepted = all > step.left.found.count ? all - step.left.found.count : 0;
    return step;
}

/* Returns whether it changed the text. */
static bool make_edits(const Mender *mender, const Step *step, Version version, Mended *mended)
{
    Arena *arena = mender->diagnostics->arena;
    size_t earlier = mended->findings.count;
    for (size_t i = 0; i < step->left.found.count; i++)
        if (step->left.found.items[i].edits.count)
            *ARRAY_ADD(arena, &mended->findings) = step->left.found.items[i];
    if (mended->findings.count == earlier)
        return false;
    Source *edited = apply_edits(mended->source, &step->left, arena);
    if (step->accepted && examine(mender, edited, version).accepted < step->accepted) {
        mended->findings.count = earlier;
        mended->obstacle = "that would renumber a tracepoint whose finding the baseline accepts";
        return false;
    }
    mended->source = edited;
    return true;
}

static int compare_versions(const void *left, const void *right)
{
    const Version *a = left;
    const Version *b = right;
    if (a->is_newer != b->is_newer)
        return COMPARE(b->is_newer, a->is_newer);
    return COMPARE(b->module->tracepoints.count, a->module->tracepoints.count);
}

static VersionList versions_of(const Mender *mender, const Module *module)
{
    VersionList versions = {0};
    for (size_t i = 0; module && i < mender->references.count; i++) {
        const Reference *reference = &mender->references.items[i];
        for (size_t j = 0; j < reference->modules.count; j++)
            if (same_text(reference->modules.items[j]->name.text, module->name.text))
                *ARRAY_ADD(mender->diagnostics->arena, &versions) =
                    (Version){reference->modules.items[j], reference->is_newer};
    }
    ARRAY_SORT(&versions, compare_versions);
    return versions;
}

static bool go_round(const Mender *mender, Mended *mended)
{
    Step step = examine(mender, mended->source, (Version){0});
    if (make_edits(mender, &step, (Version){0}, mended))
        return true;
    VersionList versions = versions_of(mender, step.module);
    bool changed = false;
    for (size_t i = 0; i < versions.count; i++) {
        step = examine(mender, mended->source, versions.items[i]);
        changed |= make_edits(mender, &step, versions.items[i], mended);
    }
    return changed;
}

Mended mend_source(const Mender *mender, Source *source)
{
    Mended mended = {.source = source};
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!go_round(mender, &mended))
            return mended;
    return (Mended){.source = source,
                    .obstacle = "the releases and branches contradict each other"};
}
