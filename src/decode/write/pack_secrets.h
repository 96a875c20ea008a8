/* Which arguments are secret: those that any catalog at hand marks, whichever one is chosen. */
#ifndef DECODE_WRITE_PACK_SECRETS_H
#define DECODE_WRITE_PACK_SECRETS_H

#include "decode/bind/points.h"

typedef struct Secrets {
    Map by_number;  /* -> FieldSet, of a tracepoint of the chosen catalog */
    bool are_known; /* not if all the catalogs are text, which has no marks */
} Secrets;

Secrets find_secrets(Catalogs *catalogs, const TraceModule *module, const TdfModule *chosen);

/* NULL if the tracepoint has none. */
const FieldSet *secrets_of(const Secrets *secrets, uint32_t number);

/* Marks them in a copy of the chosen catalog, so that a pack of the pack still knows them. */
void mark_secrets(const Secrets *secrets, const char *module, Buffer *catalog);

#endif
