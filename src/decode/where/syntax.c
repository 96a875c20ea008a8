#include "decode/where/syntax.h"

#include "base/bounds.h"
#include "base/text.h"
#include "grammar/where_parser.h"

const char *const topic_names[TOPIC_ARGUMENT] = {"message", "name", "module",  "level",
                                                 "thread",  "pid",  "duration"};

void where_fail(WhereParser *parser, Excerpt at, const char *message)
{
    if (!parser->error.message)
        parser->error = (WhereError){message, at};
}

void where_fail_depth(WhereParser *parser)
{
    where_fail(parser, parser->token,
               arena_format(parser->arena, "this is nested more than %d deep", MAX_WHERE_DEPTH));
}

static bool excerpt_spells(Excerpt excerpt, const char *word)
{
    return spells(excerpt.text + excerpt.begin, excerpt.text + excerpt.end, word);
}

static const char *copy_excerpt(Arena *arena, Excerpt excerpt)
{
    return arena_copy(arena, excerpt.text + excerpt.begin, excerpt.end - excerpt.begin);
}

static bool is_detached_unit(const WhereParser *parser)
{
    const char *joined =
        arena_format(parser->arena, "%s%s", copy_excerpt(parser->arena, parser->previous),
                     copy_excerpt(parser->arena, parser->token));
    Literal literal = read_literal(parser->arena, joined, false);
    return literal.is_duration || literal.is_size;
}

/* No word is reserved, since an argument may have any name. */
void where_fail_syntax(WhereParser *parser, const char *expected)
{
    Excerpt token = parser->token;
    if (excerpt_spells(token, "and"))
        where_fail(parser, token, "write && for 'and'");
    else if (excerpt_spells(token, "or"))
        where_fail(parser, token, "write || for 'or'");
    else if (excerpt_spells(parser->previous, "not"))
        where_fail(parser, parser->previous, "write ! for 'not'");
    else if (token.begin < token.end && is_detached_unit(parser))
        where_fail(parser, token, "a unit follows its number without a blank");
    else
        where_fail(parser, token, arena_format(parser->arena, "expected %s", expected));
}

Where *where_compare(WhereParser *parser, Excerpt name, Operator relation, Excerpt value)
{
    Arena *arena = parser->arena;
    const char *path = copy_excerpt(arena, name);
    Topic topic = 0;
    while (topic < TOPIC_ARGUMENT && !same_text(path, topic_names[topic]))
        topic++;
    if (starts_with(path, ARGUMENT_PREFIX))
        path += strlen(ARGUMENT_PREFIX);
    Literal literal = read_literal(arena, copy_excerpt(arena, value), relation == OPERATOR_LIKE);
    if (relation == OPERATOR_LIKE && strstr(literal.text, "[[:"))
        where_fail(parser, value, "a pattern has no named classes; write a range such as [0-9]");
    Where *where = ARENA_NEW(arena, Where, 1);
    where->comparison = (Comparison){topic, path, relation, literal, name, value};
    return where;
}

static Where *enclose(Arena *arena, Junction junction, const Where *part)
{
    Where *where = ARENA_NEW(arena, Where, 1);
    where->junction = junction;
    *ARRAY_ADD(arena, &where->parts) = part;
    return where;
}

Where *where_negate(Arena *arena, const Where *part)
{
    return enclose(arena, JUNCTION_NOT, part);
}

Where *where_join(Arena *arena, Junction junction, Where *left, const Where *right)
{
    Where *where = left->junction == junction ? left : enclose(arena, junction, left);
    *ARRAY_ADD(arena, &where->parts) = right;
    return where;
}

static const Where *join_options(Arena *arena, Junction junction, const Where *first,
                                 const Where *second)
{
    if (!first)
        return second;
    Where *copy = ARENA_NEW(arena, Where, 1);
    *copy = *first;
    return where_join(arena, junction, copy, second);
}

const Where *where_both(Arena *arena, const Where *first, const Where *second)
{
    return join_options(arena, JUNCTION_ALL, first, second);
}

const Where *where_either(Arena *arena, const Where *first, const Where *second)
{
    return join_options(arena, JUNCTION_ANY, first, second);
}

const Where *where_parse(Arena *arena, const char *option, const char *text, WhereError *error)
{
    WhereParser parser = {.arena = arena, .token = {option, text, 0, 0}};
    const Where *where = NULL;
    where_yyparse(&parser, &where);
    *error = parser.error;
    return error->message ? NULL : where;
}
