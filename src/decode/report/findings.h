/* All that a report knows of one run, for its writers. */
#ifndef DECODE_REPORT_FINDINGS_H
#define DECODE_REPORT_FINDINGS_H

#include "decode/report/folds.h"
#include "decode/report/report.h"
#include "decode/report/sheet.h"
#include "decode/sink.h"

/* How the run was chosen from those of a directory. */
typedef struct RunChoice {
    size_t runs; /* 0 if it was not */
    size_t failures;
    const Trace *running; /* the latest other that still runs, or NULL */
} RunChoice;

typedef struct Findings {
    Job *job;
    Sink *sink;
    const ReportRequest *request;
    RunChoice choice;
    Surveys surveys;
    Survey survey;
    Folds folds;
    TdfMessage *values;
} Findings;

enum { USUAL_LAST = 8 };

/* report.c */
/* Valid until the next call. It reports a record that cannot be shown in full. */
BoundRecord bind_kept(const Findings *findings, const KeptRecord *kept);

/* Writes out the text so far if there is much of it. It cannot be taken back after that. */
void flush_when_long(const Findings *findings);

/* text.c, json.c */
void write_report_text(const Findings *findings);
void write_report_json(const Findings *findings);

/* text_threads.c */
/* Fills what is left of the screen with the crashes and the other threads. */
void write_folds(const Findings *findings, Sheet *sheet);

/* stacks.c */
/* Writes at most `most` lines, with repeated frames folded. With SIZE_MAX it writes every frame. */
void write_folded_stack(const Findings *findings, Sheet *sheet, const Record *record, size_t most);

#endif
