/*
 * Reads statements by recursive descent and lays out nodes as a compiler lays out instructions:
 * each follows the last, except after a jump. A label is a join, which may be jumped to before it
 * is placed.
 */
#include "check/paths/graph.h"

#include "base/bounds.h"
#include "check/paths/builder.h"
#include "check/paths/dead_ends.h"

static Node *named_label(Builder *builder, const Token *name)
{
    void **slot = map_slot(&builder->labels, name->text.begin, c_token_length(name->text));
    if (!*slot)
        *slot = new_label(builder);
    return *slot;
}

static bool accept(Builder *builder, const char *text)
{
    bool found = token_is(builder->at, text);
    builder->at += found;
    return found;
}

static Tokens read_parenthesized(Builder *builder)
{
    const Token *open = builder->at;
    if (open->text.kind != C_OPEN_PAREN) {
        builder->lost = true;
        return (Tokens){open, open};
    }
    builder->at = step_over(open);
    return inside(open);
}

/* Up to a semicolon, or to what can only be the next statement after a macro that needs none. */
static Tokens read_expression(Builder *builder)
{
    static const char *const ends[] = {";",     "}",        "if",     "else", "for",
                                       "while", "do",       "goto",   "case", "switch",
                                       "break", "continue", "return", NULL};
    Tokens tokens = {builder->at, builder->at};
    while (!c_token_in(tokens.end->text, ends) && tokens.end->text.kind != C_END)
        tokens.end = step_over(tokens.end);
    builder->at = tokens.end;
    accept(builder, ";");
    return tokens;
}

static void read_statement(Builder *builder, const Targets *targets);

static void read_if(Builder *builder, const Targets *targets)
{
    Node *end = new_label(builder);
    bool has_else;
    do {
        Node *otherwise = new_label(builder);
        accept(builder, "constexpr");
        add_test(builder, read_parenthesized(builder), otherwise, targets);
        read_statement(builder, targets);
        jump(builder, end);
        place(builder, otherwise);
        has_else = accept(builder, "else");
    } while (has_else && accept(builder, "if"));
    if (has_else)
        read_statement(builder, targets);
    place(builder, end);
}

/* `end` is the label after the loop. */
static void read_loop_body(Builder *builder, Node *end, const Targets *outer)
{
    Targets targets = {end, new_label(builder), outer->on_throw, outer->cases};
    read_statement(builder, &targets);
    place(builder, targets.on_continue);
}

static void close_loop(Builder *builder, const Token *start, Node *top, Node *end)
{
    add(builder, (Node){NODE_REPEAT, .token = start});
    jump(builder, top);
    place(builder, end);
}

/* A while, or a for of either form. */
static void read_loop(Builder *builder, const Targets *targets)
{
    Tokens test = read_parenthesized(builder);
    Tokens step = {test.end, test.end};
    const Token *semicolon = find_token(test, ";");
    if (semicolon != test.end) {
        add_effects(builder, (Tokens){test.begin, semicolon}, targets);
        test = (Tokens){semicolon + 1, find_token((Tokens){semicolon + 1, test.end}, ";")};
        step.begin = test.end + (test.end < step.end);
    }
    Node *top = place(builder, new_label(builder));
    Node *end = new_label(builder);
    add_test(builder, test, end, targets);
    read_loop_body(builder, end, targets);
    add_effects(builder, step, targets);
    close_loop(builder, test.begin, top, end);
}

static void read_do(Builder *builder, const Targets *targets)
{
    const Token *start = builder->at;
    Node *top = place(builder, new_label(builder));
    Node *end = new_label(builder);
    read_loop_body(builder, end, targets);
    builder->lost |= !accept(builder, "while");
    add_test(builder, read_parenthesized(builder), end, targets);
    accept(builder, ";");
    close_loop(builder, start, top, end);
}

static void read_switch(Builder *builder, const Targets *outer)
{
    Tokens subject = read_parenthesized(builder);
    add_effects(builder, subject, outer);
    Node *end = new_label(builder);
    Switch cases = {read_operand(subject), new_label(builder), end, false};
    jump(builder, cases.unmatched);
    read_statement(builder, &(Targets){end, outer->on_continue, outer->on_throw, &cases});
    jump(builder, end);
    place(builder, cases.unmatched);
    jump(builder, cases.fallback);
    place(builder, end);
}

static void read_case(Builder *builder, Switch *cases)
{
    Tokens value = {builder->at, builder->at};
    while (!token_is(value.end, ":") && !token_is(value.end, "}") && value.end->text.kind != C_END)
        value.end = step_over(value.end);
    builder->at = value.end;
    if (!accept(builder, ":") || !cases) {
        builder->lost = true;
        return;
    }
    Comparison *matches = ARENA_NEW(builder->arena, Comparison, 1);
    *matches = (Comparison){cases->subject, RELATION_EQUAL, read_operand(value)};
    if (matches->right.kind == OPERAND_VARIABLE)
        matches->right.kind = OPERAND_NAMED;
    Node *body = new_label(builder);
    jump(builder, body);
    place(builder, cases->unmatched);
    cases->unmatched = new_label(builder);
    add(builder, (Node){NODE_BRANCH, .other = cases->unmatched, .comparison = matches,
                        .repeats_subject = cases->has_case});
    cases->has_case = true;
    place(builder, body);
}

static void read_try(Builder *builder, const Targets *outer)
{
    Targets targets = *outer;
    Node *end = new_label(builder);
    Node *handler = targets.on_throw = new_label(builder);
    read_statement(builder, &targets);
    while (accept(builder, "catch")) {
        read_parenthesized(builder);
        jump(builder, end);
        place(builder, handler);
        handler = new_label(builder);
        add(builder, (Node){NODE_BRANCH, .other = handler});
        read_statement(builder, outer);
    }
    place(builder, end);
}

static void read_return(Builder *builder, const Targets *targets)
{
    const Token *keyword = builder->at - 1;
    Tokens value = read_expression(builder);
    builder->returns_value |= value.begin < value.end;
    add_effects(builder, value, targets);
    add(builder, (Node){NODE_RETURN, .token = keyword});
    jump(builder, NULL);
}

static void read_jump(Builder *builder, Node *target)
{
    builder->lost |= !target || !accept(builder, ";");
    jump(builder, target);
}

static void read_labels(Builder *builder, const Targets *targets)
{
    while (!builder->lost && builder->at->text.kind == C_IDENTIFIER) {
        const Token *name = builder->at;
        if (accept(builder, "case")) {
            read_case(builder, targets->cases);
        } else if (!token_is(name + 1, ":")) {
            return;
        } else {
            builder->at += 2;
            if (token_is(name, "default") && targets->cases)
                targets->cases->fallback = place(builder, new_label(builder));
            else
                place(builder, named_label(builder, name));
        }
    }
}

/* An expression or a declaration, or a macro with a block, which is taken to run it once. */
static void read_simple_statement(Builder *builder, const Targets *targets)
{
    const Token *first = builder->at;
    if (first->text.kind == C_IDENTIFIER) {
        const Token *after = first[1].text.kind == C_OPEN_PAREN ? step_over(first + 1) : first + 1;
        if (token_is(after, "{") && !token_is(first, "struct") && !token_is(first, "union") &&
            !token_is(first, "enum")) {
            Node *end = new_label(builder);
            builder->at = after;
            read_loop_body(builder, end, targets);
            place(builder, end);
            return;
        }
    }
    Tokens statement = read_expression(builder);
    builder->lost |= builder->at == first && !token_is(first, "}");
    add_effects(builder, statement, targets);
    const Condition *needed = condition_to_go_on(builder->arena, builder->symbols, statement);
    if (token_is(first, "throw"))
        jump(builder, targets->on_throw);
    else if (needed)
        add_condition(builder, needed, NULL);
}

static void read_statement(Builder *builder, const Targets *targets)
{
    read_labels(builder, targets);
    while (token_is(builder->at, "[") && token_is(builder->at + 1, "["))
        builder->at = step_over(builder->at);
    builder->lost |= builder->depth == MAX_FUNCTION_DEPTH || builder->at->text.kind == C_END;
    if (builder->lost)
        return;
    builder->depth++;
    if (accept(builder, "{")) {
        while (!builder->lost && !accept(builder, "}"))
            read_statement(builder, targets);
    } else if (accept(builder, "if")) {
        read_if(builder, targets);
    } else if (accept(builder, "while") || accept(builder, "for")) {
        read_loop(builder, targets);
    } else if (accept(builder, "do")) {
        read_do(builder, targets);
    } else if (accept(builder, "switch")) {
        read_switch(builder, targets);
    } else if (accept(builder, "try")) {
        read_try(builder, targets);
    } else if (accept(builder, "return") || accept(builder, "co_return")) {
        read_return(builder, targets);
    } else if (accept(builder, "break")) {
        read_jump(builder, targets->on_break);
    } else if (accept(builder, "continue")) {
        read_jump(builder, targets->on_continue);
    } else if (accept(builder, "goto")) {
        bool is_named = builder->at->text.kind == C_IDENTIFIER;
        read_jump(builder, is_named ? named_label(builder, builder->at++) : NULL);
    } else {
        read_simple_statement(builder, targets);
    }
    builder->depth--;
}

bool build_graph(Arena *arena, const Symbols *symbols, Tokens body, Graph *graph)
{
    *graph = (Graph){0};
    Builder builder = {arena, symbols, graph, body.begin, .labels = {.arena = arena}};
    place(&builder, new_label(&builder));
    read_statement(&builder, &(Targets){0});
    /* In a function with a value, the author knows that no path gets to the closing brace. */
    if (!builder.returns_value)
        add(&builder, (Node){NODE_RETURN, .token = body.end - 1});
    return !builder.lost;
}
