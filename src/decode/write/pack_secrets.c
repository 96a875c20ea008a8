/*
 * A tracepoint of another catalog lends its marks to the chosen catalog's tracepoint of the same
 * name, and to that of the same number if it fits the trace. That catalog may be of
 * another build, so where its arguments cannot be matched, all count as secret.
 */
#include "decode/write/pack_secrets.h"

#include "base/hash.h"
#include "base/text.h"
#include "catalog/layout.h"

static bool is_secret(const TdfField *field)
{
    return tdf_field_flags(field) & TDF_FIELD_SECRET;
}

static bool has_secret(const TdfTracepoint *tracepoint)
{
    const TdfField *field;
    for (uint32_t i = 0; (field = tdf_tracepoint_field(tracepoint, i)); i++)
        if (is_secret(field))
            return true;
    return false;
}

static void add_counterparts(FieldSet *set, const TdfTracepoint *to, const TdfTracepoint *from,
                             uint32_t secret)
{
    const char *name = tdf_field_name(tdf_tracepoint_field(from, secret));
    uint32_t count = tdf_tracepoint_field_count(to);
    bool is_matched = count == tdf_tracepoint_field_count(from);
    if (is_matched)
        field_set_add(set, secret);
    for (uint32_t i = 0; i < count; i++) {
        if (same_text(name, tdf_field_name(tdf_tracepoint_field(to, i)))) {
            field_set_add(set, i);
            is_matched = true;
        }
    }
    for (uint32_t i = 0; i < count && !is_matched; i++)
        field_set_add(set, i);
}

static void lend_marks(Secrets *secrets, const TdfTracepoint *to, const TdfTracepoint *from)
{
    if (!from || !has_secret(from))
        return;
    uint32_t number = tdf_tracepoint_number(to);
    void **set = map_slot(&secrets->by_number, &number, sizeof number);
    if (!*set)
        *set = ARENA_NEW(secrets->by_number.arena, FieldSet, 1);
    for (uint32_t i = 0; i < tdf_tracepoint_field_count(from); i++)
        if (is_secret(tdf_tracepoint_field(from, i)))
            add_counterparts(*set, to, from, i);
}

static void lend_module(Secrets *secrets, const TraceModule *module, const TdfModule *chosen,
                        const TdfModule *other)
{
    secrets->are_known |= !(tdf_module_flags(other) & TDF_MODULE_FROM_TEXT);
    Arena scratch = {0};
    Map by_name = {.arena = &scratch};
    const TdfTracepoint *tracepoint;
    for (uint32_t i = tdf_module_tracepoint_count(other); other != chosen && i-- > 0;)
        if (has_secret(tracepoint = tdf_module_tracepoint(other, i)))
            map_add(&by_name, tdf_tracepoint_name(tracepoint), tracepoint);

    bool numbers_agree = other == chosen || fits_trace(other, module);
    for (uint32_t i = 0; (tracepoint = tdf_module_tracepoint(chosen, i)); i++) {
        lend_marks(secrets, tracepoint, map_get(&by_name, tdf_tracepoint_name(tracepoint)));
        if (numbers_agree)
            lend_marks(secrets, tracepoint, tdf_module_tracepoint(other, i));
    }
    arena_free(&scratch);
}

Secrets find_secrets(Catalogs *catalogs, const TraceModule *module, const TdfModule *chosen)
{
    Secrets secrets = {.by_number.arena = catalogs->arena};
    CandidateList known = catalogs_of_module(catalogs, module);
    for (size_t i = 0; i < known.count; i++)
        lend_module(&secrets, module, chosen, known.items[i].module);
    return secrets;
}

const FieldSet *secrets_of(const Secrets *secrets, uint32_t number)
{
    return map_find(&secrets->by_number, &number, sizeof number);
}

void mark_secrets(const Secrets *secrets, const char *module, Buffer *catalog)
{
    TdfCatalog *opened;
    if (secrets->by_number.count == 0)
        return;
    tdf_catalog_open_memory(catalog->data, catalog->length, &opened);
    const TdfModule *stored = tdf_catalog_find_module(must_have(opened), module);
    const TdfTracepoint *tracepoint;
    for (uint32_t number = 0; (tracepoint = tdf_module_tracepoint(stored, number)); number++) {
        const FieldSet *set = secrets_of(secrets, number);
        const TdfField *field;
        for (uint32_t i = 0; set && (field = tdf_tracepoint_field(tracepoint, i)); i++) {
            char *entry = catalog->data + ((const char *)field - catalog->data);
            if (field_set_has(set, i))
                store_integer(entry + (size_t)FIELD_FLAGS * WORD_SIZE, WORD_SIZE,
                              tdf_field_flags(field) | TDF_FIELD_SECRET, false);
        }
    }
    tdf_catalog_close(opened);
    uint64_t checksum =
        XXH64(catalog->data + CATALOG_CHECKED_FROM, catalog->length - CATALOG_CHECKED_FROM, 0);
    store_integer(catalog->data + CATALOG_CHECKSUM_OFFSET, sizeof checksum, checksum, false);
}
