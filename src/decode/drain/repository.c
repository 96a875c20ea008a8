/*
 * What a write will take is known only roughly, since it is yet to be compressed. So the kernel
 * keeps the limit on size: during a write, RLIMIT_FSIZE is the room that the other segments leave.
 * A write that hits that limit, or the end of the disk, is tried again without the oldest segment.
 *
 * Segments start small and grow with the directory, so that there are several to give up even if
 * the disk turns out to be much smaller than the limit.
 */
#include "decode/drain/repository.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/archive/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    SEGMENTS_IN_LIMIT = 16,
    FIRST_SEGMENT_SIZE = 1 << 20,
    NAME_CAPACITY = 80,
    NS_PER_MICROSECOND = 1000
};

#define TIME_FORMAT "%Y%m%dT%H%M%S"

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void format_name(char name[NAME_CAPACITY], const Segment *segment)
{
    struct tm time;
    gmtime_r(&(time_t){(time_t)(segment->begun_ns / NS_PER_SECOND)}, &time);
    size_t length = strftime(name, NAME_CAPACITY, TIME_FORMAT, &time);
    snprintf(name + length, NAME_CAPACITY - length, ".%06dZ-%016" PRIx64 "-%" PRIu64 ARCHIVE_SUFFIX,
             (int)(segment->begun_ns % NS_PER_SECOND / NS_PER_MICROSECOND), segment->run,
             segment->number);
}

/* Takes only a name that format_name would give. */
static bool parse_name(const char *name, Segment *segment)
{
    struct tm time = {0};
    uint64_t microseconds;
    const char *cursor = strptime(name, TIME_FORMAT ".", &time);
    if (!cursor || !scan_number(&cursor, 999999, &microseconds) || !starts_with(cursor, "Z-"))
        return false;
    char *end;
    segment->run = strtoull(cursor + strlen("Z-"), &end, 16);
    cursor = end + (*end == '-');
    int64_t seconds = timegm(&time);
    if (!scan_number(&cursor, INT64_MAX, &segment->number) || seconds < 0 ||
        seconds >= LATEST_NS / NS_PER_SECOND)
        return false;
    segment->begun_ns = seconds * NS_PER_SECOND + (int64_t)microseconds * NS_PER_MICROSECOND;
    char proper[NAME_CAPACITY];
    format_name(proper, segment);
    return same_text(name, proper);
}

static Segment *append(Repository *repository, const Segment *model, const char *name)
{
    Segment *segment = must_reallocate(NULL, sizeof *segment + strlen(name) + 1);
    *segment = *model;
    memcpy(segment->name, name, strlen(name) + 1);
    *(repository->newest ? &repository->newest->newer : &repository->oldest) = segment;
    repository->size += segment->size;
    return repository->newest = segment;
}

static bool list_segments(Repository *repository)
{
    Arena arena = {0};
    StringList paths = {0};
    FileSearch search = {(const char *[]){ARCHIVE_SUFFIX, NULL}, .shallow = true, .tolerant = true};
    bool listed = find_files(&arena, repository->path, search, repository->reporter, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_name(paths.items[i]);
        Segment found = {0};
        struct stat about;
        if (parse_name(name, &found) && lstat(paths.items[i], &about) == 0 &&
            S_ISREG(about.st_mode)) {
            found.size = (uint64_t)about.st_size;
            append(repository, &found, name);
        }
    }
    arena_free(&arena);
    return listed;
}

static bool lock(const Repository *repository)
{
    if (flock(repository->directory, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return report_errno(repository->reporter, "lock", repository->path);
    report_problem(repository->reporter, "another tdfc is recording into %s", repository->path);
    return false;
}

bool repository_open(Repository *repository, const char *path, Retention retention,
                     const Reporter *reporter)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    *repository = (Repository){path, reporter, retention, .file_limit = limit.rlim_cur};
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return report_errno(reporter, "create", path);
    repository->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (repository->directory < 0)
        return report_errno(reporter, "record into", path);
    bool is_open = (access(path, W_OK) == 0 || report_errno(reporter, "record into", path)) &&
                   lock(repository) && list_segments(repository);
    if (!is_open)
        repository_close(repository);
    return is_open;
}

void repository_close(Repository *repository)
{
    for (Segment *segment; (segment = repository->oldest); free(segment))
        repository->oldest = segment->newer;
    close(repository->directory);
}

static void let_go(Segment *segment)
{
    if (!segment->holder)
        return;
    close(segment->descriptor);
    *segment->holder = NULL;
    segment->holder = NULL;
}

static void remove_segment(Repository *repository, Segment *segment)
{
    let_go(segment);
    if (unlinkat(repository->directory, segment->name, 0) != 0 && errno != ENOENT)
        report_errno(repository->reporter, "remove the segment", segment->name);
    Segment *older = NULL;
    for (Segment *each = repository->oldest; each != segment; each = each->newer)
        older = each;
    *(older ? &older->newer : &repository->oldest) = segment->newer;
    if (repository->newest == segment)
        repository->newest = older;
    repository->size -= segment->size;
    free(segment);
}

static bool is_older_than(const Segment *segment, uint64_t ns)
{
    return wall_ns() - segment->begun_ns > (int64_t)ns;
}

void repository_trim(Repository *repository)
{
    while (repository->oldest &&
           (repository->size > repository->retention.most_bytes ||
            is_older_than(repository->oldest, repository->retention.most_age_ns)))
        remove_segment(repository, repository->oldest);
}

uint64_t repository_segment_size(const Repository *repository)
{
    uint64_t share = repository->size / 4;
    uint64_t most =
        least(repository->retention.most_bytes / SEGMENTS_IN_LIMIT, repository->file_limit / 4);
    return least(share > FIRST_SEGMENT_SIZE ? share : FIRST_SEGMENT_SIZE, most);
}

/* Returns false if there is no other, or if less than `kept` bytes would be left. */
static bool remove_oldest_but(Repository *repository, const Segment *spared, uint64_t kept)
{
    Segment *oldest = repository->oldest;
    if (oldest && oldest == spared)
        oldest = oldest->newer;
    if (!oldest || repository->size - oldest->size < kept)
        return false;
    remove_segment(repository, oldest);
    return true;
}

/* Something else may be filling the disk, and that must not cost all the history. */
static bool relieve_disk(Repository *repository, const Segment *spared)
{
    if (errno != ENOSPC && errno != EDQUOT)
        return false;
    if (!repository->size_when_full)
        repository->size_when_full = repository->size;
    return remove_oldest_but(repository, spared, repository->size_when_full / 2);
}

bool segment_create(Repository *repository, uint64_t run, uint64_t number, Segment **holder)
{
    Segment model = {.holder = holder, .begun_ns = wall_ns(), .run = run, .number = number};
    char name[NAME_CAPACITY];
    format_name(name, &model);
    do
        model.descriptor = openat(repository->directory, name,
                                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (model.descriptor < 0 && relieve_disk(repository, NULL));
    if (model.descriptor >= 0)
        *holder = append(repository, &model, name);
    return model.descriptor >= 0;
}

static void limit_files_to(uint64_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = (rlim_t)size;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static uint64_t room_left(const Repository *repository)
{
    uint64_t most = repository->retention.most_bytes;
    return most - least(repository->size, most);
}

bool segment_write(Repository *repository, Segment *segment, uint64_t growth,
                   bool (*write)(void *context), void *context)
{
    while (growth > room_left(repository) && remove_oldest_but(repository, segment, 0))
        continue;
    for (;;) {
        uint64_t most = segment->size + room_left(repository);
        limit_files_to(least(most, repository->file_limit));
        int error = write(context) ? 0 : errno;
        limit_files_to(repository->file_limit);
        struct stat about;
        if (fstat(segment->descriptor, &about) == 0) {
            repository->size += (uint64_t)about.st_size - segment->size;
            segment->size = (uint64_t)about.st_size;
        }
        errno = error;
        bool is_at_limit = error == EFBIG && most < repository->file_limit;
        if (is_at_limit ? !remove_oldest_but(repository, segment, 0)
                        : !relieve_disk(repository, segment))
            return !error;
    }
}

bool segment_is_due(const Repository *repository, const Segment *segment)
{
    return segment->size >= repository_segment_size(repository) ||
           is_older_than(segment, repository->retention.most_age_ns / SEGMENTS_IN_LIMIT);
}

void segment_close(Repository *repository, Segment *segment)
{
    if (segment->size)
        let_go(segment);
    else
        remove_segment(repository, segment);
}
