/* Formats findings for people and for programs. */
#ifndef CHECK_REPORT_H
#define CHECK_REPORT_H

#include "base/buffer.h"
#include "base/diagnostics.h"

/* As a compiler does, with the source line and a caret. */
void report_as_text(const Diagnostic *diagnostic, bool colour, Buffer *out);
/* One object on one line. */
void report_as_json(const Diagnostic *diagnostic, Buffer *out);
/* A whole SARIF 2.1.0 log. */
void report_as_sarif(const Diagnostics *diagnostics, Buffer *out);

#endif
