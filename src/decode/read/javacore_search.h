/* Chooses a javacore for each OpenJ9 trace, names its threads by that, and says so. */
#ifndef DECODE_READ_JAVACORE_SEARCH_H
#define DECODE_READ_JAVACORE_SEARCH_H

#include "decode/read/trace.h"

/* Call one of these after trace_set_finish, and before any record is read. */

/* Looks beside each trace that has unnamed threads, for the javacore of the same dump. */
void name_threads_by_search(TraceSet *set);
/* Each trace takes the nearest of these that has its threads. One that fits none is a fault. */
Status name_threads_by_javacores(TraceSet *set, const StringList *paths);

#endif
