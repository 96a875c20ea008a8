/* The expressions of --where. A comparison is a name, an operator and a value, in that order. */
%require "3.6"
%define api.pure full
%define api.prefix {where_yy}
%define api.token.prefix {WHERE_}
%define api.value.type union
%define api.header.include {"grammar/where_parser.h"}
%define parse.error custom
%define parse.lac full
%expect 0
%initial-action { (void)yynerrs; /* bison only sets it, which clang warns of */ }
%param {WhereParser *parser}
%parse-param {const Where **result}

%code requires {
#include "decode/where/syntax.h"
}

%code provides {
/* Implemented by where_lexer.re. */
where_yytoken_kind_t where_yylex(WHERE_YYSTYPE *value, WhereParser *parser);
}

%code {
#include "base/bounds.h"

/* A level of parentheses holds at most: any || all && ! ( */
#define YYINITDEPTH (6 * (MAX_WHERE_DEPTH + 2))
#define YYMAXDEPTH YYINITDEPTH

static void where_yyerror(WhereParser *parser, const Where **result, const char *message);
}

%token <Excerpt> NAME VALUE
%token <Operator> OPERATOR
%token AND OR NOT OPEN CLOSE

%type <Where *> any all term

%%

expression
    : any                       { *result = $any; }
    ;

any
    : all
    | any[left] OR all          { $$ = where_join(parser->arena, JUNCTION_ANY, $left, $all); }
    ;

all
    : term
    | all[left] AND term        { $$ = where_join(parser->arena, JUNCTION_ALL, $left, $term); }
    ;

term
    : NAME OPERATOR VALUE       { $$ = where_compare(parser, $NAME, $OPERATOR, $VALUE); }
    | NOT term[part]            { $$ = where_negate(parser->arena, $part); }
    | OPEN any CLOSE            { $$ = $any; }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, WhereParser *parser,
                                 const Where **result)
{
    (void)result;
    yysymbol_kind_t expected[YYNTOKENS] = {YYSYMBOL_YYEMPTY};
    yypcontext_expected_tokens(context, expected, YYNTOKENS);
    const char *words = "&&, || or ')'";
    if (expected[0] == YYSYMBOL_NAME)
        words = "a comparison that starts with a name, such as fd == 3";
    else if (expected[0] == YYSYMBOL_OPERATOR)
        words = "one of == != < <= > >= ~";
    else if (expected[0] == YYSYMBOL_VALUE)
        words = "a value";
    else if (expected[0] == YYSYMBOL_YYEOF)
        words = yypcontext_token(context) == YYSYMBOL_CLOSE ? "no ')' here" : "&&, || or the end";
    where_fail_syntax(parser, words);
    return 0;
}

/* Only a full stack leads here. */
static void where_yyerror(WhereParser *parser, const Where **result, const char *message)
{
    (void)result;
    (void)message;
    where_fail_depth(parser);
}
