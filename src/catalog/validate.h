/* The one place where a catalog's bytes are not trusted. */
#ifndef CATALOG_VALIDATE_H
#define CATALOG_VALIDATE_H

#include "catalog/tdf.h"

typedef struct Table {
    const uint8_t *first;
    uint32_t count;
    uint32_t entry_size;
} Table;

/*
 * Checks the checksum and every reference, in linear time and without allocating, and finds the
 * table of modules. After TDF_OK, any reference in the catalog can be followed.
 */
TdfStatus tdf__validate(const uint8_t *bytes, size_t size, Table *modules);

#endif
