/*
 * Compares a module with an earlier release. The rule of fit gives the verdict, and this file finds
 * the cause of a misfit: old and new tracepoints are paired, the longest run of pairs that kept
 * their order is taken as unchanged, and what lies between those is the cause.
 *
 * The rule's first steps compare fingerprints. Where there are none to compare, as for OMR's traces
 * or a template that cannot be read, a release fits unless the pairing finds a cause.
 */
#include "base/text.h"
#include "check/check.h"
#include "check/releases/arrangement.h"
#include "check/releases/fit_view.h"
#include "check/releases/meaning.h"
#include "check/releases/pairing.h"
#include "model/signature.h"

typedef struct ReleaseComparison {
    const Module *module;
    Side old;
    Side new;
    FitModule old_view;
    FitModule new_view;
    Target target;
    bool events_as_text;     /* one side is a text catalog, and the other has events */
    bool has_cause;          /* even if its check is off */
    Arrangement arrangement; /* that mends the causes */
    FitObserver observer;
    Arena *arena;
    Diagnostics *diagnostics;
} ReleaseComparison;

static const char *counted(const ReleaseComparison *comparison, uint32_t count)
{
    return arena_format(comparison->arena, "%u tracepoint%s", count, count == 1 ? "" : "s");
}

/* 'NAME', or 'NAME' and 2 more. */
static const char *named_run(const ReleaseComparison *comparison, const Tracepoint *first,
                             uint32_t count)
{
    if (count == 1)
        return arena_format(comparison->arena, "'%s' is", first->name.text);
    return arena_format(comparison->arena, "'%s' and %u more are", first->name.text, count - 1);
}

/* Every cause passes through here. */
static Cause identify(ReleaseComparison *comparison, Diagnostic *found,
                      const Tracepoint *tracepoint, const char *detail)
{
    comparison->has_cause = true;
    found->subject =
        release_subject(comparison->diagnostics->arena, comparison->module, tracepoint, detail);
    return cause_of(comparison->diagnostics, found);
}

/* A text catalog has specifiers for an event's duration and call site, and none for a float. */
static const char *storage_in_text(const ReleaseComparison *comparison,
                                   const Tracepoint *tracepoint)
{
    Storage storage;
    record_storage(tracepoint, &storage);
    Buffer letters = {0};
    for (const char *letter = storage.letters; *letter; letter++) {
        if (*letter == 'S')
            buffer_add_string(&letters, "ss4");
        else
            buffer_add_char(&letters, (char)(*letter == 'T'   ? '8'
                                             : *letter == 'f' ? 'd'
                                                              : *letter));
    }
    return buffer_finish(&letters, comparison->arena);
}

static bool stores_the_same(const ReleaseComparison *comparison, const Tracepoint *before,
                            const Tracepoint *after)
{
    if (!comparison->events_as_text)
        return same_storage(before, after);
    return same_text(storage_in_text(comparison, before), storage_in_text(comparison, after));
}

/* The released line comes back as obsolete, and a live one that had its number goes to the end. */
static void supersede(ReleaseComparison *comparison, uint32_t old, uint32_t new, Cause cause)
{
    if (!cause)
        return;
    Arrangement *arrangement = &comparison->arrangement;
    arrangement->slots[old].line = new;
    arrangement->slots[old].restored_by = cause;
    if (is_live(&comparison->new.points[new]))
        arrangement->lines[new].appended_by = cause;
    else
        arrangement->lines[new].dropped_by = cause;
}

static void compare_arguments(ReleaseComparison *comparison, uint32_t old, uint32_t new)
{
    const Tracepoint *before = &comparison->old.points[old];
    const Tracepoint *after = &comparison->new.points[new];
    if (!has_known_arguments(before) || !has_known_arguments(after))
        return;
    if (stores_the_same(comparison, before, after)) {
        if (tdf__fit_meaning(&comparison->old_view, old, &comparison->new_view, new,
                             &comparison->observer) == FIT_NO_MEMORY)
            must_have(NULL);
        return;
    }
    /* No record has such a number, but a native trace's fingerprint covers it all the same. */
    bool stays_retired = !is_live(before) && !before->template.text && !is_live(after);
    if (stays_retired && comparison->target == TARGET_OMR)
        return;
    const char *advice = "restore it, mark it Obsolete, and add the new form at the end";
    if (comparison->module->flags & TDF_MODULE_EVENTS)
        advice = "restore it, and add the new form at the end as another event";
    else if (stays_retired)
        advice = "leave it without a template, since their fingerprint covers obsolete lines too";
    else if (!after->template.text)
        advice = "an obsolete tracepoint must keep its template";
    Diagnostic *found =
        diagnose(comparison->diagnostics, CHECK_ARGUMENTS_CHANGED, after->name.location,
                 "'%s' records (%s), but stored traces hold (%s); %s", after->name.text,
                 describe_arguments(comparison->arena, after),
                 describe_arguments(comparison->arena, before), advice);
    Storage storage;
    record_storage(after, &storage);
    add_note(found, before->name.location, "the released definition");
    supersede(comparison, old, new, identify(comparison, found, after, storage.letters));
}

static Cause report_inserted(ReleaseComparison *comparison, uint32_t first, uint32_t count,
                             uint32_t displaced)
{
    const Tracepoint *inserted = &comparison->new.points[first];
    const Tracepoint *shifted = &comparison->old.points[displaced];
    Diagnostic *found = diagnose(
        comparison->diagnostics, CHECK_TRACEPOINT_INSERTED, inserted->name.location,
        "%s inserted here, which shifts %s; move %s to the end",
        named_run(comparison, inserted, count),
        counted(comparison, comparison->old.count - displaced), count == 1 ? "it" : "them");
    return identify(comparison,
                    add_note(found, shifted->name.location,
                             arena_format(comparison->diagnostics->arena,
                                          "the first that is shifted is '%s'", shifted->name.text)),
                    inserted, counted(comparison, count));
}

static Cause report_removed(ReleaseComparison *comparison, uint32_t first, uint32_t count,
                            uint32_t next)
{
    const Side *new = &comparison->new;
    const Tracepoint *removed = &comparison->old.points[first];
    const Location *comment = commented_out(&comparison->arrangement, removed);
    Location location = comparison->module->name.location;
    if (comment)
        location = *comment;
    else if (new->count)
        location = new->points[next < new->count ? next : new->count - 1].name.location;

    uint32_t later = comparison->old.count - first - count;
    const char *effect =
        later ? arena_format(comparison->arena, "shifts %s", counted(comparison, later))
              : "frees a number that stored traces use";
    const char *advice = count == 1 ? "restore the line and mark it Obsolete"
                                    : "restore the lines and mark them Obsolete";
    if (comparison->module->flags & TDF_MODULE_EVENTS)
        advice = "restore what is missing";
    Diagnostic *found = diagnose(comparison->diagnostics, CHECK_TRACEPOINT_REMOVED, location,
                                 "%s %s, which %s; %s", named_run(comparison, removed, count),
                                 comment ? "commented out" : "removed", effect, advice);
    return identify(comparison, add_note(found, removed->name.location, "the released definition"),
                    removed, counted(comparison, count));
}

/* The next unpaired tracepoint from `number` on, or `end`. */
static uint32_t next_unpaired(const Side *side, uint32_t number, uint32_t end)
{
    while (number < end && side->partner[number] != UNPAIRED)
        number++;
    return number;
}

static uint32_t count_unpaired(const Side *side, uint32_t number, uint32_t end)
{
    uint32_t count = 0;
    for (; number < end; number++)
        count += side->partner[number] == UNPAIRED;
    return count;
}

/* Between two anchors, strangers on both sides are renames, and the surplus is the cause. */
static void explain_gap(ReleaseComparison *comparison, uint32_t old, uint32_t old_end, uint32_t new,
                        uint32_t new_end)
{
    Arrangement *arrangement = &comparison->arrangement;
    for (;; old++, new ++) {
        old = next_unpaired(&comparison->old, old, old_end);
        new = next_unpaired(&comparison->new, new, new_end);
        if (old == old_end || new == new_end)
            break;
        arrangement->slots[old] = (Slot){.line = new, .is_anchor = true};
        compare_arguments(comparison, old, new);
    }
    if (old < old_end) {
        uint32_t count = count_unpaired(&comparison->old, old, old_end);
        Cause cause = report_removed(comparison, old, count, new_end);
        for (; old < old_end; old = next_unpaired(&comparison->old, old + 1, old_end))
            arrangement->slots[old].restored_by = cause;
    } else if (new < new_end && old_end < comparison->old.count) {
        uint32_t count = count_unpaired(&comparison->new, new, new_end);
        Cause cause = report_inserted(comparison, new, count, old_end);
        for (; new < new_end; new = next_unpaired(&comparison->new, new + 1, new_end))
            arrangement->lines[new].appended_by = cause;
    }
}

/* Reports a block that moved as one. Returns the old number after it. */
static uint32_t report_moved(ReleaseComparison *comparison, uint32_t first)
{
    const Side *old = &comparison->old;
    uint32_t count = 1;
    while (first + count < old->count && old->partner[first + count] == old->partner[first] + count)
        count++;
    const Tracepoint *moved = &comparison->new.points[old->partner[first]];
    Diagnostic *found =
        diagnose(comparison->diagnostics, CHECK_TRACEPOINT_MOVED, moved->name.location,
                 "%s moved from number %u to %u; restore the released order",
                 named_run(comparison, moved, count), first, moved->number);
    add_note(found, old->points[first].name.location, "the released place");
    Cause cause = identify(comparison, found, moved, counted(comparison, count));
    for (uint32_t i = first; i < first + count; i++)
        comparison->arrangement.slots[i].moved_by = cause;
    comparison->arrangement.other_moves = cause;
    return first + count;
}

static void explain(ReleaseComparison *comparison, const bool *anchored)
{
    const Side *old = &comparison->old;
    uint32_t old_gap = 0;
    uint32_t new_gap = 0;
    uint32_t reported_until = 0;
    for (uint32_t i = 0; i < old->count; i++) {
        uint32_t partner = old->partner[i];
        if (partner == UNPAIRED)
            continue;
        comparison->arrangement.slots[i].line = partner;
        comparison->arrangement.slots[i].is_anchor = anchored[i];
        if (anchored[i]) {
            explain_gap(comparison, old_gap, i, new_gap, partner);
            old_gap = i + 1;
            new_gap = partner + 1;
        } else if (partner != i && i >= reported_until) {
            reported_until = report_moved(comparison, i);
        }
        compare_arguments(comparison, i, partner);
    }
    explain_gap(comparison, old_gap, old->count, new_gap, comparison->new.count);
}

/* For a misfit in which the pairing sees only renames. */
static void explain_in_place(ReleaseComparison *comparison, FitResult fit)
{
    const Side *old = &comparison->old;
    const Side *new = &comparison->new;
    if (fit.verdict == FIT_TOO_FEW) {
        report_removed(comparison, new->count, old->count - new->count, new->count);
    } else if (fit.verdict == FIT_OTHER_STORAGE) {
        for (uint32_t i = 0; i < old->count; i++)
            compare_arguments(comparison, i, i);
    } else {
        const Tracepoint *moved = &new->points[fit.moved_to];
        Diagnostic *found = diagnose(
            comparison->diagnostics, CHECK_TRACEPOINT_MOVED, moved->name.location,
            "'%s' was number %u, so to stored traces it has moved to %u; give it another name%s",
            moved->name.text, fit.moved_from, fit.moved_to,
            fit.moved_to >= old->count && !(comparison->module->flags & TDF_MODULE_EVENTS)
                ? ", or mark the tracepoint at its released place Obsolete"
                : "");
        add_note(found, old->points[fit.moved_from].name.location, "the released place");
        uint32_t taken = fit.moved_to < old->count ? fit.moved_to : fit.moved_from;
        supersede(comparison, taken, taken,
                  identify(comparison, found, moved, counted(comparison, 1)));
    }
}

static void find_causes(ReleaseComparison *comparison)
{
    explain(comparison, pair_sides(comparison->old, comparison->new, comparison->arena));
}

static bool has_known_fingerprint(const Side *side, uint32_t count)
{
    for (uint32_t i = 0; i < count && i < side->count; i++)
        if (!has_known_arguments(&side->points[i]))
            return false;
    return true;
}

static void compare_by_rule(ReleaseComparison *comparison)
{
    FitRecorded recorded = tdf__fit_release(&comparison->old_view);
    FitResult fit = tdf__fit(&recorded, &comparison->new_view, &comparison->observer);
    if (fit.verdict == FIT_NO_MEMORY)
        must_have(NULL);
    if (fit.verdict == FIT_YES || fit.verdict == FIT_OTHER_MEANING)
        return;
    find_causes(comparison);
    if (!comparison->has_cause)
        explain_in_place(comparison, fit);
}

void check_release(const Module *old, const Module *new, Target target, Diagnostics *diagnostics)
{
    if (old->numbering_in_doubt || new->numbering_in_doubt)
        return;
    Arena scratch = {0};
    MeaningReport report = {old, new, diagnostics};
    unsigned flags = old->flags | new->flags;
    ReleaseComparison comparison = {
        .module = new,
        .old = side_of(old, &scratch),
        .new = side_of(new, &scratch),
        .old_view = fit_view(old),
        .new_view = fit_view(new),
        .target = target,
        .events_as_text = (flags & TDF_MODULE_EVENTS) && (flags & TDF_MODULE_FROM_TEXT),
        .observer = meaning_observer(&report),
        .arena = &scratch,
        .diagnostics = diagnostics,
        .arrangement = arrangement_new(new, old, &scratch),
    };
    if (target == TARGET_NATIVE && !comparison.events_as_text &&
        has_known_fingerprint(&comparison.old, comparison.old.count) &&
        has_known_fingerprint(&comparison.new, comparison.old.count))
        compare_by_rule(&comparison);
    else
        find_causes(&comparison);
    if (comparison.has_cause)
        add_arranging_edits(&comparison.arrangement, diagnostics);
    arena_free(&scratch);
}
