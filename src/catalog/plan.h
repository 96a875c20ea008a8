/*
 * How to read and print the records of one tracepoint. It never changes, so threads may share it.
 */
#ifndef CATALOG_PLAN_H
#define CATALOG_PLAN_H

#include "catalog/template.h"
#include "catalog/types.h"
#include "format/prefix.h"

#include <locale.h>

/* One value of a record: first those of the prefix, and then one for each field. */
typedef struct ValuePlan {
    const TypeInfo *type; /* that of a struct, which takes no bytes, for one that is not there */
    unsigned stars;       /* TDF_FIELD_STAR_ */
    TdfMeaning meaning;
} ValuePlan;

/* So many bytes can be read at the text of any part. */
enum { PART_PADDING = 32 };

/* Text, with its escapes resolved, and then a specifier, except in the last part. */
typedef struct Part {
    const char *text;
    size_t length;
    Specifier specifier;
    bool is_bare; /* %d, %i, %u, %x, %p or %s, of a plain field, with nothing but a length */
    bool writes_hex_prefix; /* the text ends with 0x */
    bool has_meaning;
} Part;

typedef struct Plan {
    const TdfTracepoint *tracepoint;
    Part *parts; /* one for each field and one more; NULL without a template */
    locale_t c_locale;
    bool template_is_bad;
    uint32_t field_count;
    uint32_t first_value; /* that a record holds */
    ValuePlan values[];
} Plan;

static inline const ValuePlan *field_plan(const Plan *plan, uint32_t field)
{
    return &plan->values[PREFIX_COUNT + field];
}

/* Fails with TDF_ERROR_TOO_NEW for a kind or type of a later release, or with TDF_ERROR_SYSTEM. */
TdfStatus tdf__plan_new(const TdfTracepoint *tracepoint, Plan **plan);
/* Accepts NULL. */
void tdf__plan_free(Plan *plan);

#endif
