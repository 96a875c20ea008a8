#include "check/paths/conditions.h"

#include "base/text.h"
#include "check/symbols.h"

#include <stdlib.h>

enum { MAX_CONDITION_DEPTH = 32 };

static const Operand zero = {.kind = OPERAND_NUMBER};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static bool is_group(const Token *token, const Token *end)
{
    return token < end && token->text.kind == C_OPEN_PAREN && step_over(token) == end;
}

/* Drops what leaves the value alone: parentheses, hints, and all but the target of an `=`. */
static Tokens unwrap(Tokens tokens)
{
    for (size_t depth = 0; depth < MAX_CONDITION_DEPTH && tokens.begin < tokens.end; depth++) {
        const Token *first = tokens.begin;
        const Token *assignment = find_token(tokens, "=");
        if (is_group(first, tokens.end))
            tokens = inside(first);
        else if (assignment != tokens.end)
            tokens.end = assignment;
        else if (token_is(first, "defined") && step_over(first + 1) == tokens.end)
            tokens.begin++;
        else if (is_group(first + 1, tokens.end) &&
                 (c_token_has(first->text, "likely") || c_token_has(first->text, "expected")))
            tokens = inside(first + 1);
        else
            break;
    }
    return tokens;
}

/* The question is what happens while tracing is on, so TrcEnabled_NAME is 1. */
static bool read_number(CToken token, uint64_t *value)
{
    static const char *const zeros[] = {"NULL", "nullptr", "false", "FALSE", "JNI_FALSE", NULL};
    static const char *const ones[] = {"true", "TRUE", "JNI_TRUE", NULL};
    if (is_digit(*token.begin)) {
        char *suffix;
        *value = strtoull(token.begin, &suffix, 0);
        return suffix + strspn(suffix, "uUlL") == token.end;
    }
    *value =
        c_token_in(token, ones) || *token.begin == '"' || starts_with(token.begin, ENABLED_PREFIX);
    return *value || c_token_in(token, zeros);
}

Operand read_operand(Tokens tokens)
{
    Operand operand = {.tokens = unwrap(tokens)};
    const Token *first = operand.tokens.begin;
    ptrdiff_t count = operand.tokens.end - first;
    bool negative = count == 2 && token_is(first, "-");
    if ((count == 1 || negative) && read_number(first[negative].text, &operand.identity)) {
        operand.kind = OPERAND_NUMBER;
        operand.identity = negative ? -operand.identity : operand.identity;
        return operand;
    }
    operand.identity = 0;
    for (const Token *token = first; token < operand.tokens.end; token++)
        for (const char *c = token->text.begin; c < token->text.end; c++)
            operand.identity = mix(operand.identity, (uint8_t)*c);
    if (count == 1 && c_token_is_upper_case(first->text))
        operand.kind = OPERAND_NAMED;
    return operand;
}

uint64_t comparison_identity(const Comparison *comparison)
{
    return mix(mix(comparison->left.identity, comparison->relation), comparison->right.identity);
}

Truth compare_value(const Comparison *comparison, const Operand *value)
{
    const Operand *right = &comparison->right;
    if (value->kind == OPERAND_VARIABLE || value->kind != right->kind)
        return TRUTH_UNKNOWN;
    int order = COMPARE((int64_t)value->identity, (int64_t)right->identity);
    if (comparison->relation == RELATION_EQUAL)
        return order == 0 ? TRUTH_TRUE : TRUTH_FALSE;
    if (value->kind == OPERAND_NAMED && order != 0)
        return TRUTH_UNKNOWN;
    return order == (comparison->relation == RELATION_LESS ? -1 : 1) ? TRUTH_TRUE : TRUTH_FALSE;
}

static bool is_true(const Operand *operand)
{
    return operand->kind == OPERAND_NUMBER && operand->identity == 1 &&
           c_token_has(operand->tokens.begin->text, "true");
}

static void set_comparison(Condition *condition, Operand left, Relation relation, Operand right)
{
    bool swap = left.kind != right.kind ? left.kind > right.kind : left.identity > right.identity;
    if (swap && relation != RELATION_EQUAL)
        relation = relation == RELATION_LESS ? RELATION_GREATER : RELATION_LESS;
    Comparison *comparison = &condition->comparison;
    *comparison = (Comparison){swap ? right : left, relation, swap ? left : right};
    condition->kind = CONDITION_COMPARISON;
    if (comparison->left.kind == OPERAND_NUMBER) {
        condition->kind = CONDITION_TRUE;
        condition->negated ^= compare_value(comparison, &comparison->left) == TRUTH_FALSE;
    } else if (relation == RELATION_EQUAL && is_true(&comparison->right)) {
        comparison->right = zero;
        condition->negated ^= true;
    }
}

static bool read_comparison(Condition *condition, Tokens tokens)
{
    static const struct {
        const char *text;
        Relation relation;
        bool negated;
    } operators[] = {
        {"==", RELATION_EQUAL, false},  {"!=", RELATION_EQUAL, true},   {">=", RELATION_LESS, true},
        {"<=", RELATION_GREATER, true}, {">", RELATION_GREATER, false}, {"<", RELATION_LESS, false},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        const Token *sign = find_token(tokens, operators[i].text);
        if (sign == tokens.end)
            continue;
        condition->negated = operators[i].negated;
        set_comparison(condition, read_operand((Tokens){tokens.begin, sign}), operators[i].relation,
                       read_operand((Tokens){sign + 1, tokens.end}));
        return true;
    }
    return false;
}

static Condition *read_nested(Arena *arena, Tokens tokens, size_t depth);

static bool read_parts(Arena *arena, Condition *condition, Tokens tokens, ConditionKind kind,
                       size_t depth)
{
    const char *separator = kind == CONDITION_ALL ? "&&" : "||";
    if (find_token(tokens, separator) == tokens.end)
        return false;
    condition->kind = kind;
    for (Condition **part = &condition->parts; tokens.begin < tokens.end; part = &(*part)->next) {
        const Token *end = find_token(tokens, separator);
        *part = read_nested(arena, (Tokens){tokens.begin, end}, depth + 1);
        tokens.begin = end + 1;
    }
    return true;
}

static Condition *read_nested(Arena *arena, Tokens tokens, size_t depth)
{
    tokens = unwrap(tokens);
    Condition *condition = ARENA_NEW(arena, Condition, 1);
    if (tokens.begin == tokens.end)
        return condition;
    if (depth < MAX_CONDITION_DEPTH && find_token(tokens, "?") == tokens.end) {
        if (read_parts(arena, condition, tokens, CONDITION_ANY, depth) ||
            read_parts(arena, condition, tokens, CONDITION_ALL, depth) ||
            read_comparison(condition, tokens))
            return condition;
        if (token_is(tokens.begin, "!")) {
            condition = read_nested(arena, (Tokens){tokens.begin + 1, tokens.end}, depth + 1);
            condition->negated ^= true;
            return condition;
        }
    }
    condition->negated = true;
    set_comparison(condition, read_operand(tokens), RELATION_EQUAL, zero);
    return condition;
}

Condition *read_condition(Arena *arena, Tokens tokens)
{
    return read_nested(arena, tokens, 0);
}
