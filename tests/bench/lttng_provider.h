/* The same event for LTTng-UST, which includes this header several times over. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_provider.h"

#if !defined(BENCH_LTTNG_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_LTTNG_PROVIDER_H
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, pair, LTTNG_UST_TP_ARGS(int, item, const void *, address),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, item, item)
                                                   lttng_ust_field_integer_hex(uintptr_t, address,
                                                                               (uintptr_t)address)))
#endif

#include <lttng/tracepoint-event.h>
