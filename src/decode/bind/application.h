/*
 * OpenJ9's application trace: a Java program registers a module of any name, and each record is one
 * finished text. No catalog has such a module, and nothing in the trace marks it.
 */
#ifndef DECODE_BIND_APPLICATION_H
#define DECODE_BIND_APPLICATION_H

#include "decode/bind/points.h"

/*
 * Whether the module of a record, which no catalog has, holds only texts. If this record is one, it
 * reads the traces through to see, once for all modules. It warns where a catalog may just be
 * missing.
 */
bool is_application_trace(Points *points, const Record *first);

#endif
