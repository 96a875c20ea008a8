/*
 * Holds a release branch against a newer one, which alone hands out numbers. Each tracepoint of the
 * branch is paired with the newer one's, and must have that number. Lines that are off by the same
 * amount are one finding, and its edits fill the numbers between with obsolete placeholders.
 */
#include "base/bounds.h"
#include "check/check.h"
#include "check/releases/arrangement.h"
#include "model/signature.h"

typedef struct Prefix {
    Side branch;
    Side newer;
    Arrangement arrangement;
    Diagnostics *diagnostics;
} Prefix;

static Diagnostic *identify(const Prefix *prefix, Diagnostic *found, const Tracepoint *tracepoint)
{
    found->subject = arena_format(prefix->diagnostics->arena, "%.*s:%s", MAX_NAME_LENGTH,
                                  prefix->arrangement.module->name.text, tracepoint->name.text);
    return found;
}

static void report_unknown(const Prefix *prefix, const Tracepoint *own)
{
    Diagnostic *found = diagnose(prefix->diagnostics, CHECK_BACKPORT_UNKNOWN, own->name.location,
                                 "the newer branch has no '%s'; add it there first, and give it "
                                 "that number here",
                                 own->name.text);
    identify(prefix, found, own);
    if (own->number < prefix->newer.count)
        add_note(found, prefix->newer.points[own->number].name.location,
                 "this has its number there");
}

static void compare_arguments(const Prefix *prefix, const Tracepoint *own, const Tracepoint *newer)
{
    if (!has_known_arguments(own) || !has_known_arguments(newer) || same_storage(own, newer))
        return;
    Arena *arena = prefix->arrangement.arena;
    Diagnostic *found =
        diagnose(prefix->diagnostics, CHECK_BACKPORT_ARGUMENTS, own->name.location,
                 "'%s' records (%s), but in the newer branch it records (%s); make them agree",
                 own->name.text, describe_arguments(arena, own), describe_arguments(arena, newer));
    add_note(identify(prefix, found, own), newer->name.location, "the newer definition");
}

static Cause report_misnumbered(const Prefix *prefix, const Tracepoint *own,
                                const Tracepoint *newer)
{
    bool follows_gap = newer->number > 0 && prefix->newer.partner[newer->number - 1] == UNPAIRED;
    const char *advice = "move it there";
    if (follows_gap)
        advice = prefix->arrangement.module->flags & TDF_MODULE_EVENTS
                     ? "add the events before it too"
                     : "hold the numbers before it with Obsolete placeholders";
    Diagnostic *found =
        diagnose(prefix->diagnostics, CHECK_BACKPORT_MISNUMBERED, own->name.location,
                 "'%s' is number %u, but %u in the newer branch; %s", own->name.text, own->number,
                 newer->number, advice);
    add_note(identify(prefix, found, own), newer->name.location, "the newer definition");
    return cause_of(prefix->diagnostics, found);
}

/* Returns the first finding about a number. */
static Cause compare_lines(Prefix *prefix, BranchPairing pairing)
{
    Arrangement *arrangement = &prefix->arrangement;
    Cause first = 0;
    Cause cause = 0;
    int64_t shift = 0;
    for (uint32_t i = 0; i < prefix->branch.count; i++) {
        const Tracepoint *own = &prefix->branch.points[i];
        uint32_t number = prefix->branch.partner[i];
        if (number == UNPAIRED) {
            if (pairing.displaced_by[i] != UNPAIRED)
                continue;
            report_unknown(prefix, own);
            /* It may have been released, so it keeps a number that no other line needs. */
            if (!first && i < prefix->newer.count && prefix->newer.partner[i] == UNPAIRED)
                arrangement->slots[i] = (Slot){.line = i, .is_anchor = true};
            continue;
        }
        const Tracepoint *newer = &prefix->newer.points[number];
        compare_arguments(prefix, own, newer);
        if ((int64_t)number - i != shift)
            cause = number == i ? 0 : report_misnumbered(prefix, own, newer);
        shift = (int64_t)number - i;
        first = first ? first : cause;
        arrangement->slots[number] =
            (Slot){.line = i, .is_anchor = pairing.anchored[number], .moved_by = cause};
    }
    return first;
}

static void make_room(Prefix *prefix, BranchPairing pairing, Cause first)
{
    Arrangement *arrangement = &prefix->arrangement;
    arrangement->other_moves = first;
    Cause next = 0; /* of the nearest later line */
    for (uint32_t i = prefix->newer.count; i-- > 0;) {
        Slot *slot = &arrangement->slots[i];
        if (slot->line == UNPAIRED)
            slot->restored_by = next;
        else
            next = slot->moved_by ? slot->moved_by : first;
    }
    for (uint32_t i = 0; i < prefix->branch.count; i++) {
        uint32_t backport = pairing.displaced_by[i];
        bool keeps_number = i < prefix->newer.count && arrangement->slots[i].line == i;
        if (backport != UNPAIRED) {
            Cause cause = arrangement->slots[prefix->branch.partner[backport]].moved_by;
            arrangement->lines[i].dropped_by = cause ? cause : first;
        } else if (prefix->branch.partner[i] == UNPAIRED && !keeps_number) {
            arrangement->lines[i].appended_by = first;
        }
    }
}

void check_prefix(const Module *branch, const Module *newer, Diagnostics *diagnostics)
{
    if (branch->numbering_in_doubt || newer->numbering_in_doubt)
        return;
    Arena scratch = {0};
    Prefix prefix = {side_of(branch, &scratch), side_of(newer, &scratch),
                     arrangement_new(branch, newer, &scratch), diagnostics};
    BranchPairing pairing = pair_with_newer(prefix.newer, prefix.branch, &scratch);
    Cause first = compare_lines(&prefix, pairing);
    if (first) {
        make_room(&prefix, pairing, first);
        add_arranging_edits(&prefix.arrangement, diagnostics);
    }
    arena_free(&scratch);
}
