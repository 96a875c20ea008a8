#include "emit/c/macros.h"

#include "base/map.h"
#include "base/text.h"
#include "model/c_names.h"

Arities find_arities(const Module *module)
{
    Arities arities = {0};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (!records_arguments(tracepoint))
            continue;
        Arguments arguments;
        template_arguments(tracepoint, &arguments);
        arities.used[arguments.count] = true;
        arities.used_by_span[arguments.count] |= tracepoint->kind == TDF_KIND_SPAN;
    }
    return arities;
}

/* Such as arg1, which is the name of nothing else. */
static bool is_default_name(const char *name)
{
    return name[0] == 'a' && name[1] == 'r' && name[2] == 'g' && is_digit(name[3]) && !name[4];
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    while (count && !same_text(name, names[count - 1]))
        count--;
    return count > 0;
}

static void name_parameters(Emitter *emitter, const Tracepoint *tracepoint, Parameters *parameters)
{
    template_arguments(tracepoint, &parameters->arguments);
    for (size_t i = 0; i < parameters->arguments.count; i++) {
        Argument argument = parameters->arguments.items[i];
        const char *name = argument.field->name.text;
        parameters->names[i] = name;
        if (argument.role == ROLE_VALUE && is_default_name(name))
            continue;
        if (argument.role == ROLE_WIDTH)
            name = arena_format(emitter->arena, "%s_width", name);
        else if (argument.role == ROLE_PRECISION)
            name = arena_format(emitter->arena, "%s_%s", name,
                                is_string_type(argument.field->type) ? "length" : "precision");
        name = c_name(emitter->arena, name);
        while (same_text(name, "thr") || same_text(name, "span") ||
               is_among(name, parameters->names, i))
            name = arena_format(emitter->arena, "%s_", name);
        parameters->names[i] = name;
    }
}

static void name_assertion_parameters(Emitter *emitter, const Tracepoint *tracepoint,
                                      Parameters *parameters)
{
    static const char *const first_few[] = {"P1", "P2", "P3", "P4"};
    parameters->arguments.count = condition_parameters(tracepoint->condition.text).count;
    for (size_t i = 0; i < parameters->arguments.count; i++)
        parameters->names[i] =
            i < COUNT_OF(first_few) ? first_few[i] : arena_format(emitter->arena, "P%zu", i + 1);
}

/* The thread and the span, where it has them, and then those that `parameters` names. */
static void emit_parameter_list(Emitter *emitter, const Tracepoint *tracepoint,
                                const Parameters *parameters, const char *span)
{
    const char *separator = "";
    if (takes_thread(tracepoint)) {
        emit_text(emitter, "thr");
        separator = ", ";
    }
    if (span && tracepoint->kind == TDF_KIND_SPAN) {
        emit(emitter, "%s%s", separator, span);
        separator = ", ";
    }
    for (size_t i = 0; i < parameters->arguments.count; i++, separator = ", ") {
        emit_text(emitter, separator);
        emit_text(emitter, parameters->names[i]);
    }
}

static void emit_statement(Emitter *emitter, const MacroStyle *style, const Tracepoint *tracepoint,
                           const Parameters *parameters)
{
    if (emitter->is_survey && records_arguments(tracepoint)) {
        emit_survey_statement(emitter, tracepoint, parameters);
        return;
    }
    style->emit_opening(emitter, tracepoint, parameters);
    if (tracepoint->kind == TDF_KIND_ASSERT)
        style->emit_assertion(emitter, tracepoint);
    else
        style->emit_record(emitter, tracepoint, parameters);
    emit_text(emitter, style->closing);
}

/* A scope has a statement of its own, so that its checks too see the arguments as typed. */
static void emit_span_macros(Emitter *emitter, const MacroStyle *style, const Tracepoint *span,
                             Parameters *parameters)
{
    const char *name = span->name.text;
    emit(emitter, "#define %s_begin() ut_$m_begin(ut_$m_on%u(%u), %u)\n#define %s_scope(", name,
         span->overhead, span->number, span->number, name);
    emit_parameter_list(emitter, span, parameters, NULL);
    emit(emitter, ") \\\n\tTDFC_SCOPE(%s_begin(), ", name);
    parameters->span = "tdfc_span";
    emit_statement(emitter, style, span, parameters);
    emit(emitter, ")\n");
}

static void emit_macro(Emitter *emitter, const MacroStyle *style, const Tracepoint *tracepoint)
{
    bool is_assertion = tracepoint->kind == TDF_KIND_ASSERT;
    Parameters parameters;
    (is_assertion ? name_assertion_parameters : name_parameters)(emitter, tracepoint, &parameters);

    if (tracepoint->flags & TDF_TRACEPOINT_TEST)
        emit(emitter, "#define TrcEnabled_%s ut_$m_on%u(%u)\n", tracepoint->name.text,
             tracepoint->overhead, tracepoint->number);
    if (tracepoint->kind == TDF_KIND_SPAN)
        emit_span_macros(emitter, style, tracepoint, &parameters);
    parameters.span = "span";
    emit_text(emitter, "#define ");
    emit_text(emitter, tracepoint->name.text);
    emit_text(emitter, "(");
    emit_parameter_list(emitter, tracepoint, &parameters, parameters.span);
    emit_text(emitter, ") \\\n\t");
    emit_statement(emitter, style, tracepoint, &parameters);
    emit_text(emitter, "\n");
}

void emit_macros(Emitter *emitter, const MacroStyle *style)
{
    const Module *module = emitter->module;
    Map gates = {.arena = emitter->arena};
    const Tracepoint *previous = NULL;
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (!is_live(tracepoint) || (previous && previous->overhead == tracepoint->overhead))
            continue;
        previous = tracepoint;
        if (map_mark(&gates, &tracepoint->overhead, sizeof tracepoint->overhead))
            style->emit_gate(emitter, tracepoint->overhead);
    }
    emit(emitter, "\n/* The tracepoints. */\n");
    for (size_t i = 0; i < module->tracepoints.count; i++)
        if (is_live(&module->tracepoints.items[i]))
            emit_macro(emitter, style, &module->tracepoints.items[i]);
}

void emit_load_macros(Emitter *emitter, const char *load, const char *unload)
{
    emit(emitter,
         "#define UT_$M_MODULE_LOADED(interface) %s\n"
         "#define UT_$M_MODULE_UNLOADED(interface) %s\n"
         "/* These two belong to the header that was included last. */\n"
         "#undef UT_MODULE_LOADED\n"
         "#undef UT_MODULE_UNLOADED\n"
         "#define UT_MODULE_LOADED(interface) %s\n"
         "#define UT_MODULE_UNLOADED(interface) %s\n",
         load, unload, load, unload);
}

unsigned initial_state(const Tracepoint *tracepoint)
{
    return starts_active(tracepoint);
}

void emit_byte_table(Emitter *emitter, unsigned (*value_of)(const Tracepoint *tracepoint))
{
    const Module *module = emitter->module;
    size_t count = module->tracepoints.count;
    emit(emitter, "[%zu] = {%s", count ? count : 1, count ? "" : "0");
    for (size_t i = 0; i < count; i++) {
        emit_text(emitter, i % 25 ? ", " : i ? ",\n    " : "\n    ");
        emit_count(emitter, value_of(&module->tracepoints.items[i]));
    }
    emit(emitter, "%s};\n", count ? "\n" : "");
}
