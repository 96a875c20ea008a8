/* The decoder pairs an exit with the entry that has equal keys, so both must have the same ones. */
#include "base/map.h"
#include "check/check.h"
#include "format/stem.h"

/* The first key from `*index` on, or NULL. Moves the index past it. */
static const Field *next_key(const Tracepoint *tracepoint, size_t *index)
{
    while (*index < tracepoint->fields.count) {
        const Field *field = &tracepoint->fields.items[(*index)++];
        if (field->flags & TDF_FIELD_KEY)
            return field;
    }
    return NULL;
}

/* Integers can be equal whatever their width and sign. */
static TdfValueClass comparable_class(const Field *field)
{
    TdfValueClass value_class = tdf__type(field->type)->value_class;
    return value_class == TDF_VALUE_SIGNED ? TDF_VALUE_UNSIGNED : value_class;
}

static bool same_keys(const Tracepoint *a, const Tracepoint *b)
{
    for (size_t in_a = 0, in_b = 0;;) {
        const Field *x = next_key(a, &in_a);
        const Field *y = next_key(b, &in_b);
        if (!x || !y)
            return x == y;
        if (!same_text(x->name.text, y->name.text) || comparable_class(x) != comparable_class(y))
            return false;
    }
}

/* "the key id (%d)", or "no key". */
static const char *describe_keys(Arena *arena, const Tracepoint *tracepoint)
{
    Buffer text = {0};
    size_t index = 0;
    for (const Field *key; (key = next_key(tracepoint, &index));)
        buffer_format(&text, "%s%s (%s)", text.length ? " and " : "the key ", key->name.text,
                      specifier_text(arena, tracepoint, key));
    if (!text.length)
        buffer_add_string(&text, "no key");
    return buffer_finish(&text, arena);
}

static void report_mismatch(const Tracepoint *later, const Tracepoint *first,
                            Diagnostics *diagnostics)
{
    size_t index = 0;
    const Field *key = next_key(later, &index);
    Diagnostic *found =
        diagnose(diagnostics, CHECK_KEY_MISMATCH, key ? key->name.location : later->name.location,
                 "'%s' has %s, but '%s' has %s; give an entry and its exits the same keys, so that "
                 "they pair",
                 later->name.text, describe_keys(diagnostics->arena, later), first->name.text,
                 describe_keys(diagnostics->arena, first));
    add_note(found, first->name.location, "defined here")->subject = later->name.text;
}

static bool has_any_key(const Module *module)
{
    for (size_t i = 0; i < module->tracepoints.count; i++)
        if (next_key(&module->tracepoints.items[i], &(size_t){0}))
            return true;
    return false;
}

static bool takes_part(const Tracepoint *tracepoint)
{
    return is_live(tracepoint) && !tracepoint->broken && tracepoint->template.text &&
           (is_entry_kind(tracepoint->kind) || is_exit_kind(tracepoint->kind));
}

/* Each exit is held against the first entry of its stem, and so are further entries. */
void check_keys(const Module *module, Diagnostics *diagnostics)
{
    if (!has_any_key(module))
        return;
    Arena scratch = {0};
    Map entries = {.arena = &scratch};
    Map exits = {.arena = &scratch};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        const char *name = tracepoint->name.text;
        if (takes_part(tracepoint))
            map_add(is_entry_kind(tracepoint->kind) ? &entries : &exits,
                    arena_copy(&scratch, name, stem_length(name)), tracepoint);
    }
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        const char *name = tracepoint->name.text;
        if (!takes_part(tracepoint))
            continue;
        size_t stem = stem_length(name);
        const Tracepoint *entry = map_find(&entries, name, stem);
        if (entry && map_find(&exits, name, stem) && !same_keys(tracepoint, entry))
            report_mismatch(tracepoint, entry, diagnostics);
    }
    arena_free(&scratch);
}
