/* Threads as OpenJ9's formatter shows and lists them. */
#ifndef DECODE_WRITE_TRACEFORMAT_THREADS_H
#define DECODE_WRITE_TRACEFORMAT_THREADS_H

#include "decode/record.h"

/* Of an id with its 0x. */
int thread_id_width(const Trace *trace);
void add_thread_id(Buffer *out, const TraceThread *thread);

/* The lines under "Active threads": each id once, with its name or names. */
void add_thread_list(Buffer *out, const Trace *trace, Arena *arena);

#endif
