#include "check/releases/meaning.h"

#include "base/bounds.h"

#include <inttypes.h>

static const Tracepoint *tracepoint_at(const Module *module, FitPlace place)
{
    return &module->tracepoints.items[place.number];
}

static const Field *field_at(const Module *module, FitPlace place)
{
    return &tracepoint_at(module, place)->fields.items[place.field];
}

static const Constant *constant_at(const Module *module, FitPlace place)
{
    return &field_at(module, place)->annotations->constants.items[place.constant];
}

/* A catalog's fields and constants have no place of their own. */
static Location place_of(const Name *name, const Tracepoint *owner)
{
    return name->location.source ? name->location : owner->name.location;
}

/* A name past the limit has been reported, and each finding would copy it. */
const char *release_subject(Arena *arena, const Module *module, const Tracepoint *tracepoint,
                            const char *detail)
{
    return arena_format(arena, "%.*s.%u:%s:%s", MAX_NAME_LENGTH, module->name.text,
                        tracepoint->number, tracepoint->name.text, detail);
}

static const char *unit_name(TdfUnit unit)
{
    const char *name = tdf_unit_name(unit);
    return name ? name : "a unit of a later release";
}

/* As in Args. The field has a meaning or a unit. */
static const char *type_of(const Field *field)
{
    if (field_meaning(field) == TDF_MEANING_PLAIN)
        return unit_name(field->unit);
    const char *declared = field->annotations->type_name;
    return declared ? declared : tdf_meaning_name(field_meaning(field));
}

/* An Enum may have become Flags under the same name. */
static const char *describe_type(Arena *arena, const Field *field)
{
    TdfMeaning meaning = field_meaning(field);
    if (meaning != TDF_MEANING_ENUM && meaning != TDF_MEANING_FLAGS)
        return type_of(field);
    return arena_format(arena, "the %s %s", tdf_meaning_name(meaning), type_of(field));
}

static void report_field(const MeaningReport *report, const FitChange *change)
{
    Arena *arena = report->diagnostics->arena;
    const Tracepoint *owner = tracepoint_at(report->new, change->reader);
    const Field *before = field_at(report->old, change->recorded);
    const Field *after = field_at(report->new, change->reader);
    Location location = place_of(&after->name, owner);
    Diagnostic *found;
    const char *detail;
    const char *noun = report->new->flags &TDF_MODULE_EVENTS ? "event" : "tracepoint";
    if (change->kind == FIT_FIELD_MOVED) {
        found = diagnose(report->diagnostics, CHECK_ARGUMENT_MOVED, location,
                         "'%s' of '%s' has changed places, so stored traces would show another "
                         "value under that name; restore the released order",
                         after->name.text, owner->name.text);
        detail = arena_format(arena, "%s@%u", after->name.text, change->reader.field + 1);
    } else if (change->kind == FIT_MEANING_CHANGED) {
        found = diagnose(report->diagnostics, CHECK_MEANING_CHANGED, location,
                         "'%s' of '%s' is %s, but stored traces hold %s; restore the type, and "
                         "add the new form at the end as another %s",
                         after->name.text, owner->name.text, describe_type(arena, after),
                         describe_type(arena, before), noun);
        detail = arena_format(arena, "%s/%s", after->name.text, type_of(after));
    } else {
        found = diagnose(report->diagnostics, CHECK_UNIT_CHANGED, location,
                         "'%s' of '%s' is in %s, but stored traces hold %s; restore the unit, and "
                         "add the new form at the end as another %s",
                         after->name.text, owner->name.text, unit_name(after->unit),
                         unit_name(before->unit), noun);
        detail = arena_format(arena, "%s/%s", after->name.text, unit_name(after->unit));
    }
    add_note(found, place_of(&before->name, tracepoint_at(report->old, change->recorded)),
             "the released definition")
        ->subject = release_subject(arena, report->new, owner, detail);
}

static const char *value_text(Arena *arena, const Field *field, const Constant *constant)
{
    return field_meaning(field) == TDF_MEANING_FLAGS
               ? arena_format(arena, "0x%" PRIx64, (uint64_t)constant->value)
               : arena_format(arena, "%" PRId64, constant->value);
}

/* It names no event, so that an enum that many of them use is reported once. */
static void report_constant(const MeaningReport *report, const FitChange *change)
{
    Arena *arena = report->diagnostics->arena;
    const Constant *before = constant_at(report->old, change->recorded);
    const Constant *after = constant_at(report->new, change->reader);
    const Field *field = field_at(report->new, change->reader);
    const char *type =
        field->annotations->type_name ? field->annotations->type_name : field->name.text;
    Diagnostic *found =
        diagnose(report->diagnostics, CHECK_CONSTANT_RENUMBERED,
                 place_of(&after->name, tracepoint_at(report->new, change->reader)),
                 "'%.*s' of '%s' is %s, but stored traces hold %s for it; restore the "
                 "value, and add new constants at the end",
                 MAX_NAME_LENGTH, after->name.text, type, value_text(arena, field, after),
                 value_text(arena, field, before));
    add_note(found, place_of(&before->name, tracepoint_at(report->old, change->recorded)),
             "the released definition")
        ->subject =
        arena_format(arena, "%.*s.%s:%.*s=%" PRId64, MAX_NAME_LENGTH, report->new->name.text, type,
                     MAX_NAME_LENGTH, after->name.text, after->value);
}

static void report_number(const MeaningReport *report, const FitChange *change)
{
    const Tracepoint *before = tracepoint_at(report->old, change->recorded);
    const Tracepoint *after = tracepoint_at(report->new, change->reader);
    const char *advice = "keep that line as Obsolete, and add this one at the end";
    if (report->new->flags & TDF_MODULE_EVENTS)
        advice = "keep that event, and add this one at the end";
    Diagnostic *found = diagnose(
        report->diagnostics, CHECK_NUMBER_REUSED, after->name.location,
        "'%s' takes the number of %s'%s', whose stored records would be shown as its own; unless "
        "they are one tracepoint, %s",
        after->name.text, change->kind == FIT_NUMBER_REVIVED ? "the obsolete " : "",
        before->name.text, advice);
    add_note(found, before->name.location, "the released definition")->subject =
        release_subject(report->diagnostics->arena, report->new, after, before->name.text);
}

static void report_change(const void *report, const FitChange *change)
{
    switch (change->kind) {
    case FIT_FIELD_MOVED:
    case FIT_UNIT_CHANGED:
    case FIT_MEANING_CHANGED:
        report_field(report, change);
        break;
    case FIT_CONSTANT_RENUMBERED:
        report_constant(report, change);
        break;
    case FIT_NUMBER_REUSED:
    case FIT_NUMBER_REVIVED:
        report_number(report, change);
        break;
    }
}

FitObserver meaning_observer(const MeaningReport *report)
{
    return (FitObserver){report_change, report};
}
