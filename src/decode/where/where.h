/*
 * The expressions of --where and --redact. One is parsed from the command line, checked against the
 * catalogs before any output, and bound to each point. where_matches in bind/points.h evaluates it.
 */
#ifndef DECODE_WHERE_WHERE_H
#define DECODE_WHERE_WHERE_H

#include "decode/bind/bound_record.h"

/* A part of an expression as the user typed it. */
typedef struct Excerpt {
    const char *option; /* that took the expression */
    const char *text;   /* all of it */
    size_t begin;
    size_t end;
} Excerpt;

typedef struct WhereError {
    const char *message; /* NULL if there is none */
    Excerpt at;
} WhereError;

/* Returns NULL with an error. The text must outlive the result. */
const Where *where_parse(Arena *arena, const char *option, const char *text, WhereError *error);

/* The first may be NULL, for nothing yet. The result replaces it. */
const Where *where_both(Arena *arena, const Where *first, const Where *second);
const Where *where_either(Arena *arena, const Where *first, const Where *second);

/*
 * Finds the first comparison that suits no tracepoint of the traces, and warns of doubtful ones. If
 * modules may yet be loaded, an unknown name is only doubtful.
 */
WhereError where_check(const Where *where, const TraceSet *traces, Catalogs *catalogs,
                       bool may_grow);

/* What where_bind returns if no record of the point can match. */
extern const Condition where_never;

/*
 * Settles all that depends only on the point. Returns NULL if all its records match. It warns, once
 * for each module, if a missing catalog has decided.
 */
const Condition *where_bind(const Where *where, const Point *point, const Points *points);

#endif
