/*
 * Generates ut_M.h and ut_M.c for libtdfrt. The header holds none of a template's words, so
 * rewording one recompiles only ut_M.c, which holds the catalog.
 */
#include "base/escape.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "emit/c/macros.h"
#include "emit/c/probes.h"
#include "emit/c/writers.h"

#include <inttypes.h>

static void emit_gate(Emitter *emitter, unsigned overhead)
{
    emit(emitter,
         "\n#if UT_TRACE_OVERHEAD >= %u && !defined(TDF_DISABLE_TRACING)\n"
         "#define ut_$m_on%u(number) ut_$m_is_wanted(number)\n"
         "#else\n"
         "#define ut_$m_on%u(number) 0\n"
         "#endif\n",
         overhead, overhead, overhead);
}

/* The checks are no macro's argument, which would add a note to their error. */
static void emit_opening(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    emit(emitter, "do { ");
    emit_check_call(emitter, tracepoint, named);
    emit(emitter, " \\\n\tif (ut_$m_on%u(%u)) { %s", tracepoint->overhead, tracepoint->number,
         takes_thread(tracepoint) ? "(void)(thr); " : "");
}

/* A probe alone must not switch an assertion on, which could end the program. */
static void emit_assertion(Emitter *emitter, const Tracepoint *tracepoint)
{
    emit(emitter,
         "if (ut_$m_is_only_probed(%u)) {} else if (%s) {} else ut_$m_fail(%u, UT_STR((%s)))",
         tracepoint->number, tracepoint->condition.text, tracepoint->number,
         tracepoint->condition.text);
}

static bool has_spans(const Module *module)
{
    for (size_t i = 0; i < module->tracepoints.count; i++)
        if (module->tracepoints.items[i].kind == TDF_KIND_SPAN)
            return true;
    return false;
}

static bool has_thresholds(const Module *module)
{
    return (module->flags & TDF_MODULE_EVENTS) || has_spans(module);
}

static void emit_switches(Emitter *emitter)
{
    emit(emitter,
         "extern UT_LINKAGE struct TdfrtModule ut_$m_module;\n"
         "extern UT_LINKAGE unsigned char ut_$m_active[];\n"
         "/* It points into the trace while there is one, and else at that array. */\n"
         "extern UT_LINKAGE const unsigned char *ut_$m_switches;\n"
         "#define ut_$m_is_active(number) (0 != __builtin_expect(__atomic_load_n( \\\n"
         "    __atomic_load_n(&ut_$m_switches, __ATOMIC_RELAXED) + (number), __ATOMIC_RELAXED), "
         "0))\n");
    emit_probe_declarations(emitter);
    emit(emitter, IF_PROBES
         "#define ut_$m_is_wanted(number) (ut_$m_is_active(number) || ut_$m_is_probed(number))\n"
         "#define ut_$m_is_only_probed(number) !ut_$m_is_active(number)\n"
         "#else\n"
         "#define ut_$m_is_wanted(number) ut_$m_is_active(number)\n"
         "#define ut_$m_is_only_probed(number) 0\n"
         "#endif\n\n");
}

/* A probe sees every span, and the writer then applies the threshold that was selected. */
static void emit_thresholds(Emitter *emitter)
{
    emit(emitter, "#if defined(TDF_DISABLE_TRACING)\n"
                  "#define ut_$m_threshold(number) 0\n"
                  "#else\n"
                  "extern UT_LINKAGE TdfrtCounter ut_$m_thresholds[];\n"
                  "extern UT_LINKAGE const TdfrtCounter *ut_$m_switched_thresholds;\n"
                  "#define ut_$m_selected_threshold(number) __atomic_load_n( \\\n"
                  "    __atomic_load_n(&ut_$m_switched_thresholds, __ATOMIC_RELAXED) + (number), "
                  "__ATOMIC_RELAXED)\n"
                  "#define ut_$m_threshold(number) \\\n"
                  "    (ut_$m_is_probed(number) ? 0 : ut_$m_selected_threshold(number))\n"
                  "#endif\n");
}

/*
 * After a call with too few or too many arguments, the preprocessor leaves the bare name. Declaring
 * it spares a second error. A name without these prefixes could be a function of the program's.
 */
static void emit_bare_names(Emitter *emitter)
{
    size_t count = 0;
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        const char *name = tracepoint->name.text;
        if (is_live(tracepoint) && (starts_with(name, "Trc_") || starts_with(name, "Assert_")))
            emit(emitter, "%s\n    %s",
                 count++ ? ","
                         : "\n/* Never defined: all that is left of a call with the wrong count of "
                           "arguments. */\nextern const volatile char",
                 name);
    }
    emit(emitter, "%s", count ? ";\n" : "");
}

static void emit_tracepoint_declarations(Emitter *emitter)
{
    emit(emitter,
         "/* It points at tdfrt_fail, whose caller is the first frame of the stack. */\n"
         "extern UT_LINKAGE void (*const ut_$m_failure)(const struct TdfrtModule *, uint32_t,\n"
         "    const char *, int, const char *);\n"
         "#define ut_$m_fail(number, text) do { \\\n"
         "    ut_$m_probe_failure(number, __FILE__, __LINE__, text); \\\n"
         "    ut_$m_failure(&ut_$m_module, number, __FILE__, __LINE__, text); \\\n"
         "    TDFC_CALLED_AT(__LINE__); __builtin_unreachable(); } while (0)\n");
    if (has_spans(emitter->module))
        emit(emitter, "#define ut_$m_begin(is_on, number) tdfc_span_begin((is_on) && \\\n"
                      "    (ut_$m_is_probed(number) ? ut_$m_probe_begin(number) : (void)0, 1))\n");
    emit_writer_declarations(emitter);
    emit_bare_names(emitter);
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

static void emit_support(Emitter *emitter)
{
    static const char *const events_h[] = {
#include "src/emit/c/support/events.inc"
        NULL,
    };
    static const char *const spans_h[] = {
#include "src/emit/c/support/spans.inc"
        NULL,
    };
    static const char *const span_checks_h[] = {
#include "src/emit/c/support/span_checks.inc"
        NULL,
    };
    static const char *const arguments_h[] = {
#include "src/emit/c/support/arguments.inc"
        NULL,
    };
    if (emitter->module->flags & TDF_MODULE_EVENTS) {
        emit_lines(emitter, events_h);
        return;
    }
    if (has_spans(emitter->module))
        emit_lines(emitter, spans_h);
    emit_type_checks(emitter);
    emit_lines(emitter, arguments_h);
    if (has_spans(emitter->module))
        emit_lines(emitter, span_checks_h);
}

void emit_native_header(Emitter *emitter)
{
    static const MacroStyle style = {emit_gate, emit_opening, "; } } while (0)", emit_writer_call,
                                     emit_assertion};
    bool events = emitter->module->flags & TDF_MODULE_EVENTS;
    emit(emitter, "#include <stddef.h>\n#include <stdint.h>\n\n");
    emit(emitter, "/* After a call, this keeps it from becoming a jump or being joined with "
                  "another line's. */\n"
                  "#if !defined(TDFC_CALLED_AT)\n"
                  "#define TDFC_CALLED_AT(line) __asm__ __volatile__(\"\" : : \"g\"(line))\n"
                  "#endif\n\n");
    emit_support(emitter);
    emit(emitter,
         "\n/* Each program or shared object that links ut_$m.c keeps its copy private. */\n"
         "#if !defined(UT_LINKAGE)\n"
         "#define UT_LINKAGE __attribute__((visibility(\"hidden\")))\n"
         "#endif\n\n"
         "#if defined(__cplusplus)\n"
         "extern \"C\" {\n"
         "#endif\n\n");
    emit_switches(emitter);
    if (has_thresholds(emitter->module))
        emit_thresholds(emitter);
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
    if (has_thresholds(module))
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
    if (has_thresholds(module))
        emit(emitter, "    ut_$m_thresholds, &ut_$m_switches, &ut_$m_switched_thresholds,\n");
    else
        emit(emitter, "    NULL, &ut_$m_switches, NULL,\n");
    if (emitter->catalog)
        emit(emitter, "    &ut_$m_catalog[%d], %zu);\n", EMBEDDING_MARK_SIZE,
             emitter->catalog->length);
    else
        emit(emitter, "    NULL, 0);\n");
    emit_registration(emitter);
    emit_probes(emitter);
    if (events) {
        emit_event_writers(emitter);
    } else {
        emit(emitter,
             "\nvoid (*const ut_$m_failure)(const TdfrtModule *, uint32_t, const char *, int,\n"
             "    const char *) = tdfrt_fail;\n");
        emit_writers(emitter);
    }
    emit(emitter, "\n#endif\n");
}
