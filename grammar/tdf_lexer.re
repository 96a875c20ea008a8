/*
 * The tokens of a .tdf file. The source holds no NUL but the one that follows it.
 *
 * Two things depend on the token before. A colon is a token only in the value of Args or Values,
 * and a letter elsewhere, as in a group's name or a path. And in a type's declaration, a line end
 * after a comma is skipped if the text goes on indented.
 *
 * Most of a real file is fields like NoEnv, Level=3 and Template="...". A row of them is one token,
 * which spares most of the parser's steps, but only where the single tokens would mean the same.
 */
#include "grammar/tdf_parser.h"

#include "base/text.h"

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
    if (find_declaration(word, &value->TOKEN_DECLARATION))
        return TOKEN_DECLARATION;
    if (location_spells(word, "Defaults"))
        return TOKEN_DEFAULTS;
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
*/

static Lexeme scan(const char **position, bool colon_separates, const char **begin, Token *token)
{
    const char *cursor = *position;
    const char *marker = cursor;
    Lexeme lexeme = LEXEME_TOKEN;
    for (;;) {
        *begin = cursor;
        if (colon_separates) {
            /*!re2c
                ":"                            { *token = TOKEN_COLON; break; }
                ("/"? (ascii \ [:] | wide))+   { *token = TOKEN_WORD; break; }
                *                              { cursor = *begin; goto as_elsewhere; }
            */
        }
    as_elsewhere:
        /*!re2c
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

/* Moves on to the next word if it is indented, which also hides it from tracegen. */
static bool continue_list(TdfBuilder *builder)
{
    const char *cursor = builder->cursor;
    const char *begin = NULL;
    Token token = TOKEN_LINE_END;
    Lexeme lexeme = LEXEME_TOKEN;
    while (lexeme == LEXEME_TOKEN && token == TOKEN_LINE_END)
        lexeme = scan(&cursor, true, &begin, &token);
    if (lexeme != LEXEME_TOKEN || token != TOKEN_WORD || !is_blank(begin[-1]))
        return false;
    const char *word = begin;
    /* An indented statement is no constant, but GET=1 is one, if in the wrong spelling. */
    if (scan(&cursor, true, &begin, &token) == LEXEME_TOKEN && token == TOKEN_EQUALS &&
        !(scan(&cursor, true, &begin, &token) == LEXEME_TOKEN && is_digit(*begin)))
        return false;
    builder->cursor = word;
    return true;
}

static Token later_token(TdfBuilder *builder, Token token, Location location)
{
    if (token == TOKEN_WORD && !builder->value_is_due)
        builder->colon_separates =
            location_spells(location, "Args") || location_spells(location, "Values");
    builder->value_is_due = token == TOKEN_EQUALS || token == TOKEN_COMMA || token == TOKEN_COLON;
    if (token != TOKEN_COMMA || !builder->declaration)
        return token;
    const char *cursor = builder->cursor;
    const char *begin = NULL;
    Token next = TOKEN_LINE_END;
    scan(&cursor, true, &begin, &next);
    if (next == TOKEN_LINE_END && !continue_list(builder))
        return refuse(builder, CHECK_SYNTAX, location,
                      "the list ends with a comma; remove it, or indent the line that goes on");
    return token;
}

/* Takes the next field if it is a plain one that a word or the line's end follows. */
static bool take_plain_field(TdfBuilder *builder, PlainField *field)
{
    const char *begin = builder->cursor + (*builder->cursor == ' ');
    const char *cursor = begin;
    const char *marker = cursor;
    const char *value = begin;
    /*!stags:re2c format = "const char *@@ = NULL;"; */
    /*!re2c
        re2c:flags:tags = 1;
        number = [0-9]+;

        'NoEnv'                           { field->key = KEY_NO_ENV; goto found; }
        "Obsolete"                        { field->key = KEY_OBSOLETE; goto found; }
        "Test"                            { field->key = KEY_TEST; goto found; }
        "Overhead=" @value number         { field->key = KEY_OVERHEAD; goto found; }
        "Level=" @value number            { field->key = KEY_LEVEL; goto found; }
        "Template=" @value ["] text ["]   { field->key = KEY_TEMPLATE; goto found; }
        *                                 { return false; }
    */
found:
    if (*cursor != '\n' && *cursor != '\r' && (*cursor != ' ' || !is_word_char(cursor[1])))
        return false;
    field->form = value == begin ? FORM_FLAG : *value == '"' ? FORM_STRING : FORM_WORD;
    field->keyword = location_of(builder->source, begin, value == begin ? cursor : value - 1);
    field->value = location_of(builder->source, value, cursor);
    builder->cursor = cursor;
    builder->colon_separates = false;
    return true;
}

static bool take_plain_fields(TdfBuilder *builder)
{
    PlainFields *row = &builder->plain;
    row->count = 0;
    while (row->count < COUNT_OF(row->items) && take_plain_field(builder, &row->items[row->count]))
        row->count++;
    return row->count > 0;
}

Token tdf_yylex(TDF_YYSTYPE *value, Location *location, TdfBuilder *builder)
{
    const char *begin = NULL;
    Token token = TOKEN_LINE_END;
    bool first = !builder->inside_line;
    if (first)
        builder->colon_separates = builder->value_is_due = false;
    if (!first && builder->tracepoint && !builder->value_is_due && take_plain_fields(builder)) {
        *location = builder->plain.items[0].keyword;
        return TOKEN_PLAIN_FIELDS;
    }
    Lexeme lexeme = scan(&builder->cursor, builder->colon_separates, &begin, &token);
    *location = location_of(builder->source, begin, builder->cursor);
    builder->inside_line =
        lexeme != LEXEME_END && (lexeme != LEXEME_TOKEN || token != TOKEN_LINE_END);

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
    if (token == TOKEN_LINE_END)
        return token;
    if (!first)
        return later_token(builder, token, *location);
    if (token == TOKEN_WORD)
        return first_word(builder, value, *location);
    build_unknown_statement(builder, *location);
    return TOKEN_TDF_YYerror;
}
