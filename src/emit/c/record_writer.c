#include "emit/c/record_writer.h"

#include "format/wire.h"

/* Strings share what the other values leave of a record, so that a record always fits. */
static size_t string_room(const RecordWriter *writer)
{
    const Slots *slots = writer->slots;
    size_t room = MAX_ARGUMENT_BYTES - (writer->has_stack ? STACK_BYTES : 0);
    size_t strings = 0;
    for (size_t i = 0; i < slots->count; i++) {
        const TypeInfo *type = tdf__type(slots->items[i].type);
        strings += is_string_type(slots->items[i].type);
        room -= is_string_type(slots->items[i].type) ? sizeof(uint16_t)
                : type->size                         ? type->size
                                                     : sizeof(uint64_t);
    }
    return strings ? room / strings : 0;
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

/* Without a failure of `begin`, the body puts the values and commits. */
static void emit_body(Emitter *emitter, const RecordWriter *writer, const char *begin,
                      const char *failure)
{
    const Slots *slots = writer->slots;
    size_t room = string_room(writer);
    emit(emitter, "{\n%s    uint64_t ticks = %s;\n", writer->preamble, writer->ticks);
    if (room)
        emit(emitter, "    size_t limit = tdfrt_string_limit(&ut_$m_module, %zu);\n", room);
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        if (is_string_type(slot->type))
            emit(emitter, "    TdfrtString string%zu = tdfrt_string(%s, %s, limit);\n", i + 1,
                 slot->value, slot->precision ? slot->precision : "-1");
    }
    emit_size(emitter, slots);
    emit(emitter,
         "    TdfrtRecord record;\n"
         "    if (!%s(&record, &ut_$m_module, %s, size, ticks%s))%s\n",
         begin, writer->number,
         writer->has_stack ? ",\n            __builtin_return_address(0)" : "", failure);
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        if (is_string_type(slot->type))
            emit(emitter, "    tdfrt_put_string(&record, string%zu);\n", i + 1);
        else if (slot->type == TDF_TYPE_LONG_DOUBLE)
            emit(emitter, "    tdfrt_put_long_double(&record, %s);\n", slot->value);
        else
            emit(emitter, "    tdfrt_put(&record, &%s, sizeof %s);\n", slot->value, slot->value);
    }
    emit(emitter, "    tdfrt_commit(&record);\n}\n");
}

/*
 * A writer without strings calls nothing unless its fast path fails, so it saves no registers. Then
 * it jumps to a twin that does all again, and can call the library. A writer of a stack must have
 * a frame of its own, even with link-time optimisation, to know its caller's.
 */
void emit_record_writer(Emitter *emitter, const RecordWriter *writer)
{
    if (writer->has_stack) {
        emit(emitter,
             "\nTDFRT_WRITER __attribute__((noinline)) UT_LINKAGE\nvoid ut_$m_write%s(%s)\n",
             writer->name, writer->parameters);
        emit_body(emitter, writer, "tdfrt_begin_with_stack", "\n        return;");
        return;
    }
    bool has_twin = string_room(writer) == 0;
    if (has_twin)
        emit(emitter, "\nTDFRT_SLOW_WRITER void ut_$m_slowly%s(%s)\n", writer->name,
             writer->parameters);
    else
        emit(emitter, "\nTDFRT_WRITER UT_LINKAGE void ut_$m_write%s(%s)\n", writer->name,
             writer->parameters);
    emit_body(emitter, writer, "tdfrt_begin", "\n        return;");
    if (!has_twin)
        return;
    RecordWriter fast = *writer;
    if (!writer->has_given_ticks) {
        fast.ticks = "tdfrt_counter()";
        fast.preamble = arena_format(emitter->arena,
                                     "    if (!TDFRT_LIKELY(tdfrt_counter_is_invariant)) {\n"
                                     "        ut_%s_slowly%s(%s);\n        return;\n    }\n",
                                     emitter->module->name.text, writer->name, writer->arguments);
    }
    emit(emitter, "\nTDFRT_WRITER UT_LINKAGE void ut_$m_write%s(%s)\n", writer->name,
         writer->parameters);
    emit_body(emitter, &fast, "tdfrt_try_begin",
              arena_format(emitter->arena,
                           " {\n        ut_%s_slowly%s(%s);\n        return;\n    }",
                           emitter->module->name.text, writer->name, writer->arguments));
}
