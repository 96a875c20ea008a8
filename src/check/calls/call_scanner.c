/*
 * One pass over the tokens, without a preprocessor. An identifier that may name a tracepoint is
 * classed by the tokens beside it: a call, a declaration of the program's own, or a mere mention,
 * which still counts as a use. Inside a #define, the macro's parameters are not names, and a chain
 * of ## becomes a pattern of prefix and suffix that counts as a use of whatever it matches.
 */
#include "check/calls/call_scanner.h"

#include "base/bounds.h"
#include "base/text.h"

enum { MAX_PARAMETERS = 32, MAX_WORD = 2 * MAX_NAME_LENGTH };

typedef struct Scanner {
    CLexer lexer;
    Symbols *symbols;
    CallHandler *handle;
    void *context;
    CToken previous;
    const char *guarded_until; /* the end of the last statement under an if (TrcEnabled_NAME) */
    int64_t argument_budget;

    /* Of the #define being read. */
    CToken macro;
    CToken parameters[MAX_PARAMETERS];
    size_t parameter_count;
    CToken variadic;
} Scanner;

static CToken peek(const Scanner *scanner)
{
    CLexer ahead = scanner->lexer;
    return c_lexer_next(&ahead);
}

/* Copies an identifier without its line splices, cutting a long one. Returns the length. */
static size_t spell(CToken token, char word[static MAX_WORD + 1])
{
    size_t length = 0;
    for (const char *c = token.begin; c < token.end && length < MAX_WORD; c++)
        if (*c != '\\' && (uint8_t)*c > ' ')
            word[length++] = *c;
    word[length] = '\0';
    return length;
}

static inline Symbol *symbol_of(const Scanner *scanner, CToken token)
{
    if (!symbols_may_have(scanner->symbols, token.begin) && token.begin[1] != '\\')
        return NULL;
    char word[MAX_WORD + 1];
    return symbols_find(scanner->symbols, word, spell(token, word));
}

static bool is_parameter(const Scanner *scanner, CToken token)
{
    for (size_t i = 0; i < scanner->parameter_count; i++)
        if (c_tokens_equal(scanner->parameters[i], token))
            return true;
    return starts_with(token.begin, "__VA_ARGS__");
}

static void read_parameters(Scanner *scanner)
{
    CToken before = {0};
    for (;;) {
        CToken token = c_lexer_next(&scanner->lexer);
        if (token.kind == C_CLOSE_PAREN || token.kind == C_DIRECTIVE_END || token.kind == C_END)
            return;
        if (token.kind == C_IDENTIFIER && scanner->parameter_count < MAX_PARAMETERS)
            scanner->parameters[scanner->parameter_count++] = token;
        if (token.kind == C_ELLIPSIS && before.kind == C_IDENTIFIER)
            scanner->variadic = before;
        before = token;
    }
}

static void read_define(Scanner *scanner)
{
    if (peek(scanner).kind != C_IDENTIFIER)
        return;
    CToken name = c_lexer_next(&scanner->lexer);
    scanner->macro = name;
    Symbol *symbol = symbol_of(scanner, name);
    if (symbol)
        symbol->defined_in_sources = true;
    if (*name.end == '(')
        read_parameters(scanner);
}

static void mark_flow_macro(Scanner *scanner)
{
    if (scanner->macro.begin)
        map_mark(&scanner->symbols->flow_macros, scanner->macro.begin,
                 c_token_length(scanner->macro));
}

/* Whether an identifier in a macro makes it one that paths cannot be followed through. */
static bool affects_flow(const Scanner *scanner, CToken name, const Symbol *symbol)
{
    static const char *const words[] = {"return", "goto", "throw", "longjmp", NULL};
    if (symbol)
        return symbol->role != ROLE_NONE;
    return c_token_in(name, words) ||
           map_find(&scanner->symbols->flow_macros, name.begin, c_token_length(name));
}

/* Reads the rest of a chain a##b##c, whose first ## has just been read. */
static void read_pasted_name(Scanner *scanner)
{
    CToken first = scanner->previous;
    CToken last = first;
    while (peek(scanner).kind == C_IDENTIFIER || is_digit(*peek(scanner).begin)) {
        last = c_lexer_next(&scanner->lexer);
        if (peek(scanner).kind != C_PASTE)
            break;
        c_lexer_next(&scanner->lexer);
    }
    char prefix[MAX_WORD + 1] = "";
    char suffix[MAX_WORD + 1] = "";
    if (first.kind != C_IDENTIFIER || last.begin == first.begin)
        return;
    if (!is_parameter(scanner, first))
        spell(first, prefix);
    if (!is_parameter(scanner, last))
        spell(last, suffix);
    if (c_token_has(last, "_exit") || c_token_has(last, "_entry"))
        mark_flow_macro(scanner);
    if (*prefix || *suffix)
        symbols_add_pattern(scanner->symbols, (Pattern){prefix, suffix});
}

/* Whether the next name is being declared, as in `void Trc_dump(` or `(*Trc_hook)`. */
static bool is_declaration(const Scanner *scanner)
{
    static const char *const types[] = {"void", "int", "bool", "char", "long", "unsigned"};
    CToken before = scanner->previous;
    if (before.kind != C_IDENTIFIER)
        return c_token_length(before) == 1 && *before.begin == '*';
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (spells(before.begin, before.end, types[i]))
            return true;
    return c_token_is_typedef_name(before);
}

static bool is_tracepoint(const Symbol *symbol)
{
    return symbol->live.count || symbol->obsolete;
}

/* From within a condition, finds the end of the statement or block that depends on it. */
static const char *guarded_end(CLexer lexer)
{
    for (size_t braces = 0;;) {
        CToken token = c_lexer_next(&lexer);
        braces += c_token_is(token, "{");
        if (token.kind == C_END || (c_token_is(token, "}") && braces-- <= 1) ||
            (braces == 0 && (c_token_is(token, ";") || token.kind == C_DIRECTIVE_END)))
            return token.end;
    }
}

static void use_symbol(Scanner *scanner, Symbol *symbol, CToken name)
{
    CLexer ahead = scanner->lexer;
    CTokenKind next = c_lexer_next(&ahead).kind;
    if (next == C_PASTE || is_parameter(scanner, name))
        return;
    symbol->used = true;
    if (symbol->tested) {
        symbol->tested->used = true;
        if (name.begin >= scanner->guarded_until && !c_token_is(scanner->previous, "!"))
            scanner->guarded_until = guarded_end(scanner->lexer);
        scanner->handle(scanner->context, symbol, name, NULL);
    } else if (!is_tracepoint(symbol) && is_declaration(scanner)) {
        symbol->defined_in_sources = true;
    } else if (!is_tracepoint(symbol) && next == C_COMMA) {
        /* The start of a name, handed to a macro that pastes: JOIN(Trc_door_, open). */
        symbols_add_pattern(scanner->symbols, (Pattern){symbol->name, ""});
    } else if (next == C_OPEN_PAREN && scanner->previous.kind != C_MEMBER) {
        CallArguments arguments;
        read_call_arguments(ahead, scanner->variadic, &scanner->argument_budget, &arguments);
        if (name.begin < scanner->guarded_until)
            arguments.call.kind = C_END;
        if (!is_tracepoint(symbol) && arguments.body_follows)
            symbol->defined_in_sources = true;
        else
            scanner->handle(scanner->context, symbol, name, &arguments);
    }
}

/* Names in directives are not code, but sources that ask #ifdef NAME can do without it. */
static void read_directive(Scanner *scanner, CTokenKind directive)
{
    for (;;) {
        CToken token = c_lexer_next(&scanner->lexer);
        if (token.kind == C_DIRECTIVE_END || token.kind == C_END)
            return;
        bool asked = token.kind == C_IDENTIFIER && (directive == C_IF || directive == C_ELIF);
        Symbol *symbol = asked ? symbol_of(scanner, token) : NULL;
        if (symbol)
            symbol->defined_in_sources = true;
    }
}

void scan_calls(const char *text, size_t size, Symbols *symbols, CallHandler *handle, void *context)
{
    Scanner scanner = {.lexer = c_lexer_for(text, size),
                       .symbols = symbols,
                       .handle = handle,
                       .context = context,
                       .guarded_until = text,
                       .argument_budget = argument_budget(size)};
    for (;;) {
        CToken token = c_lexer_next(&scanner.lexer);
        if (token.kind == C_END)
            return;
        if (token.kind == C_IDENTIFIER) {
            Symbol *symbol = symbol_of(&scanner, token);
            if (scanner.macro.begin && affects_flow(&scanner, token, symbol))
                mark_flow_macro(&scanner);
            if (symbol)
                use_symbol(&scanner, symbol, token);
        } else if (token.kind == C_PASTE) {
            read_pasted_name(&scanner);
        } else if (token.kind == C_DIRECTIVE_END) {
            scanner.macro = scanner.variadic = (CToken){0};
            scanner.parameter_count = 0;
        } else if (token.kind == C_DEFINE) {
            read_define(&scanner);
        } else if (token.kind > C_DEFINE) {
            read_directive(&scanner, token.kind);
        }
        scanner.previous = token;
    }
}
