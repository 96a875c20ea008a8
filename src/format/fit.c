/*
 * A reader fits what was recorded if it passes these steps, in order.
 *
 * 1. Count: it has every recorded number.
 * 2. Storage: its fingerprint over those numbers is the recorded one.
 * 3. Names: tracepoints that store the same could change places unseen by step 2. So a recorded
 *    name that has left its number must not turn up at another recorded number. It may pass to an
 *    appended tracepoint if that is plainly a successor: the old number is marked obsolete, or the
 *    appended one stores something else. A name that is simply gone was renamed.
 * 4. Meaning: no named field is at another place, no constant has another value, and no unit or
 *    meaning has become another. A number that seems to have passed to an unrelated tracepoint
 *    is pointed out.
 *
 * Steps 1 to 3 use only what a native trace stores, even if more is known, so that a release and
 * its traces get the same verdict. Step 4 needs the recorded definitions.
 */
#include "format/fit.h"

#include "base/text.h"
#include "format/name_hash.h"

#include <stdlib.h>

#define NOWHERE UINT32_MAX

/* A hash table from digests to indexes, with room fixed in advance. The first of a key stays. */
typedef struct IndexSlot {
    uint64_t key;
    uint32_t successor; /* the index plus one, or 0 if the slot is free */
} IndexSlot;

typedef struct Index {
    IndexSlot *slots; /* NULL if memory ran out */
    size_t mask;
} Index;

static Index index_new(uint32_t room)
{
    size_t capacity = 2;
    while (capacity / 2 < room && capacity <= SIZE_MAX / 2)
        capacity *= 2;
    return (Index){calloc(capacity, sizeof(IndexSlot)), capacity - 1};
}

static IndexSlot *index_slot(const Index *index, uint64_t key)
{
    size_t at = (size_t)key & index->mask;
    while (index->slots[at].successor && index->slots[at].key != key)
        at = (at + 1) & index->mask;
    return &index->slots[at];
}

static void index_add(Index *index, uint64_t key, uint32_t value)
{
    IndexSlot *slot = index_slot(index, key);
    if (!slot->successor)
        *slot = (IndexSlot){key, value + 1};
}

/* NOWHERE if the key is absent. */
static uint32_t index_find(const Index *index, uint64_t key)
{
    return index_slot(index, key)->successor - 1;
}

static uint64_t add_name(uint64_t digest, const char *name)
{
    for (; *name; name++)
        digest = fit_digest(digest, (uint8_t)*name);
    return digest;
}

uint64_t tdf__fit_add_words(uint64_t digest, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((is_word_char(text[i]) && text[i] != '_') || (uint8_t)text[i] >= 0x80)
            digest = fit_digest(digest, (uint8_t)to_lower(text[i]));
    return digest;
}

/* Step 3 */

static uint32_t hash_at(const FitModule *module, uint32_t number)
{
    return name_hash(module->name(module->source, number));
}

static uint32_t recorded_hash(const FitRecorded *recorded, uint32_t number)
{
    return recorded->definitions ? hash_at(recorded->definitions, number)
                                 : recorded->name_hashes[number];
}

/* Equal names have equal hashes, and are quicker to compare than to hash. */
static bool keeps_name(const FitRecorded *recorded, const FitModule *reader, uint32_t number)
{
    const FitModule *release = recorded->definitions;
    const char *name = reader->name(reader->source, number);
    return (release && same_text(name, release->name(release->source, number))) ||
           name_hash(name) == recorded_hash(recorded, number);
}

static uint64_t key_within(uint32_t hash)
{
    return fit_digest(0, hash);
}

static uint64_t key_appended(uint32_t hash, uint64_t storage)
{
    return fit_digest(key_within(hash), storage);
}

static FitResult compare_names(const FitRecorded *recorded, const FitModule *reader)
{
    FitResult result = {FIT_YES, 0, NOWHERE, NOWHERE};
    uint32_t first = 0;
    while (first < recorded->count && keeps_name(recorded, reader, first))
        first++;
    if (first == recorded->count)
        return result;

    /* The names that stand where they were not recorded. */
    Index arrivals = index_new(reader->count - first);
    if (!arrivals.slots)
        return (FitResult){.verdict = FIT_NO_MEMORY};
    for (uint32_t i = first; i < reader->count; i++) {
        if (i >= recorded->count) {
            index_add(&arrivals,
                      key_appended(hash_at(reader, i), reader->storage(reader->source, i)), i);
        } else if (!keeps_name(recorded, reader, i)) {
            index_add(&arrivals, key_within(hash_at(reader, i)), i);
            result.renamed++;
        }
    }
    for (uint32_t i = first; i < recorded->count && result.verdict == FIT_YES; i++) {
        if (keeps_name(recorded, reader, i))
            continue;
        uint32_t hash = recorded_hash(recorded, i);
        uint32_t found = index_find(&arrivals, key_within(hash));
        /* After step 2, the reader's storage at this number is the recorded one. */
        if (found == NOWHERE && reader->use(reader->source, i) != FIT_USE_OBSOLETE)
            found = index_find(&arrivals, key_appended(hash, reader->storage(reader->source, i)));
        if (found != NOWHERE)
            result = (FitResult){FIT_NAME_MOVED, result.renamed, i, found};
    }
    free(arrivals.slots);
    return result;
}

/* Step 4: whether a number is still the same tracepoint's */

/* Whether so many insertions, deletions, replacements or swaps of letters make `a` into `b`. */
static bool within_slips(const char *a, const char *b, unsigned slips)
{
    for (; *a && to_lower(*a) == to_lower(*b); b++)
        a++;
    if (!*a && !*b)
        return true;
    /* Step1 and Step2 are both spelt right. */
    if (!slips || is_digit(*a) || is_digit(*b))
        return false;
    bool swapped = *a && *b && to_lower(a[0]) == to_lower(b[1]) && to_lower(a[1]) == to_lower(b[0]);
    return (swapped && within_slips(a + 2, b + 2, slips - 1)) ||
           (*a && within_slips(a + 1, b, slips - 1)) || (*b && within_slips(a, b + 1, slips - 1)) ||
           (*a && *b && within_slips(a + 1, b + 1, slips - 1));
}

/* The length of the word that differs sets the allowance, since `get` is no slip for `set`. */
bool tdf__fit_is_respelt(const char *a, const char *b)
{
    enum { LETTERS_FOR_ONE_SLIP = 4, LETTERS_FOR_TWO_SLIPS = 11 };
    size_t word = 0;
    for (size_t i = 0; a[i] && to_lower(a[i]) == to_lower(b[i]); i++)
        word = a[i] == '_' ? i + 1 : word;
    size_t in_a = strcspn(a + word, "_");
    size_t in_b = strcspn(b + word, "_");
    size_t letters = in_a > in_b ? in_a : in_b;
    unsigned slips = letters >= LETTERS_FOR_TWO_SLIPS ? 2 : letters >= LETTERS_FOR_ONE_SLIP;
    return within_slips(a + word, b + word, slips);
}

static bool has_other_words(FitWording before, FitWording after)
{
    if (before.sort == FIT_WORDS_UNKNOWN || after.sort == FIT_WORDS_UNKNOWN ||
        after.sort == FIT_WORDS_NONE)
        return false;
    return before.sort == FIT_WORDS_NONE ||
           (before.sort == after.sort && before.digest != after.digest);
}

static FitVerdict tell(const FitObserver *observer, FitChangeKind kind, FitPlace recorded,
                       FitPlace reader)
{
    if (observer)
        observer->notice(observer->context, &(FitChange){kind, recorded, reader});
    return FIT_OTHER_MEANING;
}

static void find_reuse(const FitModule *recorded, const FitModule *reader, uint32_t number,
                       const FitObserver *observer)
{
    const char *old_name = recorded->name(recorded->source, number);
    const char *new_name = reader->name(reader->source, number);
    if (same_text(old_name, new_name))
        return;
    FitPlace place = {number, 0, 0};
    if (recorded->use(recorded->source, number) == FIT_USE_OBSOLETE &&
        reader->use(reader->source, number) == FIT_USE_LIVE)
        tell(observer, FIT_NUMBER_REVIVED, place, place);
    else if (has_other_words(recorded->wording(recorded->source, number),
                             reader->wording(reader->source, number)) &&
             !tdf__fit_is_respelt(old_name, new_name))
        tell(observer, FIT_NUMBER_REUSED, place, place);
}

/* Step 4: fields */

typedef struct PlacedField {
    FitField field;
    uint32_t position; /* how many values a record holds before it */
    uint32_t parent;   /* the struct that it is a member of, or NOWHERE */
    uint64_t scope;    /* of its name: that struct's place, so that renaming it changes nothing */
} PlacedField;

typedef struct Fields {
    const FitModule *module;
    uint32_t number;
    uint32_t count;
    PlacedField *items; /* NULL if memory ran out */
} Fields;

static Fields place_fields(const FitModule *module, uint32_t number)
{
    uint32_t count = module->field_count(module->source, number);
    PlacedField *items = calloc((size_t)count + 1, sizeof *items);
    for (uint32_t i = 0, position = 0; items && i < count; i++) {
        uint32_t parent = i ? i - 1 : NOWHERE;
        while (parent != NOWHERE && items[parent].field.member_count < i - parent)
            parent = items[parent].parent;
        uint64_t scope =
            parent == NOWHERE ? 0 : fit_digest(items[parent].scope, items[parent].position);
        items[i] = (PlacedField){module->field(module->source, number, i), position, parent, scope};
        position += !items[i].field.is_struct;
    }
    return (Fields){module, number, count, items};
}

static FitVerdict find_moved_field(const Fields *before, const Fields *after,
                                   const FitObserver *observer)
{
    Index by_name = index_new(after->count);
    if (!by_name.slots)
        return FIT_NO_MEMORY;
    for (uint32_t i = 0; i < after->count; i++)
        if (after->items[i].field.name)
            index_add(&by_name, add_name(after->items[i].scope, after->items[i].field.name), i);
    FitVerdict verdict = FIT_YES;
    for (uint32_t i = 0; i < before->count && verdict == FIT_YES; i++) {
        const PlacedField *old = &before->items[i];
        uint32_t found =
            old->field.name ? index_find(&by_name, add_name(old->scope, old->field.name)) : NOWHERE;
        if (found != NOWHERE && after->items[found].position != old->position)
            verdict = tell(observer, FIT_FIELD_MOVED, (FitPlace){before->number, i, 0},
                           (FitPlace){after->number, found, 0});
    }
    free(by_name.slots);
    return verdict;
}

static FitConstant constant_at(const Fields *fields, uint32_t field, uint32_t index)
{
    return fields->module->constant(fields->module->source, fields->number, field, index);
}

/* A type or its constants may be renamed. If no name at all is left, it is another type. */
static FitVerdict compare_constants(const Fields *before, uint32_t old, const Fields *after,
                                    uint32_t new, const FitObserver *observer)
{
    uint32_t old_count = before->items[old].field.constant_count;
    uint32_t new_count = after->items[new].field.constant_count;
    if (!old_count || !new_count)
        return FIT_YES;
    Index by_name = index_new(new_count);
    if (!by_name.slots)
        return FIT_NO_MEMORY;
    for (uint32_t i = 0; i < new_count; i++)
        index_add(&by_name, add_name(0, constant_at(after, new, i).name), i);
    FitVerdict verdict = FIT_YES;
    bool is_related =
        same_text(before->items[old].field.type_name, after->items[new].field.type_name);
    for (uint32_t i = 0; i < old_count && verdict == FIT_YES; i++) {
        FitConstant constant = constant_at(before, old, i);
        uint32_t found = index_find(&by_name, add_name(0, constant.name));
        is_related |= found != NOWHERE;
        if (found != NOWHERE && constant_at(after, new, found).value != constant.value)
            verdict = tell(observer, FIT_CONSTANT_RENUMBERED, (FitPlace){before->number, old, i},
                           (FitPlace){after->number, new, found});
    }
    free(by_name.slots);
    if (!is_related)
        return tell(observer, FIT_MEANING_CHANGED, (FitPlace){before->number, old, 0},
                    (FitPlace){after->number, new, 0});
    return verdict;
}

static FitVerdict worse_verdict(FitVerdict a, FitVerdict b)
{
    return a > b ? a : b;
}

/* The next field from `index` on that has a value, or the count. */
static uint32_t next_value(const Fields *fields, uint32_t index)
{
    while (index < fields->count && fields->items[index].field.is_struct)
        index++;
    return index;
}

/* A value that gains or loses its unit or its meaning is still the same quantity. */
static FitVerdict compare_value(const Fields *before, uint32_t old, const Fields *after,
                                uint32_t new, const FitObserver *observer)
{
    const FitField *was = &before->items[old].field;
    const FitField *is = &after->items[new].field;
    FitPlace recorded = {before->number, old, 0};
    FitPlace reader = {after->number, new, 0};
    if (was->unit && is->unit && was->unit != is->unit)
        return tell(observer, FIT_UNIT_CHANGED, recorded, reader);
    bool keeps_unit = was->unit && is->unit;
    bool both_typed = (was->meaning || was->unit) && (is->meaning || is->unit);
    if (both_typed && !keeps_unit && was->meaning != is->meaning)
        return tell(observer, FIT_MEANING_CHANGED, recorded, reader);
    return compare_constants(before, old, after, new, observer);
}

static FitVerdict compare_values(const Fields *before, const Fields *after,
                                 const FitObserver *observer)
{
    FitVerdict verdict = FIT_YES;
    uint32_t old = next_value(before, 0);
    uint32_t new = next_value(after, 0);
    while (old < before->count && new < after->count) {
        verdict = worse_verdict(verdict, compare_value(before, old, after, new, observer));
        old = next_value(before, old + 1);
        new = next_value(after, new + 1);
    }
    return verdict;
}

/* Most tracepoints keep their fields as they were, and this sees so without allocating. */
static bool has_same_plain_fields(const FitModule *recorded, uint32_t recorded_number,
                                  const FitModule *reader, uint32_t reader_number)
{
    uint32_t count = recorded->field_count(recorded->source, recorded_number);
    if (count != reader->field_count(reader->source, reader_number))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        FitField old = recorded->field(recorded->source, recorded_number, i);
        FitField new = reader->field(reader->source, reader_number, i);
        if (old.is_struct || new.is_struct || old.constant_count || old.unit != new.unit ||
            old.meaning != new.meaning || (old.name && !same_text(old.name, new.name)))
            return false;
    }
    return true;
}

FitVerdict tdf__fit_meaning(const FitModule *recorded, uint32_t recorded_number,
                            const FitModule *reader, uint32_t reader_number,
                            const FitObserver *observer)
{
    if (recorded_number == reader_number)
        find_reuse(recorded, reader, recorded_number, observer);
    if (has_same_plain_fields(recorded, recorded_number, reader, reader_number))
        return FIT_YES;

    Fields before = place_fields(recorded, recorded_number);
    Fields after = place_fields(reader, reader_number);
    FitVerdict verdict =
        before.items && after.items ? find_moved_field(&before, &after, observer) : FIT_NO_MEMORY;
    /* A field that moves takes its unit and constants along, which is no second fault. */
    if (verdict == FIT_YES)
        verdict = compare_values(&before, &after, observer);
    free(before.items);
    free(after.items);
    return verdict;
}

/* The whole rule */

FitRecorded tdf__fit_release(const FitModule *release)
{
    return (FitRecorded){release->count, release->fingerprint(release->source, release->count),
                         NULL, release};
}

FitResult tdf__fit(const FitRecorded *recorded, const FitModule *reader,
                   const FitObserver *observer)
{
    if (reader->count < recorded->count)
        return (FitResult){.verdict = FIT_TOO_FEW};
    if (recorded->count &&
        reader->fingerprint(reader->source, recorded->count) != recorded->fingerprint)
        return (FitResult){.verdict = FIT_OTHER_STORAGE};
    FitResult result = compare_names(recorded, reader);
    if (result.verdict != FIT_YES || !recorded->definitions)
        return result;
    for (uint32_t i = 0; i < recorded->count; i++)
        result.verdict = worse_verdict(
            result.verdict, tdf__fit_meaning(recorded->definitions, i, reader, i, observer));
    return result;
}
