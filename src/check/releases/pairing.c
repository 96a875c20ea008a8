/*
 * Tracepoints are paired by the strongest evidence first: the same number with the same name or a
 * plain rename, then the same name anywhere, then a template that only one old tracepoint has. The
 * anchors are the longest run of pairs that kept their order.
 */
#include "check/releases/pairing.h"

#include "base/map.h"
#include "base/text.h"
#include "format/fit.h"
#include "model/signature.h"

typedef struct Pairing {
    Side old;
    Side new;
    uint32_t pairs;
    Arena *arena;
    Map old_names; /* filled on first use, which few releases get to */
} Pairing;

Side side_of(const Module *module, Arena *arena)
{
    Side side = {module->tracepoints.items, (uint32_t)module->tracepoints.count, NULL};
    side.partner = ARENA_NEW(arena, uint32_t, side.count);
    memset(side.partner, 0xFF, side.count * sizeof *side.partner);
    return side;
}

static void pair(Pairing *pairing, uint32_t old, uint32_t new)
{
    pairing->old.partner[old] = new;
    pairing->new.partner[new] = old;
    pairing->pairs++;
}

static bool is_old_name(Pairing *pairing, const char *name)
{
    if (!pairing->old_names.count)
        for (uint32_t i = 0; i < pairing->old.count; i++)
            map_add(&pairing->old_names, pairing->old.points[i].name.text, pairing);
    return map_get(&pairing->old_names, name) != NULL;
}

/* Its old name may have gone to a successor, which would otherwise look like a move. */
static bool is_renamed(Pairing *pairing, uint32_t number)
{
    const Tracepoint *before = &pairing->old.points[number];
    const Tracepoint *after = &pairing->new.points[number];
    bool is_last = number + 1 == pairing->old.count;
    if (!(is_last || pairing->old.partner[number + 1] == number + 1) ||
        !same_storage(before, after))
        return false;
    bool has_next = number + 1 < pairing->new.count;
    bool pushed_down = has_next && same_text(after[1].name.text, before->name.text) &&
                       same_storage(before, &after[1]);
    bool same_template =
        before->template.text && same_text(before->template.text, after->template.text);
    return (!is_live(after) || (same_template && !pushed_down)) &&
           !is_old_name(pairing, after->name.text);
}

static void pair_in_place(Pairing *pairing)
{
    const Side *old = &pairing->old;
    const Side *new = &pairing->new;
    for (uint32_t i = old->count < new->count ? old->count : new->count; i-- > 0;)
        if (same_text(old->points[i].name.text, new->points[i].name.text) || is_renamed(pairing, i))
            pair(pairing, i, i);
}

typedef const char *KeyOf(const Tracepoint *tracepoint, Arena *arena);

static const char *name_of(const Tracepoint *tracepoint, Arena *arena)
{
    (void)arena;
    return tracepoint->name.text;
}

/* Tells an obsolete tracepoint from the successor that has its name. */
static const char *name_and_storage_of(const Tracepoint *tracepoint, Arena *arena)
{
    Storage storage;
    record_storage(tracepoint, &storage);
    return arena_format(arena, "%s %s", tracepoint->name.text, storage.letters);
}

static const char *name_and_template_of(const Tracepoint *tracepoint, Arena *arena)
{
    const char *template = tracepoint->template.text;
    return template ? arena_format(arena, "%s %s", tracepoint->name.text, template) : NULL;
}

static const char *template_of(const Tracepoint *tracepoint, Arena *arena)
{
    (void)arena;
    return tracepoint->kind == TDF_KIND_ASSERT ? NULL : tracepoint->template.text;
}

/* Pairs leftovers with equal keys, in order. With `unique`, a key must be one of a kind. */
static void pair_by(Pairing *pairing, KeyOf *key_of, bool unique)
{
    const Side *old = &pairing->old;
    const Side *new = &pairing->new;
    Map first = {.arena = pairing->arena};
    map_reserve(&first, old->count - pairing->pairs);
    const Tracepoint **next = ARENA_NEW(pairing->arena, const Tracepoint *, old->count);
    for (uint32_t i = old->count; i-- > 0;) {
        const char *key =
            old->partner[i] == UNPAIRED ? key_of(&old->points[i], pairing->arena) : NULL;
        if (!key)
            continue;
        void **slot = map_slot(&first, key, strlen(key));
        next[i] = *slot;
        *slot = (void *)&old->points[i];
    }
    for (uint32_t i = 0; i < new->count; i++) {
        const char *key =
            new->partner[i] == UNPAIRED ? key_of(&new->points[i], pairing->arena) : NULL;
        const Tracepoint *match = key ? map_get(&first, key) : NULL;
        if (!match || old->partner[match->number] != UNPAIRED || (unique && next[match->number]))
            continue;
        pair(pairing, match->number, i);
        if (next[match->number])
            *map_slot(&first, key, strlen(key)) = (void *)next[match->number];
    }
}

static void pair_by_name(Pairing *pairing)
{
    pair_by(pairing, name_and_template_of, false);
    pair_by(pairing, name_and_storage_of, false);
    pair_by(pairing, name_of, false);
}

/* Marks the old tracepoints of the longest run of pairs whose order has not changed. */
static bool *find_anchors(const Pairing *pairing)
{
    const Side *old = &pairing->old;
    uint32_t *ends = ARENA_NEW(pairing->arena, uint32_t, old->count); /* by length of run */
    uint32_t *before = ARENA_NEW(pairing->arena, uint32_t, old->count);
    uint32_t longest = 0;
    for (uint32_t i = 0; i < old->count; i++) {
        if (old->partner[i] == UNPAIRED)
            continue;
        uint32_t low = 0;
        for (uint32_t high = longest; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (old->partner[ends[middle]] < old->partner[i])
                low = middle + 1;
            else
                high = middle;
        }
        before[i] = low ? ends[low - 1] : UNPAIRED;
        ends[low] = i;
        longest += low == longest;
    }
    bool *anchored = ARENA_NEW(pairing->arena, bool, old->count);
    for (uint32_t i = longest ? ends[longest - 1] : UNPAIRED; i != UNPAIRED; i = before[i])
        anchored[i] = true;
    return anchored;
}

const bool *pair_sides(Side old, Side new, Arena *arena)
{
    Pairing pairing = {.old = old, .new = new, .arena = arena, .old_names = {.arena = arena}};
    pair_in_place(&pairing);
    pair_by_name(&pairing);
    pair_by(&pairing, template_of, true);
    return find_anchors(&pairing);
}

/* The newer branch may have renamed it, or retired it under another name. */
static bool is_in_place_on_branch(Pairing *pairing, uint32_t number)
{
    const Tracepoint *newer = &pairing->old.points[number];
    const Tracepoint *own = &pairing->new.points[number];
    if (!same_storage(newer, own))
        return false;
    if (same_text(newer->name.text, own->name.text))
        return true;
    bool same_words = own->template.text && same_text(newer->template.text, own->template.text) &&
                      same_text(newer->condition.text, own->condition.text);
    if (is_old_name(pairing, own->name.text))
        return same_words && !is_live(newer) && *own->template.text && own->kind != TDF_KIND_ASSERT;
    return same_words || !is_live(own) || tdf__fit_is_respelt(own->name.text, newer->name.text);
}

/* A backport takes over from the obsolete line that has held its number. */
static void displace_placeholders(Pairing *pairing, uint32_t *displaced_by)
{
    const Side *branch = &pairing->new;
    Map placeholders = {.arena = pairing->arena};
    for (uint32_t i = 0; i < branch->count; i++)
        if (branch->partner[i] != UNPAIRED && !is_live(&branch->points[i]))
            map_add(&placeholders, name_and_storage_of(&branch->points[i], pairing->arena),
                    &branch->points[i]);
    for (uint32_t i = 0; i < branch->count; i++) {
        if (branch->partner[i] != UNPAIRED || !is_live(&branch->points[i]))
            continue;
        const Tracepoint *held =
            map_get(&placeholders, name_and_storage_of(&branch->points[i], pairing->arena));
        if (!held || branch->partner[held->number] == UNPAIRED)
            continue;
        pair(pairing, branch->partner[held->number], i);
        branch->partner[held->number] = UNPAIRED;
        displaced_by[held->number] = i;
    }
}

BranchPairing pair_with_newer(Side newer, Side branch, Arena *arena)
{
    Pairing pairing = {.old = newer, .new = branch, .arena = arena, .old_names = {.arena = arena}};
    for (uint32_t i = 0; i < newer.count && i < branch.count; i++)
        if (is_in_place_on_branch(&pairing, i))
            pair(&pairing, i, i);
    pair_by_name(&pairing);
    uint32_t *displaced_by = ARENA_NEW(arena, uint32_t, branch.count);
    memset(displaced_by, 0xFF, branch.count * sizeof *displaced_by);
    displace_placeholders(&pairing, displaced_by);
    return (BranchPairing){find_anchors(&pairing), displaced_by};
}
