#include "emit/c/record_writer.h"

#include "emit/c/probes.h"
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

static void emit_probe_word(Emitter *emitter, const Slot *slot, size_t index)
{
    if (slot->type == TDF_TYPE_COUNTED_STRING)
        emit(emitter, "%s, (uintptr_t)%s, ", slot->bound, slot->value);
    else if (slot->bound)
        emit(emitter, "tdfc_terminated(%s, %s, copy%zu), ", slot->value, slot->bound, index);
    else if (slot->type == TDF_TYPE_STRING)
        emit(emitter, "(uintptr_t)%s, ", slot->value);
    else if (tdf__type(slot->type)->value_class == TDF_VALUE_REAL)
        emit(emitter, "tdfc_bits_of((double)%s), ", slot->value);
    else
        emit(emitter, "(uint64_t)%s, ", slot->value);
}

/* With probes, a writer is also called for a tracepoint that is off, or under its threshold. */
static void emit_probe_call(Emitter *emitter, const RecordWriter *writer)
{
    const Slots *slots = writer->slots;
    size_t end = slots->prefix_count + MOST_PROBE_ARGUMENTS;
    end = end < slots->count ? end : slots->count;
    emit(emitter, "#if defined(TDF_USDT)\n    if (ut_$m_is_probed(%s)) {\n", writer->number);
    for (size_t i = slots->prefix_count; i < end; i++)
        if (slots->items[i].type == TDF_TYPE_STRING && slots->items[i].bound)
            emit(emitter, "        char copy%zu[TDFC_PROBED_STRING];\n", i);
    emit(emitter, "        const uint64_t words[] = {");
    for (size_t i = slots->prefix_count; i < end; i++)
        emit_probe_word(emitter, &slots->items[i], i);
    emit(emitter, "0};\n        ut_$m_probe(%s, words);\n    }\n    if (!ut_$m_is_active(%s)",
         writer->number, writer->number);
    if (writer->has_duration)
        emit(emitter, " || duration < ut_$m_selected_threshold(%s)", writer->number);
    emit(emitter, ")\n        return;\n#endif\n");
}

static void emit_start(Emitter *emitter, const RecordWriter *writer, const char *attributes)
{
    emit(emitter, "\nTDFRT_WRITER %sUT_LINKAGE void ut_$m_write%s(%s)\n{\n%s", attributes,
         writer->name, writer->parameters, writer->preamble);
    emit_probe_call(emitter, writer);
}

/* Without a failure of `begin`, the body puts the values and commits. */
static void emit_body(Emitter *emitter, const RecordWriter *writer, const char *begin,
                      const char *failure)
{
    const Slots *slots = writer->slots;
    size_t room = string_room(writer);
    emit(emitter, "    uint64_t ticks = %s;\n", writer->ticks);
    if (room)
        emit(emitter, "    size_t limit = tdfrt_string_limit(&ut_$m_module, %zu);\n", room);
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        if (is_string_type(slot->type))
            emit(emitter, "    TdfrtString string%zu = tdfrt_%s(%s, %s, limit);\n", i + 1,
                 slot->keeps_nuls ? "bytes" : "bounded_string", slot->value,
                 slot->bound ? slot->bound : "~(size_t)0");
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
    static const char give_up[] = "\n        return;";
    if (writer->has_stack || string_room(writer) > 0) {
        emit_start(emitter, writer, writer->has_stack ? "__attribute__((noinline)) " : "");
        emit_body(emitter, writer, writer->has_stack ? "tdfrt_begin_with_stack" : "tdfrt_begin",
                  give_up);
        return;
    }
    emit(emitter, "\nTDFRT_SLOW_WRITER void ut_$m_slowly%s(%s)\n{\n%s", writer->name,
         writer->parameters, writer->preamble);
    emit_body(emitter, writer, "tdfrt_begin", give_up);

    const char *call_twin =
        arena_format(emitter->arena, " {\n        ut_%s_slowly%s(%s);\n        return;\n    }",
                     emitter->module->name.text, writer->name, writer->arguments);
    RecordWriter fast = *writer;
    emit_start(emitter, writer, "");
    if (!writer->has_given_ticks) {
        fast.ticks = "tdfrt_counter()";
        emit(emitter, "    if (!TDFRT_LIKELY(tdfrt_counter_is_invariant))%s\n", call_twin);
    }
    emit_body(emitter, &fast, "tdfrt_try_begin", call_twin);
}
