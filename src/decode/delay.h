/*
 * Applies a selection's thresholds, as in shop@10ms, to entries and exits. It is a stage between
 * the filter and the writer: an entry waits until it is known to be slow or quick, and all later
 * records wait behind it.
 *
 * A pair passes if it lasts at least as long as its entry's threshold. An entry whose exit has not
 * come passes once that long has gone by, at the end, or when DELAY_LIMIT bytes wait. An exit that
 * has a threshold and no entry is left out.
 */
#ifndef DECODE_DELAY_H
#define DECODE_DELAY_H

#include "decode/bind/bound_record.h"

enum { DELAY_LIMIT = 32 << 20 };

typedef struct Delay Delay;

/* Without any, there is no need for a Delay. Takes NULL too. */
bool selection_has_thresholds(const char *selection);

Delay *delay_new(Points *points, const TraceSet *traces);
/* For a thread that is new since then, and not for one that was only renamed. */
void delay_meet(Delay *delay, const TraceThread *thread);
/* Takes the next record or notice that passes the other filters, and copies it. Needs no values. */
void delay_push(Delay *delay, const BoundRecord *bound);
/*
 * The next record that is known to pass, or NULL. It is valid until the next call of any of these.
 * Pop all that there is after each push.
 */
const Record *delay_pop(Delay *delay, int64_t *time_ns);
/*
 * Lets all that waits pass. More may be pushed afterwards, and the exit of an entry that has passed
 * passes too. So call it as well before the threads or modules of waiting records go away.
 */
void delay_finish(Delay *delay);
/* Takes NULL too. */
void delay_free(Delay *delay);

#endif
