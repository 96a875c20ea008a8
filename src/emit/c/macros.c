#include "emit/c/macros.h"

#include "base/map.h"
#include "base/text.h"
#include "model/c_names.h"

static const char *const type_checks_h[] = {
#include "src/emit/c/support/type_checks.inc"
    NULL,
};

/* Which arguments a specifier takes. OMR's engine reads varargs, so it needs the exact width. */
typedef struct Expectation {
    const char *exact;
    const char *converted;
    const char *description;
} Expectation;

static Expectation expectation_of(Argument argument)
{
    TdfType type = argument.role == ROLE_VALUE ? argument.field->type : TDF_TYPE_INT32;
    switch (tdf__type(type)->storage) {
    case '8':
        return (Expectation){"TDFC_INT64", "TDFC_INT32 | TDFC_INT64", "a 64-bit integer"};
    case STORAGE_POINTER:
        if (type != TDF_TYPE_POINTER)
            return (Expectation){"TDFC_INTPTR", "TDFC_INT32 | TDFC_INTPTR",
                                 "a pointer-sized integer"};
        return (Expectation){"TDFC_POINTER | TDFC_BYTES | TDFC_INTPTR", NULL, "a pointer"};
    case 'd':
        return (Expectation){"TDFC_DOUBLE", NULL, "a double"};
    case 'D':
        return (Expectation){"TDFC_DOUBLE | TDFC_LONG_DOUBLE", NULL, "a long double"};
    case 's':
    case 'c':
        return (Expectation){"TDFC_BYTES", NULL, "a string"};
    default:
        return (Expectation){"TDFC_INT32", NULL, "an integer of up to 32 bits"};
    }
}

/* The token that selects an argument's check: _zu for %zu, and _star for the * of any specifier. */
static void add_check_token(Buffer *out, Argument argument)
{
    const Specifier *specifier = &argument.field->specifier;
    buffer_add_char(out, '_');
    if (argument.role != ROLE_VALUE) {
        buffer_add_string(out, "star");
        return;
    }
    buffer_add_string(out, specifier->length);
    buffer_add_char(out, specifier->conversion);
}

static void emit_argument_check(Emitter *emitter, Argument argument, const char *token)
{
    Expectation expected = expectation_of(argument);
    bool converted = emitter->target->widens_integers && expected.converted;
    emit(emitter,
         "#define ut_$m_is%s(value, which) \\\n"
         "    TDFC_CHECK(value, %s, which \" (\" #value \") does not fit %s%s, which takes %s\")\n",
         token, converted ? expected.converted : expected.exact,
         argument.role == ROLE_VALUE ? "%" : "the * of ",
         argument.role == ROLE_VALUE ? token + 1 : "%.*s or %*d", expected.description);
}

void find_arities(const Module *module, bool used[static 3 * MAX_SPECIFIERS + 1])
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (records_arguments(tracepoint))
            used[macro_arity(tracepoint) - takes_thread(tracepoint)] = true;
    }
}

static void emit_list_checks(Emitter *emitter)
{
    bool used[3 * MAX_SPECIFIERS + 1] = {0};
    find_arities(emitter->module, used);
    for (size_t arity = 1; arity < COUNT_OF(used); arity++) {
        if (!used[arity])
            continue;
        emit(emitter, "#define ut_$m_check%zu(name", arity);
        for (size_t i = 1; i <= arity; i++)
            emit(emitter, ", s%zu, a%zu", i, i);
        emit(emitter, ")");
        for (size_t i = 1; i <= arity; i++)
            emit(emitter, " \\\n    ut_$m_is##s%zu(a%zu, name \": argument %zu\")", i, i, i);
        emit(emitter, "\n");
    }
}

void emit_type_checks(Emitter *emitter)
{
    emit_lines(emitter, type_checks_h);
    emit(emitter, "\n#define ut_$m_no_check\n");
    Map emitted = {.arena = emitter->arena};
    Buffer token = {0};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        Arguments arguments;
        template_arguments(tracepoint, &arguments);
        for (size_t a = 0; a < arguments.count && records_arguments(tracepoint); a++) {
            token.length = 0;
            add_check_token(&token, arguments.items[a]);
            if (map_mark(&emitted, token.data, token.length))
                emit_argument_check(emitter, arguments.items[a], buffer_string(&token));
        }
    }
    buffer_free(&token);
    emit_list_checks(emitter);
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
        if (argument.role == ROLE_WIDTH)
            name = arena_format(emitter->arena, "%s_width", name);
        else if (argument.role == ROLE_PRECISION)
            name = arena_format(emitter->arena, "%s_%s", name,
                                is_string_type(argument.field->type) ? "length" : "precision");
        name = c_name(emitter->arena, name);
        while (same_text(name, "thr") || is_among(name, parameters->names, i))
            name = arena_format(emitter->arena, "%s_", name);
        parameters->names[i] = name;
    }
}

static void name_assertion_parameters(Emitter *emitter, const Tracepoint *tracepoint,
                                      Parameters *parameters)
{
    parameters->arguments.count = condition_parameters(tracepoint->condition.text).count;
    for (size_t i = 0; i < parameters->arguments.count; i++)
        parameters->names[i] = arena_format(emitter->arena, "P%zu", i + 1);
}

static void emit_check_call(Emitter *emitter, const Tracepoint *tracepoint,
                            const Parameters *parameters)
{
    Buffer *out = emitter->out;
    if (tracepoint->kind == TDF_KIND_ASSERT || parameters->arguments.count == 0) {
        emit(emitter, "ut_$m_no_check");
        return;
    }
    emit(emitter, "ut_$m_check%zu(\"%s\"", parameters->arguments.count, tracepoint->name.text);
    for (size_t i = 0; i < parameters->arguments.count; i++) {
        buffer_add_string(out, ", ");
        add_check_token(out, parameters->arguments.items[i]);
        buffer_add_string(out, ", ");
        buffer_add_string(out, parameters->names[i]);
    }
    buffer_add_char(out, ')');
}

static void emit_macro(Emitter *emitter, const MacroStyle *style, const Tracepoint *tracepoint)
{
    Buffer *out = emitter->out;
    bool is_assertion = tracepoint->kind == TDF_KIND_ASSERT;
    Parameters parameters;
    (is_assertion ? name_assertion_parameters : name_parameters)(emitter, tracepoint, &parameters);

    if (tracepoint->flags & TDF_TRACEPOINT_TEST)
        emit(emitter, "#define TrcEnabled_%s ut_$m_on%u(%u)\n", tracepoint->name.text,
             tracepoint->overhead, tracepoint->number);
    emit(emitter, "#define %s(%s", tracepoint->name.text, takes_thread(tracepoint) ? "thr" : "");
    for (size_t i = 0; i < parameters.arguments.count; i++) {
        buffer_add_string(out, i || takes_thread(tracepoint) ? ", " : "");
        buffer_add_string(out, parameters.names[i]);
    }
    emit(emitter, ") \\\n\tut_$m_at%u(", tracepoint->overhead);
    emit_check_call(emitter, tracepoint, &parameters);
    buffer_add_string(out, ", ");
    if (is_assertion)
        style->emit_assertion(emitter, tracepoint);
    else
        style->emit_record(emitter, tracepoint, &parameters);
    buffer_add_string(out, ")\n");
}

void emit_macros(Emitter *emitter, const MacroStyle *style)
{
    const Module *module = emitter->module;
    Map gates = {.arena = emitter->arena};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (is_live(tracepoint) &&
            map_mark(&gates, &tracepoint->overhead, sizeof tracepoint->overhead))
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
        buffer_add_string(emitter->out, i % 25 ? ", " : i ? ",\n    " : "\n    ");
        buffer_add_decimal(emitter->out, value_of(&module->tracepoints.items[i]), 1);
    }
    emit(emitter, "%s};\n", count ? "\n" : "");
}
