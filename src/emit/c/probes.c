#include "emit/c/probes.h"

#include "model/signature.h"

void emit_probe_declarations(Emitter *emitter)
{
    emit(emitter, IF_PROBES
         "#include <stdint.h>\n"
         "#define ut_$m_hidden __attribute__((visibility(\"hidden\")))\n"
         "extern ut_$m_hidden const volatile unsigned short *const ut_$m_semaphores[];\n"
         "#define ut_$m_is_probed(number) (0 != __builtin_expect(*ut_$m_semaphores[number], 0))\n"
         "ut_$m_hidden void ut_$m_probe(unsigned number, const uint64_t *words);\n"
         "ut_$m_hidden void ut_$m_probe_begin(unsigned number);\n"
         "ut_$m_hidden void ut_$m_probe_failure(unsigned number, const char *file, int line,\n"
         "    const char *condition);\n"
         "#else\n"
         "#define ut_$m_is_probed(number) 0\n"
         "#define ut_$m_probe_begin(number) ((void)0)\n"
         "#define ut_$m_probe_failure(number, file, line, condition) ((void)0)\n"
         "#endif\n");
}

/* Only its size and its sign reach the tracer. */
static const char *probed_type(Argument argument)
{
    TdfType type = argument.field->type;
    if (argument.role == ROLE_PRECISION && type == TDF_TYPE_COUNTED_STRING)
        type = TDF_TYPE_INTPTR;
    else if (argument.role != ROLE_VALUE)
        type = TDF_TYPE_INT32;
    else if (is_string_type(type))
        type = TDF_TYPE_POINTER;
    else if (tdf__type(type)->value_class == TDF_VALUE_REAL)
        type = TDF_TYPE_UINT64;
    else if (type == TDF_TYPE_CHAR || type == TDF_TYPE_BOOL)
        type = TDF_TYPE_UINT8;
    return tdf__type(type)->c_type;
}

static void emit_probe_row(Emitter *emitter, const Tracepoint *tracepoint)
{
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    size_t count = 0;
    for (size_t i = 0; i < arguments.count && count < MOST_PROBE_ARGUMENTS; i++)
        if (arguments.items[i].field->type != TDF_TYPE_STRUCT)
            arguments.items[count++] = arguments.items[i];
    emit_text(emitter, " \\\n    live(");
    emit_count(emitter, tracepoint->number);
    emit_text(emitter, ", ");
    emit_text(emitter, tracepoint->name.text);
    if (count == 0) {
        emit_text(emitter, ", TDFC_PROBE0, 0)");
        return;
    }
    emit_text(emitter, ", STAP_PROBE");
    emit_count(emitter, count);
    for (size_t i = 0; i < count; i++) {
        emit_text(emitter, ", (");
        emit_text(emitter, probed_type(arguments.items[i]));
        emit_text(emitter, ")w[");
        emit_count(emitter, i);
        emit_text(emitter, "]");
    }
    emit_text(emitter, ")");
}

/* The probe at a span's begin shares the semaphore of that at its end. */
static void emit_begin_probes(Emitter *emitter)
{
    Buffer cases = {0};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        const char *name = tracepoint->name.text;
        if (tracepoint->kind != TDF_KIND_SPAN || !is_live(tracepoint))
            continue;
        emit(emitter,
             "extern ut_$m_hidden unsigned short $m_%s_begin_semaphore\n"
             "    __attribute__((alias(\"$m_%s_semaphore\")));\n",
             name, name);
        buffer_format(&cases, "    case %zu: STAP_PROBE(%s, %s_begin); break;\n", i,
                      emitter->module->name.text, name);
    }
    emit(emitter,
         "void ut_$m_probe_begin(unsigned number)\n"
         "{\n"
         "    switch (number) {\n%s"
         "    default: break;\n"
         "    }\n"
         "}\n",
         buffer_string(&cases));
    buffer_free(&cases);
}

void emit_probes(Emitter *emitter)
{
    static const char *const probes_h[] = {
#include "src/emit/c/support/probes.inc"
        NULL,
    };
    const Module *module = emitter->module;
    emit(emitter, "\n" IF_PROBES);
    emit_lines(emitter, probes_h);
    emit(emitter, "\n#define ut_$m_probes(live, obsolete)");
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        if (is_live(&module->tracepoints.items[i]))
            emit_probe_row(emitter, &module->tracepoints.items[i]);
        else
            emit(emitter, " \\\n    obsolete(%zu)", i);
    }
    emit(emitter,
         "\n#define ut_$m_nothing(number)\n"
         "#define ut_$m_semaphore(number, name, ...) TDFC_SEMAPHORE $m_##name##_semaphore;\n"
         "#define ut_$m_address(number, name, ...) &$m_##name##_semaphore,\n"
         "#define ut_$m_no_address(number) NULL,\n"
         "#define ut_$m_case(tdfc_number, tdfc_name, tdfc_probe, ...) \\\n"
         "    case tdfc_number: tdfc_probe($m, tdfc_name, __VA_ARGS__); break;\n"
         "#if defined(__clang__)\n"
         "#pragma clang diagnostic ignored \"-Wgnu-zero-variadic-macro-arguments\" /* sdt.h's */\n"
         "#endif\n"
         "#pragma push_macro(\"$m\")\n"
         "#undef $m\n\n"
         "ut_$m_probes(ut_$m_semaphore, ut_$m_nothing)\n"
         "const volatile unsigned short *const ut_$m_semaphores[] = {\n"
         "    ut_$m_probes(ut_$m_address, ut_$m_no_address) NULL};\n\n"
         "__attribute__((noinline)) void ut_$m_probe(unsigned number, const uint64_t *w)\n"
         "{\n"
         "    switch (number) {\n"
         "    ut_$m_probes(ut_$m_case, ut_$m_nothing)\n"
         "    default: (void)w;\n"
         "    }\n"
         "}\n\n"
         "void ut_$m_probe_failure(unsigned number, const char *file, int line,\n"
         "    const char *condition)\n"
         "{\n"
         "    const uint64_t words[] = {(uintptr_t)file, (uint64_t)line, (uintptr_t)condition};\n"
         "    ut_$m_probe(number, words);\n"
         "}\n\n");
    emit_begin_probes(emitter);
    emit(emitter, "#pragma pop_macro(\"$m\")\n#endif\n");
}
