#include "emit/c/writers.h"

#include "base/map.h"
#include "base/text.h"
#include "emit/c/record_writer.h"

/* What a writer takes for one specifier or star. Signedness makes no difference to the bytes. */
static TdfType passed_type(Argument argument)
{
    if (argument.role != ROLE_VALUE)
        return TDF_TYPE_UINT32;
    TdfType type = 0;
    while (tdf__type(type)->storage != tdf__type(argument.field->type)->storage ||
           tdf__type(type)->value_class == TDF_VALUE_SIGNED)
        type++;
    return type;
}

static bool is_span(const Tracepoint *tracepoint)
{
    return tracepoint->kind == TDF_KIND_SPAN;
}

typedef struct WriterName {
    char text[sizeof "_span_with_stack_" + MOST_MACRO_ARGUMENTS];
} WriterName;

/* By the letters of the types that it takes. */
static void name_writer(const Tracepoint *tracepoint, const Arguments *arguments, WriterName *name)
{
    char *letter = name->text;
    letter = is_span(tracepoint) ? PUT_LITERAL(letter, "_span") : letter;
    letter = asks_for_stack(tracepoint) ? PUT_LITERAL(letter, "_with_stack") : letter;
    for (size_t i = 0; i < arguments->count; i++) {
        if (i == 0)
            *letter++ = '_';
        if (takes_bytes(arguments->items[i]))
            *letter++ = 'b';
        else if (!is_string_length(arguments->items[i]))
            *letter++ = tdf__type(passed_type(arguments->items[i]))->storage;
    }
    *letter = '\0';
}

/* Its parameters are the number, a span's end and duration, and then a1, a2 and so on. */
static RecordWriter describe_writer(Arena *arena, const Tracepoint *tracepoint,
                                    const Arguments *arguments, Slots *slots)
{
    Buffer declared = {0};
    Buffer passed = {0};
    buffer_add_string(&declared, "uint32_t number");
    buffer_add_string(&passed, "number");
    slots->count = 0;
    if (is_span(tracepoint)) {
        buffer_add_string(&declared, ", uint64_t end, uint64_t duration");
        buffer_add_string(&passed, ", end, duration");
        slots->items[slots->count++] =
            (Slot){.type = prefix_value(PREFIX_DURATION)->type, .value = "duration"};
    }
    slots->prefix_count = slots->count;
    for (size_t i = 0; i < arguments->count; i++) {
        if (is_string_length(arguments->items[i]))
            continue;
        const char *name = arena_format(arena, "a%zu", slots->count - slots->prefix_count + 1);
        Slot *slot = &slots->items[slots->count++];
        *slot = (Slot){.type = passed_type(arguments->items[i]),
                       .value = name,
                       .keeps_nuls = takes_bytes(arguments->items[i])};
        if (is_string_type(slot->type)) {
            slot->value = arena_format(arena, "%s.bytes", name);
            slot->bound = arena_format(arena, "%s.bound", name);
        }
        buffer_format(&declared, ", %s %s",
                      slot->bound ? "TdfcText" : tdf__type(slot->type)->c_type, name);
        buffer_format(&passed, ", %s", name);
    }
    return (RecordWriter){.parameters = buffer_finish(&declared, arena),
                          .arguments = buffer_finish(&passed, arena),
                          .preamble = "",
                          .number = "number",
                          .ticks = is_span(tracepoint) ? "end" : "tdfrt_now()",
                          .has_given_ticks = is_span(tracepoint),
                          .has_duration = is_span(tracepoint),
                          .has_stack = asks_for_stack(tracepoint),
                          .slots = slots};
}

static void visit_writers(Emitter *emitter, void (*visit)(Emitter *, const RecordWriter *))
{
    Map seen = {.arena = emitter->arena};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        Arguments arguments;
        template_arguments(tracepoint, &arguments);
        WriterName name;
        name_writer(tracepoint, &arguments, &name);
        if (!records_arguments(tracepoint) || !map_mark(&seen, name.text, strlen(name.text)))
            continue;
        Slots slots;
        RecordWriter writer = describe_writer(emitter->arena, tracepoint, &arguments, &slots);
        writer.name = name.text;
        visit(emitter, &writer);
    }
}

static void emit_declaration(Emitter *emitter, const RecordWriter *writer)
{
    emit(emitter, "UT_LINKAGE void ut_$m_write%s(%s);\n", writer->name, writer->parameters);
}

void emit_writer_declarations(Emitter *emitter)
{
    visit_writers(emitter, emit_declaration);
}

void emit_writers(Emitter *emitter)
{
    visit_writers(emitter, emit_record_writer);
}

/* A precision lets the caller pass an array without a NUL, so it bounds the read. */
static void emit_string(Emitter *emitter, const Parameters *named, size_t index)
{
    int precision = named->arguments.items[index].field->specifier.precision;
    if (precision == AMOUNT_STAR)
        emit(emitter, "TDFC_TEXT((%s), (%s))", named->names[index], named->names[index - 1]);
    else if (precision == AMOUNT_NONE)
        emit(emitter, "TDFC_STRING((%s))", named->names[index]);
    else
        emit(emitter, "TDFC_TEXT((%s), %d)", named->names[index], precision);
}

static void emit_number(Emitter *emitter, Argument argument, const char *name)
{
    TdfType type = passed_type(argument);
    const char *c_type = tdf__type(type)->c_type;
    /* Where long has 32 bits, printf would see no more than those. */
    if (type == TDF_TYPE_UINT64 && same_text(argument.field->specifier.length, "l"))
        emit(emitter, "(%s)TDFC_AS(%slong, (%s))", c_type,
             argument.field->type == type ? "unsigned " : "", name);
    else
        emit(emitter, "TDFC_AS(%s, (%s))", c_type, name);
}

void emit_writer_call(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    WriterName name;
    name_writer(tracepoint, &named->arguments, &name);
    if (is_span(tracepoint))
        emit(emitter,
             "uint64_t tdfc_end, tdfc_duration; \\\n"
             "\tif (!tdfc_span_end(TDFC_AS_SPAN((%s)), ut_$m_threshold(%u), &tdfc_end, "
             "&tdfc_duration)) "
             "break; \\\n\t",
             named->span, tracepoint->number);
    emit(emitter, "ut_$m_write%s(%u%s", name.text, tracepoint->number,
         is_span(tracepoint) ? ", tdfc_end, tdfc_duration" : "");
    for (size_t i = 0; i < named->arguments.count; i++) {
        Argument argument = named->arguments.items[i];
        if (is_string_length(argument))
            continue;
        buffer_add_string(emitter->out, ", ");
        if (is_string_type(passed_type(argument)))
            emit_string(emitter, named, i);
        else
            emit_number(emitter, argument, named->names[i]);
    }
    emit(emitter, ")%s", asks_for_stack(tracepoint) ? "; TDFC_CALLED_AT(__LINE__)" : "");
}
