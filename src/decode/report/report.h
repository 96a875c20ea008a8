/* Says how a run ended, and where each of its threads was. */
#ifndef DECODE_REPORT_REPORT_H
#define DECODE_REPORT_REPORT_H

#include "decode/decoder.h"

typedef struct ReportRequest {
    const Request *common; /* of its filters, only the threads count */
    uint64_t last;         /* records of each thread; 0 for as many as suit a screen */
    size_t columns;        /* of the terminal; text is laid out for at least 100 */
    bool all;              /* nothing is folded, cut or left out */
    bool chooses_run;      /* only the latest failed one of the traces, or else the latest */
} ReportRequest;

/* Reports what it cannot decode, and carries on. Only STATUS_FAILURE spoils the output. */
Status report_traces(const TraceSet *traces, Catalogs *catalogs, const ReportRequest *request,
                     const Output *output);

#endif
