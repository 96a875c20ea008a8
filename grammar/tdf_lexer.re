/* The tokens of a .tdf file. The source holds no NUL but the one that follows it. */
#include "grammar/tdf_parser.h"

typedef tdf_yytoken_kind_t Token;

static Token refuse(TdfBuilder *builder, Check check, Location location, const char *message)
{
    /* Recovery still reads the rest of a bad line, but one error for it is enough. */
    if (!builder->line_failed)
        diagnose(builder->diagnostics, check, location, "%s", message);
    builder->line_failed = true;
    return TOKEN_TDF_YYerror;
}

/* Keywords are reserved only at the start of a line. */
static Token first_word(TdfBuilder *builder, TDF_YYSTYPE *value, Location word)
{
    if (find_kind(word, &value->TOKEN_KIND))
        return TOKEN_KIND;
    if (find_header(word, &value->TOKEN_HEADER))
        return TOKEN_HEADER;
    build_unknown_statement(builder, word);
    return TOKEN_TDF_YYerror;
}

typedef enum Lexeme {
    LEXEME_TOKEN,
    LEXEME_UNTERMINATED,
    LEXEME_CURLY_QUOTE,
    LEXEME_ODD_SPACE,
    LEXEME_END,
} Lexeme;

static Lexeme scan(const char **position, const char **begin, Token *token)
{
    const char *cursor = *position;
    const char *marker = cursor;
    Lexeme lexeme = LEXEME_TOKEN;
    for (;;) {
        *begin = cursor;
        /*!re2c
            re2c:api:style = free-form;
            re2c:define:YYCTYPE = "unsigned char";
            re2c:define:YYCURSOR = cursor;
            re2c:define:YYMARKER = marker;
            re2c:yych:conversion = 1;
            re2c:yyfill:enable = 0;

            in_line = [^\r\n\x00];
            ascii = in_line \ [ \t\v\f=,;"/\x80-\xFF];
            wide = [\x80-\xC1\xC3-\xE1\xE3-\xEE\xF0-\xFF] | "\xC2" [\x80-\x9F\xA1-\xBF]
                 | "\xE2" [\x81-\xBF];
            letter = ascii | wide;
            text = (in_line \ ["\\] | "\\" in_line)*;
            curly_quote = "\xE2\x80" [\x98-\x9F];
            odd_space = "\xC2\xA0" | "\xE2\x80" [\x80-\x8B\xAF] | "\xEF\xBB\xBF";

            [ \t\v\f]+ | "//" in_line*     { continue; }
            "\r\n" | [\r\n]                { *token = TOKEN_LINE_END; break; }
            "="                            { *token = TOKEN_EQUALS; break; }
            ","                            { *token = TOKEN_COMMA; break; }
            ";"                            { *token = TOKEN_SEMICOLON; break; }
            ["] text ["]                   { *token = TOKEN_STRING; break; }
            ["] text curly_quote [ \t;]*   { lexeme = LEXEME_CURLY_QUOTE; break; }
            ["] text "\\"?                 { lexeme = LEXEME_UNTERMINATED; break; }
            curly_quote                    { lexeme = LEXEME_CURLY_QUOTE; break; }
            odd_space                      { lexeme = LEXEME_ODD_SPACE; break; }
            "\x00"                         { cursor--; lexeme = LEXEME_END; break; }
            ("/"? letter)+                 { *token = TOKEN_WORD; break; }
            *                              { *token = TOKEN_WORD; break; }
        */
    }
    *position = cursor;
    return lexeme;
}

Token tdf_yylex(TDF_YYSTYPE *value, Location *location, TdfBuilder *builder)
{
    const char *begin = NULL;
    Token token = TOKEN_LINE_END;
    Lexeme lexeme = scan(&builder->cursor, &begin, &token);
    *location = location_of(builder->source, begin, builder->cursor);
    bool first = !builder->inside_line;
    builder->inside_line = lexeme != LEXEME_END && (lexeme != LEXEME_TOKEN || token != TOKEN_LINE_END);

    switch (lexeme) {
    case LEXEME_END:
        return first ? TOKEN_YYEOF : TOKEN_LINE_END;
    case LEXEME_UNTERMINATED:
        return refuse(builder, CHECK_SYNTAX, *location,
                      "the closing quote is missing; keep a string on one line, and write a "
                      "quote inside it as \\\"");
    case LEXEME_CURLY_QUOTE:
        return refuse(builder, CHECK_ENCODING, *location,
                      "curly quotes, as word processors type them, do not delimit a string; "
                      "use straight ones (\")");
    case LEXEME_ODD_SPACE:
        return refuse(builder, CHECK_ENCODING, *location,
                      "this is a no-break or other Unicode space; replace it with a plain one");
    case LEXEME_TOKEN:
        break;
    }
    if (!first || token == TOKEN_LINE_END)
        return token;
    if (token == TOKEN_WORD)
        return first_word(builder, value, *location);
    build_unknown_statement(builder, *location);
    return TOKEN_TDF_YYerror;
}
