#include "decode/write/pack_scrub.h"

#include "base/text.h"

#include <inttypes.h>

/* What a point's records lack in the pack, also through an earlier pack, or hold on request. */
typedef struct Tally {
    const Point *point;
    uint64_t emptied;
    uint64_t *removed; /* by field */
    uint64_t *kept;
} Tally;

static Tally *tally_of(Scrubber *scrubber, const Point *point)
{
    while (point->index >= scrubber->tallies.count)
        *ARRAY_ADD(scrubber->arena, &scrubber->tallies) = NULL;
    Tally **tally = &scrubber->tallies.items[point->index];
    if (!*tally) {
        size_t fields = point->plan ? point->plan->field_count : 0;
        *tally = ARENA_NEW(scrubber->arena, Tally, 1);
        **tally = (Tally){point, 0, ARENA_NEW(scrubber->arena, uint64_t, fields),
                          ARENA_NEW(scrubber->arena, uint64_t, fields)};
    }
    return *tally;
}

/* What looks like application trace may be the strings of a module whose catalog is missing. */
static bool is_unexplained(const BoundRecord *bound, bool has_unwanted)
{
    if (bound->point->built_in == BUILT_IN_APPLICATION)
        return is_identifier(bound->point->module->name);
    return bound->problem == PROBLEM_TEMPLATE ? has_unwanted : bound->problem != PROBLEM_NONE;
}

static void count_fields(Scrubber *scrubber, const BoundRecord *bound, const FieldSet *unwanted)
{
    Tally *tally = tally_of(scrubber, bound->point);
    for (uint32_t i = 0; i < bound->point->plan->field_count; i++) {
        if (is_removed(bound->values, i))
            tally->removed[i]++;
        else if (unwanted && field_set_has(unwanted, i))
            (scrubber->keeps_secrets ? tally->kept : tally->removed)[i]++;
    }
}

Record scrub(Scrubber *scrubber, const BoundRecord *bound, const FieldSet *unwanted)
{
    const Record *record = bound->record;
    bool removes = !scrubber->keeps_secrets;
    bool has_values = values_size(record) > 0;
    if (is_emptied(record) || (removes && has_values && is_unexplained(bound, unwanted))) {
        tally_of(scrubber, bound->point)->emptied++;
        return without_bytes(record);
    }
    if (!has_values)
        unwanted = NULL;
    if (bound->point->plan && (unwanted || has_removals(record)))
        count_fields(scrubber, bound, unwanted);
    if (!removes)
        return *record;
    return unwanted ? without_fields(record, bound->values, *unwanted, &scrubber->room)
                    : with_all_values(record, &scrubber->room);
}

static void add_phrase(Arena *arena, StringList *phrases, const Point *point, const char *verb,
                       const char *what, uint64_t count)
{
    if (count == 0)
        return;
    Buffer phrase = {0};
    buffer_format(&phrase, "%s %s in %" PRIu64 " record%s of %s.%u", verb, what, count,
                  count == 1 ? "" : "s", point->module->name, point->number);
    if (point->name)
        buffer_format(&phrase, " %s", point->name);
    *ARRAY_ADD(arena, phrases) = buffer_finish(&phrase, arena);
}

StringList scrubbed_phrases(const Scrubber *scrubber, const Trace *trace)
{
    Arena *arena = scrubber->arena;
    StringList phrases = {0};
    for (size_t t = 0; t < scrubber->tallies.count; t++) {
        const Tally *tally = scrubber->tallies.items[t];
        if (!tally || tally->point->module->trace != trace)
            continue;
        const Point *point = tally->point;
        for (uint32_t i = 0; point->plan && i < point->plan->field_count; i++) {
            const char *name = tdf_field_name(tdf_tracepoint_field(point->tracepoint, i));
            name = arena_format(arena, "'%s'", name);
            add_phrase(arena, &phrases, point, "removed", name, tally->removed[i]);
            add_phrase(arena, &phrases, point, "kept the secret", name, tally->kept[i]);
        }
        add_phrase(arena, &phrases, point, "removed", "the bytes that no catalog explains",
                   tally->emptied);
    }
    return phrases;
}
