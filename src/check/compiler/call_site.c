#include "check/compiler/call_site.h"

#include "base/text.h"
#include "check/c_lexer.h"
#include "model/signature.h"

/* A call is looked for from so many lines before the given one. */
enum { LONGEST_CALL = 64, MOST_ARGUMENTS = 3 * MAX_SPECIFIERS + 2 };

typedef struct Call {
    size_t count;
    Line arguments[MOST_ARGUMENTS];
    const char *end;
} Call;

/* The lexer stands after the name. Directives are passed over, so each branch's commas count. */
static bool read_call(CLexer lexer, Call *call)
{
    if (c_lexer_next(&lexer).kind != C_OPEN_PAREN)
        return false;
    call->count = 0;
    Line argument = {0};
    for (size_t depth = 0; call->count < MOST_ARGUMENTS;) {
        CToken token = c_lexer_next(&lexer);
        if (token.kind == C_END)
            return false;
        if (lexer.in_directive || token.kind == C_DIRECTIVE_END)
            continue;
        if (depth == 0 && (token.kind == C_COMMA || token.kind == C_CLOSE_PAREN)) {
            call->arguments[call->count++] =
                argument.begin ? argument : (Line){token.begin, token.end};
            call->end = token.end;
            argument.begin = NULL;
            if (token.kind == C_CLOSE_PAREN)
                return true;
            continue;
        }
        depth += (size_t)(token.kind == C_OPEN_PAREN) - (token.kind == C_CLOSE_PAREN);
        argument = (Line){argument.begin ? argument.begin : token.begin, token.end};
    }
    return false;
}

/*
 * Blanks and escapes differ between the file and the compiler's message; letters and digits do not.
 */
static bool has_same_words(Line argument, const char *text)
{
    for (const char *c = argument.begin;; c++, text++) {
        while (c < argument.end && !is_word_char(*c))
            c++;
        while (*text && !is_word_char(*text))
            text++;
        if (c == argument.end || *c != *text)
            return c == argument.end && !*text;
    }
}

static Line line_of(Source *source, uint32_t number)
{
    const char *begin = source->text + source->line_starts.items[number - 1];
    return (Line){begin, begin + strcspn(begin, "\r\n")};
}

Location locate_argument(Source *source, CallSite site)
{
    if (site.line < 1 || site.line > source_position(source, (uint32_t)source->size).line)
        return whole_file(source);
    Line line = line_of(source, site.line);
    const char *from =
        line_of(source, site.line > LONGEST_CALL ? site.line - LONGEST_CALL : 1).begin;
    size_t length = strlen(site.name);
    Line best = trim_line(line);
    for (; (from = find_bytes(from, (size_t)(line.end - from), site.name, length));
         from += length) {
        const char *after = from + length;
        after +=
            starts_with(after, macro_suffix(MACRO_SCOPE)) ? strlen(macro_suffix(MACRO_SCOPE)) : 0;
        Call call;
        if ((from > source->text && is_word_char(from[-1])) ||
            !read_call((CLexer){after, source->text + source->size, false}, &call) ||
            call.end <= line.begin || call.count < site.from_end)
            continue;
        best = call.arguments[call.count - site.from_end];
        for (size_t i = 0; !has_same_words(best, site.text) && i < call.count; i++)
            if (has_same_words(call.arguments[i], site.text) &&
                memchr(from, '#', (size_t)(call.end - from)))
                best = call.arguments[i];
        if (has_same_words(best, site.text))
            break;
    }
    return location_of(source, best.begin, best.end);
}
