/* The tokens of C and C++ that matter to a call site. grammar/c_lexer.re implements it. */
#ifndef CHECK_C_LEXER_H
#define CHECK_C_LEXER_H

#include "base/text.h"

#include <stddef.h>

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

/* Starts after a byte order mark. A NUL follows the text. */
static inline CLexer c_lexer_for(const char *text, size_t size)
{
    return (CLexer){text + (starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0), text + size,
                    false};
}

static inline size_t c_token_length(CToken token)
{
    return (size_t)(token.end - token.begin);
}

static inline bool c_token_is(CToken token, const char *text)
{
    return token.begin != token.end && *token.begin == *text &&
           c_token_length(token) == strlen(text) && memcmp(token.begin, text, strlen(text)) == 0;
}

static inline bool c_tokens_equal(CToken a, CToken b)
{
    return c_token_length(a) == c_token_length(b) &&
           memcmp(a.begin, b.begin, c_token_length(a)) == 0;
}

/* As size_t is. */
static inline bool c_token_is_typedef_name(CToken token)
{
    return c_token_length(token) > 2 && starts_with(token.end - 2, "_t");
}

/* A NULL ends the list. */
static inline bool c_token_in(CToken token, const char *const *texts)
{
    while (*texts && !c_token_is(token, *texts))
        texts++;
    return *texts;
}

/* Whether the word is part of the token, in any letter case. */
static inline bool c_token_has(CToken token, const char *word)
{
    size_t length = strlen(word);
    for (size_t at = 0; at + length <= c_token_length(token); at++)
        if (spells(token.begin + at, token.begin + at + length, word))
            return true;
    return false;
}

static inline bool c_token_has_any(CToken token, const char *const *words)
{
    while (*words && !c_token_has(token, *words))
        words++;
    return *words;
}

/* Whether it is an identifier without small letters, as those of macros and constants are. */
static inline bool c_token_is_upper_case(CToken token)
{
    for (const char *c = token.begin; c != token.end; c++)
        if (*c != to_upper(*c))
            return false;
    return token.kind == C_IDENTIFIER;
}

#endif
