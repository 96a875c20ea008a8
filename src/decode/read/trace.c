#include "decode/read/trace.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

size_t read_at(TraceFile *file, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && offset <= INT64_MAX - size) {
        ssize_t got =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && !file->error)
            file->error = errno;
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    memset((char *)bytes + done, 0, size - done);
    return done;
}

static bool open_seekable(TraceFile *file, const Reporter *reporter)
{
    file->descriptor = open(file->path, O_RDONLY);
    struct stat about;
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return report_errno(reporter, "read", file->path);
    file->size = (uint64_t)about.st_size;
    if (S_ISREG(about.st_mode) || S_ISCHR(about.st_mode))
        return true;
    int pipe = file->descriptor;
    file->descriptor = open_scratch_file(reporter);
    bool copied = file->descriptor >= 0 && (copy_stream(pipe, file->descriptor) ||
                                            report_errno(reporter, "read", file->path));
    close(pipe);
    file->size = (uint64_t)lseek(file->descriptor, 0, SEEK_CUR);
    return copied;
}

static bool is_new_file(TraceSet *set, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return true;
    const uint64_t identity[] = {about.st_dev, about.st_ino};
    set->identities.arena = set->arena;
    return map_mark(&set->identities, identity, sizeof identity);
}

/* All traces stay open, and a server that forks leaves one for each child. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static const char *open_by_magic(TraceSet *set, TraceFile *file)
{
    static const TraceFormat *const formats[] = {&omr_format, &native_format};
    char start[CATALOG_MAGIC_SIZE + 1] = "";
    if (read_at(file, 0, start, CATALOG_MAGIC_SIZE) == 0)
        return "it is empty";
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (starts_with(start, formats[i]->magic))
            return formats[i]->open(set, file);
    if (starts_with(start, "\xE4\xE3\xE3\xC8"))
        return "its text is in EBCDIC, which is not supported";
    if (starts_with(start, CATALOG_MAGIC) || ends_with_any_case(file->path, ".tdf") ||
        ends_with_any_case(file->path, ".dat"))
        return "it is not a trace; give definitions and catalogs with --catalog";
    return "it is not a trace of libtdfrt, OMR or OpenJ9";
}

static bool is_readable(const TraceSet *set, const TraceFile *file)
{
    errno = file->error;
    return !file->error || report_errno(set->reporter, "read", file->path);
}

bool trace_set_is_readable(const TraceSet *set)
{
    size_t i = 0;
    while (i < set->files.count && is_readable(set, set->files.items[i]))
        i++;
    return i == set->files.count;
}

Status trace_set_add(TraceSet *set, const char *path)
{
    if (!is_new_file(set, path))
        return STATUS_OK;
    if (set->files.count == 1)
        allow_many_files();
    TraceFile *file = ARENA_NEW(set->arena, TraceFile, 1);
    file->path = path;
    *ARRAY_ADD(set->arena, &set->files) = file;
    if (!open_seekable(file, set->reporter))
        return STATUS_FAILURE;
    const char *refusal = open_by_magic(set, file);
    if (!is_readable(set, file))
        return STATUS_FAILURE;
    if (refusal)
        report_problem(set->reporter, "cannot decode %s: %s", path, refusal);
    return refusal ? STATUS_BAD_INPUT : STATUS_OK;
}

void trace_set_finish(TraceSet *set)
{
    for (size_t i = 0; i < set->traces.count; i++) {
        Trace *trace = set->traces.items[i];
        if (trace->format->finish)
            trace->format->finish(set, trace);
        trace->ticks_per_second = 1e9 / trace->clock.ns_per_tick;
    }
}

int64_t trace_set_start_ns(const TraceSet *set)
{
    int64_t earliest = LATEST_NS;
    for (size_t i = 0; i < set->traces.count; i++) {
        const Trace *trace = set->traces.items[i];
        int64_t start = clock_time_ns(&trace->clock, trace->start_ticks);
        earliest = start < earliest ? start : earliest;
    }
    return earliest;
}

void trace_set_close(TraceSet *set)
{
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i]->descriptor >= 0)
            close(set->files.items[i]->descriptor);
    for (size_t i = 0; i < set->traces.count; i++)
        buffer_free(&set->traces.items[i]->window);
}

void trace_set_enrol(TraceSet *set, Trace *trace, const TraceFormat *format, const char *path)
{
    trace->format = format;
    trace->path = path;
    trace->program = path_name(path);
    trace->index = (uint32_t)set->traces.count;
    trace->nobody = (TraceThread){.name = "", .trace = trace, .index = set->thread_count++};
    *ARRAY_ADD(set->arena, &set->traces) = trace;
}

TraceThread *trace_add_thread(TraceSet *set, Trace *trace, uint64_t id, const char *name)
{
    TraceThread *thread = ARENA_NEW(set->arena, TraceThread, 1);
    *thread =
        (TraceThread){id, arena_copy(set->arena, name, strlen(name)), trace, set->thread_count++};
    *ARRAY_ADD(set->arena, &trace->threads) = thread;
    return thread;
}

void trace_add_fact(TraceSet *set, Trace *trace, const char *key, const char *label,
                    const char *value)
{
    *ARRAY_ADD(set->arena, &trace->facts) = (Fact){key, label, value, false};
}

void trace_add_number(TraceSet *set, Trace *trace, const char *key, const char *label,
                      uint64_t value)
{
    const char *text = arena_format(set->arena, "%" PRIu64, value);
    *ARRAY_ADD(set->arena, &trace->facts) = (Fact){key, label, text, true};
}

Record damage_notice(Arena *arena, const TraceThread *thread, TraceFile *file, uint64_t offset,
                     uint64_t size, const char *why)
{
    return make_notice(arena, RECORD_DAMAGE, thread, size,
                       "%s: %" PRIu64 " bytes at offset %" PRIu64 " are lost: %s", file->path, size,
                       offset, why);
}

void trace_add_damage(TraceSet *set, Trace *trace, TraceFile *file, uint64_t offset, uint64_t size,
                      const char *why)
{
    if (trace->notices.count < MAX_DIAGNOSTICS)
        *ARRAY_ADD(set->arena, &trace->notices) =
            damage_notice(set->arena, &trace->nobody, file, offset, size, why);
}
