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
    TDFRT_ERROR_SIZE = -3,      /* a size or a limit is out of range */
    TDFRT_ERROR_RUNNING = -4,
    TDFRT_ERROR_STOPPED = -5,
    TDFRT_ERROR_OPTIONS = -6 /* they contradict each other, or need a later release */
} TdfrtStatus;

/* A static text in English for any value. */
const char *tdfrt_status_text(TdfrtStatus status);

enum {
    TDFRT_SANDBOX = 1 << 0,         /* make no system call after the start; as TDF_TRACE_SANDBOX */
    TDFRT_NO_CRASH_HANDLER = 1 << 1 /* leave all signals alone; as TDF_TRACE_CRASH=off */
};

/* How to record. A member that is 0 or NULL has its default, so start from TDFRT_OPTIONS_INIT. */
typedef struct TdfrtOptions {
    size_t size;           /* of this struct, which grows at its end */
    const char *path;      /* in which %p is the process id, or :memory:; tdf-%p.trace */
    const char *directory; /* instead of a path: for a new name, and a file that children share */
    const char *selection; /* all */
    size_t file_size;      /* 32 MiB */
    size_t ring_size;      /* how much each thread keeps; as much as the file allows */
    size_t keep;           /* traces of the program that stay in the directory; 10 */
    size_t string_limit;   /* 1024 bytes, and at most 3998 */
    size_t flags;          /* TDFRT_SANDBOX, TDFRT_NO_CRASH_HANDLER */
} TdfrtOptions;

#define TDFRT_OPTIONS_INIT                                                                         \
    {                                                                                              \
        sizeof(TdfrtOptions), NULL, NULL, NULL, 0, 0, 0, 0, 0                                      \
    }

/*
 * The functions from here to tdfrt_stop take a lock. Any thread may call them at any time, but not
 * from a signal handler. They never print, and keep no pointer that they are given.
 */

/*
 * Starts recording. NULL gives all defaults; the environment plays no part. Returns:
 *   TDFRT_OK, TDFRT_UNMATCHED   it has started
 *   TDFRT_ERROR_RUNNING         a recording is running already, perhaps because of TDF_TRACE
 *   TDFRT_ERROR_SELECTION, TDFRT_ERROR_SIZE, TDFRT_ERROR_OPTIONS
 *   TDFRT_ERROR_SYSTEM          the file cannot be made; EEXIST means that something which is no
 *                               trace of this user's has its name
 */
TdfrtStatus tdfrt_start_with(const TdfrtOptions *options);
/* The same with those four options, of which any may be NULL or 0 for its default. */
TdfrtStatus tdfrt_start(const char *path, const char *selection, size_t ring_size,
                        size_t file_size);

/*
 * Replaces the selection and the thresholds, also for the processes that share the file by design:
 * those of a directory or a sandbox. The change is a record. Returns TDFRT_OK, TDFRT_UNMATCHED,
 * TDFRT_ERROR_SELECTION (also for NULL) or TDFRT_ERROR_STOPPED.
 */
TdfrtStatus tdfrt_select(const char *selection);

/*
 * Saves what the file holds now as a trace of its own, while recording goes on. In `path`, %p is
 * the process id; NULL is the recording's own path with .snapshot added. Returns TDFRT_OK,
 * TDFRT_ERROR_STOPPED, or TDFRT_ERROR_SYSTEM, with EBUSY if a running process has the name.
 */
TdfrtStatus tdfrt_snapshot(const char *path);

/*
 * Stops this process's recording and lets go of the file. Its address space stays reserved, since a
 * thread may be in mid-record. Returns TDFRT_OK, or TDFRT_ERROR_STOPPED if none was running.
 */
TdfrtStatus tdfrt_stop(void);

/* The next three take no lock, keep errno, and may be called from a signal handler. */

/*
 * Names the calling thread in this and later recordings; otherwise its name is read at its first
 * record. It copies up to 15 bytes of `name`, which must not be NULL. The system's name stays.
 */
void tdfrt_name_thread(const char *name);

/*
 * Does now what the calling thread's first record would: its system calls, its page fault and, in a
 * forked child, the making of a file. Without a recording it does nothing.
 */
void tdfrt_prepare_thread(void);

/*
 * Leaves the record of a crash, for a host that handles fatal signals itself. Pass what an
 * SA_SIGINFO handler gets: the signal, its siginfo_t and its ucontext_t. The last two may be NULL,
 * and the stack is then the caller's. The run then counts as failed. It returns, and needs 8 KiB
 * of stack. Without a recording, or for a signal below 1, it does nothing.
 */
void tdfrt_record_crash(int signal, const void *info, const void *context);

/*
 * The clock of the records, in ticks, whose length depends on the machine. It is safe in a signal
 * handler, and needs no recording. Where events are compiled out, the name is a macro for 0.
 */
static inline uint64_t(tdfrt_now)(void);

/* What a span's NAME_begin() gives and NAME takes. It may be copied, and kept anywhere. */
#ifndef TDFRT_HAS_SPAN /* a header whose tracing is compiled out has its own */
#define TDFRT_HAS_SPAN
typedef struct TdfrtSpan {
    uint64_t start; /* in ticks; 0 if it began while it was off, and is then not recorded */
} TdfrtSpan;
#endif

/*
 * For generated code. The fast path is compiled into each module, so all that follows is binary
 * interface: it may gain members at the end of a struct, and must not otherwise change.
 */

enum {
    TDFRT_INTERFACE_VERSION = 2,

    TDFRT_BLOCK_SIZE = 4096,
    TDFRT_RECORDS_END = TDFRT_BLOCK_SIZE - 8,
    TDFRT_RECORD_HEADER_SIZE = 8,
    TDFRT_MAX_ARGUMENT_BYTES = 4000,
    TDFRT_STACK_BYTES = 520, /* of those, for a record with a stack */
    TDFRT_SIZE_BITS = 12,    /* of a record's tag, below its id */
    TDFRT_COUNT_SHIFT = 16,  /* a block's fill is its records << 16 | its bytes */
    TDFRT_EPOCH_SHIFT = 27,  /* each thread leaves the fast path once in so many bits of ticks */

    TDFRT_MAX_STRING = 1024, /* by default */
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
    TdfrtCounter session; /* not 0 while the trace lists the module */

    /* A module of interface 1 ends here. */
    uint32_t size;       /* of this struct */
    uint32_t point_size; /* of each of `points` */
    /* What tracepoints read. The library points these into the file, or at the two arrays above. */
    const unsigned char **switches;
    const TdfrtCounter **switched_thresholds;
    size_t string_limit; /* the library's */
    const void *catalog; /* the module's own, for the trace to hold; or NULL */
    size_t catalog_size;
} TdfrtModule;

#define TDFRT_MODULE_2(name, fingerprint, count, points, active, thresholds, switches,             \
                       switched_thresholds, catalog, catalog_size)                                 \
    {                                                                                              \
        2, count, fingerprint, name, points, active, thresholds, NULL, 0, 0, sizeof(TdfrtModule),  \
            sizeof(TdfrtPoint), switches, switched_thresholds, TDFRT_MAX_STRING, catalog,          \
            catalog_size                                                                           \
    }

/* The next three take the lock and keep errno. They are for constructors and destructors. */

/*
 * Adds a module, once, and sets its switches. The first call starts what TDF_TRACE asks for. The
 * library keeps the pointer. A module that is too new, or finds no room, leaves a notice instead.
 */
void tdfrt_register(TdfrtModule *module);
/* Forgets a module before its memory goes. Its records stay. One that is not known is ignored. */
void tdfrt_unregister(TdfrtModule *module);
/* Warns on stderr, once, of the parts of TDF_TRACE that have matched nothing. */
void tdfrt_modules_loaded(void);

/* Prints a failed assertion, records it with its stack if a recording runs, and aborts. */
__attribute__((noreturn)) void tdfrt_fail(const TdfrtModule *module, uint32_t number,
                                          const char *file, int line, const char *condition);

/* A thread's place in the pool. Only the thread and its signal handlers touch it. */
typedef struct TdfrtCursor {
    uint32_t *block;     /* the open one, whose first word is its fill */
    uint32_t *held;      /* the one that a record is being written to, or NULL */
    uint64_t lease;      /* the epoch and key for which the open block may be written */
    const uint32_t *key; /* differs for each recording, and is 0 in a new child */
} TdfrtCursor;

/*
 * Access must be safe in a signal handler. On glibc only this model is, since the others allocate
 * at a thread's first access. musl refuses it to what dlopen loads, but allocates for all threads
 * then.
 */
#if defined(__GLIBC__)
#define TDFRT_TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TDFRT_TLS_MODEL
#endif

extern __thread TdfrtCursor tdfrt_cursor TDFRT_TLS_MODEL;
/* Whether the clock of the records is the cycle counter. */
extern bool tdfrt_counter_is_invariant;

/* CLOCK_MONOTONIC, which is the clock otherwise. */
uint64_t tdfrt_monotonic_ns(void);
/*
 * The slow path, for a record of `size` bytes of arguments. Returns a held block with room for it,
 * or NULL to drop it. It waits for no lock, keeps errno, and is safe in a signal handler.
 */
uint32_t *tdfrt_reserve(size_t size, uint64_t ticks);

/* Interface 1. Code that was compiled for it finds its stamp stale, and always asks for room. */

#define TDFRT_MODULE(name, fingerprint, count, points, active, thresholds)                         \
    {                                                                                              \
        1, count, fingerprint, name, points, active, thresholds, NULL, 0, 0, 0, 0, NULL, NULL, 0,  \
            NULL, 0                                                                                \
    }

typedef struct TdfrtWriter {
    uint32_t *block;
    uint64_t stamp;
    uintptr_t busy; /* not 0 until the record is committed */
} TdfrtWriter;

extern __thread TdfrtWriter tdfrt_writer TDFRT_TLS_MODEL;
/* As tdfrt_reserve, but returns a busy writer that has the block, or NULL. `frame` is ignored. */
TdfrtWriter *tdfrt_make_room(const TdfrtModule *module, size_t size, uint64_t ticks,
                             uintptr_t frame);

#pragma GCC visibility pop

#define TDFRT_INLINE static inline __attribute__((always_inline, unused))
#define TDFRT_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* ThreadSanitizer cannot see how blocks pass between threads, so it is kept out of the writers. */
#define TDFRT_WRITER __attribute__((no_sanitize("thread")))
#define TDFRT_SLOW_WRITER static TDFRT_WRITER __attribute__((noinline))

/* Only for when it is the clock. */
TDFRT_INLINE uint64_t tdfrt_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

static inline __attribute__((always_inline)) uint64_t(tdfrt_now)(void)
{
    return TDFRT_LIKELY(tdfrt_counter_is_invariant) ? tdfrt_counter() : tdfrt_monotonic_ns();
}

typedef struct TdfrtRecord {
    uint32_t *block;
    unsigned char *cursor;
    uint32_t fill; /* of the block, with this record */
} TdfrtRecord;

/* Only the thread's own signal handlers look at `held`, so only the compiler needs fencing. */
TDFRT_INLINE void tdfrt_hold(uint32_t *block)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&tdfrt_cursor.held, block, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

TDFRT_INLINE uint64_t tdfrt_lease(uint64_t ticks, uint32_t key)
{
    return (ticks | ((1U << TDFRT_EPOCH_SHIFT) - 1)) ^ key;
}

TDFRT_INLINE bool tdfrt_has_room(uint32_t fill, size_t size)
{
    const size_t room = TDFRT_RECORDS_END - TDFRT_RECORD_HEADER_SIZE;
    return size <= room && (uint16_t)fill <= room - size;
}

TDFRT_INLINE void tdfrt_put(TdfrtRecord *record, const void *bytes, size_t size)
{
    memcpy(record->cursor, bytes, size);
    record->cursor += size;
}

/* The fill is in the file, so it is read once, and bounded before it is used. */
TDFRT_INLINE bool tdfrt_open(TdfrtRecord *record, uint32_t *block, uint32_t id, size_t size,
                             uint64_t ticks)
{
    uint32_t fill = __atomic_load_n(block, __ATOMIC_RELAXED);
    if (!TDFRT_LIKELY(tdfrt_has_room(fill, size)))
        return false;
    uint32_t tag = (id << TDFRT_SIZE_BITS) + (uint32_t)size;
    uint32_t low_ticks = (uint32_t)ticks;
    record->block = block;
    record->cursor = (unsigned char *)block + (uint16_t)fill;
    record->fill = fill + (1U << TDFRT_COUNT_SHIFT) + TDFRT_RECORD_HEADER_SIZE + (uint32_t)size;
    tdfrt_put(record, &tag, sizeof tag);
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* or gcc joins the words in a vector register */
    tdfrt_put(record, &low_ticks, sizeof low_ticks);
    return true;
}

/*
 * The fast path, which calls nothing. It starts a record with `size` bytes of arguments if the open
 * block will do. A handler may open another before this one is held, so that is checked after.
 */
TDFRT_INLINE bool tdfrt_try_begin(TdfrtRecord *record, const TdfrtModule *module, uint32_t number,
                                  size_t size, uint64_t ticks)
{
    uint32_t *block = __atomic_load_n(&tdfrt_cursor.block, __ATOMIC_RELAXED);
    if (!TDFRT_LIKELY(!tdfrt_cursor.held))
        return false;
    tdfrt_hold(block);
    uint32_t key = __atomic_load_n(tdfrt_cursor.key, __ATOMIC_RELAXED);
    if (TDFRT_LIKELY(tdfrt_cursor.lease == tdfrt_lease(ticks, key))) {
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (TDFRT_LIKELY(tdfrt_cursor.block == block) &&
            TDFRT_LIKELY(tdfrt_open(record, block, module->first_id + number, size, ticks)))
            return true;
    }
    tdfrt_hold(NULL);
    return false;
}

/* Starts a record by either path. If it returns true, put the arguments and commit. */
TDFRT_INLINE bool tdfrt_begin(TdfrtRecord *record, const TdfrtModule *module, uint32_t number,
                              size_t size, uint64_t ticks)
{
    if (TDFRT_LIKELY(tdfrt_try_begin(record, module, number, size, ticks)))
        return true;
    uint32_t *block = tdfrt_reserve(size, ticks);
    return block && tdfrt_open(record, block, module->first_id + number, size, ticks);
}

/*
 * The same for a record with the call stack, from `return_address` outwards. That is the caller's
 * own, from __builtin_return_address(0). `size` must leave room for TDFRT_STACK_BYTES.
 */
__attribute__((visibility("default"))) bool
tdfrt_begin_with_stack(TdfrtRecord *record, const TdfrtModule *module, uint32_t number, size_t size,
                       uint64_t ticks, const void *return_address);

/* One store makes the record part of the trace, so a kill leaves all of it or none. */
TDFRT_INLINE void tdfrt_commit(TdfrtRecord *record)
{
    __atomic_store_n(record->block, record->fill, __ATOMIC_RELEASE);
    tdfrt_hold(NULL);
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

/* Reads no more than `bound` bytes, and keeps at most `limit`. */
TDFRT_INLINE TdfrtString tdfrt_bounded_string(const char *text, size_t bound, size_t limit)
{
    TdfrtString string = {"", 0, TDFRT_STRING_NULL};
    if (!TDFRT_LIKELY(text))
        return string;
    string.text = text;
    string.length = tdfrt_length(text, bound <= limit ? bound : limit + 1);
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

/* A negative precision is none. */
TDFRT_INLINE TdfrtString tdfrt_string(const char *text, int precision, size_t limit)
{
    return tdfrt_bounded_string(text, (size_t)precision, limit);
}

/* Keeps NULs too. A size that was negative, as that of a failed read, is 0. */
TDFRT_INLINE TdfrtString tdfrt_bytes(const char *bytes, size_t size, size_t limit)
{
    TdfrtString string = {"", 0, 0};
    if (size == 0 || size > (size_t)PTRDIFF_MAX)
        return string;
    if (!TDFRT_LIKELY(bytes)) {
        string.header = TDFRT_STRING_NULL;
        return string;
    }
    string.text = bytes;
    string.length = size <= limit ? size : limit;
    string.header = (uint16_t)(size <= limit ? size : limit | TDFRT_STRING_CUT);
    return string;
}

/* The limit on a string that has `room` bytes of its record. */
TDFRT_INLINE size_t tdfrt_string_limit(const TdfrtModule *module, size_t room)
{
    size_t limit = __atomic_load_n(&module->string_limit, __ATOMIC_RELAXED);
    return limit < room ? limit : room;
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
