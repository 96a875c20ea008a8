/* Runs the records of some traces through the filters and into an output format. */
#ifndef DECODE_DECODER_H
#define DECODE_DECODER_H

#include "decode/filter.h"
#include "decode/output_format.h"

#include <signal.h>

typedef struct Request {
    const OutputFormat *writer; /* NULL for only a summary */
    bool summary;
    bool defers_where; /* to the writer; see Points */
    Filters filters;
    StringList symbol_directories;
    Presentation presentation;
    void (*on_progress)(uint64_t done, uint64_t total); /* may be NULL */
    const volatile sig_atomic_t *interruption; /* if it is or becomes set, the rest is left out */
} Request;

/* Reports what it cannot decode, and carries on. Only STATUS_FAILURE spoils the output. */
Status decode_traces(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                     const Output *output);

/* The same in steps, for a set whose streams and notices are replaced as it goes. */
typedef struct Decoder Decoder;

/* --last counts among the records that the set has now. Returns NULL after a report. */
Decoder *decoder_open(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                      const Output *output);
/* For a thread that has come or changed since decoder_open. */
void decoder_meet(Decoder *decoder, const TraceThread *thread, Meeting meeting);
/* Writes what the set has, and flushes it. Returns false if it failed or was interrupted. */
bool decoder_write(Decoder *decoder);
/* The end of the range of time that passes the filters. */
int64_t decoder_until_ns(const Decoder *decoder);
Status decoder_close(Decoder *decoder);

#endif
