/*
 * One pass that keeps a stack of the open braces. What a brace opens is told from its head, the
 * tokens since the last semicolon or brace. Every branch of an #if is read, except that one which
 * leaves braces open or closed stands for the later ones, which would do so a second time.
 */
#include "check/paths/functions.h"

#include "base/bounds.h"

/* A body is read again for each function around it. */
enum { MAX_NESTED_FUNCTIONS = 8 };

typedef struct Block {
    Function *function; /* the innermost */
    size_t function_depth;
    bool holds_statements;
} Block;

typedef struct Head {
    CToken last;
    bool has_parameters;
    bool names_type; /* class, struct or the like, with no parameters since */
    bool has_captures;
} Head;

typedef struct Finder {
    Arena *arena;
    CLexer lexer;
    Head head;
    Block blocks[MAX_FUNCTION_DEPTH];
    size_t depth;
    size_t depth_at_if[MAX_FUNCTION_DEPTH];
    size_t conditionals;
    PairCall *call; /* the next to be placed */
    const PairCall *calls_end;
    Functions *functions;
} Finder;

/* Returns the call that the token names, if any. */
static PairCall *take_call(Finder *finder, CToken token)
{
    while (finder->call < finder->calls_end && finder->call->name.begin < token.begin)
        finder->call++;
    bool found = finder->call < finder->calls_end && finder->call->name.begin == token.begin;
    return found ? finder->call++ : NULL;
}

/* Moves past the #endif, or past an earlier #elif or #else if `one_branch`. */
static void skip_branches(Finder *finder, bool one_branch)
{
    for (size_t depth = 0;;) {
        CToken token = c_lexer_next(&finder->lexer);
        PairCall *call = take_call(finder, token);
        if (call)
            call->is_dead = true;
        if (token.kind == C_END || (token.kind == C_ENDIF && depth == 0)) {
            finder->conditionals--;
            return;
        }
        if (one_branch && depth == 0 && (token.kind == C_ELIF || token.kind == C_ELSE))
            return;
        depth += (size_t)(token.kind == C_IF) - (token.kind == C_ENDIF);
    }
}

static void read_directive(Finder *finder, CTokenKind directive)
{
    if (directive == C_IF) {
        finder->depth_at_if[finder->conditionals++] = finder->depth;
        CLexer ahead = finder->lexer;
        if (c_token_is(c_lexer_next(&ahead), "0") && c_lexer_next(&ahead).kind == C_DIRECTIVE_END)
            skip_branches(finder, true);
    } else if (directive == C_ENDIF && finder->conditionals) {
        finder->conditionals--;
    } else if ((directive == C_ELIF || directive == C_ELSE) && finder->conditionals &&
               finder->depth_at_if[finder->conditionals - 1] != finder->depth) {
        skip_branches(finder, false);
    }
    while (finder->lexer.in_directive && c_lexer_next(&finder->lexer).kind != C_END)
        continue;
}

static void open_block(Finder *finder, CToken brace)
{
    const Head *head = &finder->head;
    Block block = finder->blocks[finder->depth];
    bool is_function = head->has_captures;
    /* A constructor's initializers may end with a brace, and K&R parameters with a semicolon. */
    if (!block.holds_statements && !head->names_type)
        is_function |=
            head->has_parameters || c_token_is(head->last, "}") || c_token_is(head->last, ";");
    if (is_function) {
        block.function = ARENA_NEW(finder->arena, Function, 1);
        block.function->begin = brace.begin;
        block.function_depth++;
    }
    block.holds_statements = is_function || (block.holds_statements && !head->names_type);
    finder->blocks[++finder->depth] = block;
}

static void close_block(Finder *finder, CToken brace)
{
    if (finder->depth == 0)
        return;
    const Block *block = &finder->blocks[finder->depth--];
    if (block->function == finder->blocks[finder->depth].function)
        return;
    block->function->end = brace.end;
    if (block->function->has_entry && block->function_depth <= MAX_NESTED_FUNCTIONS)
        *ARRAY_ADD(finder->arena, finder->functions) = block->function;
}

/* A [ is a subscript after a value, and an attribute if doubled. */
static bool opens_captures(CToken last, CToken bracket)
{
    if (last.kind == C_IDENTIFIER)
        return c_token_is(last, "return");
    return bracket.begin[1] != '[' && last.kind != C_CLOSE_PAREN && !c_token_is(last, "]") &&
           !c_token_is(last, "[");
}

static void read_token(Finder *finder, CToken token)
{
    static const char *const type_words[] = {"class", "struct", "union", "namespace", NULL};
    Head *head = &finder->head;
    char first = *token.begin;
    if (token.kind == C_IDENTIFIER) {
        Function *function = finder->blocks[finder->depth].function;
        PairCall *call = take_call(finder, token);
        if (call && function) {
            call->function = function;
            function->has_entry |= call->symbol->role == ROLE_ENTRY;
        }
        head->names_type |= c_token_in(token, type_words);
    } else if (first == ')') {
        head->has_parameters = true;
        head->names_type = false;
    } else if (first == '[') {
        head->has_captures |= opens_captures(head->last, token);
    } else if (first == '{' || first == '}' || first == ';') {
        if (first == '{')
            open_block(finder, token);
        else if (first == '}')
            close_block(finder, token);
        *head = (Head){0};
    }
    head->last = token;
}

void find_functions(Arena *arena, CLexer lexer, PairCalls *calls, Functions *functions)
{
    Finder finder = {.arena = arena,
                     .lexer = lexer,
                     .call = calls->items,
                     .calls_end = calls->items + calls->count,
                     .functions = functions};
    while (finder.depth + 1 < MAX_FUNCTION_DEPTH && finder.conditionals < MAX_FUNCTION_DEPTH &&
           (finder.call < finder.calls_end || finder.blocks[finder.depth].function)) {
        CToken token = c_lexer_next(&finder.lexer);
        if (token.kind == C_END)
            return;
        if (token.kind >= C_DEFINE)
            read_directive(&finder, token.kind);
        else
            read_token(&finder, token);
    }
}
