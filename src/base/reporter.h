/* How the core tells of a problem that belongs to no place in a source file. Only `cli` prints. */
#ifndef BASE_REPORTER_H
#define BASE_REPORTER_H

#include "base/memory.h"

#include <stdbool.h>

/* The message is one sentence, not escaped, and lasts for the call. */
typedef struct Reporter {
    void (*receive)(const struct Reporter *reporter, const char *message);
} Reporter;

/* A NULL reporter drops the message. */
void report_problem(const Reporter *reporter, const char *format, ...) PRINTF_LIKE(2, 3);
void vreport_problem(const Reporter *reporter, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);
/* Reports "cannot ACTION PATH: " and the text of errno. Returns false. */
bool report_errno(const Reporter *reporter, const char *action, const char *path);

#endif
