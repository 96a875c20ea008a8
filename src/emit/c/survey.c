/* The headers with which `tdfc check` has a program's own compiler sort the arguments of calls. */
#include "emit/c/macros.h"
#include "emit/emit.h"

void emit_survey_prelude(Buffer *out)
{
    static const char *const survey_h[] = {
#include "src/emit/c/support/survey.inc"
        NULL,
    };
    Emitter emitter = {.out = out};
    emit(&emitter, "#define TDFC_SURVEY \"" MISFIT_MARK "\"\n#undef TDF_NO_TYPE_CHECKS\n");
    emit_sorts(&emitter);
    emit_lines(&emitter, survey_h);
}

void emit_survey_statement(Emitter *emitter, const Tracepoint *tracepoint, const Parameters *named)
{
    emit(emitter, "do {");
    for (size_t i = 0; i < named->arguments.count; i++)
        emit(emitter, " TDFC_SURVEY_OF((%s), #%s, %s, \"$m %u %zu\")", named->names[i],
             named->names[i], accepted_sorts(emitter, named->arguments.items[i]),
             tracepoint->number, i);
    emit(emitter, " } while (0)");
}
