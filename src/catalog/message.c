/* Makes and frees messages, and renders the record that one holds. */
#include "catalog/message.h"

#include "catalog/describe.h"
#include "catalog/print.h"

#include <stdlib.h>

TdfStatus tdf_message_new(const TdfTracepoint *tracepoint, TdfMessage **message)
{
    *message = NULL;
    Plan *plan = NULL;
    TdfStatus status = tracepoint ? tdf__plan_new(tracepoint, &plan) : TDF_ERROR_NOT_FOUND;
    if (status != TDF_OK)
        return status;
    *message = calloc(1, message_size(plan->field_count));
    if (!*message) {
        tdf__plan_free(plan);
        return TDF_ERROR_SYSTEM;
    }
    (*message)->plan = (*message)->own_plan = plan;
    return TDF_OK;
}

void tdf_message_free(TdfMessage *message)
{
    if (message)
        tdf__plan_free(message->own_plan);
    free(message);
}

void tdf_message_set_tick_rate(TdfMessage *message, double ticks_per_second)
{
    message->ticks_per_second = ticks_per_second;
}

static size_t end_text(char *text, size_t capacity, size_t length)
{
    if (capacity)
        text[length < capacity ? length : capacity - 1] = '\0';
    return length;
}

size_t tdf_message_text(const TdfMessage *message, char *text, size_t capacity)
{
    Printer printer = {.text = text, .capacity = capacity, .c_locale = message->plan->c_locale};
    if (message->plan->parts)
        tdf__fill_template(&printer, message);
    else
        tdf__describe_event(&printer, message);
    return end_text(text, capacity, printer.length);
}

size_t tdf_message_value_text(const TdfMessage *message, uint32_t field, char *text,
                              size_t capacity)
{
    Printer printer = {.text = text, .capacity = capacity, .c_locale = message->plan->c_locale};
    tdf__describe_value(&printer, message, field);
    return end_text(text, capacity, printer.length);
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
