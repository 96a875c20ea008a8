/* What was probably meant by an item of a selection that matches nothing. */
#ifndef DECODE_BIND_TERM_HINTS_H
#define DECODE_BIND_TERM_HINTS_H

#include "base/memory.h"
#include "format/selection.h"

typedef ARRAY_OF(Subject) SubjectList;

bool matches_any_subject(const Term *term, const SubjectList *subjects);

/* "; did you mean 'WORD'?" with a module, name or group of the subjects, or "". */
const char *hint_for_term(Arena *arena, const Term *term, const SubjectList *subjects);

#endif
