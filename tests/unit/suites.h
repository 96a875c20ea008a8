/* Each file of unit tests adds its cases to one suite. */
#ifndef UNIT_SUITES_H
#define UNIT_SUITES_H

#include "base/buffer.h"
#include "catalog/tdf.h"

#include <check.h>

TCase *archive_tests(void);
TCase *base_tests(void);
TCase *catalog_tests(void);
TCase *meaning_tests(void);
TCase *render_tests(void);
TCase *selection_tests(void);

/* Compiles .tdf text into `bytes`, and opens that. */
TdfCatalog *catalog_of(const char *definitions, Buffer *bytes);
/* The next of a fixed sequence, so that a failure can be repeated. */
uint64_t next_random(void);

#endif
