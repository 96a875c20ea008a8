/*
 * Defaults lines. Their fields are read like any others, into a tracepoint that is in no module,
 * and each later line takes from it what it does not say itself.
 */
#include "base/bounds.h"
#include "front/tdf_builder.h"

void build_defaults(TdfBuilder *builder, Location keyword)
{
    if (!builder->module->first_defaults.source)
        builder->module->first_defaults = keyword;
    builder->defaults.values = (Tracepoint){.name = {"Defaults", keyword}, .level = DEFAULT_LEVEL};
    builder->tracepoint = &builder->defaults.values;
    memset(builder->keys, 0, sizeof builder->keys);
}

bool refuse_as_default(TdfBuilder *builder, Key key, Location keyword)
{
    if (builder->tracepoint != &builder->defaults.values ||
        (key != KEY_TEMPLATE && key != KEY_ARGS && key != KEY_ASSERT))
        return false;
    diagnose(builder->diagnostics, CHECK_SYNTAX, keyword,
             "%s cannot have a default; give it on each tracepoint's line",
             field_keywords[key].name);
    return true;
}

void finish_defaults(TdfBuilder *builder)
{
    Defaults *defaults = &builder->defaults;
    NameList *groups = &defaults->values.groups;
    if (!builder->module->default_stack.source)
        builder->module->default_stack = builder->keys[KEY_STACK];
    if (groups->count > MAX_GROUPS) {
        diagnose(builder->diagnostics, CHECK_LIMIT, builder->keys[KEY_GROUP],
                 "the list is past the limit of %d groups", MAX_GROUPS);
        groups->count = 0;
    }
    *ARRAY_ADD(arena_of(builder), &builder->module->defaults) = defaults->values;
    defaults->group_size = 0;
    for (size_t i = 0; i < groups->count; i++)
        defaults->group_size += strlen(groups->items[i].text) + sizeof(uint32_t);
}

/* Each tracepoint lists its groups in the catalog, so a small file could ask for a huge one. */
static void inherit_groups(TdfBuilder *builder, Tracepoint *tracepoint)
{
    Defaults *defaults = &builder->defaults;
    if (defaults->expansion > MAX_FILE_SIZE)
        return;
    tracepoint->groups = defaults->values.groups;
    defaults->expansion += defaults->group_size;
    if (defaults->expansion > MAX_FILE_SIZE)
        diagnose(builder->diagnostics, CHECK_LIMIT, tracepoint->name.location,
                 "from here on, the groups that Defaults gives are past the limit of %d MiB in all",
                 MAX_FILE_SIZE >> 20);
}

void apply_defaults(TdfBuilder *builder, Tracepoint *tracepoint)
{
    const Tracepoint *defaults = &builder->defaults.values;
    OwnFields own = {.flags = tracepoint->flags,
                     .level = builder->keys[KEY_LEVEL].source != NULL,
                     .overhead = builder->keys[KEY_OVERHEAD].source != NULL,
                     .groups = builder->keys[KEY_GROUP].source != NULL,
                     .env = builder->keys[KEY_ENV].source != NULL};
    tracepoint->own = own;
    if (!own.level)
        tracepoint->level = defaults->level;
    if (!own.overhead)
        tracepoint->overhead = defaults->overhead;
    if (!own.groups)
        inherit_groups(builder, tracepoint);

    unsigned flags = defaults->flags & ~tracepoint->flags;
    if (own.env)
        flags &= ~(unsigned)TDF_TRACEPOINT_NO_ENV;
    if (tracepoint->kind == TDF_KIND_ASSERT)
        flags &= ~(unsigned)TDF_TRACEPOINT_STACK;
    tracepoint->stack_is_default = flags & TDF_TRACEPOINT_STACK;
    tracepoint->flags |= flags;
}
