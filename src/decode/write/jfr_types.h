/* A tracepoint as a JFR event type: its declaration, and the values of its fields. */
#ifndef DECODE_WRITE_JFR_TYPES_H
#define DECODE_WRITE_JFR_TYPES_H

#include "decode/output_format.h"
#include "decode/write/jfr_metadata.h"

/* JFR shows this as "not available". */
#define JFR_UNKNOWN ((uint64_t)INT64_MIN)

/* An event of JFR definitions has a thread only if it asks for one, and no message. */
bool has_event_thread(const Point *point);
bool has_message_field(const Point *point);
bool has_stack_field(const Point *point);

/* Declares the event and its structs. `structs` remembers those from one call to the next. */
uint32_t declare_event_type(JfrMetadata *metadata, Map *structs, const Point *point,
                            bool with_removals);
void put_field_values(Job *job, Buffer *out, const BoundRecord *bound);

#endif
