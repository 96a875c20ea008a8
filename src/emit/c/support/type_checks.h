/* Sorts an argument by its type, without evaluating it. */
#ifndef TDFC_CHECKS_TYPES
#if defined(TDF_NO_TYPE_CHECKS)
#define TDFC_CHECKS_TYPES 0
#elif !defined(__GNUC__) ||                                                                        \
    (defined(__cplusplus)                                                                          \
         ? __cplusplus < 201103L                                                                   \
         : !defined(TDFC_SURVEY) && (!defined(__STDC_VERSION__) || __STDC_VERSION__ < 201112L))
#ifdef UT_CHECK_TYPES
#error "UT_CHECK_TYPES needs gcc or clang, and C11 or C++11"
#endif
#define TDFC_CHECKS_TYPES 0
#else
#define TDFC_CHECKS_TYPES 1

#define TDFC_INT32 1 /* and whatever is promoted to it */
#define TDFC_INT64 2
#define TDFC_DOUBLE 4
#define TDFC_LONG_DOUBLE 8
#define TDFC_POINTER 16
#define TDFC_BYTES 32 /* a pointer that may serve as a string */
#define TDFC_OTHER 64
#define TDFC_VIEW 128 /* an object with bytes at data(), and their size() */
#define TDFC_INTEGER(size) ((size) <= 4 ? TDFC_INT32 : (size) == 8 ? TDFC_INT64 : TDFC_OTHER)
#define TDFC_INTPTR TDFC_INTEGER(sizeof(void *))

/* clang-format off */
#ifdef __cplusplus
#ifndef _Static_assert
#define _Static_assert static_assert /* NOLINT: so that C needs no macro, which adds a note */
#endif
extern "C++" {
namespace tdfc { namespace sorts {
template <int n> struct Sort { char size[n]; };
template <class T> struct Of : Sort<TDFC_INTEGER(sizeof(T))> {};
template <> struct Of<float> : Sort<TDFC_DOUBLE> {};
template <> struct Of<double> : Sort<TDFC_DOUBLE> {};
template <> struct Of<long double> : Sort<TDFC_LONG_DOUBLE> {};
template <> struct Of<decltype(nullptr)> : Sort<TDFC_BYTES> {};
template <class T> struct To : Sort<TDFC_POINTER> {};
template <class T> struct To<const T> : To<T> {};
template <class T> struct To<volatile T> : To<T> {};
template <class T> struct To<const volatile T> : To<T> {};
template <> struct To<void> : Sort<TDFC_BYTES> {};
template <> struct To<char> : Sort<TDFC_BYTES> {};
template <> struct To<signed char> : Sort<TDFC_BYTES> {};
template <> struct To<unsigned char> : Sort<TDFC_BYTES> {};
template <class T> struct Of<T *> : To<T> {};
template <bool holds, class T> struct When {};
template <class T> struct When<true, T> { typedef T Type; };
template <class T> auto view(const T *object, int) ->
    Sort<sizeof(object->size()) && sizeof(*object->data()) == 1 ? TDFC_VIEW : TDFC_OTHER>;
Sort<TDFC_OTHER> view(const void *, ...);
template <class T> struct Object : decltype(view(static_cast<const T *>(nullptr), 0)) {};
/* An object is not copied, since it may forbid that. */
template <class T> typename When<!__is_class(T) && !__is_union(T), Of<T>>::Type of(T);
template <class T> typename When<__is_class(T) || __is_union(T), Object<T>>::Type of(const T &);
/* Added to an int, a narrow bit-field of a wide type is promoted as in a call. */
struct Unchanged {};
template <class T> typename When<!__is_class(T) && !__is_union(T), T>::Type operator+(Unchanged, T);
template <class T> typename When<__is_class(T) || __is_union(T), const T &>::Type operator+(Unchanged, const T &);
template <bool wide> struct Addend { typedef Unchanged Type; };
template <> struct Addend<true> { typedef int Type; };
template <int nullness, class T>
typename Addend<nullness == 1 && !__is_enum(T) && sizeof(Of<T>) == TDFC_INT64>::Type addend(Sort<nullness>, Of<T>);
template <int nullness, class T> Unchanged addend(Sort<nullness>, Object<T>);
/* NULL is an integer, which only its conversion to a pointer gives away. */
struct Any {
    template <class T, typename When<!__is_class(T) && !__is_union(T), int>::Type = 0> Any(T);
    template <class T, typename When<__is_class(T) || __is_union(T), int>::Type = 0> Any(const T &);
};
Sort<2> null(Sort<1> *);
Sort<1> null(Any);
} }
}
#define TDFC_WAS_NULL(value) (sizeof(::tdfc::sorts::null(value)) == 2)
#define TDFC_SORT_OF(value) sizeof(::tdfc::sorts::of( \
    ::tdfc::sorts::addend(::tdfc::sorts::null(value), ::tdfc::sorts::of(value)) + (value)))
#define TDFC_FITS(value, wanted) \
    (0 != ((wanted) & TDFC_SORT_OF(value)) || \
     (0 != ((wanted) & TDFC_BYTES) && TDFC_WAS_NULL(value) && \
      sizeof(::tdfc::sorts::of(value)) == TDFC_INTPTR))
#else
/* Classes below 5 are integers, and 5 is pointers. The sum promotes a bit-field as a call would. */
#define TDFC_SORT_OF(value) _Generic((value), \
    float: TDFC_DOUBLE, double: TDFC_DOUBLE, long double: TDFC_LONG_DOUBLE, \
    void *: TDFC_BYTES, const void *: TDFC_BYTES, char *: TDFC_BYTES, const char *: TDFC_BYTES, \
    signed char *: TDFC_BYTES, const signed char *: TDFC_BYTES, \
    unsigned char *: TDFC_BYTES, const unsigned char *: TDFC_BYTES, \
    volatile char *: TDFC_BYTES, const volatile char *: TDFC_BYTES, \
    default: __builtin_classify_type(value) == 5 ? TDFC_POINTER : \
             __builtin_classify_type(value) > 5 ? TDFC_OTHER : \
             TDFC_INTEGER(sizeof(0 + __builtin_choose_expr(__builtin_classify_type(value) < 5, (value), 0))))
#define TDFC_FITS(value, wanted) (0 != ((wanted) & TDFC_SORT_OF(value)))
#endif
/* clang-format on */

#endif
#endif
