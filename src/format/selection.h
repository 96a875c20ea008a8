/* Selections in the syntax of OpenJ9's -Xtrace, for the recorder and the decoder. No allocation. */
#ifndef FORMAT_SELECTION_H
#define FORMAT_SELECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Span {
    const char *begin;
    const char *end;
} Span;

/* One thing that a selection switches on or off. a{x,y} has two terms. */
typedef struct Term {
    Span item; /* as the user wrote it, for messages */
    size_t index;
    bool excludes;
    Span module;
    Span word;         /* a group, level or name; empty if the term goes by number */
    bool may_be_group; /* the word stands in brackets */
    uint32_t first;
    uint32_t last;
    uint64_t threshold_ns;
} Term;

typedef struct SelectionError {
    const char *message; /* NULL if there is none */
    const char *at;
} SelectionError;

typedef void TermVisitor(void *context, const Term *term);

/* Visits the terms in order, up to any error. The visitor may be NULL. */
SelectionError tdfrt__parse_selection(const char *text, TermVisitor *visit, void *context);

typedef struct Subject {
    const char *module;
    uint32_t number;
    const char *name;   /* NULL if only the module and the number are known */
    const char *groups; /* separated by commas */
    unsigned level;
} Subject;

/* A subject without a name may have any group, level or name, so these select it but never exclude
 * it. */
bool tdfrt__term_matches(const Term *term, const Subject *subject);

/* Whether the term is about the module, by its name or as all or none. */
bool tdfrt__term_names_module(const Term *term, const char *module);

typedef struct Selected {
    bool on;
    uint64_t threshold_ns;
} Selected;

/* The last matching term decides. A selection that starts with ! starts from everything. */
Selected tdfrt__apply_selection(const char *selection, const Subject *subject, bool on_by_default);

/* Reads a number and a unit, as in 1.5ms, and moves past them. */
bool tdfrt__scan_duration(const char **cursor, uint64_t *ns);

#endif
