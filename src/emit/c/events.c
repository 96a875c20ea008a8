/*
 * Generates the C and C++ interfaces of a module of JFR events, and their writers.
 *
 * Each event becomes a struct and inline functions in the header, in layers: begin and commit work
 * on the struct, emit fills one and commits it, and the C++ class wraps those. Only a commit that
 * passes the switch and the threshold calls the event's writer in ut_M.c. That records the prefix,
 * and then the fields depth first, with each struct flattened into its members.
 */
#include "base/map.h"
#include "base/text.h"
#include "emit/c/members.h"
#include "emit/c/record_writer.h"

static bool is_timed(const Tracepoint *event)
{
    return event->flags & TDF_TRACEPOINT_TIMED;
}

static bool has_site(const Tracepoint *event)
{
    return event->flags & TDF_TRACEPOINT_STACK_TRACE;
}

/* What lies between the user's function and a writer of stacks must have no frame, even at -O0. */
static const char *commit_attributes(const Tracepoint *event)
{
    return has_site(event) ? "__attribute__((always_inline)) " : "";
}

static void emit_struct(Emitter *emitter, const char *name, Members members, bool is_event)
{
    emit(emitter, "\ntypedef struct $m_%s {\n%s", name,
         is_event ? "    TdfcTiming tdfc_timing;\n" : "");
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        emit(emitter, "    ");
        emit_type(emitter, field);
        emit(emitter, "%s;\n", member_name(emitter, field));
    }
    emit(emitter, "} $m_%s;\n", name);
}

typedef void TypeVisitor(Emitter *emitter, const Field *field);

/* Visits the first use of each struct and enum, members before what holds them. */
static void visit_types(Emitter *emitter, Members members, Map *seen, TypeVisitor *visit)
{
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *name = field->annotations->type_name;
        if (name && map_mark(seen, name, strlen(name))) {
            visit_types(emitter, members_of(field), seen, visit);
            visit(emitter, field);
        }
    }
}

static void emit_c_type(Emitter *emitter, const Field *field)
{
    if (field->type == TDF_TYPE_STRUCT)
        emit_struct(emitter, field->annotations->type_name, members_of(field), false);
}

typedef enum ListForm { LIST_DECLARED, LIST_PASSED } ListForm;

/* The parameters of a one-call form, after `leading` if that is not empty. */
static void emit_list(Emitter *emitter, const Tracepoint *event, ListForm form, const char *leading)
{
    Members members = fields_of(event);
    emit(emitter, "%s", leading);
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        emit(emitter, "%s", *leading || field != members.first ? ", " : "");
        if (form == LIST_DECLARED)
            emit_type(emitter, field);
        emit(emitter, "%s", member_name(emitter, field));
    }
}

static const char *times_of(const Tracepoint *event, ListForm form)
{
    if (!is_timed(event))
        return "";
    return form == LIST_DECLARED ? "uint64_t tdfc_start, uint64_t tdfc_end"
                                 : "tdfc_start, tdfc_end";
}

static bool has_parameters(const Tracepoint *event)
{
    return is_timed(event) || event->fields.count;
}

static void emit_assignments(Emitter *emitter, const Tracepoint *event, const char *indent)
{
    Members members = fields_of(event);
    for (const Field *field = members.first; field < members.end; field = after(field))
        emit(emitter, "%stdfc_event.%s = %s;\n", indent, member_name(emitter, field),
             member_name(emitter, field));
}

static void emit_lifecycle(Emitter *emitter, const Tracepoint *event)
{
    const char *name = event->name.text;
    const char *rule = is_timed(event) ? arena_format(emitter->arena, "true, ut_%s_threshold(%u)",
                                                      emitter->module->name.text, event->number)
                                       : "false, 0";
    emit(emitter,
         "TDFC_INLINE bool $m_%s_is_enabled(void) { return ut_$m_on(%u); }\n"
         "TDFC_INLINE void $m_%s_begin($m_%s *event)\n"
         "{\n"
         "    memset(event, 0, sizeof *event);\n",
         name, event->number, name, name);
    if (is_timed(event))
        emit(emitter,
             "    if (ut_$m_on(%u))\n"
             "        event->tdfc_timing.start = tdfrt_now();\n",
             event->number);
    emit(emitter,
         "}\n"
         "TDFC_INLINE bool $m_%s_should_commit($m_%s *event)\n"
         "{\n"
         "    return ut_$m_on(%u) && tdfc_should_commit(&event->tdfc_timing, %s);\n"
         "}\n",
         name, name, event->number, rule);
    emit(emitter,
         "%sTDFC_INLINE void $m_%s_commit%s($m_%s *event%s)\n"
         "{\n"
         "    if (!ut_$m_on(%u) || !tdfc_will_commit(&event->tdfc_timing, %s))\n"
         "        return;\n"
         "    ut_$m_write_%s(event%s);\n%s"
         "}\n",
         commit_attributes(event), name, has_site(event) ? "_at" : "", name,
         has_site(event) ? ", TdfcSite site" : "", event->number, rule, name,
         has_site(event) ? ", site" : "",
         has_site(event) ? "    TDFC_CALLED_AT(site.line);\n" : "");
}

static void emit_one_call(Emitter *emitter, const Tracepoint *event)
{
    const char *name = event->name.text;
    const char *at = has_site(event) ? "_at" : "";
    emit(emitter, "%sTDFC_INLINE void $m_%s_emit%s(", commit_attributes(event), name, at);
    emit_list(emitter, event, LIST_DECLARED, times_of(event, LIST_DECLARED));
    if (has_site(event))
        emit(emitter, "%sTdfcSite tdfc_at", has_parameters(event) ? ", " : "");
    else if (!has_parameters(event))
        emit(emitter, "void");
    emit(emitter,
         ")\n"
         "{\n"
         "    if (!ut_$m_on(%u))\n"
         "        return;\n"
         "    $m_%s tdfc_event;\n"
         "    tdfc_event.tdfc_timing.decided = tdfc_event.tdfc_timing.passes = false;\n"
         "    tdfc_event.tdfc_timing.start = %s;\n",
         event->number, name, is_timed(event) ? "tdfc_start" : "0");
    if (is_timed(event))
        emit(emitter, "    tdfc_event.tdfc_timing.end = tdfc_end;\n");
    emit_assignments(emitter, event, "    ");
    emit(emitter, "    $m_%s_commit%s(&tdfc_event%s);\n}\n", name, at,
         has_site(event) ? ", tdfc_at" : "");
    if (has_site(event))
        emit(emitter,
             "#define $m_%s_commit(event) $m_%s_commit_at(event, TDFC_HERE)\n"
             "#define $m_%s_emit(%s) $m_%s_emit_at(%sTDFC_HERE)\n",
             name, name, name, has_parameters(event) ? "..." : "", name,
             has_parameters(event) ? "__VA_ARGS__, " : "");
}

static const char *writer_parameters(const Emitter *emitter, const Tracepoint *event)
{
    return arena_format(emitter->arena, "const %s_%s *event%s", emitter->module->name.text,
                        event->name.text, has_site(event) ? ", TdfcSite site" : "");
}

static void emit_structs_and_functions(Emitter *emitter)
{
    Map seen = {.arena = emitter->arena};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *event = &emitter->module->tracepoints.items[i];
        visit_types(emitter, fields_of(event), &seen, emit_c_type);
        emit_struct(emitter, event->name.text, fields_of(event), true);
        emit(emitter, "UT_LINKAGE void ut_$m_write_%s(%s);\n", event->name.text,
             writer_parameters(emitter, event));
        emit_lifecycle(emitter, event);
        emit_one_call(emitter, event);
    }
    emit_c_setters(emitter);
}

void emit_event_declarations(Emitter *emitter)
{
    emit(emitter, "#if defined(TDF_DISABLE_TRACING)\n"
                  "#define ut_$m_on(number) false\n"
                  "#else\n"
                  "#define ut_$m_on(number) ut_$m_is_wanted(number)\n"
                  "#endif\n");
    emit_shielded(emitter, emit_structs_and_functions);
}

/* Whether an event's class has a setter of that name for its own times. */
static bool names_time(const Field *field)
{
    return same_text(field->name.text, "starttime") || same_text(field->name.text, "endtime");
}

static void emit_setters(Emitter *emitter, Members members, bool is_event)
{
    const char *object = is_event ? "tdfc_event." : "this->";
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *member = member_name(emitter, field);
        emit(emitter, "    void set_%s%s(", field->name.text,
             is_event && names_time(field) ? "_" : "");
        if (field->type == TDF_TYPE_STRUCT)
            emit(emitter, "const $m_%s &", field->annotations->type_name);
        else
            emit_type(emitter, field);
        emit(emitter, "tdfc_value) { %s%s = tdfc_value; }\n", object, member);
    }
}

static void emit_struct_class(Emitter *emitter, const Field *field)
{
    const char *name = field->annotations->type_name;
    if (field->type != TDF_TYPE_STRUCT)
        return;
    emit(emitter, "\nstruct JfrStruct%s : $m_%s {\n    JfrStruct%s() : $m_%s() {}\n", name, name,
         name, name);
    emit_setters(emitter, members_of(field), false);
    emit(emitter, "};\ntypedef JfrStruct%s TraceStruct%s;\n", name, name);
}

static void emit_commit_methods(Emitter *emitter, const Tracepoint *event)
{
    const char *name = event->name.text;
    const char *at = has_site(event) ? "_at" : "";
    const char *declared = has_site(event) ? ", TdfcSite tdfc_at = tdfc_site()" : "";
    const char *passed = has_site(event) ? ", tdfc_at" : "";
    emit(emitter, "    %svoid commit(%s) { $m_%s_commit%s(&tdfc_event%s); }\n",
         commit_attributes(event), *declared ? declared + strlen(", ") : "", name, at, passed);
    if (event->fields.count == 0)
        return;
    emit(emitter, "    %sstatic void commit(", commit_attributes(event));
    emit_list(emitter, event, LIST_DECLARED, times_of(event, LIST_DECLARED));
    emit(emitter, "%s)\n    {\n        $m_%s_emit%s(", declared, name, at);
    emit_list(emitter, event, LIST_PASSED, times_of(event, LIST_PASSED));
    emit(emitter, "%s);\n    }\n", passed);
    if (!is_timed(event))
        return;
    emit(emitter, "    %svoid commit(", commit_attributes(event));
    emit_list(emitter, event, LIST_DECLARED, "");
    emit(emitter, "%s)\n    {\n        if (!this->should_commit())\n            return;\n",
         declared);
    emit_assignments(emitter, event, "        ");
    emit(emitter, "        $m_%s_commit%s(&tdfc_event%s);\n    }\n", name, at, passed);
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void emit_event_class(Emitter *emitter, const Tracepoint *event)
{
    const char *name = event->name.text;
    emit(emitter,
         "\nclass Event%s {\n"
         "    $m_%s tdfc_event;\n\n"
         "public:\n"
         "    enum { eventId = %u };\n"
         "    explicit Event%s(TdfcStart timing = TIMED) : tdfc_event()\n"
         "    {\n"
         "        tdfc_event.tdfc_timing.untimed = timing == UNTIMED;\n"
         "        if (timing == TIMED)\n"
         "            $m_%s_begin(&tdfc_event);\n"
         "    }\n"
         "    static uint32_t id() { return eventId; }\n"
         "    static bool is_enabled() { return $m_%s_is_enabled(); }\n"
         "    static bool is_instant() { return %s; }\n"
         "    static bool has_thread() { return %s; }\n"
         "    static bool has_stacktrace() { return %s; }\n"
         "    static bool is_stacktrace_enabled() { return has_stacktrace() && is_enabled(); }\n"
         "    void set_starttime(uint64_t ticks) { tdfc_event.tdfc_timing.start = ticks; }\n"
         "    void set_endtime(uint64_t ticks) { tdfc_event.tdfc_timing.end = ticks; }\n",
         name, name, event->number, name, name, name, truth(!is_timed(event)),
         truth(event->flags & TDF_TRACEPOINT_THREAD), truth(has_site(event)));
    emit_setters(emitter, fields_of(event), true);
    emit(emitter, "    bool should_commit() { return $m_%s_should_commit(&tdfc_event); }\n", name);
    emit_commit_methods(emitter, event);
    emit(emitter, "};\n");
}

static void emit_classes(Emitter *emitter)
{
    Map seen = {.arena = emitter->arena};
    emit(emitter, "\n/* Qualify a class with the namespace if two modules have one event name. */\n"
                  "inline namespace ut_$m {\n");
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *event = &emitter->module->tracepoints.items[i];
        visit_types(emitter, fields_of(event), &seen, emit_struct_class);
        emit_event_class(emitter, event);
    }
    emit(emitter, "\n}\n");
}

void emit_event_classes(Emitter *emitter)
{
    emit_shielded(emitter, emit_classes);
}

static void add_slots(Emitter *emitter, Members members, const char *object, Slots *slots)
{
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *value =
            arena_format(emitter->arena, "%s%s", object, member_name(emitter, field));
        if (field->type == TDF_TYPE_STRUCT)
            add_slots(emitter, members_of(field), arena_format(emitter->arena, "%s.", value),
                      slots);
        else
            slots->items[slots->count++] = (Slot){.type = field->type, .value = value};
    }
}

static void add_prefix_slots(const Tracepoint *event, Slots *slots)
{
    static const char *const expressions[PREFIX_COUNT] = {
        [PREFIX_DURATION] = "duration",
        [PREFIX_SITE_FILE] = "site.file",
        [PREFIX_SITE_FUNCTION] = "site.function",
        [PREFIX_SITE_LINE] = "site.line",
    };
    for (PrefixIndex i = 0; i < PREFIX_COUNT; i++)
        if (event->flags & prefix_value(i)->flag)
            slots->items[slots->count++] =
                (Slot){.type = prefix_value(i)->type, .value = expressions[i]};
    slots->prefix_count = slots->count;
}

static void emit_each_writer(Emitter *emitter)
{
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *event = &emitter->module->tracepoints.items[i];
        Slots slots;
        slots.count = 0;
        add_prefix_slots(event, &slots);
        add_slots(emitter, fields_of(event), "event->", &slots);
        RecordWriter writer = {
            .name = arena_format(emitter->arena, "_%s", event->name.text),
            .parameters = writer_parameters(emitter, event),
            .arguments = has_site(event) ? "event, site" : "event",
            .preamble =
                is_timed(event)
                    ? "    uint64_t duration = event->tdfc_timing.end - event->tdfc_timing.start;\n"
                    : "",
            .number = arena_format(emitter->arena, "%u", event->number),
            .ticks = is_timed(event) ? "event->tdfc_timing.end" : "event->tdfc_timing.start",
            .has_given_ticks = true,
            .has_duration = is_timed(event),
            .has_stack = asks_for_stack(event),
            .slots = &slots,
        };
        emit_record_writer(emitter, &writer);
    }
}

void emit_event_writers(Emitter *emitter)
{
    emit_shielded(emitter, emit_each_writer);
}
