#include "decode/families.h"

#include "base/hash.h"
#include "decode/bind/subjects.h"
#include "decode/by_thread.h"
#include "format/stem.h"

/* The empty name stands for the module's strays. */
static void **family_slot(Families *families, const TdfModule *module, const char *name)
{
    Buffer key = {0};
    buffer_add(&key, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
    buffer_add(&key, name, stem_length(name));
    void **slot = map_slot(&families->by_stem, key.data, key.length);
    buffer_free(&key);
    return slot;
}

static Family *family_named(Families *families, const TdfModule *module, const char *name)
{
    void **slot = family_slot(families, module, name);
    if (!*slot) {
        Family *family = *slot = ARENA_NEW(families->by_stem.arena, Family, 1);
        family->number = (uint32_t)families->by_stem.count;
    }
    return *slot;
}

static bool pairs_at_all(TdfKind kind)
{
    return is_entry_kind(kind) || is_exit_kind(kind);
}

static bool is_complete(const Family *family)
{
    return family->has_entry && family->has_exit;
}

static uint32_t find_keys(const TdfTracepoint *tracepoint, uint8_t fields[MOST_KEYS])
{
    uint32_t count = 0;
    const TdfField *field;
    for (uint32_t i = 0; count < MOST_KEYS && (field = tdf_tracepoint_field(tracepoint, i)); i++)
        if (tdf_field_flags(field) & TDF_FIELD_KEY)
            fields[count++] = (uint8_t)i;
    return count;
}

static void join(Family *family, const TdfTracepoint *tracepoint)
{
    bool enters = is_entry_kind(tdf_tracepoint_kind(tracepoint));
    family->has_entry |= enters;
    family->has_exit |= !enters;
    uint8_t fields[MOST_KEYS];
    uint32_t keys = find_keys(tracepoint, fields);
    uint32_t *fewest = enters ? &family->entry_keys : &family->exit_keys;
    if (keys && (!*fewest || keys < *fewest))
        *fewest = keys;
}

static void find_families(Families *families, const TdfModule *module)
{
    Family *strays = family_named(families, module, "");
    for (int pass = 0; pass < 2; pass++) {
        const TdfTracepoint *tracepoint;
        for (uint32_t i = 0; (tracepoint = tdf_module_tracepoint(module, i)); i++) {
            if (!pairs_at_all(tdf_tracepoint_kind(tracepoint)))
                continue;
            Family *family = family_named(families, module, tdf_tracepoint_name(tracepoint));
            if (pass == 0)
                join(family, tracepoint);
            else if (!is_complete(family))
                join(strays, tracepoint);
        }
    }
}

static const Family *find_family(Families *families, const Point *point)
{
    const TdfModule *module = point->binding->fit.chosen.module;
    if (!*family_slot(families, module, ""))
        find_families(families, module);
    const Family *family = family_named(families, module, point->name);
    if (!is_complete(family))
        family = family_named(families, module, "");
    return is_complete(family) ? family : NULL;
}

bool next_relative(Families *families, const Point *point, Point *relative)
{
    const TdfModule *module = point->binding->fit.chosen.module;
    const Family *family = find_family(families, point);
    uint32_t number = relative->module ? relative->number + 1 : 0;
    for (const TdfTracepoint *next; (next = tdf_module_tracepoint(module, number)); number++) {
        *relative = (Point){.module = point->module,
                            .number = number,
                            .binding = point->binding,
                            .tracepoint = next,
                            .name = tdf_tracepoint_name(next),
                            .kind = tdf_tracepoint_kind(next)};
        if (pairs_at_all(relative->kind) && find_family(families, relative) == family)
            return true;
    }
    return false;
}

static bool was_recorded(const Families *families, const Point *point)
{
    Subject subject = point_subject(point, families->by_stem.arena);
    return tdfrt__apply_selection(families->recorded, &subject, false).on;
}

/* An entry that is off too was recorded under another selection, of which nothing is known. */
static bool lacks_exits(Families *families, const Point *entry)
{
    if (!families->recorded || !is_entry_kind(entry->kind) || !was_recorded(families, entry))
        return false;
    for (Point other = {0}; next_relative(families, entry, &other);)
        if (is_exit_kind(other.kind) && was_recorded(families, &other))
            return false;
    return true;
}

/* OpenJ9's method trace starts each entry and exit with a class, a method and a signature. */
static bool traces_method(const Point *point)
{
    return same_text(point->module->name, "mt") && starts_with(point->name, "Trc_Method") &&
           point->plan->field_count >= 3;
}

static void find_identity(Member *member, const Point *point)
{
    const Family *family = member->family;
    uint32_t keys = family->entry_keys < family->exit_keys ? family->entry_keys : family->exit_keys;
    if (traces_method(point)) {
        *member = (Member){family, true, IDENTITY_METHOD, 3, {0, 1, 2}};
    } else if (keys && find_keys(point->tracepoint, member->fields)) {
        member->identity = IDENTITY_KEY;
        member->field_count = (uint8_t)keys;
    }
}

const Member *families_enrol(Families *families, const Point *point)
{
    Member *member = ITEM_AT(families->by_stem.arena, &families->members, point->index);
    member->is_known = true;
    member->family = lacks_exits(families, point) ? NULL : find_family(families, point);
    if (member->family && point->plan)
        find_identity(member, point);
    return member;
}

Member member_by_keys(const Point *point)
{
    Member member = {.is_known = true};
    member.field_count = (uint8_t)find_keys(point->tracepoint, member.fields);
    member.identity = member.field_count ? IDENTITY_KEY : IDENTITY_NONE;
    return member;
}

bool identify(const Member *member, const TdfMessage *values, uint64_t *identity)
{
    *identity = 0;
    for (size_t i = 0; i < member->field_count; i++) {
        const Value *value = field_value(values, member->fields[i]);
        if (value->value_class == TDF_VALUE_MISSING)
            return false;
        if (value->value_class == TDF_VALUE_NULL_STRING)
            *identity = ~*identity;
        else if (value->value_class == TDF_VALUE_STRING ||
                 value->value_class == TDF_VALUE_CUT_STRING)
            *identity = XXH3_64bits_withSeed(value->string, value->length, *identity);
        else if (i == 0)
            *identity = value->integer;
        else
            *identity = XXH3_64bits_withSeed(&value->integer, sizeof value->integer, *identity);
    }
    return true;
}
