/*
 *   list  = item { "," item }
 *   item  = [ "!" ] ( [ "tpnid" ] "{" list "}" | module [ part ] ) [ "@" duration ]
 *   part  = "." ( number [ "-" number ] | name ) | "{" word { "," word } "}"
 *
 * Parentheses may stand for braces, and a range may go either way, as in OpenJ9. In a module, a
 * name or a word, * stands for any run of characters.
 */
#include "format/selection.h"

#include "base/text.h"

enum { MAX_NESTING = 8 };

typedef struct Parser {
    const char *cursor;
    TermVisitor *visit;
    void *context;
    size_t terms;
    const char *error;
} Parser;

static bool fail(Parser *parser, const char *message)
{
    parser->error = message;
    return false;
}

static const char *skip_space(const char *cursor)
{
    return cursor + strspn(cursor, " \t\r\n");
}

static bool accept(Parser *parser, char wanted)
{
    parser->cursor = skip_space(parser->cursor);
    if (*parser->cursor != wanted)
        return false;
    parser->cursor++;
    return true;
}

/* Returns the bracket that must close it, or 0. */
static char accept_opening(Parser *parser)
{
    if (accept(parser, '{'))
        return '}';
    return accept(parser, '(') ? ')' : 0;
}

static bool expect_closing(Parser *parser, char closing)
{
    return accept(parser, closing) ||
           fail(parser, closing == '}' ? "expected '}'" : "expected ')'");
}

static Span scan_name(Parser *parser)
{
    Span name = {skip_space(parser->cursor), NULL};
    for (name.end = name.begin; is_word_char(*name.end) || *name.end == '*';)
        name.end++;
    parser->cursor = name.end;
    return name;
}

bool tdfrt__scan_duration(const char **cursor, uint64_t *ns)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1},          {"us", 1000},         {"ms", 1000000},     {"s", 1000000000},
                 {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000}};
    uint64_t whole;
    if (!scan_number(cursor, UINT64_MAX, &whole))
        return false;
    const char *fraction = *cursor + (**cursor == '.');
    const char *unit = skip_space(fraction + strspn(fraction, "0123456789"));
    for (*cursor = unit; is_word_char(**cursor);)
        ++*cursor;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (!spells(unit, *cursor, units[i].name) || whole >= INT64_MAX / units[i].ns)
            continue;
        *ns = whole * units[i].ns;
        for (uint64_t step = units[i].ns / 10; is_digit(*fraction); step /= 10)
            *ns += step * (uint64_t)(*fraction++ - '0');
        return true;
    }
    *ns = 0;
    return whole == 0 && unit == *cursor;
}

/* The first of `stops` outside braces, or the end of the text. */
static const char *find_outside_braces(const char *cursor, const char *stops)
{
    for (size_t depth = 0; *cursor && (depth || !strchr(stops, *cursor)); cursor++)
        depth += (size_t)(*cursor == '{' || *cursor == '(') - (*cursor == '}' || *cursor == ')');
    return cursor;
}

static bool add_term(Parser *parser, Term term)
{
    term.index = parser->terms++;
    if (parser->visit)
        parser->visit(parser->context, &term);
    return true;
}

static bool parse_numbers(Parser *parser, Term term)
{
    uint64_t first;
    uint64_t last;
    if (!scan_number(&parser->cursor, UINT32_MAX, &first))
        return fail(parser, "the number is too large");
    last = first;
    if (accept(parser, '-')) {
        parser->cursor = skip_space(parser->cursor);
        if (!scan_number(&parser->cursor, UINT32_MAX, &last))
            return fail(parser, "a range goes from a number to another, as in 4-6");
    }
    term.first = (uint32_t)(first < last ? first : last);
    term.last = (uint32_t)(first < last ? last : first);
    return add_term(parser, term);
}

static bool parse_words(Parser *parser, Term term, char closing)
{
    term.may_be_group = true;
    do {
        term.word.begin = skip_space(parser->cursor);
        term.word.end = parser->cursor =
            term.word.begin + strcspn(term.word.begin, closing == '}' ? ",{}" : ",{}()");
        if (term.word.begin == term.word.end)
            return fail(parser, "expected a group, a level or a name");
        add_term(parser, term);
    } while (accept(parser, ','));
    return expect_closing(parser, closing);
}

static bool parse_list(Parser *parser, Term outer, unsigned depth);

static bool parse_body(Parser *parser, Term term, unsigned depth)
{
    term.module = scan_name(parser);
    bool unnamed = term.module.begin == term.module.end;
    char closing = accept_opening(parser);
    if ((unnamed || spells(term.module.begin, term.module.end, "tpnid")) && closing) {
        if (depth == MAX_NESTING)
            return fail(parser, "the braces are nested too deeply");
        return parse_list(parser, term, depth + 1) && expect_closing(parser, closing);
    }
    if (unnamed)
        return fail(parser, "expected the name of a module, or all");
    term.excludes |= spells(term.module.begin, term.module.end, "none");
    if (closing)
        return parse_words(parser, term, closing);
    if (!accept(parser, '.'))
        return add_term(parser, term);
    parser->cursor = skip_space(parser->cursor);
    if (is_digit(*parser->cursor))
        return parse_numbers(parser, term);
    term.word = scan_name(parser);
    return term.word.begin != term.word.end ? add_term(parser, term)
                                            : fail(parser, "expected a number or a name");
}

static bool parse_item(Parser *parser, Term term, unsigned depth)
{
    term.item = (Span){skip_space(parser->cursor), find_outside_braces(parser->cursor, ",})")};
    term.excludes |= accept(parser, '!');
    /* The threshold comes last, but every term of the item needs it. */
    const char *at = find_outside_braces(parser->cursor, "@,})");
    const char *after = at;
    if (*at == '@') {
        after = skip_space(at + 1);
        if (!tdfrt__scan_duration(&after, &term.threshold_ns)) {
            parser->cursor = at;
            return fail(parser, "expected a duration such as @10ms");
        }
    }
    if (!parse_body(parser, term, depth))
        return false;
    if (accept(parser, '@'))
        parser->cursor = after;
    return true;
}

static bool parse_list(Parser *parser, Term outer, unsigned depth)
{
    do {
        if (!parse_item(parser, outer, depth))
            return false;
    } while (accept(parser, ',') && *skip_space(parser->cursor));
    return true;
}

SelectionError tdfrt__parse_selection(const char *text, TermVisitor *visit, void *context)
{
    Parser parser = {.cursor = text, .visit = visit, .context = context};
    if (parse_list(&parser, (Term){.last = UINT32_MAX}, 0) && *skip_space(parser.cursor))
        fail(&parser, "expected a comma");
    return (SelectionError){parser.error, parser.cursor};
}

/*
 * Ignores letter case and blanks, which categories have. `name` ends at a comma too. After a
 * mismatch only the latest star takes more, so the time is at most the product of the lengths.
 */
static bool is_name(Span word, const char *name)
{
    const char *after_star = NULL;
    const char *retry = name;
    for (const char *c = word.begin;;) {
        while (c < word.end && is_blank(*c))
            c++;
        while (is_blank(*name))
            name++;
        if (c < word.end && *c == '*') {
            after_star = ++c;
            retry = name;
        } else if (!*name || *name == ',') {
            return c == word.end;
        } else if (c < word.end && to_lower(*c) == to_lower(*name)) {
            c++;
            name++;
        } else if (after_star) {
            c = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
}

/* No pattern stands for a word of the syntax: a* is not all. */
static bool is_keyword(Span word, const char *keyword)
{
    return is_name(word, keyword) && !memchr(word.begin, '*', (size_t)(word.end - word.begin));
}

/* level3, or l3 for short. */
static bool is_level_of(Span word, unsigned level)
{
    const char *digits = word.begin;
    while (digits < word.end && !is_digit(*digits))
        digits++;
    Span prefix = {word.begin, digits};
    uint64_t most;
    return digits < word.end && (is_keyword(prefix, "level") || is_keyword(prefix, "l")) &&
           scan_number(&digits, UINT32_MAX, &most) && is_keyword((Span){digits, word.end}, "") &&
           level <= most;
}

static bool word_matches(Span word, const Subject *subject)
{
    for (const char *group = subject->groups; group; group = strchr(group, ',')) {
        group += *group == ',';
        if (is_name(word, group))
            return true;
    }
    return is_name(word, subject->name) || is_level_of(word, subject->level);
}

bool tdfrt__term_names_module(const Term *term, const char *module)
{
    return is_name(term->module, module) || is_keyword(term->module, "all") ||
           is_keyword(term->module, "none");
}

bool tdfrt__term_matches(const Term *term, const Subject *subject)
{
    if (subject->number < term->first || subject->number > term->last)
        return false;
    if (tdfrt__term_names_module(term, subject->module))
        return !term->word.begin ||
               (subject->name ? word_matches(term->word, subject) : !term->excludes);
    return !term->word.begin && subject->name && is_name(term->module, subject->name);
}

typedef struct Application {
    const Subject *subject;
    Selected selected;
} Application;

static void apply_term(void *context, const Term *term)
{
    Application *application = context;
    if (tdfrt__term_matches(term, application->subject))
        application->selected = (Selected){!term->excludes, term->threshold_ns};
    else if (term->index == 0 && term->excludes)
        application->selected.on = true;
}

Selected tdfrt__apply_selection(const char *selection, const Subject *subject, bool on_by_default)
{
    Application application = {subject, {on_by_default, 0}};
    tdfrt__parse_selection(selection, apply_term, &application);
    return application.selected;
}
