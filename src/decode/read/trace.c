#include "decode/read/trace.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "decode/read/gzip.h"
#include "format/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"
#define LZ4_MAGIC "\x04\x22\x4D\x18"
#define XZ_MAGIC "\xFD\x37\x7A\x58\x5A"

enum { STAT_BLOCK_SIZE = 512 };

static bool open_seekable(TraceFile *file, const Reporter *reporter)
{
    file->descriptor = open(file->path, O_RDONLY);
    struct stat about;
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return report_errno(reporter, "read", file->path);
    file->size = (uint64_t)about.st_size;
    file->disk_size = (uint64_t)about.st_blocks * STAT_BLOCK_SIZE;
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

static const TraceFormat *format_starting(const char *start)
{
    static const TraceFormat *const formats[] = {&omr_format, &native_format, &archive_format};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (starts_with(start, formats[i]->magic))
            return formats[i];
    if (starts_as_archive((const uint8_t *)start))
        return &archive_format;
    return starts_as_core((const uint8_t *)start) ? &core_format : NULL;
}

/* Without zlib, any gzipped file may be one. */
static bool is_gzipped_trace(TraceFile *file)
{
    char start[START_SIZE + 1] = "";
    return is_gzipped(file) && (!peek_gzipped(file, start, START_SIZE) || format_starting(start));
}

static const char *open_by_magic(TraceSet *set, TraceFile *file)
{
    char start[START_SIZE + 1] = "";
    if (read_at(file, 0, start, START_SIZE) == 0)
        return "it is empty";
    const TraceFormat *format = format_starting(start);
    if (format)
        return format->open(set, file);
    if (is_gzipped(file))
        return "it is gzipped, but does not start with a trace; unpack a tar archive first";
    if (starts_with(start, "\xE4\xE3\xE3\xC8"))
        return "its text is in EBCDIC, which is not supported";
    if (starts_with(start, ZSTD_MAGIC) || starts_with(start, LZ4_MAGIC) ||
        starts_with(start, XZ_MAGIC))
        return "it is compressed with zstd, lz4 or xz, as systemd keeps cores; unpack it first";
    if (starts_with(start, core_format.magic))
        return "it is a program or a library, not a core; give such files with --catalog";
    if (starts_with(start, CATALOG_MAGIC) || ends_with_any_case(file->path, ".tdf") ||
        ends_with_any_case(file->path, ".dat"))
        return "it is not a trace; give definitions and catalogs with --catalog";
    return "it is not a trace of libtdfrt, OMR or OpenJ9, nor an ELF core";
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

static Status open_trace(TraceSet *set, TraceFile *file)
{
    if (!open_seekable(file, set->reporter))
        return STATUS_FAILURE;
    Status status =
        is_gzipped_trace(file) ? gunzip(file, gunzip_limit(file), set->reporter) : STATUS_OK;
    if (status == STATUS_FAILURE)
        return status;
    const char *refusal = open_by_magic(set, file);
    if (!is_readable(set, file))
        return STATUS_FAILURE;
    if (refusal)
        report_problem(set->reporter, "cannot decode %s: %s", file->path, refusal);
    return refusal ? STATUS_BAD_INPUT : status;
}

static Status add_file(TraceSet *set, const char *path)
{
    if (!is_new_file(set, path))
        return STATUS_OK;
    TraceFile *file = ARENA_NEW(set->arena, TraceFile, 1);
    file->path = path;
    *ARRAY_ADD(set->arena, &set->files) = file;
    Status status = open_trace(set, file);
    return file->descriptor < 0 || shelve_file(&set->shelf, file, set->reporter) ? status
                                                                                 : STATUS_FAILURE;
}

bool is_trace_file(const char *path)
{
    char start[START_SIZE + 1] = "";
    TraceFile file = {.descriptor = open(path, O_RDONLY | O_NONBLOCK)};
    if (file.descriptor < 0)
        return false;
    read_at(&file, 0, start, START_SIZE);
    bool is_trace = format_starting(start) || is_gzipped_trace(&file);
    close(file.descriptor);
    return is_trace;
}

/*
 * A snapshot repeats its run's records. A trace that may not be read is not passed over in silence.
 */
static bool belongs_to_directory(const char *path)
{
    if (ends_with_any_case(path, SNAPSHOT_SUFFIX) || strstr(path_name(path), TEMPORARY_MARK) ||
        ends_with_any_case(path, SNAPSHOT_SUFFIX GZIP_SUFFIX) || is_beside_its_original(path))
        return false;
    return is_trace_file(path) ||
           (strstr(path_name(path), ".tr") && access(path, R_OK) != 0 && errno != ENOENT);
}

/* The later ones repeat the records of the earlier, so a directory gives only one kind. */
typedef enum FileRank { RANK_TRACE, RANK_PACK, RANK_CORE, RANK_COUNT } FileRank;

static FileRank rank_of(const char *path)
{
    TraceFile file = {.descriptor = open(path, O_RDONLY | O_NONBLOCK)};
    if (file.descriptor < 0)
        return RANK_TRACE;
    uint8_t start[START_SIZE];
    read_at(&file, 0, start, sizeof start);
    if (is_gzipped(&file))
        peek_gzipped(&file, start, sizeof start);
    FileRank rank = starts_as_core(start)   ? RANK_CORE
                    : starts_as_pack(start) ? RANK_PACK
                                            : RANK_TRACE;
    close(file.descriptor);
    return rank;
}

static Status add_directory(TraceSet *set, const char *directory)
{
    StringList paths = {0};
    FileSearch search = {.suffixes = (const char *[]){"", NULL}, .shallow = true};
    if (!find_files(set->arena, directory, search, set->reporter, &paths))
        return STATUS_FAILURE;
    StringList ranked[RANK_COUNT] = {0};
    for (size_t i = 0; i < paths.count; i++) {
        if (!belongs_to_directory(paths.items[i]))
            continue;
        StringList *list = &ranked[rank_of(paths.items[i])];
        *ARRAY_ADD(set->arena, list) = paths.items[i];
    }
    const StringList *chosen = ranked;
    while (!chosen->count && chosen < &ranked[RANK_COUNT - 1])
        chosen++;
    if (chosen->count == 0) {
        report_problem(set->reporter, "there is no trace in the directory %s", directory);
        return STATUS_FAILURE;
    }
    const StringList *packs = &ranked[RANK_PACK];
    for (size_t i = 0; chosen < packs && i < packs->count; i++)
        report_problem(set->reporter, "note: %s is left out, since a pack repeats other traces",
                       packs->items[i]);
    Status status = STATUS_OK;
    for (size_t i = 0; i < chosen->count; i++)
        status = worse_status(status, add_file(set, chosen->items[i]));
    return status;
}

Status trace_set_add(TraceSet *set, const char *path)
{
    return is_directory(path) ? add_directory(set, path) : add_file(set, path);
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
    crew_free(set->crew);
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i]->descriptor >= 0)
            close(set->files.items[i]->descriptor);
    shelf_close(&set->shelf);
    arena_free(&set->locked_arena);
    close_archives(set);
}

void trace_set_enrol(TraceSet *set, Trace *trace, const TraceFormat *format, const char *path)
{
    if (!set->crew)
        set->crew = crew_new();
    if (!set->traces.count)
        pthread_mutex_init(&set->lock, NULL);
    trace->format = format;
    trace->path = path;
    trace->program = path_name(path);
    trace->index = (uint32_t)set->traces.count;
    trace->nobody = &trace_add_process(set, trace)->nobody;
    *ARRAY_ADD(set->arena, &set->traces) = trace;
}

static TraceThread next_thread(TraceSet *set, const Trace *trace, const TraceProcess *process)
{
    uint32_t index = set->thread_count++;
    return (TraceThread){
        .name = "", .trace = trace, .process = process, .index = index, .serial = index + 1ULL};
}

TraceProcess *trace_add_process(TraceSet *set, Trace *trace)
{
    TraceProcess *process = ARENA_NEW(set->arena, TraceProcess, 1);
    process->index = set->process_count++;
    process->nobody = next_thread(set, trace, process);
    return *ARRAY_ADD(set->arena, &trace->processes) = process;
}

void trace_enrol_thread(TraceSet *set, Trace *trace, TraceThread *thread)
{
    *thread = next_thread(set, trace, trace->processes.items[0]);
    *ARRAY_ADD(set->arena, &trace->threads) = thread;
}

TraceThread *trace_add_thread(TraceSet *set, Trace *trace, uint64_t id, const char *name)
{
    TraceThread *thread = ARENA_NEW(set->arena, TraceThread, 1);
    trace_enrol_thread(set, trace, thread);
    thread->id = id;
    thread->name = arena_copy(set->arena, name, strlen(name));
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

void divide_reading(TraceSet *set, size_t count, RangeVisitor *visit, void *context)
{
    if (count < FEWEST_DIVIDED)
        visit(context, 0, count);
    else
        crew_divide(set->crew, count, visit, context);
}

Record damage_notice(Arena *arena, const TraceThread *thread, TraceFile *file, uint64_t offset,
                     uint64_t size, const char *why)
{
    const char *why_gone = whole_of(file, &offset)->why_gone;
    return make_notice(arena, RECORD_DAMAGE, thread, size,
                       "%s: %" PRIu64 " bytes at offset %" PRIu64 " are lost: %s", file->path, size,
                       offset, why_gone ? why_gone : why);
}

void trace_add_damage(TraceSet *set, Trace *trace, TraceFile *file, uint64_t offset, uint64_t size,
                      const char *why)
{
    if (trace->notices.count < MAX_DIAGNOSTICS)
        *ARRAY_ADD(set->arena, &trace->notices) =
            damage_notice(set->arena, trace->nobody, file, offset, size, why);
}
