#include "decode/bind/catalogs.h"

#include "format/trace_v1.h"

typedef ARRAY_OF(Candidate) Candidates;

bool catalogs_add(Catalogs *catalogs, const Buffer *bytes, const char *path)
{
    Arena *arena = catalogs->arena;
    TdfCatalog *catalog;
    if (tdf_catalog_open_memory(arena_copy(arena, bytes->data, bytes->length), bytes->length,
                                &catalog) != TDF_OK)
        return false;
    *ARRAY_ADD(arena, &catalogs->opened) = catalog;
    path = arena_copy(arena, path, strlen(path));
    const TdfModule *module;
    for (uint32_t i = 0; (module = tdf_catalog_module(catalog, i)); i++) {
        const char *name = tdf_module_name(module);
        void **slot = map_slot(&catalogs->by_name, name, strlen(name));
        if (!*slot)
            *slot = ARENA_NEW(arena, Candidates, 1);
        *ARRAY_ADD(arena, (Candidates *)*slot) = (Candidate){module, path};
    }
    return true;
}

void catalogs_close(Catalogs *catalogs)
{
    for (size_t i = 0; i < catalogs->opened.count; i++)
        tdf_catalog_close(catalogs->opened.items[i]);
}

static uint32_t hash_at(const TdfModule *module, uint32_t number)
{
    return name_hash(tdf_tracepoint_name(tdf_module_tracepoint(module, number)));
}

static bool is_obsolete(const TdfModule *module, uint32_t number)
{
    return tdf_tracepoint_flags(tdf_module_tracepoint(module, number)) & TDF_TRACEPOINT_OBSOLETE;
}

/*
 * A fingerprint cannot tell tracepoints with like arguments apart, but their names can. A name
 * that has left its place was renamed, which is harmless, unless it turns up at another number.
 */
static bool has_moved_names(const TdfModule *module, const TraceModule *wanted, uint32_t *renamed)
{
    Arena scratch = {0};
    Map displaced = {.arena = &scratch};
    *renamed = 0;
    for (uint32_t i = 0; i < wanted->count; i++) {
        if (hash_at(module, i) == wanted->name_hashes[i])
            continue;
        ++*renamed;
        /* The name of a retired tracepoint may pass to one that is appended. */
        *map_slot(&displaced, &wanted->name_hashes[i], sizeof(uint32_t)) =
            is_obsolete(module, i) ? (void *)&displaced : renamed;
    }
    bool moved = false;
    for (uint32_t i = 0; i < tdf_module_tracepoint_count(module) && *renamed && !moved; i++) {
        uint32_t hash = hash_at(module, i);
        const void *was = map_find(&displaced, &hash, sizeof hash);
        moved = i < wanted->count ? was && hash != wanted->name_hashes[i] : was == renamed;
    }
    arena_free(&scratch);
    return moved;
}

/* Of those that fit, the release nearest to the trace's has the fewest renames and additions. */
static Fit best_fit(const Candidates *candidates, const TraceModule *wanted)
{
    Fit fit = {0};
    for (size_t i = 0; candidates && i < candidates->count; i++) {
        const TdfModule *module = candidates->items[i].module;
        uint32_t renamed = 0;
        if (wanted->count == 0)
            return (Fit){.chosen = candidates->items[i]};
        if (tdf_module_tracepoint_count(module) < wanted->count ||
            tdf_module_fingerprint(module, wanted->count) != wanted->fingerprint ||
            has_moved_names(module, wanted, &renamed)) {
            fit.misfit = fit.misfit ? fit.misfit : candidates->items[i].path;
        } else if (!fit.chosen.module || renamed < fit.renamed ||
                   (renamed == fit.renamed && tdf_module_tracepoint_count(module) <
                                                  tdf_module_tracepoint_count(fit.chosen.module))) {
            fit.chosen = candidates->items[i];
            fit.renamed = renamed;
        }
    }
    return fit;
}

Fit catalogs_find(Catalogs *catalogs, const TraceModule *wanted)
{
    for (;;) {
        Fit fit = best_fit(map_get(&catalogs->by_name, wanted->name), wanted);
        if ((fit.chosen.module && !fit.renamed) || !catalogs->search_further ||
            !catalogs->search_further(catalogs))
            return fit;
    }
}
