#include "catalog/plan.h"

#include "base/text.h"

#include <stdlib.h>

/* Returns false if a type is not known. */
static bool prepare_values(Plan *plan)
{
    unsigned flags = tdf_tracepoint_flags(plan->tracepoint);
    plan->first_value = PREFIX_COUNT;
    for (PrefixIndex i = 0; i < PREFIX_COUNT; i++) {
        bool present = flags & prefix_value(i)->flag;
        plan->values[i].type = tdf__type(present ? prefix_value(i)->type : TDF_TYPE_STRUCT);
        if (present)
            plan->first_value = 0;
    }
    for (uint32_t i = 0; i < plan->field_count; i++) {
        const TdfField *field = tdf_tracepoint_field(plan->tracepoint, i);
        if (!is_known_type(tdf_field_type(field)))
            return false;
        plan->values[PREFIX_COUNT + i] =
            (ValuePlan){tdf__type(tdf_field_type(field)),
                        tdf_field_flags(field) & (TDF_FIELD_STAR_WIDTH | TDF_FIELD_STAR_PRECISION),
                        tdf_field_meaning(field)};
    }
    return true;
}

static bool stands_for(const Piece *piece, const Plan *plan, uint32_t field)
{
    const ValuePlan *value = field_plan(plan, field);
    return piece->kind == PIECE_SPECIFIER && field < plan->field_count &&
           value->type == tdf__type(piece->specifier.type) &&
           value->stars == specifier_field_flags(&piece->specifier);
}

static void finish_part(Part *part, const Specifier *specifier, TdfMeaning meaning)
{
    const char *end = part->text + part->length;
    part->specifier = *specifier;
    part->writes_hex_prefix = part->length >= 2 && spells(end - 2, end, "0x");
    part->has_meaning = meaning != TDF_MEANING_PLAIN;
    part->is_bare =
        !part->has_meaning && strchr("diuxps", specifier->conversion) && !specifier->flags &&
        specifier->width == AMOUNT_NONE &&
        (specifier->precision == AMOUNT_NONE || specifier->type == TDF_TYPE_COUNTED_STRING);
}

/* A specifier that is bad, or disagrees with its field, becomes text with all that follows. */
static bool prepare_parts(Plan *plan, const char *template)
{
    size_t count = (size_t)plan->field_count + 1;
    Part *part = calloc(1, count * sizeof *part + strlen(template) + PART_PADDING);
    if (!part)
        return false;
    plan->parts = part;
    char *text = (char *)(part + count);
    for (size_t i = 0; i < count; i++)
        part[i].text = text;

    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        uint32_t field = (uint32_t)(part - plan->parts);
        if (stands_for(&piece, plan, field)) {
            finish_part(part, &piece.specifier, field_plan(plan, field)->meaning);
            (++part)->text = text;
            continue;
        }
        if (piece.kind != PIECE_TEXT) {
            plan->template_is_bad = true;
            piece.text = piece.begin;
            piece.length = strlen(piece.begin);
            piece.end = piece.begin + piece.length;
        }
        memcpy(text, piece.text, piece.length);
        text += piece.length;
        part->length += piece.length;
    }
    return true;
}

static TdfStatus prepare(Plan *plan)
{
    if (!is_known_kind(tdf_tracepoint_kind(plan->tracepoint)) || !prepare_values(plan))
        return TDF_ERROR_TOO_NEW;
    plan->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const char *template = tdf_tracepoint_template(plan->tracepoint);
    return plan->c_locale && (!template || prepare_parts(plan, template)) ? TDF_OK
                                                                          : TDF_ERROR_SYSTEM;
}

TdfStatus tdf__plan_new(const TdfTracepoint *tracepoint, Plan **plan)
{
    uint32_t count = tdf_tracepoint_field_count(tracepoint);
    *plan = calloc(1, sizeof **plan + (PREFIX_COUNT + count) * sizeof(ValuePlan));
    if (!*plan)
        return TDF_ERROR_SYSTEM;
    (*plan)->tracepoint = tracepoint;
    (*plan)->field_count = count;
    TdfStatus status = prepare(*plan);
    if (status != TDF_OK) {
        tdf__plan_free(*plan);
        *plan = NULL;
    }
    return status;
}

void tdf__plan_free(Plan *plan)
{
    if (!plan)
        return;
    if (plan->c_locale)
        freelocale(plan->c_locale);
    free(plan->parts);
    free(plan);
}
