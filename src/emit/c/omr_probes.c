/* USDT probes beside OMR's engine, whose variable arguments cannot be handed on. */
#include "emit/c/macros.h"
#include "emit/c/probes.h"

static void emit_numbered(Emitter *emitter, const char *prefix, size_t count)
{
    for (size_t i = 1; i <= count; i++)
        emit(emitter, ", %s%zu", prefix, i);
}

/* C keeps each argument in a variable. In C++ that could outlive a temporary, so it is a call. */
static void emit_probed_call(Emitter *emitter, size_t arity, bool is_cpp)
{
    const char *codes = arity ? "codes" : "(const char *)0";
    emit(emitter, "#undef ut_$m_trace%zu\n#define ut_$m_trace%zu(number, env%s", arity, arity,
         arity ? ", codes" : "");
    emit_numbered(emitter, "a", arity);
    emit(emitter, ") if (ut_$m_is_wanted(number)) { \\\n    ");
    for (size_t i = 1; !is_cpp && i <= arity; i++)
        emit(emitter, "__extension__ __auto_type tdfc_a%zu = 0 ? 0 : a%zu; \\\n    ", i, i);
    emit(emitter, "ut_$m_both(number, env, %s", codes);
    emit_numbered(emitter, is_cpp ? "a" : "tdfc_a", arity);
    emit(emitter, "); }\n");
}

void emit_omr_probed_calls(Emitter *emitter, const Arities *arities)
{
    bool is_auxiliary = emitter->module->flags & TDF_MODULE_AUXILIARY;
    emit(emitter,
         "\n" IF_PROBES "#define ut_$m_is_wanted(number) (%s || ut_$m_is_probed(number))\n"
         "#define ut_$m_serve(number, env, ...) \\\n"
         "    if (ut_$m_is_probed(number)) { ut_$m_probe_codes(number, __VA_ARGS__); } \\\n"
         "    ut_$m_if(number) { $m_UtModuleInfo.intf->Trace(env, &$m_UtModuleInfo, \\\n"
         "        (unsigned)(number) << 8%s, __VA_ARGS__); }\n",
         is_auxiliary
             ? "1"
             : arena_format(emitter->arena, "0 != %s_UtActive[number]", emitter->module->name.text),
         is_auxiliary
             ? ""
             : arena_format(emitter->arena, " | %s_UtActive[number]", emitter->module->name.text));
    emit(emitter,
         "#if defined(__cplusplus)\n"
         "extern \"C\" ut_$m_hidden void ut_$m_probe_codes(unsigned number, const char *, ...);\n"
         "extern \"C++\" template <class... Values>\n"
         "inline void ut_$m_both(unsigned number, void *env, const char *codes, Values... values)\n"
         "{\n"
         "    ut_$m_serve(number, env, codes, values...)\n"
         "}\n");
    for (int is_cpp = 1; is_cpp >= 0; is_cpp--) {
        for (size_t arity = 0; arity < COUNT_OF(arities->used); arity++)
            if (arities->used[arity])
                emit_probed_call(emitter, arity, is_cpp);
        if (is_cpp)
            emit(emitter,
                 "#else\n"
                 "ut_$m_hidden void ut_$m_probe_codes(unsigned number, const char *, ...);\n"
                 "#define ut_$m_both ut_$m_serve\n");
    }
    emit(emitter, "#endif\n#endif\n");
}

void emit_omr_probe_reader(Emitter *emitter)
{
    emit(emitter,
         "\n" IF_PROBES "#include <stdarg.h>\n\n"
         "void ut_$m_probe_codes(unsigned number, const char *codes, ...)\n"
         "{\n"
         "    uint64_t words[%d] = {0};\n"
         "    const char *code = codes ? codes : \"\";\n"
         "    size_t i;\n"
         "    va_list values;\n"
         "    va_start(values, codes);\n"
         "    for (i = 0; code[i] && i < sizeof words / sizeof *words; i++) {\n"
         "        if (code[i] == '\\7')\n"
         "            words[i] = tdfc_bits_of(va_arg(values, double));\n"
         "        else if (code[i] == '\\10')\n"
         "            words[i] = va_arg(values, uint64_t);\n"
         "        else if (code[i] == '\\6' || code[i] == '\\377')\n"
         "            words[i] = va_arg(values, uintptr_t);\n"
         "        else\n"
         "            words[i] = (uint64_t)va_arg(values, int);\n"
         "    }\n"
         "    va_end(values);\n"
         "    ut_$m_probe(number, words);\n"
         "}\n"
         "#endif\n",
         MOST_PROBE_ARGUMENTS);
}
