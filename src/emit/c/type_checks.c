/*
 * Has the C compiler hold a call's arguments against their specifiers.
 *
 * A call starts with ut_M_checkN, which sets the constant tdfc_misfit to the place of the first
 * wrong argument and asserts that there is none. So a wrong call gives one error.
 */
#include "base/map.h"
#include "emit/c/macros.h"

/* Which arguments a specifier takes. OMR's engine reads varargs, so it needs the exact width. */
typedef struct Expectation {
    const char *exact;
    const char *converted;
    const char *description;
} Expectation;

static Expectation expectation_of(Argument argument)
{
    if (is_string_length(argument))
        return (Expectation){"TDFC_INT32", "TDFC_INT32 | TDFC_INTPTR", "an int"};
    if (takes_bytes(argument))
        return (Expectation){"TDFC_BYTES | TDFC_POINTER", "TDFC_BYTES | TDFC_POINTER | TDFC_VIEW",
                             "a pointer"};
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
        return (Expectation){"TDFC_BYTES", "TDFC_BYTES | TDFC_VIEW", "a string"};
    default:
        return (Expectation){"TDFC_INT32", NULL, "an integer of up to 32 bits"};
    }
}

/* The token that selects an argument's check: _zu for %zu, and _star or _length for a *. */
static void add_check_token(Buffer *out, Argument argument)
{
    const Specifier *specifier = &argument.field->specifier;
    buffer_add_char(out, '_');
    if (argument.role != ROLE_VALUE) {
        buffer_add_string(out, is_string_length(argument) ? "length" : "star");
        return;
    }
    buffer_add_string(out, takes_bytes(argument) ? "byte" : specifier->length);
    buffer_add_char(out, specifier->conversion);
}

static void emit_expectation(Emitter *emitter, Argument argument, const char *token)
{
    Expectation expected = expectation_of(argument);
    bool converted = emitter->target->converts_arguments && expected.converted;
    const char *specifier = is_string_length(argument) || takes_bytes(argument) ? ".*s"
                            : argument.role == ROLE_VALUE                       ? token + 1
                                                                                : "*d or %.*f";
    emit(emitter,
         "#define ut_$m_takes%s %s\n"
         "#define ut_$m_says%s \") does not fit %s%%%s, which takes %s%s\"\n",
         token, converted ? expected.converted : expected.exact, token,
         argument.role == ROLE_VALUE ? "" : "the * of ", specifier, expected.description,
         converted && is_string_length(argument) ? " or a size_t" : "");
}

static void emit_expectations(Emitter *emitter)
{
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
                emit_expectation(emitter, arguments.items[a], buffer_string(&token));
        }
    }
    buffer_free(&token);
}

/* A span's check has the span before the template's arguments, and finds fault with that first. */
static void emit_check_title(Emitter *emitter, size_t arity, bool has_span)
{
    emit(emitter, "#define ut_$m_%scheck%zu(name%s", has_span ? "span_" : "", arity,
         has_span ? ", span" : "");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter, ", s%zu, a%zu", i, i);
    emit(emitter, ")");
}

static void emit_check(Emitter *emitter, size_t arity, bool has_span)
{
    emit_check_title(emitter, arity, has_span);
    emit(emitter, " enum { tdfc_misfit =%s", has_span ? " !TDFC_IS_SPAN(span) ? -1 :" : "");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter, " \\\n    !TDFC_FITS(a%zu, ut_$m_takes##s%zu) ? %zu :", i, i, i);
    emit(emitter, " 0 };");
    if (has_span)
        emit(emitter, " \\\n    _Static_assert(tdfc_misfit != -1, name \": pass the TdfrtSpan from "
                      "\" name \"_begin() first, and by value; found (\" #span \")\");");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter,
             " \\\n    _Static_assert(tdfc_misfit != %zu, name \": argument %zu (\" #a%zu "
             "ut_$m_says##s%zu);",
             i, i, i, i);
}

static void find_span_arities(const Module *module, bool used[static MOST_MACRO_ARGUMENTS + 1])
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (tracepoint->kind != TDF_KIND_SPAN || !is_live(tracepoint))
            continue;
        Arguments arguments;
        template_arguments(tracepoint, &arguments);
        used[arguments.count] = true;
    }
}

void emit_type_checks(Emitter *emitter)
{
    static const char *const type_checks_h[] = {
#include "src/emit/c/support/type_checks.inc"
        NULL,
    };
    emit_quiet_mark(emitter);
    emit_lines(emitter, type_checks_h);
    emit(emitter, "\n#define ut_$m_no_check\n");
    bool used[2][MOST_MACRO_ARGUMENTS + 1] = {{0}}; /* without a span, and with one */
    find_arities(emitter->module, used[false]);
    used[false][0] = false;
    find_span_arities(emitter->module, used[true]);
    for (int checks = 1; checks >= 0; checks--) {
        emit(emitter, "%s\n", checks ? "#if TDFC_CHECKS_TYPES" : "#else");
        if (checks)
            emit_expectations(emitter);
        for (int has_span = 0; has_span <= 1; has_span++) {
            for (size_t arity = 0; arity <= MOST_MACRO_ARGUMENTS; arity++) {
                if (!used[has_span][arity])
                    continue;
                (checks ? emit_check : emit_check_title)(emitter, arity, has_span);
                emit(emitter, "\n");
            }
        }
    }
    emit(emitter, "#endif\n");
}

void emit_check_call(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *parameters)
{
    Buffer *out = emitter->out;
    bool has_span = tracepoint->kind == TDF_KIND_SPAN;
    if (tracepoint->kind == TDF_KIND_ASSERT || (parameters->arguments.count == 0 && !has_span)) {
        emit(emitter, "ut_$m_no_check");
        return;
    }
    emit(emitter, "ut_$m_%scheck%zu(\"%s\"%s", has_span ? "span_" : "", parameters->arguments.count,
         tracepoint->name.text, has_span ? ", span" : "");
    for (size_t i = 0; i < parameters->arguments.count; i++) {
        buffer_add_string(out, ", ");
        add_check_token(out, parameters->arguments.items[i]);
        buffer_add_string(out, ", ");
        buffer_add_string(out, parameters->names[i]);
    }
    buffer_add_char(out, ')');
}
