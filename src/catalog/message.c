/* Prepares a tracepoint for decoding, and renders its records. */
#include "catalog/message.h"

#include "base/text.h"
#include "catalog/describe.h"
#include "catalog/print.h"

#include <stdlib.h>

static void prepare_values(TdfMessage *message)
{
    unsigned flags = tdf_tracepoint_flags(message->tracepoint);
    bool timed = flags & TDF_TRACEPOINT_TIMED;
    bool sited = flags & TDF_TRACEPOINT_STACK_TRACE;
    Value *values = message->values;
    /* A struct takes no bytes, so it stands for what the record does not hold. */
    values[VALUE_DURATION].type = tdf__type(timed ? TDF_TYPE_UINT64 : TDF_TYPE_STRUCT);
    values[VALUE_SITE_FILE].type = tdf__type(sited ? TDF_TYPE_STRING : TDF_TYPE_STRUCT);
    values[VALUE_SITE_FUNCTION].type = values[VALUE_SITE_FILE].type;
    values[VALUE_SITE_LINE].type = tdf__type(sited ? TDF_TYPE_UINT32 : TDF_TYPE_STRUCT);
    message->first_value = timed || sited ? 0 : FIRST_FIELD_VALUE;

    for (uint32_t i = 0; i < message->field_count; i++) {
        const TdfField *field = tdf_tracepoint_field(message->tracepoint, i);
        values[FIRST_FIELD_VALUE + i].type = tdf__type(tdf_field_type(field));
        values[FIRST_FIELD_VALUE + i].flags = tdf_field_flags(field);
    }
}

static bool stands_for(const Piece *piece, const TdfMessage *message, uint32_t field)
{
    return piece->kind == PIECE_SPECIFIER && field < message->field_count &&
           field_value(message, field)->type == tdf__type(piece->specifier.type);
}

static void finish_part(Part *part, const Specifier *specifier)
{
    const char *end = part->text + part->length;
    part->specifier = *specifier;
    part->writes_hex_prefix = part->length >= 2 && spells(end - 2, end, "0x");
    part->is_bare =
        strchr("diuxps", specifier->conversion) && !specifier->flags &&
        specifier->width == AMOUNT_NONE &&
        (specifier->precision == AMOUNT_NONE || specifier->type == TDF_TYPE_COUNTED_STRING);
}

/* A specifier that is bad, or disagrees with its field, becomes text with all that follows. */
static bool prepare_parts(TdfMessage *message, const char *template)
{
    size_t count = (size_t)message->field_count + 1;
    Part *part = calloc(1, count * sizeof *part + strlen(template) + PART_PADDING);
    if (!part)
        return false;
    message->parts = part;
    char *text = (char *)(part + count);
    for (size_t i = 0; i < count; i++)
        part[i].text = text;

    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        if (stands_for(&piece, message, (uint32_t)(part - message->parts))) {
            finish_part(part, &piece.specifier);
            (++part)->text = text;
            continue;
        }
        if (piece.kind != PIECE_TEXT) {
            message->template_is_bad = true;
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

TdfStatus tdf_message_new(const TdfTracepoint *tracepoint, TdfMessage **message)
{
    *message = NULL;
    if (!tracepoint)
        return TDF_ERROR_NOT_FOUND;
    uint32_t count = tdf_tracepoint_field_count(tracepoint);
    TdfMessage *made = calloc(1, sizeof *made + (FIRST_FIELD_VALUE + count) * sizeof(Value));
    if (!made)
        return TDF_ERROR_SYSTEM;
    made->tracepoint = tracepoint;
    made->field_count = count;
    made->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    prepare_values(made);

    const char *template = tdf_tracepoint_template(tracepoint);
    if (!made->c_locale || (template && !prepare_parts(made, template))) {
        tdf_message_free(made);
        return TDF_ERROR_SYSTEM;
    }
    *message = made;
    return TDF_OK;
}

void tdf_message_free(TdfMessage *message)
{
    if (!message)
        return;
    if (message->c_locale)
        freelocale(message->c_locale);
    free(message->parts);
    free(message);
}

void tdf_message_set_tick_rate(TdfMessage *message, double ticks_per_second)
{
    message->ticks_per_second = ticks_per_second;
}

size_t tdf_message_text(const TdfMessage *message, char *text, size_t capacity)
{
    Printer printer = {.text = text, .capacity = capacity, .c_locale = message->c_locale};
    if (message->parts)
        tdf__fill_template(&printer, message);
    else
        tdf__describe_event(&printer, message);
    if (capacity)
        text[printer.length < capacity ? printer.length : capacity - 1] = '\0';
    return printer.length;
}

TdfStatus tdf_render(const TdfModule *module, uint32_t number, unsigned encoding, const void *bytes,
                     size_t size, char *text, size_t capacity, size_t *length)
{
    size_t rendered = 0;
    if (capacity)
        *text = '\0';
    TdfMessage *message;
    TdfStatus status =
        tdf_message_new(module ? tdf_module_tracepoint(module, number) : NULL, &message);
    if (status == TDF_OK) {
        status = tdf_message_read(message, encoding, bytes, size);
        rendered = tdf_message_text(message, text, capacity);
        tdf_message_free(message);
    }
    if (length)
        *length = rendered;
    return status;
}
