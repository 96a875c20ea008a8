/* Holds an argument's type against its specifier, without evaluating the argument. */
#ifndef TDFC_CHECK
#if defined(TDF_NO_TYPE_CHECKS)
#define TDFC_CHECK(value, classes, message)
#elif !defined(__GNUC__) ||                                                                        \
    (defined(__cplusplus) ? __cplusplus < 201103L                                                  \
                          : !defined(__STDC_VERSION__) || __STDC_VERSION__ < 201112L)
#ifdef UT_CHECK_TYPES
#error "UT_CHECK_TYPES needs gcc or clang, and C11 or C++11"
#endif
#define TDFC_CHECK(value, classes, message)
#else

#define TDFC_INT32 1 /* and whatever is promoted to it */
#define TDFC_INT64 2
#define TDFC_DOUBLE 4
#define TDFC_LONG_DOUBLE 8
#define TDFC_POINTER 16
#define TDFC_BYTES 32 /* a pointer that may serve as a string */
#define TDFC_OTHER 64
#define TDFC_INTEGER(size) ((size) <= 4 ? TDFC_INT32 : (size) == 8 ? TDFC_INT64 : TDFC_OTHER)
#define TDFC_INTPTR TDFC_INTEGER(sizeof(void *))

/* clang-format off */
#ifdef __cplusplus
extern "C++" {
namespace tdfc {
template <int n> struct Class { char size[n]; };
template <class T> struct Of : Class<__is_class(T) || __is_union(T) ? TDFC_OTHER : TDFC_INTEGER(sizeof(T))> {};
template <> struct Of<float> : Class<TDFC_DOUBLE> {};
template <> struct Of<double> : Class<TDFC_DOUBLE> {};
template <> struct Of<long double> : Class<TDFC_LONG_DOUBLE> {};
template <> struct Of<decltype(nullptr)> : Class<TDFC_BYTES> {};
template <class T> struct To : Class<TDFC_POINTER> {};
template <class T> struct To<const T> : To<T> {};
template <class T> struct To<volatile T> : To<T> {};
template <class T> struct To<const volatile T> : To<T> {};
template <> struct To<void> : Class<TDFC_BYTES> {};
template <> struct To<char> : Class<TDFC_BYTES> {};
template <> struct To<signed char> : Class<TDFC_BYTES> {};
template <> struct To<unsigned char> : Class<TDFC_BYTES> {};
template <class T> struct Of<T *> : To<T> {};
template <class T> Of<T> of(T);
/* Added to an int, a narrow bit-field of a wide type is promoted as in a call. */
struct Unchanged {};
template <class T> T operator+(Unchanged, T);
template <bool wide> struct Addend { typedef Unchanged Type; };
template <> struct Addend<true> { typedef int Type; };
template <bool is_null, class T>
typename Addend<!is_null && !__is_enum(T) && sizeof(Of<T>) == TDFC_INT64>::Type addend(Of<T>);
/* NULL is an integer, which only its conversion to a pointer gives away. */
Class<2> null(Class<1> *);
Class<1> null(...);
}
}
#define TDFC_IS_NULL(value) (sizeof(::tdfc::null(value)) == 2)
#define TDFC_CLASS_OF(value) \
    sizeof(::tdfc::of(::tdfc::addend<TDFC_IS_NULL(value)>(::tdfc::of(value)) + (value)))
#define TDFC_CHECK(value, classes, message) \
    static_assert(0 != ((classes) & TDFC_CLASS_OF(value)) || \
                  (0 != ((classes) & TDFC_BYTES) && TDFC_IS_NULL(value) && \
                   sizeof(::tdfc::of(value)) == TDFC_INTPTR), message);
#else
/* The conditional promotes small integers and bit-fields, and turns arrays into pointers. */
#define TDFC_CLASS_OF(promoted) _Generic(promoted, \
    float: TDFC_DOUBLE, double: TDFC_DOUBLE, long double: TDFC_LONG_DOUBLE, \
    void *: TDFC_BYTES, const void *: TDFC_BYTES, char *: TDFC_BYTES, const char *: TDFC_BYTES, \
    signed char *: TDFC_BYTES, const signed char *: TDFC_BYTES, \
    unsigned char *: TDFC_BYTES, const unsigned char *: TDFC_BYTES, \
    volatile char *: TDFC_BYTES, const volatile char *: TDFC_BYTES, \
    default: __builtin_classify_type(promoted) == 5 ? TDFC_POINTER : TDFC_INTEGER(sizeof(promoted)))
#define TDFC_CHECK(value, classes, message) \
    _Static_assert(0 != ((classes) & TDFC_CLASS_OF((0 ? 0 : (value)))), message);
#endif
/* clang-format on */

#endif
#endif
