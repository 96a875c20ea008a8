/* Holds a constant against the program's own, which may be an int with its top bit set. */
#ifndef TDFC_SAME_VALUE
/* clang-format off */
#define TDFC_SAME_VALUE(ours, theirs) ((uint64_t)(ours) == (uint64_t)(theirs) || \
    (sizeof(theirs) <= 4 && (uint64_t)(ours) == (uint32_t)(theirs)))
#if defined(__cplusplus) && __cplusplus >= 201103L
#define TDFC_MATCH(ours, theirs) static_assert(TDFC_SAME_VALUE(ours, theirs), #theirs " differs from " #ours)
#elif !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define TDFC_MATCH(ours, theirs) _Static_assert(TDFC_SAME_VALUE(ours, theirs), #theirs " differs from " #ours)
#else
#define TDFC_MATCH(ours, theirs) extern char tdfc_constant_differs[TDFC_SAME_VALUE(ours, theirs) ? 1 : -1]
#endif
/* clang-format on */
#endif
/* `known` is a macro that adds an argument, or else the type is misspelt. */
#ifndef TDFC_MATCHER
/* clang-format off */
#define TDFC_SECOND(first, second, ...) second
#define TDFC_MATCHER(known, otherwise) TDFC_SECOND(known, otherwise, ~)
#if defined(__cplusplus) && __cplusplus >= 201103L
#define TDFC_NO_MATCH(pick, prefix, why) static_assert(0, why)
#elif !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define TDFC_NO_MATCH(pick, prefix, why) _Static_assert(0, why)
#else
#define TDFC_NO_MATCH(pick, prefix, why) extern char tdfc_module_has_no_such_type[-1]
#endif
/* clang-format on */
#endif
