/* Prints values that no template lays out. */
#ifndef CATALOG_DESCRIBE_H
#define CATALOG_DESCRIBE_H

#include "catalog/print.h"

/* The message of a tracepoint without a template: its name, and its fields with their units. */
void tdf__describe_event(Printer *printer, const TdfMessage *message);
/* As tdf_message_value_text. Takes any index. */
void tdf__describe_value(Printer *printer, const TdfMessage *message, uint32_t field);

#endif
