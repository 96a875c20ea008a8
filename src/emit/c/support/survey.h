/* Fails an assertion for each argument that does not fit. Its message tells the argument's sort. */
/* clang-format off */
#ifndef __cplusplus
/* gcc and clang have it in any version of C, but glibc would put a mute stand-in in its place. */
#define _Static_assert _Static_assert
#endif
/* After a declaration, gcc takes no precompiled header, which would hold the program's macros. */
typedef int TdfcSurveyed;
/* The headers of modules that are not being checked keep their own checks off. */
#undef TDFC_CHECKS_TYPES
#define TDFC_CHECKS_TYPES 0

#define TDFC_QUOTE(tokens) #tokens
#define TDFC_NUMBER(macro) TDFC_QUOTE(macro) " "
#ifdef __i386__
#define TDFC_MACHINE TDFC_NUMBER(__SIZEOF_POINTER__) "1 "
#else
#define TDFC_MACHINE TDFC_NUMBER(__SIZEOF_POINTER__) "0 "
#endif
#define TDFC_TELL(sort, rest) _Static_assert(tdfc_sort != sort, TDFC_SURVEY TDFC_NUMBER(sort) rest);
#define TDFC_TELL_EACH(rest) \
    TDFC_TELL(TDFC_INT32, rest) TDFC_TELL(TDFC_INT64, rest) TDFC_TELL(TDFC_DOUBLE, rest) \
    TDFC_TELL(TDFC_LONG_DOUBLE, rest) TDFC_TELL(TDFC_POINTER, rest) TDFC_TELL(TDFC_BYTES, rest) \
    TDFC_TELL(TDFC_OTHER, rest) TDFC_TELL(TDFC_VIEW, rest)
#define TDFC_SURVEY_OF(value, text, wanted, which) { \
    typedef char TdfcVerdict[1 + (TDFC_FITS(value, wanted) ? 0 : TDFC_SORT_OF(value))]; \
    enum { tdfc_sort = sizeof(TdfcVerdict) - 1 }; \
    TDFC_TELL_EACH(TDFC_MACHINE TDFC_NUMBER(__LINE__) which " " __FILE__ TDFC_SURVEY text) }
/* clang-format on */
