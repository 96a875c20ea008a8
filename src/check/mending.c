/*
 * A step reads the text, holds it against one reference or none, and makes the edits of what it
 * finds, which agree with each other. Steps go round until none changes anything. Spelling comes
 * first, since it hides numbers, and then the longest reference, which knows the most.
 */
#include "check/mending.h"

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
    step.accepted = mender->baseline ? drop_accepted(mender->baseline, &step.left) : 0;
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

static void add_versions(Map *versions, const Reference *reference)
{
    for (size_t i = 0; i < reference->modules.count; i++) {
        const Module *module = reference->modules.items[i];
        void **slot = map_slot(versions, module->name.text, strlen(module->name.text));
        VersionList *list = *slot = *slot ? *slot : ARENA_NEW(versions->arena, VersionList, 1);
        *ARRAY_ADD(versions->arena, list) = (Version){module, reference->is_newer};
    }
}

Mender mender_new(const Diagnostics *diagnostics, Target target, ReferenceList references,
                  Source *baseline, TdfReader *read)
{
    Mender mender = {diagnostics, target, {.arena = diagnostics->arena}, NULL, read};
    for (size_t i = 0; i < references.count; i++)
        add_versions(&mender.versions, &references.items[i]);
    /* Its malformed lines are reported with the findings that are left. */
    Diagnostics unreported = diagnostics_new(diagnostics->arena, diagnostics->reporter);
    mender.baseline = baseline ? read_baseline(baseline, &unreported) : NULL;
    return mender;
}

static VersionList versions_of(const Mender *mender, const Module *module)
{
    VersionList *versions = module ? map_get(&mender->versions, module->name.text) : NULL;
    if (!versions)
        return (VersionList){0};
    ARRAY_SORT(versions, compare_versions);
    return *versions;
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
