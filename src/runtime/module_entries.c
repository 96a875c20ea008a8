/*
 * A module's entries in the table: its ids and names, its catalog and its switches. A module that
 * is loaded again, or by another process of the pool, finds the entries that are there.
 */
#include "format/name_hash.h"
#include "runtime/recorder.h"

static size_t entry_size(const TdfrtModule *module)
{
    return padded(sizeof(ModuleEntry) + module->count * sizeof(uint32_t) + strlen(module->name) +
                  1);
}

static size_t switches_size(const TdfrtModule *module)
{
    size_t each = 1 + (module->thresholds ? sizeof(uint64_t) : 0);
    return module->interface_version == 1 ? 0
                                          : padded(sizeof(SwitchesEntry) + module->count * each);
}

size_t tdfrt__module_size(const TdfrtModule *module)
{
    return entry_size(module) + switches_size(module) + tdfrt__catalog_entry_size(module);
}

static bool are_sound_ids(uint32_t first, uint32_t count)
{
    return first >= FIRST_MODULE_ID && first < ID_LIMIT && count <= ID_LIMIT - first;
}

static bool describes(const ModuleEntry *entry, const TdfrtModule *module)
{
    const uint32_t *hashes = (const uint32_t *)(entry + 1);
    if (entry->count != module->count || entry->fingerprint != module->fingerprint ||
        memcmp(hashes + module->count, module->name, strlen(module->name) + 1) != 0)
        return false;
    uint32_t same = 0;
    while (same < module->count && hashes[same] == name_hash(module_point(module, same)->name))
        same++;
    return same == module->count;
}

/* Returns the first id of an entry that will serve, or 0. */
static uint32_t find_entry(const Pool *pool, const TdfrtModule *module)
{
    size_t size = entry_size(module);
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);) {
        if (walk.kind != TABLE_MODULE || walk.size != size)
            continue;
        uint32_t first = LOAD(&((ModuleEntry *)walk.entry)->first_id);
        if (are_sound_ids(first, module->count) &&
            (!module->first_id || module->first_id == first) && describes(walk.entry, module) &&
            tdfrt__listed_checksum(pool, first) == tdfrt__module_checksum(module))
            return first;
    }
    return 0;
}

static uint32_t allot_ids(const Pool *pool, uint32_t count)
{
    uint32_t first = LOAD(&pool->header->next_id);
    while (are_sound_ids(first, count))
        if (SWAP(&pool->header->next_id, &first, first + count))
            return first;
    return 0;
}

/* Returns the first id, or 0. A module keeps the ids that it has, since threads are using them. */
static uint32_t add_entry(Pool *pool, const TdfrtModule *module)
{
    ModuleEntry *entry =
        tdfrt__begin_entry(pool, entry_size(module),
                           tdfrt__module_size(module) - entry_size(module) + ROOM_FOR_NOTICES);
    uint32_t first = module->first_id;
    if (!entry || (!first && !(first = allot_ids(pool, module->count))))
        return 0;
    entry->first_id = first;
    entry->count = module->count;
    entry->fingerprint = module->fingerprint;
    uint32_t *hashes = (uint32_t *)(entry + 1);
    for (uint32_t i = 0; i < module->count; i++)
        hashes[i] = name_hash(module_point(module, i)->name);
    memcpy(hashes + module->count, module->name, strlen(module->name) + 1);
    tdfrt__finish_entry(entry, TABLE_MODULE);
    tdfrt__store_catalog(pool, module, first);
    return first;
}

bool tdfrt__list_module(Pool *pool, TdfrtModule *module)
{
    uint32_t first = find_entry(pool, module);
    if (!first && !(first = add_entry(pool, module))) {
        STORE(&pool->header->modules_omitted, 1);
        tdfrt__add_notice(pool, 0, "module ", module->name,
                          " is not recorded: the file has no room for it", NULL);
        return false;
    }
    if (!module->first_id)
        module->first_id = first;
    return true;
}

size_t tdfrt__points_size(const TdfrtModule *module)
{
    size_t size = sizeof(PointsEntry);
    for (uint32_t i = 0; module->interface_version > 1 && i < module->count; i++) {
        const TdfrtPoint *point = module_point(module, i);
        size += sizeof point->level + sizeof point->flags + strlen(point->name) + 1 +
                strlen(point->groups) + 1;
    }
    return padded(size);
}

void tdfrt__list_points(const Pool *pool, const TdfrtModule *module)
{
    if (!module->session)
        return;
    size_t size = tdfrt__points_size(module);
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);)
        if (walk.kind == TABLE_POINTS && walk.size == size &&
            ((PointsEntry *)walk.entry)->first_id == module->first_id)
            return;
    PointsEntry *entry = tdfrt__begin_entry(pool, size, pool->table_kept + ROOM_FOR_NOTICES);
    if (!entry)
        return;
    entry->first_id = module->first_id;
    entry->interface_version = module->interface_version;
    char *next = (char *)(entry + 1);
    for (uint32_t i = 0; module->interface_version > 1 && i < module->count; i++) {
        const TdfrtPoint *point = module_point(module, i);
        *next++ = (char)point->level;
        *next++ = (char)point->flags;
        next = stpcpy(stpcpy(next, point->name) + 1, point->groups) + 1;
    }
    tdfrt__finish_entry(entry, TABLE_POINTS);
}

SwitchesEntry *tdfrt__module_switches(const Pool *pool, const TdfrtModule *module,
                                      uint32_t generation)
{
    size_t size = switches_size(module);
    if (size == 0)
        return NULL;
    for (TableWalk walk = {0}; tdfrt__next_entry(pool, &walk);)
        if (walk.kind == TABLE_SWITCHES && walk.size == size &&
            ((SwitchesEntry *)walk.entry)->first_id == module->first_id &&
            ((SwitchesEntry *)walk.entry)->generation == generation)
            return walk.entry;
    SwitchesEntry *entry = tdfrt__begin_entry(pool, size, ROOM_FOR_NOTICES);
    if (entry) {
        entry->first_id = module->first_id;
        entry->count = module->count;
        entry->has_thresholds = module->thresholds != NULL;
        entry->generation = generation;
        tdfrt__finish_entry(entry, TABLE_SWITCHES);
    }
    return entry;
}
