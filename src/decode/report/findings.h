/* All that a report knows of one run, for its writers. */
#ifndef DECODE_REPORT_FINDINGS_H
#define DECODE_REPORT_FINDINGS_H

#include "decode/report/folds.h"
#include "decode/report/report.h"
#include "decode/report/sheet.h"

/* How the run was chosen from those of a directory. */
typedef struct Choice {
    size_t runs; /* 0 if it was not */
    size_t failures;
    const Trace *running; /* the latest other that still runs, or NULL */
} Choice;

typedef struct Findings {
    Job *job;
    const ReportRequest *request;
    Choice choice;
    Survey survey;
    Folds folds;
    TdfMessage *values;
} Findings;

enum { USUAL_LAST = 8 };

/* report.c */
/* Valid until the next call. It reports a record that cannot be shown in full. */
BoundRecord bind_kept(const Findings *findings, const KeptRecord *kept);

/* text.c, json.c */
void write_report_text(const Findings *findings);
void write_report_json(const Findings *findings);

/* text_threads.c */
/* Fills what is left of the screen with the crashes and the other threads. */
void write_folds(const Findings *findings, Sheet *sheet);

/* stacks.c */
/* Writes at most `most` lines, with repeated frames folded. With SIZE_MAX it writes every frame. */
void write_stack(const Findings *findings, Sheet *sheet, const Record *record, size_t most);

#endif
