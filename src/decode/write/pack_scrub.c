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

/* Counts the fields that go, and the secrets that stay. Returns whether any is to go now. */
static bool choose_fields(Scrubber *scrubber, const BoundRecord *bound, const FieldSet *secrets,
                          bool redacts, FieldSet *unwanted)
{
    const Point *point = bound->point;
    Tally *tally = tally_of(scrubber, point);
    bool any = false;
    for (uint32_t i = 0; i < point->plan->field_count; i++) {
        bool is_secret = secrets && field_set_has(secrets, i);
        bool is_string = is_string_type(tdf_field_type(tdf_tracepoint_field(point->tracepoint, i)));
        bool goes = (is_secret && !scrubber->keeps_secrets) || (redacts && is_string);
        if (goes)
            field_set_add(unwanted, i);
        any |= goes;
        if (goes || is_removed(bound->values, i))
            tally->removed[i]++;
        else
            tally->kept[i] += is_secret;
    }
    return any;
}

static bool loses_all_bytes(const Scrubber *scrubber, const BoundRecord *bound, bool has_secrets,
                            bool redacts)
{
    if (redacts && (!bound->point->plan || bound->problem))
        return true;
    return !scrubber->keeps_secrets && is_unexplained(bound, has_secrets);
}

Record scrub(Scrubber *scrubber, const BoundRecord *bound, const FieldSet *secrets, bool redacts)
{
    const Record *record = bound->record;
    if (values_size(record) == 0) {
        secrets = NULL;
        redacts = false;
    }
    if (is_emptied(record) ||
        (values_size(record) && loses_all_bytes(scrubber, bound, secrets, redacts))) {
        tally_of(scrubber, bound->point)->emptied++;
        return without_bytes(record);
    }
    FieldSet unwanted = {0};
    if (bound->point->plan && (secrets || redacts || has_removals(record)) &&
        choose_fields(scrubber, bound, secrets, redacts, &unwanted))
        return without_fields(record, bound->values, unwanted, &scrubber->room);
    return scrubber->lists_removals ? with_all_values(record, &scrubber->room) : *record;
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
