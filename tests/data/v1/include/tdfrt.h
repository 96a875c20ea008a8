/*
 * libtdfrt: a flight recorder whose file survives the crash of its process.
 *
 * Most programs call nothing here: generated modules register themselves, and TDF_TRACE in the
 * environment starts the recording. The first part of this header is for programs that want
 * control. The second is for generated code.
 */
#ifndef TDFRT_H
#define TDFRT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Negative means that the call changed nothing. Later releases may add values. */
typedef enum TdfrtStatus {
    TDFRT_OK = 0,
    TDFRT_UNMATCHED = 1,        /* done, but part of the selection matches no loaded tracepoint */
    TDFRT_ERROR_SYSTEM = -1,    /* errno says why */
    TDFRT_ERROR_SELECTION = -2, /* malformed, or too long */
    TDFRT_ERROR_SIZE = -3,      /* out of range, or no ring fits in the file */
    TDFRT_ERROR_RUNNING = -4,
    TDFRT_ERROR_STOPPED = -5
} TdfrtStatus;

const char *tdfrt_status_text(TdfrtStatus status);

/*
 * Any thread may call the next four at any time, but not from a signal handler.
 *
 * Starts recording. In `path`, %p is the process id. NULL and 0 give the defaults: tdf-%p.trace,
 * all tracepoints, 256 KiB for each thread's ring, and 32 MiB for the file.
 */
TdfrtStatus tdfrt_start(const char *path, const char *selection, size_t ring_size,
                        size_t file_size);
/* Replaces the selection. */
TdfrtStatus tdfrt_select(const char *selection);
/* Saves what the rings hold now as a trace of its own, while recording goes on. */
TdfrtStatus tdfrt_snapshot(const char *path);
TdfrtStatus tdfrt_stop(void);

/* A thread's name is read at its first record. This gives it another, of up to 15 bytes. */
void tdfrt_name_thread(const char *name);

/* The clock of the records, in ticks. Where events are compiled out, the name is a macro for 0. */
static inline uint64_t(tdfrt_now)(void);

/*
 * For generated code. The fast path is compiled into each module, so all that follows is binary
 * interface: it may gain members at the end of a struct, and must not otherwise change.
 */

enum {
    TDFRT_INTERFACE_VERSION = 1,

    TDFRT_BLOCK_SIZE = 4096,
    TDFRT_RECORD_HEADER_SIZE = 8,
    TDFRT_MAX_ARGUMENT_BYTES = 4000,
    TDFRT_SIZE_BITS = 12,   /* of a record's tag, below its id */
    TDFRT_COUNT_SHIFT = 16, /* a block's fill is its records << 16 | its bytes */
    TDFRT_EPOCH_SHIFT = 27, /* each thread leaves the fast path once in so many bits of ticks */

    TDFRT_MAX_STRING = 1024,
    TDFRT_STRING_CUT = 0x8000,
    TDFRT_STRING_NULL = 0xFFFF,

    TDFRT_POINT_STARTS_ON = 1 << 0, /* until a selection says otherwise */
    TDFRT_POINT_AUXILIARY = 1 << 1  /* on whenever anything is recorded */
};

/* Aligned for atomic access on 32-bit machines too. */
typedef uint64_t TdfrtCounter __attribute__((aligned(8)));

typedef struct TdfrtPoint {
    const char *name;
    const char *groups; /* separated by commas */
    uint8_t level;
    uint8_t flags;
} TdfrtPoint;

typedef struct TdfrtModule {
    uint32_t interface_version;
    uint32_t count;
    uint64_t fingerprint;
    const char *name;
    const TdfrtPoint *points;
    unsigned char *active;
    TdfrtCounter *thresholds; /* in ticks; NULL unless the module has events */

    /* The library's. */
    struct TdfrtModule *next;
    uint32_t first_id;
    TdfrtCounter session; /* differs for each recording, above the bits of an epoch */
} TdfrtModule;

#define TDFRT_MODULE(name, fingerprint, count, points, active, thresholds)                         \
    {                                                                                              \
        TDFRT_INTERFACE_VERSION, count, fingerprint, name, points, active, thresholds, NULL, 0, 0  \
    }

void tdfrt_register(TdfrtModule *module);
void tdfrt_unregister(TdfrtModule *module);
/* Warns of the parts of TDF_TRACE that have matched nothing. */
void tdfrt_modules_loaded(void);
/* Records and prints a failed assertion, and aborts. */
__attribute__((noreturn)) void tdfrt_fail(const TdfrtModule *module, uint32_t number,
                                          const char *file, int line, const char *condition);

/* A thread's place in its ring. */
typedef struct TdfrtWriter {
    uint32_t *block; /* its first word is its fill */
    uint64_t stamp;  /* the session and epoch for which the block may be written */
    uintptr_t busy;  /* the stack frame of a record being written, or 0 */
} TdfrtWriter;

/* With this model, access is one instruction and is safe in a signal handler. */
extern __thread TdfrtWriter tdfrt_writer __attribute__((tls_model("initial-exec")));
extern bool tdfrt_counter_is_invariant;

uint64_t tdfrt_monotonic_ns(void);
/* The slow path. Returns a busy writer with room for the record, or NULL to drop it. */
TdfrtWriter *tdfrt_make_room(const TdfrtModule *module, size_t size, uint64_t ticks,
                             uintptr_t frame);

#pragma GCC visibility pop

#define TDFRT_INLINE static inline __attribute__((always_inline, unused))
#define TDFRT_LIKELY(condition) __builtin_expect(!!(condition), 1)

static inline __attribute__((always_inline)) uint64_t(tdfrt_now)(void)
{
    if (TDFRT_LIKELY(tdfrt_counter_is_invariant)) {
#if defined(__x86_64__) || defined(__i386__)
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
        uint64_t ticks;
        __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
#endif
    }
    return tdfrt_monotonic_ns();
}

typedef struct TdfrtRecord {
    TdfrtWriter *writer;
    uint32_t *block;
    unsigned char *cursor;
    uint32_t fill; /* of the block, with this record */
} TdfrtRecord;

/* Only the thread's own signal handlers look at `busy`, so only the compiler needs fencing. */
TDFRT_INLINE void tdfrt_set_busy(TdfrtWriter *writer, uintptr_t frame)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    writer->busy = frame;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

TDFRT_INLINE uint64_t tdfrt_stamp(const TdfrtModule *module, uint64_t ticks)
{
    return __atomic_load_n(&module->session, __ATOMIC_ACQUIRE) | ticks >> TDFRT_EPOCH_SHIFT;
}

TDFRT_INLINE bool tdfrt_has_room(uint32_t fill, size_t size)
{
    return (uint16_t)fill + size <= TDFRT_BLOCK_SIZE - TDFRT_RECORD_HEADER_SIZE;
}

TDFRT_INLINE void tdfrt_put(TdfrtRecord *record, const void *bytes, size_t size)
{
    memcpy(record->cursor, bytes, size);
    record->cursor += size;
}

TDFRT_INLINE void tdfrt_open(TdfrtRecord *record, TdfrtWriter *writer, uint32_t fill, uint32_t id,
                             size_t size, uint32_t low_ticks)
{
    uint32_t tag = id << TDFRT_SIZE_BITS | (uint32_t)size;
    record->writer = writer;
    record->block = writer->block;
    record->cursor = (unsigned char *)record->block + (uint16_t)fill;
    record->fill = fill + (1U << TDFRT_COUNT_SHIFT) + TDFRT_RECORD_HEADER_SIZE + (uint32_t)size;
    tdfrt_put(record, &tag, sizeof tag);
    tdfrt_put(record, &low_ticks, sizeof low_ticks);
}

/* Starts a record with `size` bytes of arguments. If it returns true, put them and commit. */
TDFRT_INLINE bool tdfrt_begin(TdfrtRecord *record, const TdfrtModule *module, uint32_t number,
                              size_t size, uint64_t ticks)
{
    TdfrtWriter *writer = &tdfrt_writer;
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    uint32_t fill = TDFRT_BLOCK_SIZE;
    if (TDFRT_LIKELY(!writer->busy)) {
        tdfrt_set_busy(writer, frame);
        if (TDFRT_LIKELY(writer->stamp == tdfrt_stamp(module, ticks)))
            fill = __atomic_load_n(writer->block, __ATOMIC_RELAXED);
        if (!TDFRT_LIKELY(tdfrt_has_room(fill, size)))
            tdfrt_set_busy(writer, 0);
    }
    if (!TDFRT_LIKELY(tdfrt_has_room(fill, size))) {
        writer = tdfrt_make_room(module, size, ticks, frame);
        if (!writer)
            return false;
        fill = __atomic_load_n(writer->block, __ATOMIC_RELAXED);
    }
    tdfrt_open(record, writer, fill, module->first_id + number, size, (uint32_t)ticks);
    return true;
}

/* One store makes the record part of the trace, so a kill leaves all of it or none. */
TDFRT_INLINE void tdfrt_commit(TdfrtRecord *record)
{
    __atomic_store_n(record->block, record->fill, __ATOMIC_RELEASE);
    tdfrt_set_busy(record->writer, 0);
}

typedef struct TdfrtString {
    const char *text;
    size_t length;
    uint16_t header; /* the length and TDFRT_STRING_CUT, or TDFRT_STRING_NULL */
} TdfrtString;

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer)
#define TDFRT_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TDFRT_SANITIZED
#endif

/*
 * strnlen, without the call for a short string. Like the C library, it reads whole aligned vectors,
 * which cannot cross into another page; a sanitizer would object to the bytes around the string.
 */
TDFRT_INLINE size_t tdfrt_length(const char *text, size_t bound)
{
    size_t known = 0; /* so many bytes are not NUL */
#if defined(__SSE2__) && !defined(TDFRT_SANITIZED)
    typedef char Vector __attribute__((vector_size(16), may_alias));
    const Vector zeros = {0};
    size_t skipped = (uintptr_t)text % sizeof(Vector);
    const Vector *vector = (const Vector *)(const void *)(text - skipped);
    __asm__("" : "+r"(vector)); /* the compiler must not reason about the string's extent */
    for (; known < bound && known < 48; known += sizeof(Vector) - skipped, skipped = 0) {
        unsigned nuls =
            (unsigned)__builtin_ia32_pmovmskb128((Vector)(*vector++ == zeros)) >> skipped;
        if (nuls) {
            known += (unsigned)__builtin_ctz(nuls);
            return known < bound ? known : bound;
        }
    }
#endif
    const char *nul = known < bound ? (const char *)memchr(text + known, 0, bound - known) : NULL;
    return nul ? (size_t)(nul - text) : bound;
}

/* Reads no further than `precision`, unless that is negative, and keeps at most `limit` bytes. */
TDFRT_INLINE TdfrtString tdfrt_string(const char *text, int precision, size_t limit)
{
    TdfrtString string = {"", 0, TDFRT_STRING_NULL};
    if (!TDFRT_LIKELY(text))
        return string;
    size_t bound = (size_t)precision <= limit ? (size_t)precision : limit + 1;
    string.text = text;
    string.length = tdfrt_length(text, bound);
    string.header = (uint16_t)string.length;
    if (!TDFRT_LIKELY(string.length <= limit)) {
        /* Cut between characters: UTF-8 has up to three continuation bytes. */
        string.length = limit;
        while (string.length + 3 > limit && string.length && (text[string.length] & 0xC0) == 0x80)
            string.length--;
        string.header = (uint16_t)(string.length | TDFRT_STRING_CUT);
    }
    return string;
}

TDFRT_INLINE size_t tdfrt_string_size(TdfrtString string)
{
    return sizeof string.header + string.length;
}

TDFRT_INLINE void tdfrt_put_string(TdfrtRecord *record, TdfrtString string)
{
    tdfrt_put(record, &string.header, sizeof string.header);
    unsigned char *to = record->cursor;
    size_t length = string.length;
    record->cursor += length;
    /* Two overlapping moves copy a typical string in less time than a call takes. */
    if (length - 16 <= 16) {
        memcpy(to, string.text, 16);
        memcpy(to + length - 16, string.text + length - 16, 16);
    } else if (length - 8 < 8) {
        memcpy(to, string.text, 8);
        memcpy(to + length - 8, string.text + length - 8, 8);
    } else {
        __asm__("" : "+r"(length)); /* or gcc, knowing a bound, picks a slow `rep movs` */
        memcpy(to, string.text, length);
    }
}

/* As a double and what it leaves out, which any machine can read. */
TDFRT_INLINE void tdfrt_put_long_double(TdfrtRecord *record, long double value)
{
    volatile double rounded = (double)value;
    double parts[2] = {rounded, 0};
    if (__builtin_isfinite(parts[0]))
        parts[1] = (double)(value - (long double)parts[0]);
    tdfrt_put(record, parts, sizeof parts);
}

#ifdef __cplusplus
}
#endif

#endif
