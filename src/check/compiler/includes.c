#include "check/compiler/includes.h"

#include "base/text.h"
#include "check/c_lexer.h"

const char *absent_header(Arena *arena, const char *output)
{
    static const char fatal[] = "fatal error: ";
    const char *name = strstr(output, fatal);
    if (!name)
        return NULL;
    name += strlen(fatal);
    name += *name == '\'';
    return arena_copy(arena, name, strcspn(name, ":'\n"));
}

size_t count_steps_up(const char *path)
{
    size_t count = 0;
    for (; (path = strstr(path, "../")); path++)
        count++;
    return count;
}

void copy_opening(const Source *source, Buffer *out)
{
    const char *begin = source_begin(source);
    const char *end = begin;
    CLexer lexer = {begin, source->text + source->size, false};
    size_t open_conditions = 0;
    for (CToken token; (token = c_lexer_next(&lexer)).kind >= C_DEFINE;) {
        if (find_bytes(token.begin, (size_t)(token.end - token.begin), "include",
                       strlen("include")) ||
            starts_with(token.end + strspn(token.end, " \t"), "include"))
            break;
        open_conditions += token.kind == C_IF;
        open_conditions -= token.kind == C_ENDIF && open_conditions;
        while (token.kind != C_DIRECTIVE_END && token.kind != C_END)
            token = c_lexer_next(&lexer);
        end = token.end;
    }
    buffer_add(out, begin, (size_t)(end - begin));
    buffer_add_char(out, '\n');
    while (open_conditions--)
        buffer_add_string(out, "#endif\n");
}
