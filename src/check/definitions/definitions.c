/*
 * The checks of one module's definitions. check_names holds for any use of a module. check_module
 * adds what generated code needs: for each live tracepoint, its condition or its template against
 * the target, and then what shows only across tracepoints, such as a misspelt group.
 */
#include "base/escape.h"
#include "base/map.h"
#include "base/spelling.h"
#include "base/text.h"
#include "check/c_lexer.h"
#include "check/check.h"
#include "model/later_version.h"
#include "model/signature.h"

typedef struct Checker {
    const Tracepoint *tracepoint;
    Diagnostics *diagnostics;
} Checker;

PRINTF_LIKE(4, 5)
static void report(const Checker *checker, Check check, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vdiagnose(checker->diagnostics, check, location, format, arguments)->subject =
        checker->tracepoint->name.text;
    va_end(arguments);
}

/* What would let a condition spill out of its macro, or NULL. */
static const char *condition_fault(const char *condition)
{
    int depth = 0;
    if (strpbrk(condition, "\r\n") || strstr(condition, "?\?"))
        return "has a line end or a trigraph";
    for (const char *c = condition; *c && depth >= 0; c++) {
        if (starts_with(c, "//") || *c == '\\' || *c == '#')
            return "has a //, \\ or #, which a macro cannot hold";
        depth += (*c == '(') - (*c == ')');
        c = skip_comment_or_literal(c);
        if (!c)
            return "has a comment or a literal that is not closed";
    }
    return depth ? "has unbalanced parentheses" : NULL;
}

/* Mostly a slip for ==. */
static bool changes_something(const char *condition)
{
    CLexer lexer = {.cursor = condition, .limit = condition + strlen(condition)};
    CToken token = c_lexer_next(&lexer);
    while (token.kind != C_END && token.kind != C_CHANGE)
        token = c_lexer_next(&lexer);
    return token.kind == C_CHANGE;
}

/* The number of the first parameter whose bit is not set. */
static int first_unused(uint64_t used)
{
    int number = 1;
    for (; used & 1; used >>= 1)
        number++;
    return number;
}

static void check_assertion(const Checker *checker, Target target)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    Name condition = tracepoint->condition;
    if (!condition.text || !condition.text[strspn(condition.text, " \t")]) {
        report(checker, CHECK_ASSERT_CONDITION, tracepoint->name.location,
               "the assertion has no condition; add one such as Assert=\"P1 != NULL\"");
        return;
    }
    const char *fault = condition_fault(condition.text);
    if (fault)
        report(checker, CHECK_ASSERT_CONDITION, condition.location, "the condition %s", fault);
    else if (changes_something(condition.text))
        report(checker, CHECK_SIDE_EFFECT, condition.location,
               "the condition changes a variable, and only while the assertion is on; "
               "to compare, write ==");

    ConditionParameters parameters = condition_parameters(condition.text);
    uint64_t used = parameters.used;
    if (parameters.past_limit)
        report(checker, CHECK_LIMIT, condition.location,
               "the condition is past the limit of %d parameters", MAX_SPECIFIERS);
    else if (used & (used + 1))
        report(checker, CHECK_ASSERT_PARAMETERS, condition.location,
               "the condition skips P%d; number its parameters from P1 without gaps",
               first_unused(used));
    if (used && target == TARGET_OMR && takes_thread(tracepoint))
        report(checker, CHECK_OMR_ASSERT_ENV, tracepoint->name.location,
               "tracegen gives an assertion its parameters only with NoEnv; add NoEnv");
}

/* What to write in place of a specifier that OMR's engine cannot record, or NULL. */
static const char *omr_alternative(const Field *field)
{
    const Specifier *specifier = &field->specifier;
    if (to_lower(specifier->conversion) == 'b')
        return "%x";
    if (field->flags & (TDF_FIELD_STAR_WIDTH | TDF_FIELD_STAR_PRECISION))
        return "a number in place of the *";
    if (tdf__type(field->type)->value_class == TDF_VALUE_REAL)
        return *specifier->length || strchr("aAF", specifier->conversion)
                   ? "%f, %e or %g with a double"
                   : NULL;
    if (same_text(specifier->length, "hh"))
        return "the length h";
    if (same_text(specifier->length, "j"))
        return "the length ll";
    return same_text(specifier->length, "t") ? "the length z" : NULL;
}

static void check_specifier(const Checker *checker, const Field *field, Target target)
{
    const char *alternative = target == TARGET_OMR ? omr_alternative(field) : NULL;
    bool is_long = same_text(field->specifier.length, "l");
    if (!alternative && !is_long)
        return;
    Location location = specifier_location(checker->tracepoint, field);
    const char *text = specifier_text(checker->diagnostics->arena, checker->tracepoint, field);
    if (alternative)
        report(checker, CHECK_OMR_UNSUPPORTED, location, "OMR's engine cannot record '%s'; use %s",
               text, alternative);
    else if (is_string_type(field->type))
        report(checker, CHECK_WIDE_STRING, location,
               "'%s' is recorded as a narrow string; pass bytes and drop the l", text);
    else if (target == TARGET_OMR && tdf__type(field->type)->size == sizeof(uint64_t))
        report(checker, CHECK_OMR_LONG, location,
               "OMR's engine reads 64 bits for '%s', though long has 32 on some platforms; "
               "use the length ll or z",
               text);
}

/* In "50% done", printf sees the specifier "% d". */
static void check_stray_percent(const Checker *checker, const Field *field)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    const char *template = tracepoint->template.text;
    if (template[field->template_begin + 1] == ' ' && is_word_char(template[field->template_end]))
        report(checker, CHECK_STRAY_PERCENT, specifier_location(tracepoint, field),
               "'%s' is a specifier, and takes an argument; write %%%% for a percent sign",
               specifier_text(checker->diagnostics->arena, tracepoint, field));
}

static void check_template(const Checker *checker, Target target)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    const char *template = tracepoint->template.text;
    if (!template) {
        if (target != TARGET_OMR)
            report(checker, CHECK_MISSING_TEMPLATE, tracepoint->name.location,
                   "'%s' has no template; add Template=\"...\", or mark it Obsolete",
                   tracepoint->name.text);
        return;
    }
    size_t length = strlen(template);
    for (size_t at = is_plain_text(template, length) ? length : 0, size; at < length; at += size) {
        size = utf8_sequence_length(template + at, template + length);
        if (size == 0) {
            report(checker, CHECK_NOT_UTF8, template_location(tracepoint, at, at + 1),
                   "the template is not valid UTF-8, perhaps Latin-1; save the file as UTF-8");
            break;
        }
    }
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        check_specifier(checker, &tracepoint->fields.items[i], target);
        check_stray_percent(checker, &tracepoint->fields.items[i]);
    }
}

static void check_kind(const Checker *checker)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    Name name = tracepoint->name;
    bool is_entry = is_entry_kind(tracepoint->kind);
    if (!is_entry && !is_exit_kind(tracepoint->kind))
        return;
    const char *suffix = is_entry ? "_Exit" : "_Entry";
    if (ends_with_any_case(name.text, suffix))
        report(checker, CHECK_KIND_MISMATCH, name.location,
               "'%s' ends in %s but is a %s, which upsets the nesting of decoded traces; "
               "did you mean Trace%s?",
               name.text, suffix, tdf__kind(tracepoint->kind)->keyword, suffix + 1);
}

typedef struct GroupUse {
    Name first;
    size_t count;
} GroupUse;

/* Names such as pool1 and pool2, or tx and rx, are near each other on purpose. */
static bool looks_mistyped(const GroupUse *rare, const GroupUse *common)
{
    const char *a = rare->first.text;
    const char *b = common->first.text;
    size_t length = strlen(a);
    size_t limit = length < 4 ? 1 : length < 10 ? 2 : 3;
    if (common->count <= rare->count || edit_distance(a, b, limit) == limit)
        return false;
    while (*a && to_lower(*a) == to_lower(*b)) {
        a++;
        b++;
    }
    return !is_digit(*a) && !is_digit(*b);
}

static void check_groups(const Module *module, Diagnostics *diagnostics)
{
    enum { MOST_USES_OF_A_TYPO = 2, MOST_COMPARED = 500 };
    Arena *arena = diagnostics->arena;
    Map by_name = {.arena = arena};
    ARRAY_OF(GroupUse *) uses = {0};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const NameList *groups = &module->tracepoints.items[i].groups;
        for (size_t g = 0; g < groups->count; g++) {
            void **slot = map_slot(&by_name, groups->items[g].text, strlen(groups->items[g].text));
            if (!*slot) {
                *slot = ARENA_NEW(arena, GroupUse, 1);
                *ARRAY_ADD(arena, &uses) = *slot;
                ((GroupUse *)*slot)->first = groups->items[g];
            }
            ((GroupUse *)*slot)->count++;
        }
    }
    for (size_t i = 0; i < uses.count; i++) {
        const GroupUse *rare = uses.items[i];
        for (size_t j = 0;
             rare->count <= MOST_USES_OF_A_TYPO && j < uses.count && j < MOST_COMPARED; j++) {
            Name common = uses.items[j]->first;
            if (!looks_mistyped(rare, uses.items[j]))
                continue;
            add_note(diagnose(diagnostics, CHECK_GROUP_TYPO, rare->first.location,
                              "group '%s' is hardly used; did you mean '%s'?", rare->first.text,
                              common.text),
                     common.location, "that group is first used here");
            break;
        }
    }
}

/*
 * OpenJ9 reserves numbers with hundreds of live tracepoints that have no template. Whoever has
 * switched missing-template off has accepted them already.
 */
static void check_placeholders(const Module *module, Diagnostics *diagnostics)
{
    const Tracepoint *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (!tracepoint->template.text && is_live(tracepoint) && !tracepoint->broken && !count++)
            first = tracepoint;
    }
    if (!first || diagnostics->severities[CHECK_MISSING_TEMPLATE] == SEVERITY_OFF)
        return;
    diagnose(diagnostics, CHECK_PLACEHOLDER_LINES, first->name.location,
             "%zu live %s no template; add Template=\"...\", or Obsolete to only reserve a number",
             count, count == 1 ? "tracepoint has" : "tracepoints, of which this is the first, have")
        ->subject = module->name.text;
}

static void check_omr_module(const Module *module, Diagnostics *diagnostics)
{
    if (module->flags & TDF_MODULE_EVENTS)
        diagnose(diagnostics, CHECK_OMR_UNSUPPORTED, module->name.location,
                 "OMR's engine cannot record JFR events; use --target=native");
    else if (module->tracepoints.count > MAX_OMR_TRACEPOINTS)
        diagnose(diagnostics, CHECK_OMR_UNSUPPORTED,
                 module->tracepoints.items[MAX_OMR_TRACEPOINTS].name.location,
                 "OMR's engine numbers tracepoints with 14 bits, so the limit is %d; put this "
                 "and the rest in a submodule",
                 MAX_OMR_TRACEPOINTS);
    if (module->default_stack.source)
        diagnose(diagnostics, CHECK_IGNORED_FIELD, module->default_stack,
                 "Stack has no effect with OMR's engine, which records no call stacks");
}

/* Whether this release's tables have the tracepoint's kind, and its fields' types and units. */
static bool check_codes(const Checker *checker)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    const char *what = is_known_kind(tracepoint->kind) ? NULL : "kind";
    unsigned code = tracepoint->kind;
    for (size_t i = 0; i < tracepoint->fields.count && !what; i++) {
        const Field *field = &tracepoint->fields.items[i];
        if (!is_known_type(field->type)) {
            what = "type";
            code = field->type;
        } else if (!is_known_unit(field->unit)) {
            what = "unit";
            code = field->unit;
        }
    }
    if (what)
        report(checker, CHECK_BAD_CATALOG, tracepoint->name.location,
               "'%s' has %s %u, which this release does not know; use the tdfc that wrote the "
               "catalog, or a later one",
               tracepoint->name.text, what, code);
    return !what;
}

static void check_omr_tracepoint(const Checker *checker)
{
    const Tracepoint *tracepoint = checker->tracepoint;
    Name name = tracepoint->name;
    if (tracepoint->kind == TDF_KIND_SPAN)
        report(checker, CHECK_OMR_UNSUPPORTED, name.location,
               "OMR's engine cannot record the span '%s'; use a TraceEntry and a TraceExit, or "
               "--target=native",
               name.text);
    else if (asks_for_stack(tracepoint) && !tracepoint->stack_is_default)
        report(checker, CHECK_IGNORED_FIELD, name.location,
               "Stack has no effect with OMR's engine, which records '%s' without one", name.text);
}

void check_module(const Module *module, Target target, Diagnostics *diagnostics)
{
    check_names(module, diagnostics);
    if (!(module->flags & TDF_MODULE_FROM_TEXT))
        check_generated_names(module, diagnostics);
    if (target == TARGET_OMR)
        check_omr_module(module, diagnostics);
    require_matching_templates(module, diagnostics);
    bool has_macros = !(module->flags & (TDF_MODULE_EVENTS | TDF_MODULE_FROM_TEXT));
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        Checker checker = {&module->tracepoints.items[i], diagnostics};
        if (module->origin == ORIGIN_BINARY_CATALOG && !check_codes(&checker))
            continue;
        if (!has_macros || checker.tracepoint->broken || !is_live(checker.tracepoint))
            continue;
        if (checker.tracepoint->kind == TDF_KIND_ASSERT)
            check_assertion(&checker, target);
        else
            check_template(&checker, target);
        check_kind(&checker);
        if (target == TARGET_OMR)
            check_omr_tracepoint(&checker);
    }
    if (has_macros && target == TARGET_OMR)
        check_placeholders(module, diagnostics);
    if (has_macros) {
        check_groups(module, diagnostics);
        check_keys(module, diagnostics);
        check_pair_groups(module, diagnostics);
    }
}
