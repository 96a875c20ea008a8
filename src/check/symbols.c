#include "check/symbols.h"

#include "base/bounds.h"
#include "base/text.h"
#include "format/stem.h"

/* Only names with these prefixes are taken for tracepoints when nothing defines them. */
static const char *const conventional_prefixes[] = {"Trc_", "TRC_", "Assert_", ENABLED_PREFIX};

static size_t conventional_prefix_length(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(conventional_prefixes); i++)
        if (starts_with(name, conventional_prefixes[i]))
            return strlen(conventional_prefixes[i]);
    return 0;
}

/* The word after the prefix, or the prefix if only one word follows. Empty without a prefix. */
static Line family_of(const char *name)
{
    const char *word = name + conventional_prefix_length(name);
    const char *underscore = word != name ? strchr(word, '_') : NULL;
    return underscore ? (Line){word, underscore + 1} : (Line){name, word};
}

static void admit_first_letters(Symbols *symbols, const char *name)
{
    uint8_t *seconds = symbols->first_letters[(uint8_t)name[0]];
    uint8_t second = (uint8_t)name[1];
    if (second)
        seconds[second / 8] |= (uint8_t)(1 << second % 8);
    else
        memset(seconds, 0xFF, sizeof *symbols->first_letters);
}

static Symbol *intern(Symbols *symbols, const char *name, size_t length)
{
    void **slot = map_slot(&symbols->by_name, name, length);
    if (!*slot) {
        Symbol *symbol = ARENA_NEW(symbols->arena, Symbol, 1);
        symbol->name = arena_copy(symbols->arena, name, length);
        *slot = symbol;
    }
    return *slot;
}

/* A last word such as _Exit2 overrules the kind. Keys pair across functions, so paths do not. */
static PathRole path_role_of(const Tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        if (tracepoint->fields.items[i].flags & TDF_FIELD_KEY)
            return ROLE_NONE;
    const char *mark = tracepoint->name.text + stem_length(tracepoint->name.text);
    bool says_exit =
        strlen(mark) >= strlen("_exit") && spells(mark, mark + strlen("_exit"), "_exit");
    if (is_entry_kind(tracepoint->kind))
        return says_exit && !strchr(mark + 1, '_') ? ROLE_EXIT : ROLE_ENTRY;
    if (is_exit_kind(tracepoint->kind))
        return ends_with_any_case(mark, "_Entry") ? ROLE_ENTRY : ROLE_EXIT;
    bool may_exit = tracepoint->kind != TDF_KIND_ASSERT && tracepoint->kind != TDF_KIND_SPAN;
    return says_exit && may_exit ? ROLE_EXIT_BY_NAME : ROLE_NONE;
}

static void assign_role(Symbols *symbols, Symbol *symbol, const Tracepoint *tracepoint)
{
    symbol->role = path_role_of(tracepoint);
    if (symbol->role == ROLE_NONE)
        return;
    void **slot = map_slot(&symbols->pairs, symbol->name, stem_length(symbol->name));
    if (!*slot)
        *slot = ARENA_NEW(symbols->arena, Pair, 1);
    symbol->pair = *slot;
}

/* A scope holds the span itself. */
static void add_arity(Arena *arena, Symbol *symbol, const Tracepoint *tracepoint)
{
    Macro macro = symbol_macro(symbol, tracepoint);
    size_t arity = macro == MACRO_BEGIN ? 0 : macro_arity(tracepoint) - (macro == MACRO_SCOPE);
    if (!symbol_takes(symbol, arity))
        *ARRAY_ADD(arena, &symbol->arities) = arity;
}

static void define_macro(Symbols *symbols, const Module *module, const Tracepoint *tracepoint,
                         const char *name)
{
    Symbol *symbol = intern(symbols, name, strlen(name));
    admit_first_letters(symbols, name);
    Line family = family_of(name);
    map_mark(&symbols->families, family.begin, (size_t)(family.end - family.begin));
    symbol->unchecked |= tracepoint->broken || (module->flags & TDF_MODULE_FROM_TEXT);
    if (!is_live(tracepoint)) {
        symbol->obsolete = tracepoint;
        return;
    }
    if (symbol->live.count == 0) {
        *ARRAY_ADD(symbols->arena, &symbols->defined) = symbol;
        assign_role(symbols, symbol, tracepoint);
    }
    *ARRAY_ADD(symbols->arena, &symbol->live) = tracepoint;
    symbol->has_test |= (tracepoint->flags & TDF_TRACEPOINT_TEST) != 0;
    if (!symbol->unchecked)
        add_arity(symbols->arena, symbol, tracepoint);
}

static void define(Symbols *symbols, const Module *module, const Tracepoint *tracepoint)
{
    const char *name = tracepoint->name.text;
    define_macro(symbols, module, tracepoint, name);
    for (Macro macro = MACRO_BEGIN; tracepoint->kind == TDF_KIND_SPAN && macro < MACRO_COUNT;
         macro++)
        define_macro(symbols, module, tracepoint,
                     arena_format(symbols->arena, "%s%s", name, macro_suffix(macro)));
}

Macro symbol_macro(const Symbol *symbol, const Tracepoint *tracepoint)
{
    Macro macro = MACRO_RECORD;
    while (!same_text(symbol->name + strlen(tracepoint->name.text), macro_suffix(macro)))
        macro++;
    return macro;
}

bool symbol_takes(const Symbol *symbol, size_t argument_count)
{
    for (size_t i = 0; i < symbol->arities.count; i++)
        if (symbol->arities.items[i] == argument_count)
            return true;
    return false;
}

void symbols_init(Symbols *symbols, const ModuleList *modules, Arena *arena)
{
    *symbols = (Symbols){.arena = arena,
                         .by_name = {.arena = arena},
                         .families = {.arena = arena},
                         .pasted = {.arena = arena},
                         .pairs = {.arena = arena},
                         .flow_macros = {.arena = arena}};
    for (size_t i = 0; i < COUNT_OF(conventional_prefixes); i++)
        admit_first_letters(symbols, conventional_prefixes[i]);
    for (size_t m = 0; m < modules->count; m++) {
        const Module *module = modules->items[m];
        if (!(module->flags & TDF_MODULE_EVENTS))
            for (size_t i = 0; i < module->tracepoints.count; i++)
                define(symbols, module, &module->tracepoints.items[i]);
    }
}

Symbol *symbols_find(Symbols *symbols, const char *name, size_t length)
{
    Symbol *symbol = map_find(&symbols->by_name, name, length);
    if (symbol || !conventional_prefix_length(name) || length > (size_t)2 * MAX_NAME_LENGTH)
        return symbol;
    symbol = intern(symbols, name, length);
    size_t skipped = strlen(ENABLED_PREFIX);
    if (starts_with(symbol->name, ENABLED_PREFIX))
        symbol->tested = symbols_find(symbols, symbol->name + skipped, length - skipped);
    return symbol;
}

const Symbol *symbols_known(const Symbols *symbols, CToken name)
{
    if (!symbols_may_have(symbols, name.begin))
        return NULL;
    const Symbol *symbol = map_find(&symbols->by_name, name.begin, c_token_length(name));
    return symbol && symbol->live.count ? symbol : NULL;
}

bool symbols_in_family(const Symbols *symbols, const char *name)
{
    Line family = family_of(name);
    return family.begin != family.end &&
           map_find(&symbols->families, family.begin, (size_t)(family.end - family.begin));
}

/* A prefix is kept as itself with a *, and a suffix likewise: "Trc_door_*", "Trc_*_Exit". */
void symbols_add_pattern(Symbols *symbols, Pattern pattern)
{
    const char *key = arena_format(symbols->arena, "%s*%s", pattern.prefix, pattern.suffix);
    map_mark(&symbols->pasted, key, strlen(key));
    map_mark(&symbols->pasted, pattern.prefix, strlen(pattern.prefix));
}

/* With no known start, as in name##_Exit, the start must at least be named somewhere. */
static bool matches_with_prefix(const Symbols *symbols, const char *name, size_t prefix)
{
    char key[MAX_NAME_LENGTH + 2];
    size_t length = strlen(name);
    memcpy(key, name, prefix);
    key[prefix] = '*';
    for (size_t suffix = prefix; suffix <= length; suffix++) {
        memcpy(key + prefix + 1, name + suffix, length - suffix);
        if (!map_find(&symbols->pasted, key, prefix + 1 + length - suffix))
            continue;
        const Symbol *stem = map_find(&symbols->by_name, name, suffix);
        if (prefix || (stem && stem->used) || !conventional_prefix_length(name))
            return true;
    }
    return false;
}

static bool symbol_is_used(const Symbols *symbols, const Symbol *symbol)
{
    size_t length = strlen(symbol->name);
    if (symbol->used || length > MAX_NAME_LENGTH)
        return true;
    for (size_t prefix = 0; prefix <= length; prefix++)
        if (map_find(&symbols->pasted, symbol->name, prefix) &&
            matches_with_prefix(symbols, symbol->name, prefix))
            return true;
    return false;
}

bool tracepoint_is_used(const Symbols *symbols, const Tracepoint *tracepoint)
{
    const char *name = tracepoint->name.text;
    bool used = symbol_is_used(symbols, map_get(&symbols->by_name, name));
    for (Macro macro = MACRO_BEGIN;
         tracepoint->kind == TDF_KIND_SPAN && macro < MACRO_COUNT && !used; macro++) {
        const char *other = arena_format(symbols->arena, "%s%s", name, macro_suffix(macro));
        used = symbol_is_used(symbols, map_get(&symbols->by_name, other));
    }
    return used;
}
