/* The decoder pairs an exit with the entry that has equal keys, so both must have the same ones. */
#include "base/bounds.h"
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

static const char *describe_key(Arena *arena, const Field *key)
{
    if (!key)
        return "no key";
    return arena_format(arena, "the %s key '%.*s'", tdf_type_name(key->type), MAX_NAME_LENGTH,
                        key->name.text);
}

/* Reports the first key that differs. */
static void compare_keys(const Tracepoint *tracepoint, const Tracepoint *entry,
                         Diagnostics *diagnostics)
{
    size_t in_tracepoint = 0;
    size_t in_entry = 0;
    const Field *key;
    const Field *wanted;
    do {
        key = next_key(tracepoint, &in_tracepoint);
        wanted = next_key(entry, &in_entry);
    } while (key && wanted && same_text(key->name.text, wanted->name.text) &&
             comparable_class(key) == comparable_class(wanted));
    if (!key && !wanted)
        return;
    Diagnostic *found = diagnose(
        diagnostics, CHECK_KEY_MISMATCH, key ? key->name.location : tracepoint->name.location,
        "'%s' has %s where '%.*s' has %s; give an entry and its exits the same keys, so that they "
        "pair",
        tracepoint->name.text, describe_key(diagnostics->arena, key), MAX_NAME_LENGTH,
        entry->name.text, describe_key(diagnostics->arena, wanted));
    add_note(found, wanted ? wanted->name.location : entry->name.location, "the entry")->subject =
        tracepoint->name.text;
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
        if (entry && map_find(&exits, name, stem))
            compare_keys(tracepoint, entry, diagnostics);
    }
    arena_free(&scratch);
}
