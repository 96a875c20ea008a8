/* Runs of tokens whose brackets are matched, so that a reader can step over a bracketed group. */
#ifndef CHECK_PATHS_TOKENS_H
#define CHECK_PATHS_TOKENS_H

#include "check/c_lexer.h"

#include <stdint.h>

typedef struct Token {
    CToken text;
    uint32_t span; /* from an opening bracket to its partner; 0 for any other token */
} Token;

/* The token at `end` may be read, but is not part of the run. */
typedef struct Tokens {
    const Token *begin;
    const Token *end;
} Tokens;

static inline bool token_is(const Token *token, const char *text)
{
    return c_token_is(token->text, text);
}

/* The token after this one, or after the group that it opens. */
static inline const Token *step_over(const Token *token)
{
    return token + token->span + 1;
}

static inline Tokens inside(const Token *bracket)
{
    return (Tokens){bracket + 1, bracket + bracket->span};
}

/* The first token outside brackets that spells `text`, or the end. */
static inline const Token *find_token(Tokens tokens, const char *text)
{
    const Token *token = tokens.begin;
    while (token < tokens.end && !token_is(token, text))
        token = step_over(token);
    return token < tokens.end ? token : tokens.end;
}

#endif
