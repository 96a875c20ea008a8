#include "decode/bind/term_hints.h"

#include "base/spelling.h"

#include <string.h>

bool matches_any_subject(const Term *term, const SubjectList *subjects)
{
    for (size_t i = 0; i < subjects->count; i++)
        if (tdfrt__term_matches(term, &subjects->items[i]))
            return true;
    return false;
}

static void consider_groups(Speller *speller, Arena *arena, const char *groups)
{
    for (size_t length; *groups; groups += length + (groups[length] == ',')) {
        length = strcspn(groups, ",");
        speller_consider(speller, arena_copy(arena, groups, length));
    }
}

const char *hint_for_term(Arena *arena, const Term *term, const SubjectList *subjects)
{
    bool names_module = false;
    for (size_t i = 0; i < subjects->count && !names_module; i++)
        names_module = tdfrt__term_names_module(term, subjects->items[i].module);
    Span typed = names_module ? term->word : term->module;
    if (!typed.begin)
        return "";
    Speller speller =
        speller_for(arena_copy(arena, typed.begin, (size_t)(typed.end - typed.begin)));
    for (size_t i = 0; i < subjects->count; i++) {
        const Subject *subject = &subjects->items[i];
        if (!names_module)
            speller_consider(&speller, subject->module);
        else if (!tdfrt__term_names_module(term, subject->module))
            continue;
        if (subject->name && *subject->name)
            speller_consider(&speller, subject->name);
        if (names_module)
            consider_groups(&speller, arena, subject->groups);
    }
    return speller_hint(&speller, arena);
}
