/* Makes a span's own argument part of the check of its call, even where it was left empty. */
#ifndef TDFC_AS_SPAN
/* clang-format off */
#if TDFC_CHECKS_TYPES
/* Only nothing at all lets TDFC_COMMA reach the () after it. A value in () is set aside first. */
#define TDFC_COMMA(...) ,
#define TDFC_THIRD(first, second, third, ...) third
#define TDFC_IF_COMMA(...) TDFC_THIRD(__VA_ARGS__)
#define TDFC_UNLESS_EMPTY(start, whole) \
    TDFC_IF_COMMA(TDFC_COMMA start, whole, TDFC_IF_COMMA(TDFC_COMMA start (), 0, whole, ~), ~)
#define TDFC_FIRST(first, ...) first
#define TDFC_START(...) TDFC_FIRST(__VA_ARGS__, ~)
#define TDFC_OR_ZERO(in_parentheses) TDFC_UNLESS_EMPTY(TDFC_START in_parentheses, in_parentheses)
#ifdef __cplusplus
extern "C++" {
namespace tdfc { namespace sorts {
Sort<2> span(TdfrtSpan);
Sort<1> span(...);
} }
}
#define TDFC_IS_SPAN(value) (sizeof(::tdfc::sorts::span(TDFC_OR_ZERO(value))) == 2)
#define TDFC_AS_SPAN(value) TDFC_AS(TdfrtSpan, TDFC_OR_ZERO(value))
#else
#define TDFC_IS_SPAN(value) _Generic((TDFC_OR_ZERO(value)), TdfrtSpan: 1, default: 0)
#define TDFC_AS_SPAN(value) \
    __builtin_choose_expr(tdfc_misfit, tdfc_span_begin(0), (TDFC_OR_ZERO(value)))
#endif
#else
#define TDFC_AS_SPAN(value) (value)
#endif
/* clang-format on */
#endif
