/* Finds the uses of tracepoints in C and C++ text, in every branch of every #if. */
#ifndef CHECK_CALLS_CALL_SCANNER_H
#define CHECK_CALLS_CALL_SCANNER_H

#include "check/calls/call_arguments.h"
#include "check/symbols.h"

/* `arguments` is NULL for TrcEnabled_NAME. */
typedef void CallHandler(void *context, Symbol *symbol, CToken name,
                         const CallArguments *arguments);

/* Notes uses and definitions in `symbols`, and hands over each call. A NUL follows the text. */
void scan_calls(const char *text, size_t size, Symbols *symbols, CallHandler *handle,
                void *context);

#endif
