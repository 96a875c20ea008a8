/* A trace repeats few stacks many times, so the text that a format makes of each is kept. */
#ifndef DECODE_WRITE_STACK_TEXT_H
#define DECODE_WRITE_STACK_TEXT_H

#include "decode/output_format.h"

typedef void StackWriter(Buffer *out, Places places, bool is_cut);

/* Adds the record's stack to the output. A job must always give the same writer. */
void add_stack_text(Job *job, const Record *record, StackWriter *write);

#endif
