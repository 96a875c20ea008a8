/*
 * Generates ut_M.h and ut_M.c for the trace engine of OMR and OpenJ9, in C89 and C++98.
 *
 * C89 has no variadic macros, so the header has a helper for each count of arguments in use. It
 * tests the tracepoint's byte in M_UtActive, and calls the engine with the number, a string of type
 * codes and the arguments. ut_M.c holds what the engine sets those bytes by: the levels, a linked
 * list of the groups, and the functions that register the module and its submodules.
 */
#include "base/escape.h"
#include "base/map.h"
#include "emit/c/macros.h"
#include "emit/c/probes.h"

enum { ENGINE_INTERFACE_VERSION = 8 };

static void emit_gate(Emitter *emitter, unsigned overhead)
{
    emit(emitter,
         "\n#if UT_TRACE_OVERHEAD >= %u\n"
         "#define ut_$m_on%u(number) (0 != $m_UtActive[number] || ut_$m_is_probed(number))\n"
         "#define ut_$m_at%u(checks, statement) ut_$m_run(checks, statement)\n"
         "#else\n"
         "#define ut_$m_on%u(number) 0\n"
         "#define ut_$m_at%u(checks, statement) ut_$m_omit(checks)\n"
         "#endif\n",
         overhead, overhead, overhead, overhead, overhead);
}

static void emit_opening(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    emit_own_name(emitter, "_at");
    emit_count(emitter, tracepoint->overhead);
    emit_text(emitter, "(");
    emit_check_call(emitter, tracepoint, named);
    emit_text(emitter, ", ");
}

static void emit_record(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    emit_own_name(emitter, "_trace");
    emit_count(emitter, named->arguments.count);
    emit_text(emitter, "(");
    emit_count(emitter, tracepoint->number);
    emit_text(emitter, takes_thread(tracepoint) ? ", UT_THREAD(thr)" : ", NULL");
    if (tracepoint->fields.count) {
        emit_text(emitter, ", \"");
        for (size_t i = 0; i < tracepoint->fields.count; i++)
            emit_text(emitter, tdf__type(tracepoint->fields.items[i].type)->omr_code);
        emit_text(emitter, "\"");
    }
    for (size_t i = 0; i < named->arguments.count; i++) {
        emit_text(emitter, ", (");
        emit_text(emitter, named->names[i]);
        emit_text(emitter, ")");
    }
    emit_text(emitter, ")");
}

/* As with tracegen, the engine gets an assertion's thread as it is, whatever UT_THREAD does. */
static void emit_assertion(Emitter *emitter, const Tracepoint *tracepoint)
{
    emit(emitter, "ut_$m_assert(%u, %s, \"%s\", (%s), UT_STR((%s)))", tracepoint->number,
         takes_thread(tracepoint) ? "(thr)" : "NULL", tracepoint->name.text,
         tracepoint->condition.text, tracepoint->condition.text);
}

static void emit_engine_calls(Emitter *emitter, const Arities *arities)
{
    if (emitter->module->flags & TDF_MODULE_AUXILIARY)
        emit(emitter, "\n#define ut_$m_if(number)\n"
                      "#define ut_$m_id(number) (number##u << 8)\n");
    else
        emit(emitter, "\n#define ut_$m_if(number) if (0 != $m_UtActive[number])\n"
                      "#define ut_$m_id(number) ((number##u << 8) | $m_UtActive[number])\n");

    for (size_t arity = 0; arity < COUNT_OF(arities->used); arity++) {
        if (!arities->used[arity])
            continue;
        Buffer list = {0};
        for (size_t i = 1; i <= arity; i++)
            buffer_format(&list, "%s, a%zu", i == 1 ? ", codes" : "", i);
        emit(emitter,
             "#define ut_$m_trace%zu(number, env%s) ut_$m_if(number) { \\\n"
             "    $m_UtModuleInfo.intf->Trace(env, &$m_UtModuleInfo, ut_$m_id(number)%s); }\n",
             arity, buffer_string(&list), arity ? buffer_string(&list) : ", NULL");
        buffer_free(&list);
    }
    emit(emitter,
         "#define ut_$m_assert(number, env, name, condition, text) ut_$m_if(number) { \\\n"
         "    if condition { \\\n"
         "    } else if (ut_$m_probe_failure(number, __FILE__, __LINE__, text), \\\n"
         "               NULL == $m_UtModuleInfo.intf) { \\\n"
         "        fprintf(stderr, \"** ASSERTION FAILED ** $m.%%d at %%s:%%d %%s%%s\\n\", \\\n"
         "                number, __FILE__, __LINE__, name, text); \\\n"
         "    } else { \\\n"
         "        $m_UtModuleInfo.intf->Trace(env, &$m_UtModuleInfo, \\\n"
         "            UT_SPECIAL_ASSERTION | ut_$m_id(number), \"\\377\\4\\377\", \\\n"
         "            __FILE__, __LINE__, text); \\\n"
         "        Trace_Unreachable(); \\\n"
         "    } }\n");
}

/*
 * Code for OMR that is built with clang counts on a reported assertion not to return. That needs
 * _exit, so it holds wherever there is a header to declare it.
 */
static void emit_assertion_ending(Emitter *emitter)
{
    emit(emitter,
         "/* What follows a reported assertion, unless the program has said otherwise. */\n"
         "#if defined(__clang__) && !defined(Trace_Unreachable)\n"
         "#if __has_include(<unistd.h>)\n"
         "#include <unistd.h>\n"
         "#define Trace_Unreachable() _exit(255)\n"
         "#endif\n"
         "#endif\n"
         "#if !defined(Trace_Unreachable)\n"
         "#define Trace_Unreachable() ((void)0)\n"
         "#endif\n\n");
}

void emit_omr_header(Emitter *emitter)
{
    static const MacroStyle style = {emit_gate, emit_opening, ")", emit_record, emit_assertion};
    emit(emitter, "#if !defined(UT_THREAD)\n"
                  "#define UT_THREAD(thr) ((void *)(thr))\n"
                  "#endif\n"
                  "#if !defined(UT_MODULE_INFO)\n"
                  "#define UT_MODULE_INFO $m_UtModuleInfo\n"
                  "#endif\n"
                  "#if !defined(UT_ACTIVE)\n"
                  "#define UT_ACTIVE $m_UtActive\n"
                  "#endif\n\n");
    emit_assertion_ending(emitter);
    emit(emitter, "#if defined(__cplusplus)\n"
                  "extern \"C\" {\n"
                  "#endif\n"
                  "extern UtModuleInfo $m_UtModuleInfo;\n"
                  "extern unsigned char $m_UtActive[];\n"
                  "/* Both return 0, or -1 if there is no engine. */\n"
                  "int32_t register$mWithTrace(UtInterface *engine, UtModuleInfo *container);\n"
                  "int32_t deregister$mWithTrace(UtInterface *engine);\n");
    emit_probe_declarations(emitter);
    emit(emitter, "#if defined(__cplusplus)\n"
                  "}\n"
                  "#endif\n\n");
    const char *name = emitter->module->name.text;
    emit_load_macros(emitter,
                     arena_format(emitter->arena, "register%sWithTrace(interface, NULL)", name),
                     arena_format(emitter->arena, "deregister%sWithTrace(interface)", name));
    emit(emitter, "\n#if defined(UT_CHECK_TYPES)\n");
    emit_type_checks(emitter);
    emit(emitter, "#define ut_$m_run(checks, statement) do { checks statement } while (0)\n"
                  "#define ut_$m_omit(checks) do { checks } while (0)\n"
                  "#else\n"
                  "#define ut_$m_run(checks, statement) do { statement } while (0)\n"
                  "#define ut_$m_omit(checks)\n"
                  "#endif\n");
    Arities arities = find_arities(emitter->module);
    emit_engine_calls(emitter, &arities);
    emit_omr_probed_calls(emitter, &arities);
    emit_macros(emitter, &style);
}

typedef struct Group {
    const char *name;
    ARRAY_OF(uint32_t) members;
} Group;

typedef struct Groups {
    Map by_name;
    ARRAY_OF(Group *) in_order;
} Groups;

static Group *group_named(Groups *groups, const char *name)
{
    Arena *arena = groups->by_name.arena;
    void **slot = map_slot(&groups->by_name, name, strlen(name));
    if (!*slot) {
        Group *group = ARENA_NEW(arena, Group, 1);
        group->name = name;
        *slot = *ARRAY_ADD(arena, &groups->in_order) = group;
    }
    return *slot;
}

static void join_group(Groups *groups, Group *group, const Tracepoint *tracepoint)
{
    *ARRAY_ADD(groups->by_name.arena, &group->members) = tracepoint->number;
}

/* As with tracegen, each group but the first is named by the rest of the list: a; b,c; c. */
static const char *engine_group_name(Arena *arena, const NameList *list, size_t index)
{
    Buffer name = {0};
    for (size_t i = index; i < (index ? list->count : 1); i++)
        buffer_format(&name, "%s%s", i > index ? "," : "", list->items[i].text);
    return buffer_finish(&name, arena);
}

static Groups collect_groups(const Emitter *emitter)
{
    static const TdfKind always_present[] = {TDF_KIND_ENTRY, TDF_KIND_EXIT, TDF_KIND_EVENT,
                                             TDF_KIND_EXCEPTION, TDF_KIND_DEBUG};
    Groups groups = {.by_name = {.arena = emitter->arena}};
    Group *of_kind[KIND_COUNT] = {0};
    for (size_t i = 0; i < COUNT_OF(always_present); i++)
        group_named(&groups, tdf__kind(always_present[i])->group);
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        for (size_t g = 0; g < tracepoint->groups.count; g++) {
            const char *name = engine_group_name(emitter->arena, &tracepoint->groups, g);
            join_group(&groups, group_named(&groups, name), tracepoint);
        }
        if (!of_kind[tracepoint->kind])
            of_kind[tracepoint->kind] = group_named(&groups, tdf__kind(tracepoint->kind)->group);
        join_group(&groups, of_kind[tracepoint->kind], tracepoint);
    }
    return groups;
}

static void emit_groups(Emitter *emitter)
{
    Buffer *out = emitter->out;
    Groups groups = collect_groups(emitter);
    size_t count = groups.in_order.count;
    emit(emitter, "/* The members of each group in turn. */\n"
                  "static int32_t ut_$m_members[] = {");
    for (size_t g = 0; g < count; g++) {
        const Group *group = groups.in_order.items[g];
        for (size_t i = 0; i < group->members.count; i++) {
            buffer_add_string(out, i % 16 ? " " : "\n    ");
            buffer_add_decimal(out, group->members.items[i], 1);
            buffer_add_char(out, ',');
        }
    }
    emit(emitter, "\n    -1\n};\n\nstatic UtGroupDetails ut_$m_groups[%zu] = {\n", count);
    for (size_t g = 0, first = 0; g < count; g++) {
        const Group *group = groups.in_order.items[g];
        emit(emitter, "    {(char *)");
        escape_for_c(out, group->name);
        emit(emitter, ", %zu, ut_$m_members + %zu, ", group->members.count, first);
        if (g + 1 < count)
            emit(emitter, "ut_$m_groups + %zu},\n", g + 1);
        else
            emit(emitter, "NULL}\n};\n\n");
        first += group->members.count;
    }
}

static unsigned level_of(const Tracepoint *tracepoint)
{
    return tracepoint->level;
}

static void emit_module_info(Emitter *emitter, bool enabled)
{
    const Module *module = emitter->module;
    size_t count = module->tracepoints.count ? module->tracepoints.count : 1;
    emit(emitter, "UtModuleInfo $m_UtModuleInfo = {\n    (char *)\"$m\", %zu, ",
         strlen(module->name.text));
    if (enabled)
        emit(emitter, "%zu, 0, $m_UtActive,", count);
    else
        emit(emitter, "0, 0, NULL,");
    emit(emitter, " NULL, NULL, &ut_$m_version,\n    (char *)");
    escape_for_c(emitter->out, module->catalog_name.text);
    if (enabled)
        emit(emitter, ", ut_$m_levels, ut_$m_groups,");
    else
        emit(emitter, ", NULL, NULL,");
    emit(emitter, " NULL, NULL, 0, %d\n};\n\n", (module->flags & TDF_MODULE_AUXILIARY) != 0);
}

static void emit_registration(Emitter *emitter)
{
    const NameList *submodules = &emitter->module->submodules;
    if (submodules->count) {
        emit(emitter, "#if defined(__cplusplus)\nextern \"C\" {\n#endif\n");
        for (size_t i = 0; i < submodules->count; i++)
            emit(emitter,
                 "int32_t register%sWithTrace(UtInterface *engine, UtModuleInfo *container);\n"
                 "int32_t deregister%sWithTrace(UtInterface *engine);\n",
                 submodules->items[i].text, submodules->items[i].text);
        emit(emitter, "#if defined(__cplusplus)\n}\n#endif\n\n");
    }
    emit(emitter, "int32_t register$mWithTrace(UtInterface *engine, UtModuleInfo *container)\n"
                  "{\n"
                  "    $m_UtModuleInfo.containerModule = container;\n"
                  "    if (NULL == engine)\n"
                  "        return -1;\n"
                  "    engine->module->TraceInit(NULL, &$m_UtModuleInfo);\n");
    for (size_t i = 0; i < submodules->count; i++)
        emit(emitter,
             "    if (0 != register%sWithTrace(engine, &$m_UtModuleInfo))\n"
             "        return -1;\n",
             submodules->items[i].text);
    emit(emitter, "    return 0;\n"
                  "}\n\n"
                  "int32_t deregister$mWithTrace(UtInterface *engine)\n"
                  "{\n"
                  "    if (NULL == engine)\n"
                  "        return -1;\n"
                  "    engine->module->TraceTerm(NULL, &$m_UtModuleInfo);\n");
    for (size_t i = 0; i < submodules->count; i++)
        emit(emitter,
             "    if (0 != deregister%sWithTrace(engine))\n"
             "        return -1;\n",
             submodules->items[i].text);
    emit(emitter, "    return 0;\n}\n\n");
}

void emit_omr_source(Emitter *emitter)
{
    emit(emitter,
         "static UtTraceVersionInfo ut_$m_version = {%d};\n\n"
         "#if defined(UT_TRACE_ENABLED_IN_BUILD)\n\n"
         "unsigned char $m_UtActive",
         ENGINE_INTERFACE_VERSION);
    emit_byte_table(emitter, initial_state);
    emit(emitter, "\nstatic unsigned char ut_$m_levels");
    emit_byte_table(emitter, level_of);
    emit(emitter, "\n");
    emit_groups(emitter);
    emit_module_info(emitter, true);
    emit_registration(emitter);

    emit(emitter,
         "#else\n\n"
         "/* Whole, because a macro that is not compiled out still reads its byte. */\n"
         "unsigned char $m_UtActive[%zu];\n\n",
         emitter->module->tracepoints.count + 1);
    emit_module_info(emitter, false);
    emit(emitter, "int32_t register$mWithTrace(UtInterface *engine, UtModuleInfo *container)\n"
                  "{\n"
                  "    (void)engine;\n"
                  "    (void)container;\n"
                  "    return 0;\n"
                  "}\n\n"
                  "int32_t deregister$mWithTrace(UtInterface *engine)\n"
                  "{\n"
                  "    (void)engine;\n"
                  "    return 0;\n"
                  "}\n\n"
                  "#endif\n");
    emit_probes(emitter);
    emit_omr_probe_reader(emitter);
}
