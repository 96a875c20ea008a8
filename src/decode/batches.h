/* Has records formatted on all cores, and writes their text out in order. */
#ifndef DECODE_BATCHES_H
#define DECODE_BATCHES_H

#include "decode/output_format.h"
#include "decode/sink.h"

typedef struct Batches Batches;

/* The format must have `cue` and `render`. */
Batches *batches_new(Job *job, const OutputFormat *format, Sink *sink);
/* Accepts NULL. */
void batches_free(Batches *batches);

/* Takes a tracepoint's record without its values, and copies it, unless the format has no cue for
 * it. */
bool batches_add_record(Batches *batches, const BoundRecord *bound);
/* Takes the text in the job's output, and empties that. */
void batches_add_text(Batches *batches);
/* Writes out all that was added. */
void batches_flush(Batches *batches);

#endif
