/* The two ends of a span. */
#ifndef TDFC_SPAN_INLINE
#define TDFC_SPAN_INLINE static inline __attribute__((always_inline, unused))

#ifdef TDF_DISABLE_TRACING
#ifndef TDFRT_HAS_SPAN
#define TDFRT_HAS_SPAN
typedef struct TdfrtSpan {
    uint64_t start;
} TdfrtSpan;
#endif
#define TDFC_SPAN_CLOCK() UINT64_C(0)
#else
#include <tdfrt.h>
#define TDFC_SPAN_CLOCK() tdfrt_now()
#endif

TDFC_SPAN_INLINE TdfrtSpan tdfc_span_begin(int is_on)
{
    TdfrtSpan span = {is_on ? TDFC_SPAN_CLOCK() : 0};
    return span;
}

/* Whether to record it. It may end on another core, whose counter may lag a little. */
TDFC_SPAN_INLINE int tdfc_span_end(TdfrtSpan span, uint64_t threshold, uint64_t *end,
                                   uint64_t *duration)
{
    if (!span.start)
        return 0;
    *end = TDFC_SPAN_CLOCK();
    *duration = *end > span.start ? *end - span.start : 0;
    return *duration >= threshold;
}

/* clang-format off */
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
namespace tdfc {
template <class End> class Scope {
    TdfrtSpan tdfc_span;
    End tdfc_end;

public:
    Scope(TdfrtSpan span, End end) : tdfc_span(span), tdfc_end(end) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { tdfc_end(tdfc_span); }
};
template <class End> Scope<End> scope(TdfrtSpan span, End end) { return {span, end}; }
}
}
#define TDFC_SCOPE(span, ...) TDFC_SCOPE_WITH(__COUNTER__, span, __VA_ARGS__)
#define TDFC_SCOPE_WITH(counter, ...) TDFC_SCOPE_NAMED(counter, __VA_ARGS__)
/* As two statements it cannot be the whole body of an `if`, where it would time nothing. */
#define TDFC_SCOPE_NAMED(counter, span, ...) \
    auto tdfc_scope_needs_braces##counter = [&](TdfrtSpan tdfc_span) { __VA_ARGS__; }; \
    __attribute__((unused)) const auto &tdfc_scope##counter = \
        ::tdfc::scope(span, tdfc_scope_needs_braces##counter)
#else
#define TDFC_SCOPE(...) _Pragma("GCC error \"a span's _scope needs C++11; use its _begin\"")
#endif
/* clang-format on */
#endif
