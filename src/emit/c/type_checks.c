/*
 * Has the C compiler hold a call's arguments against their specifiers.
 *
 * A call starts with ut_M_checkN, which sets the constant tdfc_misfit to the place of the first
 * wrong argument and asserts that there is none. So a wrong call gives one error. It gets three
 * things for each argument: a token for the specifier, the text as it was typed, and the value.
 */
#include "base/text.h"
#include "emit/c/macros.h"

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

const char *accepted_sorts(const Emitter *emitter, Argument argument)
{
    Expectation expected = expectation_of(argument);
    bool converted = emitter->target->converts_arguments && expected.converted;
    return converted ? expected.converted : expected.exact;
}

static void emit_expectation(Emitter *emitter, Argument argument, const char *token)
{
    const char *specifier = is_string_length(argument) || takes_bytes(argument) ? ".*s"
                            : argument.role == ROLE_VALUE                       ? token + 1
                                                                                : "*d or %.*f";
    emit(emitter,
         "#define ut_$m_takes%s %s\n"
         "#define ut_$m_says%s \") does not fit %s%%%s, which takes %s%s\"\n",
         token, accepted_sorts(emitter, argument), token,
         argument.role == ROLE_VALUE ? "" : "the * of ", specifier,
         expectation_of(argument).description,
         emitter->target->converts_arguments && is_string_length(argument) ? " or a size_t" : "");
}

/* Equal for arguments with the same token, and quicker to find. */
static uint32_t token_key(Argument argument)
{
    const Specifier *specifier = &argument.field->specifier;
    if (argument.role != ROLE_VALUE)
        return is_string_length(argument);
    const char *length = takes_bytes(argument) ? "by" : specifier->length;
    return (uint32_t)specifier->conversion << 16 | (uint32_t)length[0] << 8 | (uint32_t)length[1];
}

static void emit_expectations(Emitter *emitter)
{
    ARRAY_OF(uint32_t) emitted = {0}; /* the grammar of specifiers allows about a hundred */
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &emitter->module->tracepoints.items[i];
        Arguments arguments;
        template_arguments(tracepoint, &arguments);
        for (size_t a = 0; a < arguments.count && records_arguments(tracepoint); a++) {
            uint32_t key = token_key(arguments.items[a]);
            size_t place = 0;
            while (place < emitted.count && emitted.items[place] != key)
                place++;
            if (place < emitted.count)
                continue;
            *ARRAY_ADD(emitter->arena, &emitted) = key;
            Buffer token = {0};
            add_check_token(&token, arguments.items[a]);
            emit_expectation(emitter, arguments.items[a], buffer_finish(&token, emitter->arena));
        }
    }
}

/* A span's check has the span before the template's arguments, and finds fault with that first. */
static void emit_check_title(Emitter *emitter, size_t arity, bool has_span)
{
    emit(emitter, "#define ut_$m_%scheck%zu(name%s", has_span ? "span_" : "", arity,
         has_span ? ", span_text, span" : "");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter, ", s%zu, t%zu, a%zu", i, i, i);
    emit(emitter, ")");
}

/* The arguments stand in an array's size, since clang takes the inside of an enum for file scope.
 */
static void emit_check(Emitter *emitter, size_t arity, bool has_span)
{
    emit_check_title(emitter, arity, has_span);
    emit(emitter, " typedef char TdfcVerdict[2 + (%s",
         has_span ? "!TDFC_IS_SPAN(span) ? -1 :" : "");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter, " \\\n    !TDFC_FITS(a%zu, ut_$m_takes##s%zu) ? %zu :", i, i, i);
    emit(emitter, " 0)]; \\\n    enum { tdfc_misfit = (int)sizeof(TdfcVerdict) - 2 };");
    if (has_span)
        emit(emitter, " \\\n    _Static_assert(tdfc_misfit != -1, name \": pass the TdfrtSpan from "
                      "\" name \"_begin() first, and by value; found (\" span_text \")\");");
    for (size_t i = 1; i <= arity; i++)
        emit(emitter,
             " \\\n    _Static_assert(tdfc_misfit != %zu, name \": argument %zu (\" t%zu "
             "ut_$m_says##s%zu);",
             i, i, i, i);
}

void emit_sorts(Emitter *emitter)
{
    static const char *const type_checks_h[] = {
#include "src/emit/c/support/type_checks.inc"
        NULL,
    };
    emit_quiet_mark(emitter);
    emit_lines(emitter, type_checks_h);
}

void emit_type_checks(Emitter *emitter)
{
    emit_sorts(emitter);
    emit(emitter, "\n#define ut_$m_no_check\n");
    Arities arities = find_arities(emitter->module);
    arities.used[0] = false;
    for (int checks = 1; checks >= 0; checks--) {
        emit(emitter, "%s\n", checks ? "#if TDFC_CHECKS_TYPES" : "#else");
        if (checks)
            emit_expectations(emitter);
        for (int has_span = 0; has_span <= 1; has_span++) {
            for (size_t arity = 0; arity <= MOST_MACRO_ARGUMENTS; arity++) {
                if (!(has_span ? arities.used_by_span : arities.used)[arity])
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
    bool has_span = tracepoint->kind == TDF_KIND_SPAN;
    if (tracepoint->kind == TDF_KIND_ASSERT || (parameters->arguments.count == 0 && !has_span)) {
        emit_own_name(emitter, "_no_check");
        return;
    }
    emit_own_name(emitter, has_span ? "_span_check" : "_check");
    emit_count(emitter, parameters->arguments.count);
    emit_text(emitter, "(\"");
    emit_text(emitter, tracepoint->name.text);
    emit_text(emitter, "\"");
    if (has_span)
        emit(emitter, ", %s, (%s)", same_text(parameters->span, "span") ? "#span" : "\"\"",
             parameters->span);
    for (size_t i = 0; i < parameters->arguments.count; i++) {
        emit_text(emitter, ", ");
        add_check_token(emitter->out, parameters->arguments.items[i]);
        emit_text(emitter, ", #");
        emit_text(emitter, parameters->names[i]);
        emit_text(emitter, ", (");
        emit_text(emitter, parameters->names[i]);
        emit_text(emitter, ")");
    }
    emit_text(emitter, ")");
}
