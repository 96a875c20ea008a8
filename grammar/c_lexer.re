/* Splits C and C++ into tokens without preprocessing them, and never fails. */
#include "check/c_lexer.h"

#include <string.h>

/* `quote` opens R"delimiter( ... )delimiter", and `body` follows the parenthesis. */
static const char *raw_string_end(const char *quote, const char *body, const char *limit)
{
    size_t length = (size_t)(body - quote) - 2;
    for (; (body = memchr(body, ')', (size_t)(limit - body))); body++)
        if (strncmp(body + 1, quote + 1, length) == 0 && body[1 + length] == '"')
            return body + length + 2;
    return limit;
}

static const char *comment_end(const char *body, const char *limit)
{
    for (const char *c = body; (c = memchr(c, '/', (size_t)(limit - c))); c++)
        if (c > body && c[-1] == '*')
            return c + 1;
    return limit;
}

CToken c_lexer_next(CLexer *lexer)
{
    const char *cursor = lexer->cursor;
    const char *marker = cursor;
    const char *begin;
    CTokenKind kind = C_OTHER;
    for (;;) {
        begin = cursor;
        /*!re2c
            re2c:api:style = free-form;
            re2c:define:YYCTYPE = "unsigned char";
            re2c:define:YYCURSOR = cursor;
            re2c:define:YYMARKER = marker;
            re2c:yych:conversion = 1;
            re2c:yyfill:enable = 0;

            line_end = "\r\n" | [\r\n];
            splice = "\\" [ \t]* line_end;
            in_line = [^\r\n\x00];
            letter = [a-zA-Z_$\x80-\xFF];
            word = letter (splice* (letter | [0-9]))*;
            number = "."? [0-9] (letter | [0-9.] | "'" (letter | [0-9]) | [eEpP] [+-])*;
            escape = "\\" in_line | splice;
            prefix = "u8" | [uUL];
            blank = [ \t\v\f] | splice;
            hash = "#" blank*;

            blank+ | "//" (in_line | splice)* { continue; }
            "/" "*"                           { cursor = comment_end(cursor, lexer->limit); continue; }
            line_end {
                if (!lexer->in_directive)
                    continue;
                kind = C_DIRECTIVE_END;
                break;
            }
            "\x00" {
                if (begin < lexer->limit)
                    continue;
                cursor = begin;
                kind = C_END;
                break;
            }

            // An unclosed literal, as in the prose of an #error, ends with its line.
            prefix? ["] (in_line \ ["\\] | escape)* ["]? { break; }
            prefix? ['] (in_line \ ['\\] | escape)* [']? { break; }
            prefix? "R" ["] (in_line \ [ ()\\\t"]){0,16} "(" {
                cursor = raw_string_end(strchr(begin, '"'), cursor, lexer->limit);
                break;
            }
            number | [=!<>] "=" | "<=>" | "&&" | "||"       { break; }
            "<<" | ">>"                                     { break; }

            word                                            { kind = C_IDENTIFIER; break; }
            "("                                             { kind = C_OPEN_PAREN; break; }
            ")"                                             { kind = C_CLOSE_PAREN; break; }
            [[{] | "[="                                     { kind = C_OPEN_BRACKET; break; }
            [\]}]                                           { kind = C_CLOSE_BRACKET; break; }
            ","                                             { kind = C_COMMA; break; }
            "++" | "--" | ([-+*/%&|^] | "<<" | ">>")? "="   { kind = C_CHANGE; break; }
            "##"                                            { kind = C_PASTE; break; }
            "..."                                           { kind = C_ELLIPSIS; break; }
            "." | "->" | "::"                               { kind = C_MEMBER; break; }

            hash "define"                                   { kind = C_DEFINE; break; }
            hash "if" ("n"? "def")?                         { kind = C_IF; break; }
            hash "elif" ("n"? "def")?                       { kind = C_ELIF; break; }
            hash "else"                                     { kind = C_ELSE; break; }
            hash "endif"                                    { kind = C_ENDIF; break; }
            hash "error"                                    { kind = C_ERROR; break; }
            hash word?                                      { kind = C_OTHER_DIRECTIVE; break; }
            *                                               { break; }
        */
    }
    if (kind == C_DIRECTIVE_END)
        lexer->in_directive = false;
    else if (kind >= C_DEFINE && lexer->in_directive)
        kind = C_OTHER; /* the stringifying # */
    else if (kind >= C_DEFINE)
        lexer->in_directive = true;
    lexer->cursor = cursor;
    return (CToken){kind, begin, cursor};
}
