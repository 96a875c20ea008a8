/*
 * Selecting a group that has an entry but not its exit records calls that never end. The reverse
 * is left alone, since an exit often doubles as the event of a group. Where a stem has several
 * entries, as for kinds of method, only the groups that all of them are in count.
 */
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "format/stem.h"

typedef struct Entries {
    NameList groups; /* that all of them are in */
} Entries;

/* Holds the last tracepoint that was noted in the group. Selections ignore letter case. */
static void **member_of(Map *members, Name group)
{
    char *key = arena_copy(members->arena, group.text, strlen(group.text));
    for (char *c = key; *c; c++)
        *c = to_lower(*c);
    return map_slot(members, key, strlen(key));
}

static void note_groups(Map *members, Tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->groups.count; i++)
        *member_of(members, tracepoint->groups.items[i]) = tracepoint;
}

static void add_entry(Map *stems, Map *members, Tracepoint *entry)
{
    void **slot = map_slot(stems, entry->name.text, stem_length(entry->name.text));
    const Entries *earlier = *slot;
    const NameList *candidates = earlier ? &earlier->groups : &entry->groups;
    Entries *entries = ARENA_NEW(stems->arena, Entries, 1);
    note_groups(members, entry);
    for (size_t i = 0; i < candidates->count; i++)
        if (*member_of(members, candidates->items[i]) == entry)
            *ARRAY_ADD(stems->arena, &entries->groups) = candidates->items[i];
    *slot = entries;
}

static void check_exit(const Map *stems, Map *members, Tracepoint *exit, Diagnostics *diagnostics)
{
    const Entries *entries = map_find(stems, exit->name.text, stem_length(exit->name.text));
    note_groups(members, exit);
    for (size_t i = 0; entries && i < entries->groups.count; i++) {
        Name group = entries->groups.items[i];
        if (*member_of(members, group) == exit)
            continue;
        Diagnostic *found =
            diagnose(diagnostics, CHECK_SPLIT_PAIR, exit->name.location,
                     "'%s' is not in its entry's group '%s', which so records calls that never "
                     "end; add it to the group",
                     exit->name.text, group.text);
        add_note(found, group.location, "the entry's group")->subject = exit->name.text;
        return;
    }
}

static bool has_any_group(const Module *module)
{
    for (size_t i = 0; i < module->tracepoints.count; i++)
        if (module->tracepoints.items[i].groups.count)
            return true;
    return false;
}

void check_pair_groups(const Module *module, Diagnostics *diagnostics)
{
    if (diagnostics->severities[CHECK_SPLIT_PAIR] == SEVERITY_OFF || !has_any_group(module))
        return;
    Arena scratch = {0};
    Map stems = {.arena = &scratch};
    Map members = {.arena = &scratch};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (is_live(tracepoint) && !tracepoint->broken && is_entry_kind(tracepoint->kind))
            add_entry(&stems, &members, tracepoint);
    }
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (is_live(tracepoint) && !tracepoint->broken && is_exit_kind(tracepoint->kind))
            check_exit(&stems, &members, tracepoint, diagnostics);
    }
    arena_free(&scratch);
}
