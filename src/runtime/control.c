/* Starts, changes and stops recordings. */
#include "format/selection.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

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

const char *tdfrt__selection_problem(const char *selection)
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

bool tdfrt__open_session(Recorder *recorder)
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
    if (!tdfrt__open_session(recorder))
        return errno == ERANGE ? TDFRT_ERROR_SIZE : TDFRT_ERROR_SYSTEM;
    recorder->session_number++;
    return apply_selection(recorder, selection);
}

TdfrtStatus tdfrt__start(const char *path, const char *selection, size_t ring_size,
                         size_t file_size, bool from_environment)
{
    if (tdfrt__selection_problem(selection))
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
    return tdfrt__start(path, selection ? selection : "all", ring_size, file_size, false);
}

TdfrtStatus tdfrt_select(const char *selection)
{
    if (!selection || tdfrt__selection_problem(selection))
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

void tdfrt__mark_end(Session *session, TraceState state)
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
        tdfrt__mark_end(session, STATE_STOPPED);
        madvise(session->header, session->file_size, MADV_DONTNEED);
    }
    tdfrt__unlock(&saved);
    return status;
}
