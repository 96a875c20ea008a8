/*
 * Counts the commas outside parentheses, up to the one that closes the call. A path is the state of
 * that count. At an #if it is copied for each branch, and each copy that reaches the end adds a
 * reading; one that meets #error adds none. The walk is what the paths share. It gives up, leaving
 * no reading, at a macro's variable arguments, at an unclosed call, or when its budget is spent.
 */
#include "check/calls/call_arguments.h"

#include "base/memory.h"

/* Unclosed and nested calls read the same text again, so each call and each file has a budget. */
enum { MAX_BYTES_READ = 16 << 10, MAX_PASSES_OVER_FILE = 2 * MAX_READINGS };

typedef struct ArgumentWalk {
    CallArguments *arguments;
    CToken variadic;
    int64_t bytes_left;
    int64_t bytes_peeked; /* past the call's end, which count only for the file */
    bool unknown;
} ArgumentWalk;

typedef struct ArgumentPath {
    CLexer lexer;
    size_t commas;
    size_t parens;
    size_t brackets;
    size_t conditionals;
    CToken previous;
    size_t unevaluated; /* the depth of parentheses inside a sizeof or the like, or 0 */
    bool empty;
    bool in_macro;
} ArgumentPath;

static CToken next_token(ArgumentWalk *walk, CLexer *lexer)
{
    const char *start = lexer->cursor;
    CToken token = c_lexer_next(lexer);
    walk->bytes_left -= token.end - start;
    walk->unknown |= token.kind == C_END || walk->bytes_left < 0;
    return token;
}

static void skip_directive(ArgumentWalk *walk, CLexer *lexer)
{
    while (lexer->in_directive && !walk->unknown)
        next_token(walk, lexer);
}

/* From inside a branch, moves past the line of the #elif, #else or #endif that ends it. */
static CTokenKind pass_branch(ArgumentWalk *walk, CLexer *lexer)
{
    for (size_t depth = 0; !walk->unknown;) {
        CTokenKind kind = next_token(walk, lexer).kind;
        if (depth == 0 && (kind == C_ELIF || kind == C_ELSE || kind == C_ENDIF)) {
            skip_directive(walk, lexer);
            return kind;
        }
        depth += (size_t)(kind == C_IF) - (kind == C_ENDIF);
    }
    return C_END;
}

static void follow(ArgumentWalk *walk, ArgumentPath path);

/* Follows each branch of the conditional whose #if has just been read. */
static void fork_at_conditional(ArgumentWalk *walk, ArgumentPath path)
{
    skip_directive(walk, &path.lexer);
    if (++path.conditionals > 1)
        walk->arguments->all_occur = false;
    if (path.conditionals > MAX_READINGS)
        walk->unknown = true;
    follow(walk, path);
    CTokenKind next = pass_branch(walk, &path.lexer);
    follow(walk, path); /* after an #endif, this is the case that the branch is not taken */
    while (next == C_ELIF && !walk->unknown) {
        next = pass_branch(walk, &path.lexer);
        /* A chain of #elif without an #else is taken to cover every platform. */
        if (next != C_ENDIF)
            follow(walk, path);
    }
}

static bool is_variadic(const ArgumentWalk *walk, CToken token)
{
    return c_token_is(token, "__VA_ARGS__") ||
           (walk->variadic.begin && c_tokens_equal(walk->variadic, token));
}

static void add_reading(ArgumentWalk *walk, const ArgumentPath *path)
{
    CallArguments *arguments = walk->arguments;
    CLexer ahead = path->lexer;
    arguments->body_follows = *c_lexer_next(&ahead).begin == '{';
    walk->bytes_peeked += ahead.cursor - path->lexer.cursor;
    if (arguments->reading_count == MAX_READINGS)
        walk->unknown = true;
    else
        arguments->readings[arguments->reading_count++] = path->empty ? 0 : path->commas + 1;
}

/* Such as getName or is_open, but not getNext, getOrCreate or getc. */
static bool is_accessor(CToken name)
{
    static const char *const verbs[] = {"get", "is", "has"};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (!starts_with(name.begin, verbs[i]))
            continue;
        char next = name.begin[strlen(verbs[i])];
        return (next == '_' || next != to_lower(next)) && !c_token_has(name, "next") &&
               !c_token_has(name, "create");
    }
    return false;
}

/* Whether NAME( is a cast, an operator, a macro or a function that only looks. */
static bool is_plainly_pure(CToken name)
{
    static const char *const names[] = {
        "bool",   "char",     "short",   "int",        "long",   "unsigned", "float",
        "double", "void",     "not",     "and",        "or",     "strlen",   "strnlen",
        "wcslen", "strcmp",   "strncmp", "strcasecmp", "memcmp", "strchr",   "strrchr",
        "strstr", "strerror", "abs",     "min",        "max",    "size",     "length",
        "empty",  "data",     "c_str",   "get",        NULL};
    return c_token_in(name, names) || c_token_is_upper_case(name) || is_accessor(name) ||
           c_token_is_typedef_name(name);
}

/* Takes a parenthesis that has just been counted. */
static void note_call(ArgumentWalk *walk, ArgumentPath *path)
{
    static const char *const unevaluated[] = {"sizeof",     "alignof",  "_Alignof",
                                              "offsetof",   "decltype", "typeof",
                                              "__typeof__", "noexcept", NULL};
    CToken name = path->previous;
    if (path->unevaluated || name.kind != C_IDENTIFIER)
        return;
    if (c_token_in(name, unevaluated))
        path->unevaluated = path->parens;
    else if (walk->arguments->call.kind == C_END && !is_plainly_pure(name))
        walk->arguments->call = name;
}

/* As for the preprocessor, only parentheses hide a comma. */
static void take_token(ArgumentWalk *walk, ArgumentPath *path, CToken token)
{
    path->empty = false;
    path->commas += token.kind == C_COMMA && path->parens == 0;
    path->parens += token.kind == C_OPEN_PAREN;
    path->parens -= token.kind == C_CLOSE_PAREN;
    if (token.kind == C_OPEN_PAREN)
        note_call(walk, path);
    if (path->parens < path->unevaluated)
        path->unevaluated = 0;
    path->previous = token;
    path->brackets += token.kind == C_OPEN_BRACKET && *token.begin == '{';
    path->brackets -= token.kind == C_CLOSE_BRACKET && *token.begin == '}' && path->brackets;
    /* Within braces, = is an initialiser's or a lambda's own. */
    if (token.kind == C_CHANGE && !path->brackets && walk->arguments->change.kind == C_END)
        walk->arguments->change = token;
    if (token.kind == C_IDENTIFIER && path->in_macro && !path->parens && is_variadic(walk, token))
        walk->unknown = true;
}

static void follow(ArgumentWalk *walk, ArgumentPath path)
{
    while (!walk->unknown) {
        CToken token = next_token(walk, &path.lexer);
        if (walk->unknown || token.kind == C_DIRECTIVE_END) {
            walk->unknown = true;
        } else if (token.kind == C_IF) {
            fork_at_conditional(walk, path);
            return;
        } else if (token.kind == C_ELIF || token.kind == C_ELSE) {
            while (pass_branch(walk, &path.lexer) != C_ENDIF && !walk->unknown)
                continue;
        } else if (token.kind == C_ERROR) {
            return;
        } else if (token.kind >= C_DEFINE) {
            skip_directive(walk, &path.lexer);
        } else if (token.kind == C_CLOSE_PAREN && path.parens == 0) {
            add_reading(walk, &path);
            return;
        } else {
            take_token(walk, &path, token);
        }
    }
}

int64_t argument_budget(size_t file_size)
{
    return MAX_BYTES_READ + (int64_t)file_size * MAX_PASSES_OVER_FILE;
}

void read_call_arguments(CLexer lexer, CToken variadic, int64_t *budget, CallArguments *arguments)
{
    arguments->reading_count = 0;
    arguments->all_occur = true;
    arguments->body_follows = false;
    arguments->change.kind = C_END;
    arguments->call.kind = C_END;
    ArgumentWalk walk = {arguments, variadic, MAX_BYTES_READ, .unknown = *budget <= 0};
    follow(&walk, (ArgumentPath){.lexer = lexer, .empty = true, .in_macro = lexer.in_directive});
    *budget -= MAX_BYTES_READ - walk.bytes_left + walk.bytes_peeked;
    if (walk.unknown)
        arguments->reading_count = 0;
}
