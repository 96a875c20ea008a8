/* Gets a crash's stack past a C library that has no unwinding tables. */
#ifndef RUNTIME_STACK_SEARCH_H
#define RUNTIME_STACK_SEARCH_H

#include "runtime/pool.h"
#include "runtime/stack/unwind.h"

/*
 * Steps from code without tables to its nearest caller that has them. It does nothing for other
 * code, or unless the unwinder asks the kernel. It exists only with SEARCHES_FOR_CALLERS.
 */
bool tdfrt__search_for_caller(const Pool *pool, Unwinder *unwinder);

#endif
