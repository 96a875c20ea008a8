#include "decode/control/modules.h"

#include "base/map.h"

#include <string.h>

typedef struct TableReader {
    Arena *arena;
    LiveModules modules;
    Map by_first_id;
} TableReader;

/* Entries are copied, with a NUL after them, since they could change between check and use. */
static const char *copy_entry(const TableReader *reader, const TableWalk *walk)
{
    return arena_copy(reader->arena, walk->entry, walk->size);
}

static void read_module(TableReader *reader, const TableWalk *walk)
{
    ModuleEntry entry;
    if (walk->size < sizeof entry)
        return;
    memcpy(&entry, walk->entry, sizeof entry);
    if (entry.count > (walk->size - sizeof entry) / sizeof(uint32_t))
        return;
    LiveModule *module = ARENA_NEW(reader->arena, LiveModule, 1);
    module->name = copy_entry(reader, walk) + sizeof entry + entry.count * sizeof(uint32_t);
    module->count = entry.count;
    module->switchable = SWITCHLESS_NO_ROOM;
    *map_slot(&reader->by_first_id, &entry.first_id, sizeof entry.first_id) = module;
    *ARRAY_ADD(reader->arena, &reader->modules) = module;
}

static const char *after_text(const char *text, const char *end)
{
    return text < end ? text + strlen(text) + 1 : text;
}

static void read_points(TableReader *reader, const TableWalk *walk)
{
    enum { LEAST_POINT_SIZE = 4 };
    PointsEntry entry;
    if (walk->size < sizeof entry)
        return;
    memcpy(&entry, walk->entry, sizeof entry);
    LiveModule *module = map_find(&reader->by_first_id, &entry.first_id, sizeof entry.first_id);
    if (module && entry.interface_version == 1)
        module->switchable = SWITCHLESS_INTERFACE_1;
    if (!module || module->points || entry.interface_version == 1 ||
        module->count > walk->size / LEAST_POINT_SIZE)
        return;
    const char *next = copy_entry(reader, walk) + sizeof entry;
    const char *end = next + (walk->size - sizeof entry);
    LivePoint *points = ARENA_NEW(reader->arena, LivePoint, module->count);
    for (uint32_t i = 0; i < module->count; i++) {
        if (end - next < LEAST_POINT_SIZE)
            return;
        const char *name = next + 2;
        const char *groups = after_text(name, end);
        if (groups >= end)
            return;
        points[i].subject = (Subject){module->name, i, name, groups, (uint8_t)next[0]};
        points[i].flags = (uint8_t)next[1];
        next = after_text(groups, end);
    }
    module->points = points;
}

static void read_switches(TableReader *reader, const TableWalk *walk)
{
    SwitchesEntry entry;
    if (walk->size < sizeof entry)
        return;
    memcpy(&entry, walk->entry, sizeof entry);
    LiveModule *module = map_find(&reader->by_first_id, &entry.first_id, sizeof entry.first_id);
    if (!module || !module->points || entry.count != module->count)
        return;
    SwitchSet set = {walk->entry, entry.has_thresholds ? entry.count : 0};
    if ((uint64_t)set.thresholds * sizeof(uint64_t) + entry.count > walk->size - sizeof entry)
        return;
    *ARRAY_ADD(reader->arena, &module->sets) = set;
    if (module->switchable == SWITCHLESS_NO_ROOM)
        module->switchable = SWITCHABLE;
    if (entry.generation < module->generation)
        return;
    module->generation = entry.generation;
    for (uint32_t i = 0; i < entry.count; i++)
        module->points[i].state =
            (Switch){LOAD(&entry_switches(set.entry, set.thresholds)[i]) != 0,
                     set.thresholds ? LOAD(&entry_thresholds(set.entry)[i]) : 0};
}

LiveModules read_live_modules(Arena *arena, const Pool *pool)
{
    TableReader reader = {.arena = arena, .by_first_id = {.arena = arena}};
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);) {
        if (walk.kind == TABLE_MODULE)
            read_module(&reader, &walk);
        else if (walk.kind == TABLE_POINTS)
            read_points(&reader, &walk);
    }
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);)
        if (walk.kind == TABLE_SWITCHES)
            read_switches(&reader, &walk);
    for (size_t i = 0; i < reader.modules.count; i++)
        if (reader.modules.items[i]->sets.count == 0)
            reader.modules.items[i]->points = NULL;
    return reader.modules;
}

void switch_module(const LiveModule *module, const char *selection, uint64_t ticks_per_second)
{
    for (uint32_t i = 0; module->points && i < module->count; i++) {
        const LivePoint *point = &module->points[i];
        Switch state = switch_for(selection, &point->subject, point->flags, ticks_per_second);
        for (const SwitchSet *set = module->sets.items;
             set < module->sets.items + module->sets.count; set++) {
            /* What goes off keeps its threshold, for an event that has passed the switch. */
            if (set->thresholds && state.on)
                STORE(&entry_thresholds(set->entry)[i], state.threshold);
            STORE(&entry_switches(set->entry, set->thresholds)[i], state.on);
        }
    }
}
