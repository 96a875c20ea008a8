/* Starts and ends recordings: by call, by environment, at fork and at exit. */
#include "base/text.h"
#include "format/selection.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEFAULT_PATH "tdf-%p.trace"

enum {
    DEFAULT_RING_SIZE = 256 << 10,
    DEFAULT_FILE_SIZE = 32 << 20,
    MIN_RING_SIZE = 2 * TDFRT_BLOCK_SIZE, /* so that recycling a block never empties the ring */
    CALIBRATION_NS = 100000,
};

const char *tdfrt_status_text(TdfrtStatus status)
{
    switch (status) {
    case TDFRT_OK:
        return "success";
    case TDFRT_UNMATCHED:
        return "part of the selection matches no loaded tracepoint";
    case TDFRT_ERROR_SYSTEM:
        return "a system call failed";
    case TDFRT_ERROR_SELECTION:
        return "the selection is malformed or too long";
    case TDFRT_ERROR_SIZE:
        return "a ring must be of 8 KiB to 1 GiB, and the file must have room for one";
    case TDFRT_ERROR_RUNNING:
        return "a recording is already running";
    case TDFRT_ERROR_STOPPED:
        return "no recording is running";
    }
    return "unknown status";
}

static const char *selection_problem(const char *selection)
{
    if (strlen(selection) > MAX_SELECTION_LENGTH)
        return "it is longer than the limit of 1535 bytes";
    return tdfrt__parse_selection(selection, NULL, NULL).message;
}

/* A child that has changed its directory must still put its file beside its parent's. */
static bool make_absolute(const char *path, char absolute[static PATH_MAX])
{
    char directory[PATH_MAX] = "";
    if (*path != '/' && !getcwd(directory, sizeof directory))
        return false;
    if (2 * strlen(directory) + strlen(path) + 2 > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (const char *c = directory; *c; c++) {
        *absolute++ = *c;
        if (*c == '%')
            *absolute++ = '%';
    }
    stpcpy(stpcpy(absolute, *directory ? "/" : ""), path);
    return true;
}

static TdfrtStatus fill_settings(Settings *settings, const char *path, size_t ring_size,
                                 size_t file_size)
{
    ring_size = ring_size ? ring_size : DEFAULT_RING_SIZE;
    if (ring_size < MIN_RING_SIZE || ring_size > MAX_RING_SIZE)
        return TDFRT_ERROR_SIZE;
    settings->ring_blocks = (uint32_t)(ring_size / TDFRT_BLOCK_SIZE);
    /* Whoever asks only for large rings still wants room for a few threads. */
    enum { FEW = 8 };
    size_t roomy = ring_size < SIZE_MAX / 2 / FEW ? FEW * (ring_size + ring_size / 32) : SIZE_MAX;
    settings->file_size = file_size                   ? file_size
                          : roomy > DEFAULT_FILE_SIZE ? roomy
                                                      : DEFAULT_FILE_SIZE;
    return make_absolute(path ? path : DEFAULT_PATH, settings->path) ? TDFRT_OK
                                                                     : TDFRT_ERROR_SYSTEM;
}

/* The first estimate of the rate. It serves thresholds, and records until the next anchor. */
static void calibrate(Session *session)
{
    const TraceHeader *header = session->header;
    while (tdfrt_monotonic_ns() - header->start.monotonic_ns < CALIBRATION_NS)
        continue;
    tdfrt__renew_anchor(session);
    const Anchor *latest = &header->latest[header->latest_index];
    tdfrt__recorder.ticks_per_ns = (double)(latest->ticks - header->start.ticks) /
                                   (double)(latest->monotonic_ns - header->start.monotonic_ns);
}

static bool open_session(Recorder *recorder)
{
    size_t table_needed = 0;
    for (const KnownModule *known = recorder->known; known; known = known->next)
        table_needed += known->entry->size;
    Session *session = tdfrt__create_session(&recorder->settings, table_needed, recorder->is_child);
    if (session)
        calibrate(session);
    __atomic_store_n(&recorder->session, session, __ATOMIC_RELEASE);
    recorder->recording = session != NULL;
    return recorder->recording;
}

static TdfrtStatus apply_selection(Recorder *recorder, const char *selection)
{
    memcpy(recorder->settings.selection, selection, strlen(selection) + 1);
    memset(recorder->settled, 0, sizeof recorder->settled);
    if (recorder->session) {
        TraceHeader *header = recorder->session->header;
        uint32_t spare = !header->selection_index;
        memcpy(header->selections[spare], selection, strlen(selection) + 1);
        __atomic_store_n(&header->selection_index, spare, __ATOMIC_RELEASE);
    }
    tdfrt__update_modules();
    return tdfrt__all_terms_settled(false) ? TDFRT_OK : TDFRT_UNMATCHED;
}

static TdfrtStatus start_locked(Recorder *recorder, const char *path, const char *selection,
                                size_t ring_size, size_t file_size)
{
    if (recorder->recording)
        return TDFRT_ERROR_RUNNING;
    TdfrtStatus status = fill_settings(&recorder->settings, path, ring_size, file_size);
    if (status != TDFRT_OK)
        return status;
    recorder->is_child = false;
    if (!open_session(recorder))
        return errno == ERANGE ? TDFRT_ERROR_SIZE : TDFRT_ERROR_SYSTEM;
    recorder->session_number++;
    return apply_selection(recorder, selection);
}

static TdfrtStatus start(const char *path, const char *selection, size_t ring_size,
                         size_t file_size, bool from_environment)
{
    if (selection_problem(selection))
        return TDFRT_ERROR_SELECTION;
    sigset_t saved;
    tdfrt__lock(&saved);
    TdfrtStatus status = start_locked(&tdfrt__recorder, path, selection, ring_size, file_size);
    if (status >= 0)
        tdfrt__recorder.from_environment = from_environment;
    tdfrt__unlock(&saved);
    return status;
}

TdfrtStatus tdfrt_start(const char *path, const char *selection, size_t ring_size, size_t file_size)
{
    tdfrt__initialise();
    return start(path, selection ? selection : "all", ring_size, file_size, false);
}

TdfrtStatus tdfrt_select(const char *selection)
{
    if (!selection || selection_problem(selection))
        return TDFRT_ERROR_SELECTION;
    sigset_t saved;
    tdfrt__lock(&saved);
    Recorder *recorder = &tdfrt__recorder;
    TdfrtStatus status =
        recorder->recording ? apply_selection(recorder, selection) : TDFRT_ERROR_STOPPED;
    memset(recorder->settled, 1, sizeof recorder->settled); /* the status has said it */
    tdfrt__unlock(&saved);
    return status;
}

TdfrtStatus tdfrt_snapshot(const char *path)
{
    sigset_t saved;
    tdfrt__lock(&saved);
    Recorder *recorder = &tdfrt__recorder;
    if (recorder->recording && !recorder->session)
        tdfrt__resume_in_child();
    Session *session = recorder->session;
    tdfrt__unlock(&saved);
    if (!session)
        return TDFRT_ERROR_STOPPED;
    tdfrt__renew_anchor(session);
    return tdfrt__write_snapshot(session, path) ? TDFRT_OK : TDFRT_ERROR_SYSTEM;
}

static void mark_end(Session *session, TraceState state)
{
    tdfrt__renew_anchor(session);
    __atomic_store_n(&session->header->state, state, __ATOMIC_RELEASE);
}

TdfrtStatus tdfrt_stop(void)
{
    sigset_t saved;
    tdfrt__lock(&saved);
    Recorder *recorder = &tdfrt__recorder;
    Session *session = recorder->session;
    TdfrtStatus status = recorder->recording ? TDFRT_OK : TDFRT_ERROR_STOPPED;
    recorder->recording = recorder->from_environment = false;
    __atomic_store_n(&recorder->session, NULL, __ATOMIC_RELEASE);
    tdfrt__update_modules();
    if (session) {
        mark_end(session, STATE_STOPPED);
        madvise(session->header, session->file_size, MADV_DONTNEED);
    }
    tdfrt__unlock(&saved);
    return status;
}

/* Recording goes on, for the destructors and threads that run after this. */
__attribute__((destructor(101))) static void at_exit(void)
{
    tdfrt_modules_loaded();
    sigset_t saved;
    tdfrt__lock(&saved);
    if (tdfrt__recorder.session)
        mark_end(tdfrt__recorder.session, STATE_EXITED);
    tdfrt__unlock(&saved);
}

/*
 * The child's file waits for its first record, since most children only exec. Another thread may
 * have held the lock; the lists change by single stores, so they are whole all the same.
 */
static void after_fork_in_child(void)
{
    Recorder *recorder = &tdfrt__recorder;
    int error = errno;
    __atomic_clear(&recorder->lock, __ATOMIC_RELAXED);
    sigset_t saved;
    tdfrt__lock(&saved);
    /* Private pages take the place of the parent's file, which also lets go of its lock. */
    Session *parents = recorder->session;
    if (parents)
        (void)!mmap(parents->header, parents->file_size, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    recorder->session = NULL;
    recorder->is_child = true;
    recorder->session_number++;
    memset(recorder->settled, 1, sizeof recorder->settled); /* warning of them is for the parent */
    for (TdfrtModule *module = recorder->modules; module; module = module->next)
        if (module->session)
            module->session = session_bits(recorder);
    tdfrt__unlock(&saved);
    errno = error;
}

static const char *failure_text(TdfrtStatus status)
{
    if (status != TDFRT_ERROR_SYSTEM)
        return tdfrt_status_text(status);
    if (errno == EEXIST)
        return "something that is not a trace of yours has that name";
    return errno == ELOOP ? "it is a symbolic link" : strerror(errno);
}

void tdfrt__resume_in_child(void)
{
    Recorder *recorder = &tdfrt__recorder;
    if (!open_session(recorder) && recorder->from_environment)
        tdfrt__warn("tracing is off in a child: cannot create a file beside ",
                    recorder->settings.path, ": ", failure_text(TDFRT_ERROR_SYSTEM), NULL);
    tdfrt__update_modules();
}

/* NULL if it is empty, and in a setuid or otherwise privileged program. */
static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* 0, for the default, if it is not set or not a size. */
static size_t size_setting(const char *name)
{
    static const char units[] = "kmg";
    const char *text = setting(name);
    if (!text)
        return 0;
    const char *cursor = text + strspn(text, " ");
    uint64_t size;
    bool valid = scan_number(&cursor, SIZE_MAX, &size);
    cursor += strspn(cursor, " ");
    const char *unit = *cursor ? strchr(units, to_lower(*cursor)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    cursor += unit != NULL;
    const char *end = cursor + strlen(cursor);
    if (valid && size && size <= SIZE_MAX >> shift &&
        (cursor == end || spells(cursor, end, "b") || spells(cursor, end, "ib")))
        return (size_t)(size << shift);
    tdfrt__warn("warning: ", name, "=", text, " is not a size such as 512K or 16M; ignoring it",
                NULL);
    return 0;
}

static void start_from_environment(const char *selection)
{
    const char *problem = selection_problem(selection);
    if (problem) {
        tdfrt__warn("warning: recording everything, because TDF_TRACE is malformed (", problem,
                    "): ", selection, NULL);
        selection = "all";
    }
    const char *path = setting("TDF_TRACE_FILE");
    size_t ring_size = size_setting("TDF_TRACE_RING");
    TdfrtStatus status = start(path, selection, ring_size, size_setting("TDF_TRACE_SIZE"), true);
    if (status < 0)
        tdfrt__warn("tracing is off: cannot create ", path ? path : DEFAULT_PATH, ": ",
                    failure_text(status), NULL);
}

static void initialise_once(void)
{
    const char *clock = setting("TDF_TRACE_CLOCK");
    bool monotonic = clock && spells(clock, clock + strlen(clock), "monotonic");
    if (clock && !monotonic)
        tdfrt__warn("warning: TDF_TRACE_CLOCK can only be monotonic; ignoring it", NULL);
    tdfrt__choose_clock(!monotonic);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    const char *selection = setting("TDF_TRACE");
    if (selection)
        start_from_environment(selection);
}

void tdfrt__initialise(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_once);
}
