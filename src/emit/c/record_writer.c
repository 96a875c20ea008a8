#include "emit/c/record_writer.h"

#include "format/wire.h"

/* Strings share what the other values leave of a record, so that a record always fits. */
static size_t string_limit(const Slots *slots)
{
    size_t room = MAX_ARGUMENT_BYTES;
    size_t strings = 0;
    for (size_t i = 0; i < slots->count; i++) {
        const TypeInfo *type = tdf__type(slots->items[i].type);
        strings += is_string_type(slots->items[i].type);
        room -= is_string_type(slots->items[i].type) ? sizeof(uint16_t)
                : type->size                         ? type->size
                                                     : sizeof(uint64_t);
    }
    return strings && room / strings < DEFAULT_STRING_LIMIT ? room / strings : DEFAULT_STRING_LIMIT;
}

static void emit_size(Emitter *emitter, const Slots *slots)
{
    emit(emitter, "    size_t size = %s", slots->count ? "" : "0");
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        emit(emitter, "%s", i == 0 ? "" : i % 4 ? " + " : " +\n        ");
        if (is_string_type(slot->type))
            emit(emitter, "tdfrt_string_size(string%zu)", i + 1);
        else if (slot->type == TDF_TYPE_LONG_DOUBLE)
            emit(emitter, "2 * sizeof(double)");
        else
            emit(emitter, "sizeof %s", slot->value);
    }
    emit(emitter, ";\n");
}

void emit_record_writer(Emitter *emitter, const Slots *slots, const char *number, const char *ticks)
{
    size_t limit = string_limit(slots);
    emit(emitter, "    uint64_t ticks = %s;\n", ticks);
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        if (is_string_type(slot->type))
            emit(emitter, "    TdfrtString string%zu = tdfrt_string(%s, %s, %zu);\n", i + 1,
                 slot->value, slot->precision ? slot->precision : "-1", limit);
    }
    emit_size(emitter, slots);
    emit(emitter,
         "    TdfrtRecord record;\n"
         "    if (!tdfrt_begin(&record, &ut_$m_module, %s, size, ticks))\n"
         "        return;\n",
         number);
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        if (is_string_type(slot->type))
            emit(emitter, "    tdfrt_put_string(&record, string%zu);\n", i + 1);
        else if (slot->type == TDF_TYPE_LONG_DOUBLE)
            emit(emitter, "    tdfrt_put_long_double(&record, %s);\n", slot->value);
        else
            emit(emitter, "    tdfrt_put(&record, &%s, sizeof %s);\n", slot->value, slot->value);
    }
    emit(emitter, "    tdfrt_commit(&record);\n");
}
