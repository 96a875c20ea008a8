/*
 * The recorder's state, and what its parts offer each other.
 *
 * One lock guards all that is not on the path of a record. Signals are blocked while it is held,
 * and its holder calls neither malloc nor free, so a signal handler may wait for it.
 */
#ifndef RUNTIME_RECORDER_H
#define RUNTIME_RECORDER_H

#include "format/trace_v1.h"
#include "runtime/tdfrt.h"

#include <limits.h>
#include <signal.h>

#define DEFAULT_PATH "tdf-%p.trace"

typedef struct Settings {
    char path[PATH_MAX]; /* absolute, with any %p still in it */
    char selection[MAX_SELECTION_LENGTH + 1];
    uint32_t ring_blocks;
    size_t file_size;
} Settings;

typedef struct Ring {
    uint8_t *blocks;
    BlockHeader *current; /* NULL until the first record */
    uint32_t owner;       /* a thread id */
} Ring;

/* One trace file. It is never unmapped, since a thread may still be finishing a record in it. */
typedef struct Session {
    TraceHeader *header;
    size_t file_size;
    uint32_t table_size;
    uint32_t table_used;
    uint32_t ring_blocks;
    uint32_t ring_count;
    uint32_t rings_used;
    uint32_t next_reused;
    bool anchoring;
    Ring rings[];
} Session;

/* A module's entry for the table, which outlives the module so that a reload finds its ids. */
typedef struct KnownModule {
    struct KnownModule *next;
    const Session *listed_in;
    ModuleEntry *entry;
} KnownModule;

typedef struct Recorder {
    bool lock;
    bool recording;
    bool from_environment;
    bool is_child;
    bool warned_of_drops;
    Session *session; /* NULL while recording only in a forked child before its first record */
    TdfrtCounter session_number;
    uint64_t thread_count;
    double ticks_per_ns;
    Settings settings;
    TdfrtModule *modules;
    KnownModule *known;
    uint32_t ids_used;
    uint8_t settled[MAX_SELECTION_LENGTH]; /* by term: it has matched, or has been warned of */
} Recorder;

extern Recorder tdfrt__recorder;

/* What a recorded module holds as its session. */
static inline uint64_t session_bits(const Recorder *recorder)
{
    return recorder->session_number << (64 - TDFRT_EPOCH_SHIFT);
}

/* recorder.c */
void tdfrt__lock(sigset_t *saved);
void tdfrt__unlock(const sigset_t *saved);
/* Writes "tdfrt: " and the strings, which end with NULL, as one line to stderr. */
void tdfrt__warn(const char *first, ...) __attribute__((sentinel));

/* control.c */
const char *tdfrt__selection_problem(const char *selection);
TdfrtStatus tdfrt__start(const char *path, const char *selection, size_t ring_size,
                         size_t file_size, bool from_environment);
bool tdfrt__open_session(Recorder *recorder);
void tdfrt__mark_end(Session *session, TraceState state);

/* environment.c */
void tdfrt__initialise(void);
const char *tdfrt__failure_text(TdfrtStatus status);

/* process.c */
void tdfrt__after_fork_in_child(void);
/* Gives a forked child its file, or turns recording off. Needs the lock. */
void tdfrt__resume_in_child(void);

/* modules.c; these need the lock */
/* Lists the modules in the session's table, and sets their tracepoints as the settings say. */
void tdfrt__update_modules(void);
/* Whether each term of the selection has matched a tracepoint. May warn of each that has not. */
bool tdfrt__all_terms_settled(bool warn);

/* clock.c */
void tdfrt__choose_clock(bool counter_allowed);
Anchor tdfrt__read_anchor(void);
/* Renews the header's latest anchor, unless another thread is doing so. */
void tdfrt__renew_anchor(Session *session);

/* trace_file.c; these fail with errno set, to ERANGE if no ring fits */
Session *tdfrt__create_session(const Settings *settings, size_t table_needed, bool is_child);
bool tdfrt__write_snapshot(const Session *session, const char *pattern);

#endif
