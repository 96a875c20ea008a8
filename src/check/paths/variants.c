/*
 * An #if may cut a statement anywhere, so each choice of branches is read as a text of its own.
 * Every distinct comparison in the directives, mostly `defined(NAME)`, is a switch, and a variant
 * is a setting of the switches. That is how equal conditions agree. With few switches every setting
 * is tried; with more, a fixed sample is, which can miss a finding but cannot invent one.
 */
#include "check/paths/variants.h"

#include "base/bounds.h"

enum { EXHAUSTIVE_SWITCHES = 5 };
_Static_assert(1 << EXHAUSTIVE_SWITCHES == MAX_FUNCTION_VARIANTS, "one variant for each setting");

/* It is on where its comparison holds, which for a plain NAME is where NAME is not defined. */
typedef struct MacroSwitch {
    size_t number;
    bool excludes_windows;
} MacroSwitch;

/* Sets the spans. Returns whether the brackets balance. */
static bool match_brackets(Token *tokens, size_t count)
{
    size_t open[MAX_FUNCTION_DEPTH];
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        CTokenKind kind = tokens[i].text.kind;
        if (kind == C_OPEN_PAREN || kind == C_OPEN_BRACKET) {
            if (depth == COUNT_OF(open))
                return false;
            open[depth++] = i;
        } else if (kind == C_CLOSE_PAREN || kind == C_CLOSE_BRACKET) {
            if (depth == 0)
                return false;
            Token *partner = &tokens[open[--depth]];
            if ((partner->text.kind == C_OPEN_PAREN) != (kind == C_CLOSE_PAREN))
                return false;
            partner->span = (uint32_t)(&tokens[i] - partner);
        }
    }
    return depth == 0;
}

static bool names_any(const Comparison *comparison, const char *const *words)
{
    Tokens name = comparison->left.tokens;
    return name.end - name.begin == 1 && c_token_has_any(name.begin->text, words);
}

static void number_switches(Variants *variants, const Condition *condition)
{
    static const char *const windows[] = {"WIN32", "WINDOWS", NULL};
    static const char *const others[] = {"UNIX", "LINUX", "AIX", "ZOS",
                                         "OSX",  "APPLE", "BSD", NULL};
    for (const Condition *part = condition->parts; part; part = part->next)
        number_switches(variants, part);
    if (condition->kind != CONDITION_COMPARISON)
        return;
    Map *switches = &variants->switches;
    uint64_t identity = comparison_identity(&condition->comparison);
    void **slot = map_slot(switches, &identity, sizeof identity);
    if (*slot)
        return;
    MacroSwitch *added = *slot = ARENA_NEW(switches->arena, MacroSwitch, 1);
    *added = (MacroSwitch){switches->count - 1, names_any(&condition->comparison, others)};
    if (names_any(&condition->comparison, windows))
        variants->windows = added;
}

/* Reads the rest of the directive's line. Returns the condition of an #if or an #elif. */
static const Condition *read_directive(Variants *variants, CLexer *lexer, CToken directive)
{
    Arena *arena = variants->switches.arena;
    ARRAY_OF(Token) line = {0};
    CToken token;
    do {
        token = c_lexer_next(lexer);
        *ARRAY_ADD(arena, &line) = (Token){token, 0};
    } while (token.kind != C_DIRECTIVE_END && token.kind != C_END);
    if (directive.kind != C_IF && directive.kind != C_ELIF)
        return NULL;
    size_t count = line.count - 1;
    Condition *condition = read_condition(
        arena, (Tokens){line.items, line.items + (match_brackets(line.items, count) ? count : 0)});
    condition->negated ^= c_token_has(directive, "ndef");
    number_switches(variants, condition);
    return condition;
}

void read_variants(Arena *arena, CLexer lexer, const char *end, Variants *variants)
{
    *variants = (Variants){.switches = {.arena = arena}};
    Stretch stretch = {0};
    while (lexer.cursor < end) {
        CToken token = c_lexer_next(&lexer);
        if (token.kind < C_DEFINE) {
            *ARRAY_ADD(arena, &variants->code) = (Token){token, 0};
            stretch.end++;
            continue;
        }
        const Condition *condition = read_directive(variants, &lexer, token);
        if (token.kind != C_DEFINE && token.kind != C_OTHER_DIRECTIVE) {
            *ARRAY_ADD(arena, &variants->stretches) = stretch;
            stretch = (Stretch){token.kind, condition, stretch.end, stretch.end};
        }
    }
    *ARRAY_ADD(arena, &variants->stretches) = stretch;
    size_t switches = variants->switches.count;
    variants->count =
        (size_t)1 << (switches < EXHAUSTIVE_SWITCHES ? switches : EXHAUSTIVE_SWITCHES);
}

/* Each switch is the parity of its own subset of the index's bits, so any two meet in every way. */
static bool switch_is_on(size_t number, size_t index)
{
    static const uint8_t subsets[] = {1,  2,  4,  8,  16, 31, 7, 11, 13, 14, 19, 21, 22, 25, 26, 28,
                                      15, 23, 27, 29, 30, 3,  5, 6,  9,  10, 12, 17, 18, 20, 24};
    bool is_odd = false;
    for (size_t bits = index & subsets[number % COUNT_OF(subsets)]; bits; bits &= bits - 1)
        is_odd = !is_odd;
    return is_odd;
}

static bool holds(const Variants *variants, const Condition *condition, size_t index)
{
    bool value = condition->kind != CONDITION_ANY;
    if (condition->kind == CONDITION_COMPARISON) {
        uint64_t identity = comparison_identity(&condition->comparison);
        const MacroSwitch *tested = map_find(&variants->switches, &identity, sizeof identity);
        bool on_windows = variants->windows && !switch_is_on(variants->windows->number, index);
        value = switch_is_on(tested->number, index) || (on_windows && tested->excludes_windows);
    }
    for (const Condition *part = condition->parts; part; part = part->next)
        if (holds(variants, part, index) == (condition->kind == CONDITION_ANY))
            value = condition->kind == CONDITION_ANY;
    return value != condition->negated;
}

/* Where the preprocessor stands among the conditionals. */
typedef struct Skipping {
    size_t skipped; /* how many conditionals deep it is in code that is left out */
    bool taken;     /* whether the outermost of those has had its branch */
} Skipping;

static void pass_directive(Skipping *skipping, CTokenKind directive, bool condition_holds)
{
    if (directive == C_IF && skipping->skipped) {
        skipping->skipped++;
    } else if (directive == C_IF) {
        *skipping = (Skipping){!condition_holds, false};
    } else if (directive == C_ENDIF) {
        skipping->skipped -= skipping->skipped > 0;
    } else if (directive == C_ELIF || directive == C_ELSE) {
        if (!skipping->skipped)
            *skipping = (Skipping){1, true};
        else if (skipping->skipped == 1 && !skipping->taken && condition_holds)
            skipping->skipped = 0;
    }
}

VariantStatus select_variant(Arena *arena, const Variants *variants, size_t index, Tokens *body)
{
    Token *tokens = ARENA_NEW(arena, Token, variants->code.count + 1);
    size_t count = 0;
    Skipping skipping = {0};
    for (size_t i = 0; i < variants->stretches.count; i++) {
        const Stretch *stretch = &variants->stretches.items[i];
        pass_directive(&skipping, stretch->directive,
                       !stretch->condition || holds(variants, stretch->condition, index));
        if (skipping.skipped)
            continue;
        if (stretch->directive == C_ERROR)
            return VARIANT_IMPOSSIBLE;
        for (size_t at = stretch->begin; at < stretch->end; at++)
            tokens[count++] = variants->code.items[at];
    }
    static const char nothing[] = "";
    tokens[count].text = (CToken){C_END, nothing, nothing};
    *body = (Tokens){tokens, tokens + count};
    return match_brackets(tokens, count) && step_over(tokens) == body->end ? VARIANT_READ
                                                                           : VARIANT_UNBALANCED;
}
