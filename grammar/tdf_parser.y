/*
 * The .tdf language: one statement a line. The grammar knows the shape of a line; what its
 * keywords mean is the business of front/tdf_*.c. An error costs only the rest of its line.
 */
%require "3.6"
%define api.pure full
%define api.prefix {tdf_yy}
%define api.token.prefix {TOKEN_}
%define api.location.type {Location}
%define api.value.type union
%define api.header.include {"grammar/tdf_parser.h"}
%define parse.error custom
%define lr.default-reduction consistent
%locations
%expect 0
%initial-action { (void)yynerrs; /* bison only sets it, which clang warns of */ }
%param {TdfBuilder *builder}

%code requires {
#include "front/tdf_builder.h"
}

%code provides {
/* Implemented by tdf_lexer.re. Every line, the last included, ends with a line end. */
tdf_yytoken_kind_t tdf_yylex(TDF_YYSTYPE *value, Location *location, TdfBuilder *builder);
}

%code {
#define YYLLOC_DEFAULT(whole, parts, count)                   \
    do {                                                      \
        (whole) = YYRHSLOC(parts, count);                     \
        if (count)                                            \
            (whole).begin = YYRHSLOC(parts, 1).begin;         \
    } while (0)

static void tdf_yyerror(const Location *location, TdfBuilder *builder, const char *message);
}

%token <TdfKind> KIND "a tracepoint kind"
%token <Header> HEADER "a header keyword"
%token <TdfMeaning> DECLARATION "Enum or Flags"
%token DEFAULTS "Defaults"
%token WORD "a word"
/* A short cut for a row of common fields, which the builder holds. It is at the first word. */
%token PLAIN_FIELDS
%token STRING "a quoted string"
%token EQUALS "'='"
%token COMMA "','"
%token COLON "':'"
%token SEMICOLON "';'"
%token LINE_END "the end of the line"

%%

file
    : %empty
    | file line
    ;

line
    : LINE_END
    | header LINE_END
    | tracepoint LINE_END           { build_line_end(builder, true); }
    | declaration LINE_END          { build_line_end(builder, true); }
    | defaults LINE_END             { build_line_end(builder, true); }
    | error LINE_END                { build_line_end(builder, false); yyerrok; }
    ;

header
    : HEADER value                  { build_header(builder, $HEADER, @HEADER); }
    ;

tracepoint
    : title fields ending
    ;

title
    : KIND EQUALS WORD              { build_tracepoint(builder, $KIND, @WORD); }
    ;

declaration
    : type_title type_fields ending
    ;

type_title
    : DECLARATION EQUALS WORD       { build_declaration(builder, $DECLARATION, @WORD); }
    ;

type_fields
    : %empty
    | type_fields WORD value        { build_declaration_field(builder, @WORD); }
    ;

defaults
    : defaults_title fields ending
    ;

defaults_title
    : DEFAULTS                      { build_defaults(builder, @DEFAULTS); }
    ;

ending
    : %empty
    | SEMICOLON
    ;

fields
    : %empty
    | fields WORD value             { build_field(builder, @WORD); }
    | fields PLAIN_FIELDS           { build_plain_fields(builder); }
    ;

/* It is kept in the builder, since the parser copies a semantic value at every step. */
value
    : %empty                        { build_value(builder, FORM_FLAG, @$); }
    | EQUALS STRING                 { build_value(builder, FORM_STRING, @STRING); }
    | EQUALS EQUALS WORD            { build_value(builder, FORM_DOUBLE_EQUALS, @$); }
    | EQUALS words
    ;

words
    : WORD                          { build_first_word(builder, @WORD); }
    | words COMMA WORD              { build_next_word(builder, @WORD); }
    | words COLON WORD              { build_qualifier(builder, @WORD); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, TdfBuilder *builder)
{
    yysymbol_kind_t expected[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);
    size_t named = 0;
    for (int i = 0; i < count; i++)
        if (expected[i] != YYSYMBOL_PLAIN_FIELDS &&
            (expected[i] != YYSYMBOL_COLON || builder->colon_separates))
            names[named++] = yysymbol_name(expected[i]);
    yysymbol_kind_t found = yypcontext_token(context);
    build_syntax_error(builder, *yypcontext_location(context), names, named,
                       yysymbol_name(found == YYSYMBOL_PLAIN_FIELDS ? YYSYMBOL_WORD : found));
    return 0;
}

static void tdf_yyerror(const Location *location, TdfBuilder *builder, const char *message)
{
    diagnose(builder->diagnostics, CHECK_SYNTAX, *location, "%s", message);
}
