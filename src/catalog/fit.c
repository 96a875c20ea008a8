/* Describes a catalog's module to the rule of fit. */
#include "format/fit.h"
#include "catalog/tdf.h"
#include "catalog/types.h"

static uint64_t fingerprint_of(const void *module, uint32_t count)
{
    return tdf_module_fingerprint(module, count);
}

static const char *name_at(const void *module, uint32_t number)
{
    return tdf_tracepoint_name(tdf_module_tracepoint(module, number));
}

/* A type of a later release is taken to store what no other type does. */
static uint64_t storage_at(const void *module, uint32_t number)
{
    enum { PAST_LETTERS = 256 };
    const TdfTracepoint *tracepoint = tdf_module_tracepoint(module, number);
    uint64_t digest = fit_digest(0, tdf_tracepoint_flags(tracepoint) &
                                        (TDF_TRACEPOINT_TIMED | TDF_TRACEPOINT_STACK_TRACE));
    const TdfField *field;
    for (uint32_t i = 0; (field = tdf_tracepoint_field(tracepoint, i)); i++) {
        TdfType type = tdf_field_type(field);
        if (tdf_field_flags(field) & TDF_FIELD_STAR_WIDTH)
            digest = fit_digest(digest, '*');
        if (tdf_field_flags(field) & TDF_FIELD_STAR_PRECISION)
            digest = fit_digest(digest, '.');
        if (!is_known_type(type))
            digest = fit_digest(digest, (uint64_t)type + PAST_LETTERS);
        else if (type != TDF_TYPE_STRUCT)
            digest = fit_digest(digest, (uint8_t)tdf__type(type)->storage);
    }
    return digest;
}

static FitUse use_at(const void *module, uint32_t number)
{
    if (tdf_tracepoint_flags(tdf_module_tracepoint(module, number)) & TDF_TRACEPOINT_OBSOLETE)
        return FIT_USE_OBSOLETE;
    return tdf_module_flags(module) & TDF_MODULE_FROM_TEXT ? FIT_USE_UNKNOWN : FIT_USE_LIVE;
}

TdfFit tdf_module_fit(const TdfModule *module, uint32_t count, uint64_t fingerprint,
                      const uint32_t *name_hashes, uint32_t *renamed)
{
    FitModule reader = {.source = module,
                        .count = tdf_module_tracepoint_count(module),
                        .fingerprint = fingerprint_of,
                        .name = name_at,
                        .use = use_at,
                        .storage = storage_at};
    FitResult result =
        tdf__fit(&(FitRecorded){count, fingerprint, name_hashes, NULL}, &reader, NULL);
    if (renamed)
        *renamed = result.verdict == FIT_YES ? result.renamed : 0;
    switch (result.verdict) {
    case FIT_YES:
        return TDF_FIT_YES;
    case FIT_TOO_FEW:
        return TDF_FIT_TOO_FEW;
    case FIT_OTHER_STORAGE:
        return TDF_FIT_OTHER_STORAGE;
    case FIT_NAME_MOVED:
        return TDF_FIT_NAME_MOVED;
    case FIT_OTHER_MEANING: /* needs the recorded definitions */
    case FIT_NO_MEMORY:
        break;
    }
    return TDF_FIT_NO_MEMORY;
}
