/* Creates trace files, without following a link and without destroying a crash's trace. */
#include "base/digits.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_CRASHES = 9, MIN_TABLE_SIZE = 16 << 10, MAX_TABLE_SIZE = 8 << 20, SUFFIX_ROOM = 32 };

/* A forked child may get here in a signal handler, so paths are built without printf. */
typedef struct Path {
    char text[PATH_MAX];
    size_t length;
} Path;

static void add_text(Path *path, const char *text, size_t length)
{
    for (size_t i = 0; i < length && path->length < sizeof path->text - 1; i++)
        path->text[path->length++] = text[i];
    path->text[path->length] = '\0';
}

static void add_number(Path *path, const char *prefix, uint64_t number)
{
    char digits[MAX_DIGITS];
    const char *first = decimal_digits(digits + MAX_DIGITS, number);
    add_text(path, prefix, strlen(prefix));
    add_text(path, first, (size_t)(digits + MAX_DIGITS - first));
}

static void shorten(Path *path, size_t length)
{
    path->text[path->length = length] = '\0';
}

static bool fail_with(int error)
{
    errno = error;
    return false;
}

/* With `own`, a pattern without %p gets the process id added. */
static bool expand(Path *path, const char *pattern, bool own)
{
    shorten(path, 0);
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            add_number(path, "", (uint64_t)getpid());
            own = false;
            pattern++;
        } else {
            pattern += pattern[0] == '%' && pattern[1] == '%';
            add_text(path, pattern, 1);
        }
    }
    if (own)
        add_number(path, ".pid", (uint64_t)getpid());
    return path->length + SUFFIX_ROOM < sizeof path->text || fail_with(ENAMETOOLONG);
}

typedef enum Occupant {
    OCCUPANT_EXPENDABLE, /* nothing, an empty file, or a trace that ended in good order */
    OCCUPANT_CRASH,
    OCCUPANT_RUNNING,
    OCCUPANT_FOREIGN, /* errno says more */
} Occupant;

static Occupant examine(const char *path)
{
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? OCCUPANT_EXPENDABLE : OCCUPANT_FOREIGN;
    struct stat about;
    uint32_t words[offsetof(TraceHeader, state) / sizeof(uint32_t) + 1] = {0};
    Occupant occupant = OCCUPANT_FOREIGN;
    if (fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_uid == geteuid()) {
        ssize_t got = read(file, words, sizeof words);
        uint32_t state = words[offsetof(TraceHeader, state) / sizeof *words];
        bool is_trace = memcmp(words, TRACE_MAGIC, TRACE_MAGIC_SIZE) == 0;
        if (got == 0 || (is_trace && state >= STATE_EXITED && state <= STATE_SNAPSHOT))
            occupant = OCCUPANT_EXPENDABLE;
        else if (is_trace)
            occupant = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK
                           ? OCCUPANT_RUNNING
                           : OCCUPANT_CRASH;
    }
    close(file);
    errno = EEXIST;
    return occupant;
}

/* Renames PATH to PATH.1, that to PATH.2, and so on as far as the first free name. */
static bool set_aside(Path *path)
{
    size_t length = path->length;
    unsigned last = 1;
    for (struct stat about; last < KEPT_CRASHES; last++) {
        add_number(path, ".", last);
        bool is_free = lstat(path->text, &about) != 0;
        shorten(path, length);
        if (is_free)
            break;
    }
    bool moved = true;
    Path older = *path;
    for (unsigned n = last; n > 0 && moved; n--) {
        add_number(&older, ".", n);
        if (n > 1)
            add_number(path, ".", n - 1);
        moved = rename(path->text, older.text) == 0 || errno == ENOENT;
        shorten(path, length);
        shorten(&older, length);
    }
    return moved;
}

/* Gives a finished file its name. If a running process has that, this one takes another. */
static bool publish(const char *temporary, Path *path, bool may_rename)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        /* Unlike rename, link cannot take the name from a process that started with this one. */
        if (link(temporary, path->text) == 0)
            return unlink(temporary) == 0;
        bool has_links = errno == EEXIST;
        Occupant occupant = examine(path->text);
        if (occupant == OCCUPANT_FOREIGN)
            return false;
        if (occupant == OCCUPANT_RUNNING) {
            if (!may_rename)
                break;
            add_number(path, ".pid", (uint64_t)getpid());
            may_rename = false;
        } else if (occupant == OCCUPANT_CRASH && !set_aside(path)) {
            return false;
        } else if (occupant == OCCUPANT_EXPENDABLE || !has_links) {
            return rename(temporary, path->text) == 0;
        }
    }
    return fail_with(EBUSY);
}

/* A file of mode 0600 beside `path`, whose blocks are reserved so that no store can fail. */
static int create_temporary(const Path *path, Path *temporary, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG; /* trying would raise SIGXFSZ */
        return -1;
    }
    *temporary = *path;
    add_text(temporary, ".new-XXXXXX", strlen(".new-XXXXXX"));
    int file = mkostemp(temporary->text, O_CLOEXEC);
    int error = file < 0 ? errno : EINTR;
    while (file >= 0 && error == EINTR)
        error = posix_fallocate(file, 0, (off_t)size);
    if (error && file >= 0) {
        close(file);
        unlink(temporary->text);
    }
    errno = error;
    return error ? -1 : file;
}

static void *map_file(int file, size_t size)
{
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    /* The mapping keeps the lock after the descriptor is closed, until the process ends. */
    flock(file, LOCK_EX | LOCK_NB);
    int error = errno;
    close(file);
    errno = error;
    return mapping == MAP_FAILED ? NULL : mapping;
}

static void discard(const Path *temporary, void *mapping, size_t size)
{
    int error = errno;
    unlink(temporary->text);
    if (mapping)
        munmap(mapping, size);
    errno = error;
}

static size_t ring_size(const Session *session)
{
    return (size_t)session->ring_blocks * TDFRT_BLOCK_SIZE;
}

static size_t rings_offset(const Session *session)
{
    return TDFRT_BLOCK_SIZE + (size_t)session->table_size;
}

static bool lay_out(Session *session, const Settings *settings, size_t table_needed)
{
    size_t spare = settings->file_size / 64;
    spare = spare < MIN_TABLE_SIZE   ? MIN_TABLE_SIZE
            : spare > MAX_TABLE_SIZE ? MAX_TABLE_SIZE
                                     : spare;
    size_t table_blocks = (table_needed + spare + TDFRT_BLOCK_SIZE - 1) / TDFRT_BLOCK_SIZE;
    session->table_size = (uint32_t)(table_blocks * TDFRT_BLOCK_SIZE);
    session->ring_blocks = settings->ring_blocks;
    if (settings->file_size < rings_offset(session) + ring_size(session))
        return fail_with(ERANGE);
    size_t count = (settings->file_size - rings_offset(session)) / ring_size(session);
    session->ring_count = count < MAX_RINGS ? (uint32_t)count : MAX_RINGS;
    session->file_size = rings_offset(session) + session->ring_count * ring_size(session);
    return true;
}

static void write_header(const Session *session, const Settings *settings, Anchor start)
{
    TraceHeader *header = session->header;
    memcpy(header->magic, TRACE_MAGIC, TRACE_MAGIC_SIZE);
    header->byte_order = TRACE_BYTE_ORDER_MARK;
    header->version = header->oldest_reader = TRACE_VERSION;
    header->pointer_size = sizeof(void *);
    header->block_size = TDFRT_BLOCK_SIZE;
    header->ring_blocks = session->ring_blocks;
    header->ring_count = session->ring_count;
    header->table_offset = TDFRT_BLOCK_SIZE;
    header->rings_offset = (uint32_t)rings_offset(session);
    header->process_id = (uint32_t)getpid();
    header->clock = tdfrt_counter_is_invariant ? CLOCK_IS_COUNTER : CLOCK_IS_MONOTONIC_NS;
    header->state = STATE_RECORDING;
    header->start = header->latest[0] = start;
    const char *program = program_invocation_short_name;
    memcpy(header->program, program, strnlen(program, sizeof header->program - 1));
    memcpy(header->selections[0], settings->selection, sizeof settings->selection);
}

static bool create_file(Session *session, const Settings *settings, bool is_child)
{
    Anchor start = tdfrt__read_anchor();
    Path path;
    Path temporary;
    if (!expand(&path, settings->path, is_child))
        return false;
    int file = create_temporary(&path, &temporary, session->file_size);
    if (file < 0)
        return false;
    session->header = map_file(file, session->file_size);
    if (session->header) {
        write_header(session, settings, start);
        if (publish(temporary.text, &path, true))
            return true;
    }
    discard(&temporary, session->header, session->file_size);
    return false;
}

Session *tdfrt__create_session(const Settings *settings, size_t table_needed, bool is_child)
{
    Session plan = {0};
    if (!lay_out(&plan, settings, table_needed))
        return NULL;
    size_t size = sizeof plan + plan.ring_count * sizeof(Ring);
    Session *session = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (session == MAP_FAILED)
        return NULL;
    *session = plan;
    if (!create_file(session, settings, is_child)) {
        munmap(session, size);
        return NULL;
    }
    for (uint32_t i = 0; i < session->ring_count; i++)
        session->rings[i].blocks =
            (uint8_t *)session->header + rings_offset(session) + i * ring_size(session);
    return session;
}

/* The source may be changing. The caller finds out afterwards, by a sequence number. */
__attribute__((no_sanitize("thread"))) static void copy_racing(void *to, const void *from,
                                                               size_t size)
{
    const volatile uint32_t *words = from;
    for (size_t i = 0; i < size / sizeof *words; i++)
        ((uint32_t *)to)[i] = words[i];
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

/* Goes from the newest block back, and stops where the writer has caught up. */
static void copy_ring(const Session *session, const Ring *ring, uint8_t *copy)
{
    const BlockHeader *newest = __atomic_load_n(&ring->current, __ATOMIC_ACQUIRE);
    uint64_t sequence = newest ? __atomic_load_n(&newest->sequence, __ATOMIC_ACQUIRE) : 0;
    for (uint32_t n = 0; n < session->ring_blocks && sequence; n++, sequence--) {
        size_t offset = (size_t)((sequence - 1) % session->ring_blocks) * TDFRT_BLOCK_SIZE;
        const BlockHeader *from = (const void *)(ring->blocks + offset);
        BlockHeader *to = (void *)(copy + offset);
        uint32_t fill = __atomic_load_n(&from->fill, __ATOMIC_ACQUIRE);
        copy_racing(to, from, TDFRT_BLOCK_SIZE);
        to->fill = fill;
        if (__atomic_load_n(&from->sequence, __ATOMIC_RELAXED) != sequence) {
            to->sequence = 0;
            return;
        }
    }
}

bool tdfrt__write_snapshot(const Session *session, const char *pattern)
{
    uint32_t rings = __atomic_load_n(&session->header->rings_used, __ATOMIC_ACQUIRE);
    size_t size = rings_offset(session) + rings * ring_size(session);
    Path path;
    Path temporary;
    int file = expand(&path, pattern, false) ? create_temporary(&path, &temporary, size) : -1;
    if (file < 0)
        return false;
    uint8_t *copy = map_file(file, size);
    if (!copy) {
        discard(&temporary, NULL, 0);
        return false;
    }
    for (uint32_t i = 0; i < rings; i++) {
        uint8_t *ring = copy + rings_offset(session) + i * ring_size(session);
        memset(ring, 0, ring_size(session)); /* take the page faults before the race begins */
        copy_ring(session, &session->rings[i], ring);
    }
    /* The table comes after the rings, so that it has every module that they name. */
    copy_racing(copy, session->header, rings_offset(session));
    TraceHeader *header = (TraceHeader *)(void *)copy;
    header->state = STATE_SNAPSHOT;
    header->rings_used = rings;
    munmap(copy, size);
    if (publish(temporary.text, &path, false))
        return true;
    discard(&temporary, NULL, 0);
    return false;
}
