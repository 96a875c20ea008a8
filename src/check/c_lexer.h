/* The tokens of C and C++ that matter to a call site. grammar/c_lexer.re implements it. */
#ifndef CHECK_C_LEXER_H
#define CHECK_C_LEXER_H

#include <stdbool.h>

typedef enum CTokenKind {
    C_END,
    C_IDENTIFIER, /* it may hold line splices */
    C_OPEN_PAREN,
    C_CLOSE_PAREN,
    C_OPEN_BRACKET, /* [ or { */
    C_CLOSE_BRACKET,
    C_COMMA,
    C_CHANGE, /* ++, -- or an assignment */
    C_PASTE,
    C_ELLIPSIS,
    C_MEMBER, /* ., -> or :: */
    C_OTHER,

    /* Directives, up to and including their names. The rest of the line follows as tokens. */
    C_DEFINE,
    C_IF,
    C_ELIF,
    C_ELSE,
    C_ENDIF,
    C_ERROR,
    C_OTHER_DIRECTIVE,
    C_DIRECTIVE_END,
} CTokenKind;

typedef struct CToken {
    CTokenKind kind;
    const char *begin;
    const char *end;
} CToken;

/* A copy reads ahead without moving the original. */
typedef struct CLexer {
    const char *cursor;
    const char *limit; /* which holds a NUL */
    bool in_directive;
} CLexer;

/* Skips blanks and comments. A literal of any kind is one C_OTHER. */
CToken c_lexer_next(CLexer *lexer);

#endif
