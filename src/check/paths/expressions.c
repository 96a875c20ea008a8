/*
 * Expressions are only skimmed, for tracepoints, assignments and calls. Braces within them belong
 * to an initialiser, a lambda or a local class, and are passed over.
 */
#include "check/paths/builder.h"

static void branch(Builder *builder, const Condition *condition, Node *if_true, Node *if_false)
{
    Node *yes = condition->negated ? if_false : if_true;
    Node *no = condition->negated ? if_true : if_false;
    if (condition->kind == CONDITION_COMPARISON)
        add(builder, (Node){NODE_BRANCH, .other = no, .comparison = &condition->comparison});
    for (const Condition *part = condition->parts; part; part = part->next) {
        Node *undecided = new_label(builder);
        if (condition->kind == CONDITION_ALL)
            branch(builder, part, undecided, no);
        else
            branch(builder, part, yes, undecided);
        place(builder, undecided);
    }
    jump(builder, condition->kind == CONDITION_ANY ? no : yes);
}

void add_condition(Builder *builder, const Condition *condition, Node *otherwise)
{
    Node *holds = new_label(builder);
    branch(builder, condition, holds, otherwise);
    place(builder, holds);
}

/* `sign` is an assignment, ++, -- or a unary &. */
static void add_assignment(Builder *builder, Tokens expression, const Token *sign)
{
    bool is_prefix = *sign->text.begin == '&' && sign->text.kind != C_CHANGE;
    is_prefix |=
        sign[1].text.kind == C_IDENTIFIER && (token_is(sign, "++") || token_is(sign, "--"));
    const Token *name = is_prefix ? sign + 1 : sign - 1;
    while (is_prefix && name[1].text.kind == C_MEMBER && name[2].text.kind == C_IDENTIFIER)
        name += 2;
    if (name->text.kind != C_IDENTIFIER)
        return;
    Node *node = add(builder, (Node){NODE_ASSIGN, .token = name});
    const Token *end = sign + 1 + token_is(sign + 1, "-") + 1;
    if (!token_is(sign, "=") || end > expression.end ||
        (end < expression.end && end->text.kind != C_COMMA))
        return;
    const Token *target = name;
    while (target - expression.begin >= 2 && target[-1].text.kind == C_MEMBER)
        target -= 2;
    /* A star that starts the statement dereferences; a later one is mostly part of a type. */
    target -= target - expression.begin == 1 && token_is(expression.begin, "*");
    Operand value = read_operand((Tokens){sign + 1, end});
    if (value.kind == OPERAND_VARIABLE || target->text.kind == C_CLOSE_PAREN ||
        target->text.kind == C_CLOSE_BRACKET)
        return;
    Comparison *fact = ARENA_NEW(builder->arena, Comparison, 1);
    *fact = (Comparison){read_operand((Tokens){target, sign}), RELATION_EQUAL, value};
    node->comparison = fact;
}

static bool takes_address(const Token *token)
{
    CTokenKind before = token[-1].text.kind;
    return token_is(token, "&") && before != C_IDENTIFIER;
}

void add_effects(Builder *builder, Tokens expression, const Targets *targets)
{
    for (const Token *token = expression.begin; token < expression.end; token++) {
        CTokenKind kind = token->text.kind;
        if (token_is(token, "{")) {
            builder->lost |=
                token[-1].text.kind == C_OPEN_PAREN && token_is(token + token->span - 1, ";");
            token += token->span;
        } else if (kind == C_CHANGE || takes_address(token)) {
            add_assignment(builder, expression, token);
        } else if (kind == C_IDENTIFIER && token[1].text.kind == C_OPEN_PAREN) {
            const Symbol *symbol = symbols_known(builder->symbols, token->text);
            if (symbol && symbol->role != ROLE_NONE)
                add(builder, (Node){NODE_CALL, .token = token, .symbol = symbol});
            if (symbol)
                token += token[1].span + 1;
            else if (targets->on_throw)
                add(builder, (Node){NODE_BRANCH, .other = targets->on_throw});
        }
    }
}

void add_test(Builder *builder, Tokens tokens, Node *otherwise, const Targets *targets)
{
    add_effects(builder, tokens, targets);
    const Token *semicolon = find_token(tokens, ";");
    if (semicolon != tokens.end)
        tokens.begin = semicolon + 1;
    add_condition(builder, read_condition(builder->arena, tokens), otherwise);
}
