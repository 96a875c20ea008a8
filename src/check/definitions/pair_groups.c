/*
 * Selecting a group that has an entry but not its exit records calls that never end. The reverse
 * is left alone, since an exit often doubles as the event of a group. Where a stem has several
 * entries, as for kinds of method, only the groups that all of them are in count.
 */
#include "base/bounds.h"
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "format/stem.h"

/*
 * Holds the last tracepoint that was noted in the group. Selections ignore letter case. Each exit
 * asks for its entry's groups, so only as much of a group's name counts as other names may have.
 */
static void **member_of(Map *members, Name group)
{
    char key[MAX_NAME_LENGTH];
    size_t length = 0;
    for (; length < sizeof key && group.text[length]; length++)
        key[length] = to_lower(group.text[length]);
    return map_slot(members, key, length);
}

static void note_groups(Map *members, Tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->groups.count; i++)
        *member_of(members, tracepoint->groups.items[i]) = tracepoint;
}

/* Narrows the groups of the entry's stem to those that it is in, each once. */
static void add_entry(Map *stems, Map *members, Tracepoint *entry)
{
    void **slot = map_slot(stems, entry->name.text, stem_length(entry->name.text));
    NameList candidates = *slot ? *(NameList *)*slot : entry->groups;
    NameList *common = *slot = ARENA_NEW(stems->arena, NameList, 1);
    note_groups(members, entry);
    for (size_t i = 0; i < candidates.count; i++) {
        void **member = member_of(members, candidates.items[i]);
        if (*member == entry)
            *ARRAY_ADD(stems->arena, common) = candidates.items[i];
        *member = NULL;
    }
}

static void check_exit(const Map *stems, Map *members, Tracepoint *exit, Diagnostics *diagnostics)
{
    const NameList *common = map_find(stems, exit->name.text, stem_length(exit->name.text));
    note_groups(members, exit);
    for (size_t i = 0; common && i < common->count; i++) {
        Name group = common->items[i];
        if (*member_of(members, group) == exit)
            continue;
        Diagnostic *found =
            diagnose(diagnostics, CHECK_SPLIT_PAIR, exit->name.location,
                     "'%s' is not in its entry's group '%.*s', which so records calls that never "
                     "end; add it to the group",
                     exit->name.text, MAX_NAME_LENGTH, group.text);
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
