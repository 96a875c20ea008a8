/* Runs the records of some traces through the filters and into an output format. */
#ifndef DECODE_DECODER_H
#define DECODE_DECODER_H

#include "decode/filter.h"
#include "decode/output_format.h"

typedef struct Request {
    const OutputFormat *writer; /* NULL for only a summary */
    bool summary;
    Filters filters;
    StringList symbol_directories;
    Presentation presentation;
    void (*on_progress)(uint64_t done, uint64_t total); /* may be NULL */
} Request;

/* Reports what it cannot decode, and carries on. Only STATUS_FAILURE spoils the output. */
Status decode_traces(const TraceSet *traces, Catalogs *catalogs, const Request *request,
                     const Output *output);

#endif
