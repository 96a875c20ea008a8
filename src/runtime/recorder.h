/*
 * The recorder's state, and what its parts offer each other.
 *
 * One lock guards the settings, the list of modules, and the making of files. No record waits for
 * it. Outside a sandbox, signals are blocked while it is held.
 */
#ifndef RUNTIME_RECORDER_H
#define RUNTIME_RECORDER_H

#include "format/selection.h"
#include "runtime/path.h"
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

#define DEFAULT_PATH "tdf-%p.trace"

enum { MOST_STRING_LIMIT = MAX_ARGUMENT_BYTES - sizeof(uint16_t) };

typedef struct Settings {
    Path place; /* an absolute directory, or a pattern with any %p still in it */
    bool is_directory;
    bool is_in_memory; /* the place then only names snapshots */
    bool sandboxed;
    bool catches_signals;
    uint32_t keep;
    uint32_t ring_blocks; /* 0 if there is no ring size */
    uint32_t string_limit;
    size_t file_size;
    char selection[MAX_SELECTION_LENGTH + 1];
} Settings;

/* The kernel zeroes this in a child, however that was forked. */
typedef struct ForkSentinel {
    uint32_t key;       /* that fast paths compare */
    uint32_t first_key; /* on which the threads of a new child agree */
    uint32_t crashes_begun;
    uint32_t crashes_recorded;
    bool tried_own_file;
} ForkSentinel;

typedef struct Recorder {
    Pool *pool;             /* NULL while nothing is recorded */
    ForkSentinel *sentinel; /* NULL until the first recording */
    uint32_t keys_used;
    bool from_environment;
    bool shares_switches; /* tracepoints read those in the file */
    bool has_heirs;       /* it has forked since it took this generation of switches */
    uint32_t generation;
    uint32_t known_change; /* the sequence of the latest that `settings` has been brought up to */
    uint64_t ticks_per_second;
    TdfrtModule *modules;
    Settings settings;
    Path path; /* of the file */
    /* By term: it has matched, or has been warned of. The last is for thresholds on pairs. */
    uint8_t settled[MAX_SELECTION_LENGTH + 1];
} Recorder;

extern Recorder tdfrt__recorder;

/* recorder.c */
void tdfrt__lock(void);
bool tdfrt__try_lock(void);
void tdfrt__unlock(void);
/* In a new child, where the lock's holder may be no more. */
void tdfrt__reset_lock(void);
/* Writes "tdfrt: " and the strings, which end with NULL, as one line to stderr. */
void tdfrt__warn(const char *first, ...) __attribute__((sentinel));

/* environment.c */
/* Once: chooses the clock, and starts the recording that TDF_TRACE asks for. */
void tdfrt__initialise(void);

/* control.c */
const char *tdfrt__selection_problem(const char *selection);
TdfrtStatus tdfrt__start(const TdfrtOptions *options, bool from_environment);
/* Gives a forked child a file of its own, if it is due one and can have it. Needs the lock. */
void tdfrt__move_to_own_file(void);

/* lifetime.c */
/* Arranges to hear of forks, of exit and of being unloaded. Fails with errno set. */
bool tdfrt__watch_process(void);
/* A key that this process has not had. */
uint32_t tdfrt__new_key(void);
/* What tdfrt__current_pool does at a child's first call. */
void tdfrt__notice_fork(Pool *pool);

/* ending.c */
/* Once, for tdfrt__watch_process. */
void tdfrt__watch_exit(void);

/* NULL while nothing is recorded. */
static inline Pool *tdfrt__current_pool(void)
{
    Pool *pool = LOAD(&tdfrt__recorder.pool);
    if (pool && !LOAD(&tdfrt__recorder.sentinel->key))
        tdfrt__notice_fork(pool);
    return pool;
}

static inline bool is_due_own_file(const Pool *pool)
{
    return !pool->shared && LOAD(&pool->key) != pool->creator_key &&
           !LOAD(&tdfrt__recorder.sentinel->tried_own_file);
}

static inline const TdfrtPoint *module_point(const TdfrtModule *module, uint32_t number)
{
    size_t stride = module->interface_version == 1 ? sizeof(TdfrtPoint) : module->point_size;
    return (const void *)((const char *)module->points + number * stride);
}

static inline Subject module_subject(const TdfrtModule *module, uint32_t number)
{
    const TdfrtPoint *point = module_point(module, number);
    return (Subject){module->name, number, point->name, point->groups, point->level};
}

/* module_entries.c; these need the lock */
/* Gives the module ids if it has none, and an entry. Returns whether its records can be decoded. */
bool tdfrt__list_module(Pool *pool, TdfrtModule *module);
/* The switches in the file of a module that is listed, or NULL. It adds them if need be. */
SwitchesEntry *tdfrt__module_switches(const Pool *pool, const TdfrtModule *module,
                                      uint32_t generation);
/* Gives a listed module its PointsEntry, if it has none and there is room. */
void tdfrt__list_points(const Pool *pool, const TdfrtModule *module);
size_t tdfrt__points_size(const TdfrtModule *module);
/* The bytes that its other entries take in a table. */
size_t tdfrt__module_size(const TdfrtModule *module);

/* catalogs.c; a checksum of 0 stands for no catalog */
uint64_t tdfrt__module_checksum(const TdfrtModule *module);
uint64_t tdfrt__listed_checksum(const Pool *pool, uint32_t first_id);
size_t tdfrt__catalog_entry_size(const TdfrtModule *module);
/* Copies the module's catalog, if it has one and there is room. */
void tdfrt__store_catalog(Pool *pool, const TdfrtModule *module, uint32_t first_id);

/* modules.c; these need the lock */
/* The bytes that the loaded modules take in a table. */
typedef struct TableNeeds {
    size_t modules;
    size_t points; /* without which they are still recorded */
} TableNeeds;
TableNeeds tdfrt__table_needs(void);
/* Lists the modules in a new pool, before any thread can record there. */
void tdfrt__list_modules(Pool *pool);
/* Notes which terms of the selection match one of the module's tracepoints. */
void tdfrt__settle_terms(TdfrtModule *module);

typedef enum Unmatched { UNMATCHED_QUIET, UNMATCHED_WARNS, UNMATCHED_LEAVES_NOTICE } Unmatched;
/* Whether each term of the selection has matched a tracepoint. Tells of thresholds on pairs. */
bool tdfrt__all_terms_settled(Unmatched unmatched);

/* switches.c; all but the last two need the lock */
/* Brings the settings up to what others have selected. Returns whether they have. */
bool tdfrt__adopt_selection(void);
/* Does so, and sets the tracepoints of one module or, for NULL, of all. */
void tdfrt__update_switches(TdfrtModule *only);
/* Records and applies the selection that the program has put in the settings. */
void tdfrt__change_selection(Pool *pool);
/* Hands an heir's new pool what `tdfc control` did to the old one before it could see the new. */
void tdfrt__inherit_late_change(Pool *pool);
/* Before a fork, and after it in a child that is due a file of its own. */
void tdfrt__note_heir(void);
void tdfrt__become_heir(const Pool *pool);

/* writer.c */
/* tdfrt_reserve, which for a failure may take what is kept for that. */
uint32_t *tdfrt__reserve(size_t size, uint64_t ticks, Urgency urgency);
/* The calling thread's handle, or 0 if it has no seat in this pool and process. */
uint32_t tdfrt__own_thread(const Pool *pool);
/* The name that the calling thread has now. */
void tdfrt__read_own_name(const Pool *pool, char name[static THREAD_NAME_SIZE]);
/* These two arrange, and cancel, that a thread which ends leaves its seat. */
void tdfrt__watch_threads(void);
void tdfrt__unwatch_threads(void);

/* signals.c */
/* Handles the fatal signals that nobody else does, until they are released. */
void tdfrt__catch_signals(bool sandboxed);
void tdfrt__release_signals(void);
/* These two give the calling thread a stack for a handler, if it has none, and take it back. */
void tdfrt__give_spare_stack(void);
void tdfrt__take_spare_stack(void);

/* interface_1.c */
/*
 * The block of a record of interface 1 that the caller has interrupted, or NULL. It says so once.
 */
uint32_t *tdfrt__take_interrupted_old_record(void);

/* pool_file.c; these need the lock */
/* Makes, joins and names a file. Fails with errno set, to ERANGE if the size is too small. */
Pool *tdfrt__create_pool(const Settings *settings, const Pool *parent, Path *path);
/* Puts zeros in place of the file, and returns whether it could. Needs no lock. */
bool tdfrt__release_pool(Pool *pool);

/* snapshot.c; it needs the lock, and fails with errno set */
bool tdfrt__write_snapshot(const Pool *pool, Path *path);

#endif
