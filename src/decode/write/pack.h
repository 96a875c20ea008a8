/* Writes traces into one archive that reads the same on any machine. */
#ifndef DECODE_WRITE_PACK_H
#define DECODE_WRITE_PACK_H

#include "decode/decoder.h"

typedef struct PackRequest {
    const Request *common; /* for the filters, the calendar, the symbols and the progress */
    bool keeps_secrets;
    const Where *redaction; /* the records that lose their strings; NULL for none */
    /* Adds a binary catalog with the candidate's module, and with no other if it can. */
    void (*extract_module)(void *context, const Candidate *candidate, Buffer *catalog);
    void *context;
} PackRequest;

/*
 * Reports what it removed and kept. Only STATUS_FAILURE spoils the output. A running process
 * is packed as a snapshot.
 */
Status pack_traces(const TraceSet *traces, Catalogs *catalogs, const PackRequest *request,
                   const Output *output);

#endif
