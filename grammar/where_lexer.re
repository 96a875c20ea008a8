/*
 * The tokens of --where. What follows an operator is a value, which needs quotes only for blanks
 * and the signs of operators: 10ms, -ENOENT, read|sync, 2001:db8::1 and *.txt are each one token.
 */
#include "grammar/where_parser.h"

#include "base/bounds.h"

typedef where_yytoken_kind_t Token;

/*!re2c
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:yych:conversion = 1;
    re2c:yyfill:enable = 0;

    word = [A-Za-z_0-9]+;
    path = [A-Za-z_] word? ("." word)*;
    bare = [^\x00 \t\r\n()&|"'<>=!~] ([^\x00 \t\r\n()&|"'<>=~])*;
    escape = "\\" [^\x00];
    quoted = ["] ([^"\\\x00] | escape)* ["] | ['] ([^'\\\x00] | escape)* ['];
    curly_quote = "\xE2\x80" [\x98-\x9F];
*/

/* Ends the token at the cursor. */
static Token take(WhereParser *parser, const char *cursor, Token token)
{
    parser->token.end = (size_t)(cursor - parser->token.text);
    return token;
}

static Token refuse(WhereParser *parser, const char *cursor, const char *message)
{
    Token token = take(parser, cursor, WHERE_WHERE_YYerror);
    where_fail(parser, parser->token, message);
    return token;
}

static Token relate(WhereParser *parser, const char *cursor, WHERE_YYSTYPE *value,
                    Operator relation)
{
    value->WHERE_OPERATOR = relation;
    return take(parser, cursor, WHERE_OPERATOR);
}

static Token scan_symbol(WhereParser *parser, const char *cursor, WHERE_YYSTYPE *value)
{
    const char *marker = cursor;
    /*!re2c
        "\x00"       { return take(parser, cursor - 1, WHERE_YYEOF); }
        path         { return take(parser, cursor, WHERE_NAME); }
        "&&"         { return take(parser, cursor, WHERE_AND); }
        "||"         { return take(parser, cursor, WHERE_OR); }
        "!"          { return take(parser, cursor, WHERE_NOT); }
        "("          { return take(parser, cursor, WHERE_OPEN); }
        ")"          { return take(parser, cursor, WHERE_CLOSE); }
        "=="         { return relate(parser, cursor, value, OPERATOR_EQUAL); }
        "!="         { return relate(parser, cursor, value, OPERATOR_UNEQUAL); }
        "<"          { return relate(parser, cursor, value, OPERATOR_LESS); }
        "<="         { return relate(parser, cursor, value, OPERATOR_AT_MOST); }
        ">"          { return relate(parser, cursor, value, OPERATOR_GREATER); }
        ">="         { return relate(parser, cursor, value, OPERATOR_AT_LEAST); }
        "~"          { return relate(parser, cursor, value, OPERATOR_LIKE); }
        "=" | "==="  { return refuse(parser, cursor, "write == to compare"); }
        "<>" | "!==" { return refuse(parser, cursor, "write != for 'not equal'"); }
        "=<"         { return refuse(parser, cursor, "write <= for 'at most'"); }
        "=>"         { return refuse(parser, cursor, "write >= for 'at least'"); }
        "=~" | "~="  { return refuse(parser, cursor, "write ~ before a shell pattern"); }
        "!~"         { return refuse(parser, cursor, "write !(NAME ~ PATTERN) for 'not like'"); }
        "&"          { return refuse(parser, cursor, "write && for 'and', or ~ to test flags"); }
        "|"          { return refuse(parser, cursor, "write || for 'or', and flags as a|b"); }
        [0-9] word? | quoted | [\x80-\xFF]+ { return take(parser, cursor, WHERE_WHERE_YYUNDEF); }
        *            { return take(parser, cursor, WHERE_WHERE_YYUNDEF); }
    */
}

static Token scan_value(WhereParser *parser, const char *cursor, WHERE_YYSTYPE *value)
{
    const char *start = cursor;
    const char *marker = cursor;
    /*!re2c
        curly_quote bare?         { return refuse(parser, start + 3, "write a straight quote"); }
        quoted | bare ("|" bare)* { return take(parser, cursor, WHERE_VALUE); }
        ["']                      { return refuse(parser, cursor, "this quote is not closed"); }
        *                         { return scan_symbol(parser, start, value); }
    */
}

Token where_yylex(WHERE_YYSTYPE *value, WhereParser *parser)
{
    Excerpt *at = &parser->token;
    parser->previous = *at;
    at->begin = at->end + strspn(at->text + at->end, " \t\r\n");
    Token token =
        (parser->wants_value ? scan_value : scan_symbol)(parser, at->text + at->begin, value);
    parser->wants_value = token == WHERE_OPERATOR;
    if (token == WHERE_NAME)
        value->WHERE_NAME = *at;
    else if (token == WHERE_VALUE)
        value->WHERE_VALUE = *at;
    else if (token == WHERE_CLOSE && parser->depth)
        parser->depth--;
    if (token != WHERE_OPEN || ++parser->depth <= MAX_WHERE_DEPTH)
        return token;
    where_fail_depth(parser);
    return WHERE_WHERE_YYerror;
}
