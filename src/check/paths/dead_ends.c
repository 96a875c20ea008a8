#include "check/paths/dead_ends.h"

#include "base/text.h"

static const Condition never = {CONDITION_TRUE, .negated = true};

/* A macro whose definition was not scanned is known by its name too. */
static bool ends_path(CToken name)
{
    static const char *const functions[] = {"exit",       "_exit",          "_Exit",
                                            "quick_exit", "abort",          "err",
                                            "errx",       "terminate",      "pthread_exit",
                                            "thrd_exit",  "omrthread_exit", "ExitProcess",
                                            "ExitThread", "__builtin_trap", "panic",
                                            "die",        "fatal",          NULL};
    static const char *const words[] = {
        "longjmp",      "unreachable",   "notreached", "not_reached", "neverhappen",
        "notreachhere", "unimplemented", "and_exit",   "rethrow",     NULL};
    static const char *const macro_words[] = {"return", "goto",  "exit",  "leave", "throw",
                                              "fatal",  "abort", "panic", NULL};
    return c_token_in(name, functions) || c_token_has_any(name, words) ||
           (c_token_is_upper_case(name) && c_token_has_any(name, macro_words));
}

/* Understands the definitions 0, P1 and !P1, with any parentheses. */
static const Condition *asserted(Arena *arena, const char *definition, Tokens arguments)
{
    enum { MOST_BYTES = 256 }; /* since it is read again for each call */
    const char *end = memchr(definition, '\0', MOST_BYTES);
    if (!end)
        return NULL;
    CLexer lexer = {definition, end, false};
    CToken operand = {0};
    bool negated = false;
    for (CToken token; (token = c_lexer_next(&lexer)).kind != C_END;) {
        if (token.kind == C_OPEN_PAREN || token.kind == C_CLOSE_PAREN)
            continue;
        if (operand.begin)
            return NULL;
        if (c_token_is(token, "!"))
            negated = !negated;
        else
            operand = token;
    }
    if (c_token_is(operand, "0") || c_token_is(operand, "false") || c_token_is(operand, "FALSE"))
        return negated ? NULL : &never;
    if (!c_token_is(operand, "P1") || find_token(arguments, ",") != arguments.end)
        return NULL;
    Condition *condition = read_condition(arena, arguments);
    condition->negated ^= negated;
    return condition;
}

const Condition *condition_to_go_on(Arena *arena, const Symbols *symbols, Tokens statement)
{
    const Token *name = statement.begin;
    while (name < statement.end && (name->text.kind == C_MEMBER || name[1].text.kind == C_MEMBER))
        name++;
    if (name >= statement.end || name->text.kind != C_IDENTIFIER)
        return NULL;
    if (name[1].text.kind != C_OPEN_PAREN)
        return name + 1 == statement.end && ends_path(name->text) ? &never : NULL;
    Tokens arguments = inside(name + 1);
    const Symbol *symbol = symbols_known(symbols, name->text);
    if (symbol) {
        const char *definition = symbol->live.items[0]->condition.text;
        return definition ? asserted(arena, definition, arguments) : NULL;
    }
    if (ends_path(name->text))
        return &never;
    if (!c_token_has(name->text, "assert"))
        return NULL;
    /* Some other assertion, whose sense is unknown. With a constant, it is there to fail. */
    arguments.end = find_token(arguments, ",");
    const Condition *condition = read_condition(arena, arguments);
    if (token_is(name, "assert"))
        return condition;
    return condition->kind == CONDITION_TRUE && condition->negated ? &never : NULL;
}
