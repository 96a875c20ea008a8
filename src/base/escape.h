/* Keeps users' text as text in each kind of output. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include "base/buffer.h"

#include <stdbool.h>

/* The length of the well-formed UTF-8 sequence at `text`, or 0. */
size_t utf8_sequence_length(const char *text, const char *end);

bool is_utf8(const char *text, size_t length);
/* Whether it is all printable ASCII, which escape_for_terminal leaves as it is. */
bool is_plain_text(const char *text, size_t length);
/* The same for a JSON string. */
bool is_plain_json(const char *text, size_t length);
/* One line of valid UTF-8: control characters and stray bytes become \n, \t, \r or \xNN. */
void escape_for_terminal(Buffer *out, const char *text, size_t length);
void escape_string_for_terminal(Buffer *out, const char *text);
/* The same, but tabs, line feeds and DEL stay, none of which commands a terminal. */
void escape_all_but_layout(Buffer *out, const char *text, size_t length);

/* A quoted JSON string, in which stray bytes become U+FFFD. Returns whether there were none. */
bool escape_for_json(Buffer *out, const char *text, size_t length);
/* The same for a C string; NULL becomes null. */
void escape_string_for_json(Buffer *out, const char *text);

/* A quoted C string literal in ASCII, without trigraphs. */
void escape_for_c(Buffer *out, const char *text);

/* A file name in a make rule. The path must hold no line end. */
void escape_for_make(Buffer *out, const char *path);

/* A path as a URI reference, with percent escapes. */
void escape_for_uri(Buffer *out, const char *path);

#endif
