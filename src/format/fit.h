/*
 * The one rule of whether definitions can read what was recorded. `check --against`, the decoder
 * and libtdf each describe their modules to it. It needs only libc, and takes linear time.
 */
#ifndef FORMAT_FIT_H
#define FORMAT_FIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum FitUse {
    FIT_USE_UNKNOWN, /* a text catalog does not say */
    FIT_USE_LIVE,
    FIT_USE_OBSOLETE,
} FitUse;

/* What a tracepoint's wording is a digest of. Only digests of one sort can be compared. */
typedef enum FitWords {
    FIT_WORDS_UNKNOWN,
    FIT_WORDS_NONE, /* a line that only holds its number */
    FIT_WORDS_MESSAGE,
    FIT_WORDS_EVENT,
} FitWords;

typedef struct FitWording {
    FitWords sort;
    uint64_t digest; /* from tdf__fit_add_words */
} FitWording;

typedef struct FitField {
    const char *name;      /* NULL if the definitions gave none */
    uint32_t unit;         /* 0 for none */
    uint32_t meaning;      /* 0 for none */
    const char *type_name; /* of its constants, or NULL */
    bool is_struct;
    uint32_t member_count; /* at any depth */
    uint32_t constant_count;
} FitField;

typedef struct FitConstant {
    const char *name;
    int64_t value;
} FitConstant;

/* Definitions, however they are kept. The rule asks for each fact only where it needs it. */
typedef struct FitModule {
    const void *source; /* given to each function */
    uint32_t count;
    uint64_t (*fingerprint)(const void *source, uint32_t count);
    const char *(*name)(const void *source, uint32_t number);
    FitUse (*use)(const void *source, uint32_t number);
    /* Equal for two tracepoints of the module if they store the same. */
    uint64_t (*storage)(const void *source, uint32_t number);
    /* The rest is needed only to compare meanings. */
    FitWording (*wording)(const void *source, uint32_t number);
    uint32_t (*field_count)(const void *source, uint32_t number);
    FitField (*field)(const void *source, uint32_t number, uint32_t field);
    FitConstant (*constant)(const void *source, uint32_t number, uint32_t field, uint32_t index);
} FitModule;

/* What is known of the module that wrote a trace. */
typedef struct FitRecorded {
    uint32_t count;
    uint64_t fingerprint;
    const uint32_t *name_hashes;  /* NULL if the definitions give the names */
    const FitModule *definitions; /* NULL if no more is known than the three above */
} FitRecorded;

/* The recorded side of a release, which must outlive it. */
FitRecorded tdf__fit_release(const FitModule *release);

typedef enum FitChangeKind {
    FIT_FIELD_MOVED,
    FIT_CONSTANT_RENUMBERED,
    FIT_UNIT_CHANGED,
    FIT_MEANING_CHANGED,
    /* These two are suspicions, which leave the verdict alone. */
    FIT_NUMBER_REUSED,
    FIT_NUMBER_REVIVED,
} FitChangeKind;

/* A tracepoint, and as far as the change concerns them, a field of it and a constant of that. */
typedef struct FitPlace {
    uint32_t number;
    uint32_t field;
    uint32_t constant;
} FitPlace;

typedef struct FitChange {
    FitChangeKind kind;
    FitPlace recorded;
    FitPlace reader;
} FitChange;

typedef struct FitObserver {
    void (*notice)(const void *context, const FitChange *change);
    const void *context;
} FitObserver;

typedef enum FitVerdict {
    FIT_YES,
    FIT_TOO_FEW,
    FIT_OTHER_STORAGE,
    FIT_NAME_MOVED,
    FIT_OTHER_MEANING,
    FIT_NO_MEMORY,
} FitVerdict;

typedef struct FitResult {
    FitVerdict verdict;
    uint32_t renamed;    /* the recorded tracepoints that the reader names otherwise */
    uint32_t moved_from; /* these two are for FIT_NAME_MOVED */
    uint32_t moved_to;
} FitResult;

/* The observer may be NULL. It hears of changes of meaning, if numbers and storage fit. */
FitResult tdf__fit(const FitRecorded *recorded, const FitModule *reader,
                   const FitObserver *observer);

/*
 * The last step of the rule alone, for two tracepoints that store the same. It returns FIT_YES,
 * FIT_OTHER_MEANING or FIT_NO_MEMORY.
 */
FitVerdict tdf__fit_meaning(const FitModule *recorded, uint32_t recorded_number,
                            const FitModule *reader, uint32_t reader_number,
                            const FitObserver *observer);

/* Whether two names differ by no more than a slip of spelling. */
bool tdf__fit_is_respelt(const char *a, const char *b);

/* Digests start from 0. */
static inline uint64_t fit_digest(uint64_t digest, uint64_t value)
{
    digest = (digest + value + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return digest ^ digest >> 32;
}

/* Adds the letters and digits of a text to a digest. Case, blanks and punctuation do not count. */
uint64_t tdf__fit_add_words(uint64_t digest, const char *text, size_t length);

#endif
