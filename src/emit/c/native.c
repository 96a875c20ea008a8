/*
 * Generates ut_M.h and ut_M.c for libtdfrt. The header holds none of a template's words, so
 * rewording one recompiles only ut_M.c, which holds the catalog.
 */
#include "base/escape.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "emit/c/macros.h"
#include "emit/c/record_writer.h"

#include <inttypes.h>

/* What a writer takes for one specifier or star. Signedness makes no difference to the bytes. */
static TdfType passed_type(Argument argument)
{
    const Field *field = argument.field;
    if (argument.role != ROLE_VALUE)
        return TDF_TYPE_UINT32;
    /* A precision lets the caller pass an array without a NUL, so it bounds the read. */
    if (field->type == TDF_TYPE_STRING && field->specifier.precision >= 0)
        return TDF_TYPE_COUNTED_STRING;
    TdfType type = 0;
    while (tdf__type(type)->storage != tdf__type(field->type)->storage ||
           tdf__type(type)->value_class == TDF_VALUE_SIGNED)
        type++;
    return type;
}

static bool is_string_length(Argument argument)
{
    return argument.role == ROLE_PRECISION && is_string_type(argument.field->type);
}

/* The values of a tracepoint's writer, whose parameters are a1, n2, a2 and so on. */
static void find_slots(Emitter *emitter, const Tracepoint *tracepoint, Slots *slots)
{
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    slots->count = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        if (is_string_length(arguments.items[i]))
            continue;
        Slot *slot = &slots->items[slots->count++];
        *slot = (Slot){.type = passed_type(arguments.items[i]),
                       .value = arena_format(emitter->arena, "a%zu", slots->count)};
        if (slot->type == TDF_TYPE_COUNTED_STRING)
            slot->precision = arena_format(emitter->arena, "n%zu", slots->count);
    }
}

typedef struct WriterName {
    char text[sizeof "_with_stack_" + 3 * (size_t)MAX_SPECIFIERS];
} WriterName;

/* Tracepoints that pass the same types share a writer, which is named by their letters. */
static void name_writer(const Tracepoint *tracepoint, WriterName *name)
{
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    char *letter = stpcpy(name->text, asks_for_stack(tracepoint) ? "_with_stack" : "");
    for (size_t i = 0; i < arguments.count; i++) {
        if (i == 0)
            *letter++ = '_';
        if (!is_string_length(arguments.items[i]))
            *letter++ = tdf__type(passed_type(arguments.items[i]))->storage;
    }
    *letter = '\0';
}

static void emit_writer(Emitter *emitter, const Tracepoint *tracepoint, const char *name,
                        bool with_body)
{
    Slots slots;
    find_slots(emitter, tracepoint, &slots);
    Buffer parameters = {0};
    Buffer arguments = {0};
    buffer_add_string(&parameters, "uint32_t number");
    buffer_add_string(&arguments, "number");
    for (const Slot *slot = slots.items; slot < slots.items + slots.count; slot++) {
        if (slot->precision)
            buffer_format(&parameters, ", int %s", slot->precision);
        buffer_format(&parameters, ", %s%s%s", tdf__type(slot->type)->c_type,
                      is_string_type(slot->type) ? "" : " ", slot->value);
        buffer_format(&arguments, ", %s", slot->value);
    }
    RecordWriter writer = {.name = name,
                           .parameters = buffer_finish(&parameters, emitter->arena),
                           .arguments = buffer_finish(&arguments, emitter->arena),
                           .preamble = "",
                           .number = "number",
                           .ticks = "tdfrt_now()",
                           .has_stack = asks_for_stack(tracepoint),
                           .slots = &slots};
    if (with_body)
        emit_record_writer(emitter, &writer);
    else
        emit(emitter, "UT_LINKAGE void ut_$m_write%s(%s);\n", name, writer.parameters);
}

static void emit_writers(Emitter *emitter, bool with_bodies)
{
    Map emitted = {.arena = emitter->arena};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        WriterName name;
        name_writer(tracepoint, &name);
        if (!records_arguments(tracepoint) || !map_mark(&emitted, name.text, strlen(name.text)))
            continue;
        emit_writer(emitter, tracepoint, name.text, with_bodies);
    }
}

static void emit_gate(Emitter *emitter, unsigned overhead)
{
    emit(emitter,
         "\n#if UT_TRACE_OVERHEAD >= %u && !defined(TDF_DISABLE_TRACING)\n"
         "#define ut_$m_on%u(number) ut_$m_is_active(number)\n"
         "#else\n"
         "#define ut_$m_on%u(number) 0\n"
         "#endif\n"
         "#define ut_$m_at%u(checks, number, action) \\\n"
         "    do { checks if (ut_$m_on%u(number)) { action; } } while (0)\n",
         overhead, overhead, overhead, overhead, overhead);
}

static void emit_action_start(Emitter *emitter, const Tracepoint *tracepoint)
{
    emit(emitter, "%u, %s", tracepoint->number, takes_thread(tracepoint) ? "(void)(thr); " : "");
}

static void emit_record(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    WriterName name;
    name_writer(tracepoint, &name);
    emit_action_start(emitter, tracepoint);
    emit(emitter, "ut_$m_write%s(%u", name.text, tracepoint->number);
    for (size_t i = 0; i < named->arguments.count; i++) {
        Argument argument = named->arguments.items[i];
        const Specifier *specifier = &argument.field->specifier;
        TdfType type = passed_type(argument);
        if (type == TDF_TYPE_COUNTED_STRING && specifier->precision >= 0)
            emit(emitter, ", %d", specifier->precision);
        emit(emitter, ", (%s)", is_string_length(argument) ? "int" : tdf__type(type)->c_type);
        /* Where long has 32 bits, printf would see no more than those. */
        if (type == TDF_TYPE_UINT64 && same_text(specifier->length, "l"))
            emit(emitter, "(%slong)", argument.field->type == type ? "unsigned " : "");
        emit(emitter, "(%s)", named->names[i]);
    }
    emit(emitter, ")%s", asks_for_stack(tracepoint) ? "; TDFC_CALLED_AT(__LINE__)" : "");
}

static void emit_assertion(Emitter *emitter, const Tracepoint *tracepoint)
{
    emit_action_start(emitter, tracepoint);
    emit(emitter, "if (%s) {} else ut_$m_fail(%u, UT_STR((%s)))", tracepoint->condition.text,
         tracepoint->number, tracepoint->condition.text);
}

static void emit_tracepoint_declarations(Emitter *emitter)
{
    emit(emitter,
         "/* It points at tdfrt_fail, whose caller is the first frame of the stack. */\n"
         "extern UT_LINKAGE void (*const ut_$m_failure)(const struct TdfrtModule *, uint32_t,\n"
         "    const char *, int, const char *);\n"
         "#define ut_$m_fail(number, text) do { \\\n"
         "    ut_$m_failure(&ut_$m_module, number, __FILE__, __LINE__, text); \\\n"
         "    TDFC_CALLED_AT(__LINE__); __builtin_unreachable(); } while (0)\n");
    emit_writers(emitter, false);
    emit(emitter, "\n/* The module registers itself. This lets code written for OMR compile. */\n"
                  "static inline __attribute__((unused)) int ut_$m_loaded(const void *interface)\n"
                  "{\n"
                  "    (void)interface;\n"
                  "    return 0;\n"
                  "}\n");
    const char *call =
        arena_format(emitter->arena, "ut_%s_loaded(interface)", emitter->module->name.text);
    emit_load_macros(emitter, call, call);
}

void emit_native_header(Emitter *emitter)
{
    static const MacroStyle style = {emit_gate, emit_record, emit_assertion};
    static const char *const events_h[] = {
#include "src/emit/c/support/events.inc"
        NULL,
    };
    bool events = emitter->module->flags & TDF_MODULE_EVENTS;
    emit(emitter, "#include <stddef.h>\n#include <stdint.h>\n\n");
    emit(emitter, "/* After a call, this keeps it from becoming a jump or being joined with "
                  "another line's. */\n"
                  "#if !defined(TDFC_CALLED_AT)\n"
                  "#define TDFC_CALLED_AT(line) __asm__ __volatile__(\"\" : : \"g\"(line))\n"
                  "#endif\n\n");
    if (events)
        emit_lines(emitter, events_h);
    else
        emit_type_checks(emitter);
    emit(emitter,
         "\n/* Each program or shared object that links ut_$m.c keeps its copy private. */\n"
         "#if !defined(UT_LINKAGE)\n"
         "#define UT_LINKAGE __attribute__((visibility(\"hidden\")))\n"
         "#endif\n\n"
         "#if defined(__cplusplus)\n"
         "extern \"C\" {\n"
         "#endif\n\n"
         "extern UT_LINKAGE struct TdfrtModule ut_$m_module;\n"
         "extern UT_LINKAGE unsigned char ut_$m_active[];\n"
         "/* It points into the trace while there is one, and else at that array. */\n"
         "extern UT_LINKAGE const unsigned char *ut_$m_switches;\n"
         "#define ut_$m_is_active(number) (0 != __builtin_expect(__atomic_load_n( \\\n"
         "    __atomic_load_n(&ut_$m_switches, __ATOMIC_RELAXED) + (number), __ATOMIC_RELAXED), "
         "0))\n\n");
    if (events)
        emit_event_declarations(emitter);
    else
        emit_tracepoint_declarations(emitter);
    emit(emitter, "\n#if defined(__cplusplus)\n}\n");
    if (events)
        emit_event_classes(emitter);
    emit(emitter, "#endif\n");
    if (!events)
        emit_macros(emitter, &style);
}

static void emit_points(Emitter *emitter)
{
    const Module *module = emitter->module;
    Buffer groups = {0};
    emit(emitter, "\n/* What selections go by: name, groups, level, flags. */\n"
                  "static const TdfrtPoint ut_$m_points[] = {\n");
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        groups.length = 0;
        buffer_add_string(&groups, tdf__kind(tracepoint->kind)->group);
        for (size_t g = 0; g < tracepoint->groups.count; g++)
            buffer_format(&groups, ",%s", tracepoint->groups.items[g].text);
        emit(emitter, "    {\"%s\", ", tracepoint->name.text);
        escape_for_c(emitter->out, buffer_string(&groups));
        emit(emitter, ", %u, %s},\n", tracepoint->level,
             starts_active(tracepoint)              ? "TDFRT_POINT_STARTS_ON"
             : module->flags & TDF_MODULE_AUXILIARY ? "TDFRT_POINT_AUXILIARY"
                                                    : "0");
    }
    emit(emitter, "%s};\n", module->tracepoints.count ? "" : "    {NULL, NULL, 0, 0},\n");
    buffer_free(&groups);
}

static void emit_registration(Emitter *emitter)
{
    emit(emitter,
         "\n/* The priority puts these around the program's own constructors and destructors. */\n"
         "__attribute__((constructor(101))) static void ut_$m_load(void)\n"
         "{\n"
         "    tdfrt_register(&ut_$m_module);\n"
         "}\n\n"
         "__attribute__((destructor(101))) static void ut_$m_unload(void)\n"
         "{\n"
         "    tdfrt_unregister(&ut_$m_module);\n"
         "}\n\n"
         "/* In a program, unlike a library, this runs when every linked module is known. */\n"
         "#if !defined(__PIC__) || defined(__PIE__)\n"
         "__attribute__((constructor(102))) static void ut_$m_loaded_all(void)\n"
         "{\n"
         "    tdfrt_modules_loaded();\n"
         "}\n"
         "#endif\n");
}

void emit_native_source(Emitter *emitter)
{
    const Module *module = emitter->module;
    bool events = module->flags & TDF_MODULE_EVENTS;
    emit(emitter, "#if !defined(TDF_DISABLE_TRACING)\n"
                  "#include <tdfrt.h>\n\n"
                  "unsigned char ut_$m_active");
    emit_byte_table(emitter, initial_state);
    emit(emitter, "const unsigned char *ut_$m_switches = ut_$m_active;\n");
    if (events)
        emit(emitter,
             "TdfrtCounter ut_$m_thresholds[%zu];\n"
             "const TdfrtCounter *ut_$m_switched_thresholds = ut_$m_thresholds;\n",
             module->tracepoints.count + 1);
    emit_points(emitter);
    if (emitter->catalog)
        emit_embedded_catalog(emitter);
    emit(emitter,
         "\nTdfrtModule ut_$m_module = TDFRT_MODULE_2(\n"
         "    \"$m\", UINT64_C(%s), %zu, ut_$m_points, ut_$m_active,\n",
         arena_format(emitter->arena, "0x%016" PRIx64, module_fingerprint(module)),
         module->tracepoints.count);
    if (events)
        emit(emitter, "    ut_$m_thresholds, &ut_$m_switches, &ut_$m_switched_thresholds,\n");
    else
        emit(emitter, "    NULL, &ut_$m_switches, NULL,\n");
    if (emitter->catalog)
        emit(emitter, "    &ut_$m_catalog[%d], %zu);\n", EMBEDDING_MARK_SIZE,
             emitter->catalog->length);
    else
        emit(emitter, "    NULL, 0);\n");
    emit_registration(emitter);
    if (events) {
        emit_event_writers(emitter);
    } else {
        emit(emitter,
             "\nvoid (*const ut_$m_failure)(const TdfrtModule *, uint32_t, const char *, int,\n"
             "    const char *) = tdfrt_fail;\n");
        emit_writers(emitter, true);
    }
    emit(emitter, "\n#endif\n");
}
