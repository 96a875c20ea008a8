/* Shows values as what they stand for: names, sets of flags, bytes and addresses. */
#ifndef CATALOG_MEANING_H
#define CATALOG_MEANING_H

#include "catalog/print.h"

/* Returns false, with nothing printed, if the value is missing, plain or without any name. */
bool tdf__print_meaning(Printer *printer, const TdfMessage *message, uint32_t field);

/* The bits that a record holds of an integer field, without what its sign adds. */
uint64_t tdf__value_bits(const TdfMessage *message, uint32_t field);

#endif
