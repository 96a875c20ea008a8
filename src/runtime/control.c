/* Starts, changes and stops recordings. */
#include "base/text.h"
#include "format/selection.h"
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

#include <errno.h>

enum {
    DEFAULT_FILE_SIZE = 32 << 20,
    DEFAULT_KEEP = 10,
    MIN_RING_SIZE = 2 * BLOCK_SIZE, /* so that recycling a block never empties the ring */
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
        return "a ring must be of 8 KiB to 1 GiB, the file of 28 KiB or more and no smaller than "
               "that, and a string of at most 3998 bytes";
    case TDFRT_ERROR_RUNNING:
        return "a recording is already running";
    case TDFRT_ERROR_STOPPED:
        return "no recording is running";
    case TDFRT_ERROR_OPTIONS:
        return "the options contradict each other, or need a later release";
    }
    return "unknown status";
}

const char *tdfrt__selection_problem(const char *selection)
{
    if (strlen(selection) > MAX_SELECTION_LENGTH)
        return "it is longer than the limit of 1535 bytes";
    return tdfrt__parse_selection(selection, NULL, NULL).message;
}

/* Whoever asks only for large rings still wants room for a few threads. */
static size_t default_file_size(size_t ring_size)
{
    enum { FEW = 8 };
    size_t roomy = ring_size < SIZE_MAX / 2 / FEW ? FEW * (ring_size + ring_size / 32) : SIZE_MAX;
    return roomy > DEFAULT_FILE_SIZE ? roomy : DEFAULT_FILE_SIZE;
}

static bool names_memory(const char *path)
{
    static const char blanks[] = " \t\r";
    path += strspn(path, blanks);
    const char *end = path + strcspn(path, blanks);
    return spells(path, end, ":memory:") && !end[strspn(end, blanks)];
}

static TdfrtStatus fill_settings(Settings *settings, const TdfrtOptions *options)
{
    size_t ring = options->ring_size;
    settings->file_size = options->file_size ? options->file_size : default_file_size(ring);
    if ((ring && ring < MIN_RING_SIZE) || ring > MAX_RING_SIZE || ring > settings->file_size ||
        options->string_limit > MOST_STRING_LIMIT || options->keep > INT32_MAX)
        return TDFRT_ERROR_SIZE;
    settings->ring_blocks = (uint32_t)(ring / BLOCK_SIZE);
    settings->keep = options->keep ? (uint32_t)options->keep : DEFAULT_KEEP;
    settings->string_limit =
        options->string_limit ? (uint32_t)options->string_limit : DEFAULT_STRING_LIMIT;
    settings->is_directory = options->directory != NULL;
    STORE(&settings->sandboxed, (options->flags & TDFRT_SANDBOX) != 0);
    settings->catches_signals = !(options->flags & TDFRT_NO_CRASH_HANDLER);
    settings->is_in_memory = !options->directory && options->path && names_memory(options->path);
    if (settings->is_in_memory) {
        cut_path(&settings->place, 0);
        tdfrt__add_text(&settings->place, DEFAULT_PATH);
        return TDFRT_OK;
    }
    const char *place = options->directory ? options->directory
                        : options->path    ? options->path
                                           : DEFAULT_PATH;
    /* A child that has changed its directory must still put its file beside its parent's. */
    return tdfrt__make_absolute(&settings->place, place, !settings->is_directory)
               ? TDFRT_OK
               : TDFRT_ERROR_SYSTEM;
}

/* Threads leave the old pool at their next record, when they find that the key has changed. */
static void switch_to(Pool *pool, ProcessEnding ending)
{
    Recorder *recorder = &tdfrt__recorder;
    Pool *old = recorder->pool;
    tdfrt__list_modules(pool);
    STORE(&recorder->sentinel->key, pool ? pool->key : tdfrt__new_key());
    STORE(&recorder->pool, pool);
    recorder->shares_switches = pool != NULL;
    recorder->known_change = recorder->generation = 0;
    STORE(&recorder->has_heirs, false);
    tdfrt__update_switches(NULL);
    if (old) {
        tdfrt__mark_end(old, ending, 0);
        tdfrt__release_pool(old);
    }
}

/* `parent` is the pool that a child leaves, or NULL. */
static bool open_pool(const Pool *parent)
{
    static Path path;
    Pool *pool = tdfrt__create_pool(&tdfrt__recorder.settings, parent, &path);
    if (!pool)
        return false;
    tdfrt__recorder.path = path;
    tdfrt__recorder.ticks_per_second = pool->header->ticks_per_second;
    tdfrt__add_anchor(pool);
    tdfrt__inherit_late_change(pool);
    switch_to(pool, PROCESS_MOVED);
    return true;
}

void tdfrt__move_to_own_file(void)
{
    Pool *pool = tdfrt__current_pool();
    if (!pool || !is_due_own_file(pool))
        return;
    STORE(&tdfrt__recorder.sentinel->tried_own_file, true);
    tdfrt__adopt_selection();
    if (open_pool(pool))
        return;
    int error = errno;
    tdfrt__join(pool, tdfrt__keep_time(pool), ORDINARY);
    tdfrt__add_notice(pool, error, "a child records here, since it cannot create a file of its own",
                      NULL);
}

static void set_selection(Recorder *recorder, const char *selection)
{
    memcpy(recorder->settings.selection, selection, strlen(selection) + 1);
    memset(recorder->settled, 0, sizeof recorder->settled);
}

static TdfrtStatus start_locked(Recorder *recorder, const TdfrtOptions *options)
{
    TdfrtStatus status = fill_settings(&recorder->settings, options);
    if (status != TDFRT_OK)
        return status;
    set_selection(recorder, options->selection);
    tdfrt__prepare_stacks();
    if (!tdfrt__watch_process() || !open_pool(NULL))
        return errno == ERANGE ? TDFRT_ERROR_SIZE : TDFRT_ERROR_SYSTEM;
    if (recorder->settings.catches_signals)
        tdfrt__catch_signals(recorder->settings.sandboxed);
    return tdfrt__all_terms_settled(UNMATCHED_QUIET) ? TDFRT_OK : TDFRT_UNMATCHED;
}

TdfrtStatus tdfrt__start(const TdfrtOptions *options, bool from_environment)
{
    if (tdfrt__selection_problem(options->selection))
        return TDFRT_ERROR_SELECTION;
    tdfrt__lock();
    Recorder *recorder = &tdfrt__recorder;
    TdfrtStatus status = recorder->pool ? TDFRT_ERROR_RUNNING : start_locked(recorder, options);
    if (status >= 0)
        recorder->from_environment = from_environment;
    tdfrt__unlock();
    if (status >= 0)
        tdfrt__list_objects();
    return status;
}

/* A caller's struct may be shorter than ours, or longer if it leaves what we lack at zero. */
static bool read_options(const TdfrtOptions *given, TdfrtOptions *options)
{
    memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const char *)given)[i])
            return false;
    return given->size >= sizeof given->size && !(options->path && options->directory) &&
           !(options->flags & ~(size_t)(TDFRT_SANDBOX | TDFRT_NO_CRASH_HANDLER));
}

TdfrtStatus tdfrt_start_with(const TdfrtOptions *options)
{
    TdfrtOptions known = TDFRT_OPTIONS_INIT;
    if (options && !read_options(options, &known))
        return TDFRT_ERROR_OPTIONS;
    known.selection = known.selection ? known.selection : "all";
    tdfrt__initialise();
    return tdfrt__start(&known, false);
}

TdfrtStatus tdfrt_start(const char *path, const char *selection, size_t ring_size, size_t file_size)
{
    return tdfrt_start_with(&(TdfrtOptions){.size = sizeof(TdfrtOptions),
                                            .path = path,
                                            .selection = selection,
                                            .ring_size = ring_size,
                                            .file_size = file_size});
}

static TdfrtStatus select_locked(Recorder *recorder, Pool *pool, const char *selection)
{
    set_selection(recorder, selection);
    tdfrt__change_selection(pool);
    bool matched = tdfrt__all_terms_settled(UNMATCHED_QUIET);
    memset(recorder->settled, 1, sizeof recorder->settled); /* the status has said it */
    return matched ? TDFRT_OK : TDFRT_UNMATCHED;
}

TdfrtStatus tdfrt_select(const char *selection)
{
    if (!selection || tdfrt__selection_problem(selection))
        return TDFRT_ERROR_SELECTION;
    tdfrt__lock();
    Pool *pool = tdfrt__current_pool();
    TdfrtStatus status =
        pool ? select_locked(&tdfrt__recorder, pool, selection) : TDFRT_ERROR_STOPPED;
    tdfrt__unlock();
    return status;
}

static bool snapshot_locked(Pool *pool, const char *pattern)
{
    static Path path;
    if (pattern) {
        tdfrt__expand_pattern(&path, pattern, false);
    } else {
        path = tdfrt__recorder.path;
        tdfrt__add_text(&path, SNAPSHOT_SUFFIX);
    }
    tdfrt__add_anchor(pool);
    return tdfrt__write_snapshot(pool, &path);
}

TdfrtStatus tdfrt_snapshot(const char *path)
{
    tdfrt__lock();
    tdfrt__move_to_own_file();
    Pool *pool = tdfrt__current_pool();
    TdfrtStatus status = TDFRT_ERROR_STOPPED;
    if (pool)
        status = snapshot_locked(pool, path) ? TDFRT_OK : TDFRT_ERROR_SYSTEM;
    tdfrt__unlock();
    return status;
}

TdfrtStatus tdfrt_stop(void)
{
    tdfrt__lock();
    bool running = tdfrt__current_pool() != NULL;
    tdfrt__recorder.from_environment = false;
    if (running)
        switch_to(NULL, PROCESS_STOPPED);
    if (running && tdfrt__recorder.settings.catches_signals)
        tdfrt__release_signals();
    tdfrt__unlock();
    return running ? TDFRT_OK : TDFRT_ERROR_STOPPED;
}
