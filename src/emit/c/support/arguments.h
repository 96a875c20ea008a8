/*
 * Converts arguments for a writer. In a call that has failed its check, tdfc_misfit is not 0, and
 * they convert to anything, so that the check's is the only error.
 */
#ifndef TDFC_AS

typedef struct TdfcText {
    const char *bytes;
    size_t bound; /* no more than these are read */
} TdfcText;

#define TDFC_UNBOUNDED (~(size_t)0)

static inline __attribute__((always_inline, unused)) TdfcText tdfc_text(const char *bytes,
                                                                        size_t bound)
{
    TdfcText text = {bytes, bound};
    return text;
}

/* clang-format off */
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
namespace tdfc {
struct Anything {
    template <class T> Anything(const T &);
    template <class T> operator T() const;
};
template <int misfit, class T> struct Cast { typedef Anything Type; };
template <class T> struct Cast<0, T> { typedef T Type; };
template <class T> struct Is { enum { object = __is_class(T) }; };
template <bool holds> struct TextIf {};
template <> struct TextIf<true> { typedef TdfcText Type; };
template <int misfit> struct Text { static TdfcText of(Anything, size_t, int); };
template <> struct Text<0> {
    /* std::string, std::string_view and their like. An empty one may have no data at all. */
    template <class T> static auto of(const T &view, size_t bound, int) ->
        typename TextIf<sizeof(view.size()) && sizeof(*view.data()) == 1>::Type
    {
        size_t size = (size_t)view.size();
        return {size ? (const char *)view.data() : "", bound < size ? bound : size};
    }
    template <class T> static typename TextIf<Is<T>::object>::Type of(const T &object, size_t bound, long)
    {
        return {(const char *)object, bound};
    }
    template <class T> static typename TextIf<!Is<T>::object>::Type of(T bytes, size_t bound, long)
    {
        return {(const char *)bytes, bound};
    }
};
}
}
#if TDFC_CHECKS_TYPES
#define TDFC_AS(type, value) (typename ::tdfc::Cast<tdfc_misfit, type>::Type)(value)
#define TDFC_TEXT(value, bound) ::tdfc::Text<tdfc_misfit>::of(value, TDFC_AS(size_t, bound), 0)
#else
#define TDFC_AS(type, value) (type)(value)
#define TDFC_TEXT(value, bound) ::tdfc::Text<0>::of(value, (size_t)(bound), 0)
#endif
#else
#if TDFC_CHECKS_TYPES
#define TDFC_AS(type, value) (type)__builtin_choose_expr(tdfc_misfit, 0, (value))
#else
#define TDFC_AS(type, value) (type)(value)
#endif
#define TDFC_TEXT(value, bound) tdfc_text(TDFC_AS(const char *, value), TDFC_AS(size_t, bound))
#endif
/* clang-format on */
#define TDFC_STRING(value) TDFC_TEXT(value, TDFC_UNBOUNDED)

#endif
