#include "decode/control/mapped_pool.h"

#include "decode/read/trace.h"
#include "format/liveness.h"
#include "runtime/tdfrt.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    const Pool *pool;
    volatile sig_atomic_t has_faulted;
    struct sigaction before;
} guard;

/* The access that faulted is tried again, on zeros. */
static void replace_mapping(int number)
{
    if (guard.has_faulted || mmap(guard.pool->header, guard.pool->size, PROT_READ | PROT_WRITE,
                                  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
    guard.has_faulted = true;
}

static bool lies_before_blocks(const PoolHeader *header, RegionKind kind, uint32_t entry_size)
{
    Region region = header->regions[kind];
    uint64_t end = header->regions[REGION_BLOCKS].offset;
    return region.entry_size == entry_size && region.offset % sizeof(uint64_t) == 0 &&
           region.offset >= sizeof *header && region.offset <= end &&
           (uint64_t)region.count * entry_size <= end - region.offset;
}

static const char *refusal_of(const MappedPool *mapped)
{
    const PoolHeader *header = &mapped->header;
    const Region *regions = header->regions;
    if (memcmp(header->preamble.magic, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0 ||
        header->preamble.byte_order != TRACE_BYTE_ORDER_MARK)
        return "it is not a trace of this machine's libtdfrt";
    if (header->preamble.version > TRACE_VERSION)
        return "it needs a later release of tdfc";
    if (header->preamble.version < TRACE_VERSION)
        return "it is a trace of version 1; restart the program with a later libtdfrt";
    if (regions[REGION_HISTORY].count == 0)
        return "its libtdfrt is too old for that; restart the program with a later one";
    bool is_sound = regions[REGION_BLOCKS].offset <= mapped->file_size &&
                    regions[REGION_BLOCKS].offset <= UINT32_MAX &&
                    lies_before_blocks(header, REGION_TABLE, 1) &&
                    regions[REGION_TABLE].count % sizeof(TableEntry) == 0 &&
                    lies_before_blocks(header, REGION_ANCHORS, sizeof(StoredAnchor)) &&
                    regions[REGION_ANCHORS].count == ANCHOR_COUNT &&
                    lies_before_blocks(header, REGION_PROCESSES, sizeof(ProcessSlot)) &&
                    regions[REGION_PROCESSES].count <= MAX_SLOTS &&
                    lies_before_blocks(header, REGION_HISTORY, 1) &&
                    regions[REGION_HISTORY].count >= LEAST_HISTORY &&
                    regions[REGION_HISTORY].count <= MOST_HISTORY;
    return is_sound ? NULL : "its header is damaged";
}

static void *region_of(const Pool *pool, RegionKind kind)
{
    return (char *)pool->header + pool->regions[kind].offset;
}

static Status map_file(MappedPool *mapped, TraceFile *file, bool to_write, const Reporter *reporter)
{
    struct stat about;
    if (fstat(file->descriptor, &about) != 0) {
        report_errno(reporter, "read", mapped->path);
        return STATUS_FAILURE;
    }
    mapped->inode = about.st_ino;
    mapped->file_size = (uint64_t)about.st_size;
    mapped->is_locked = tdfrt__is_locked(file->descriptor);
    read_at(file, 0, &mapped->header, sizeof mapped->header);
    const char *refusal = refusal_of(mapped);
    if (refusal) {
        report_problem(reporter, "cannot control %s: %s", mapped->path, refusal);
        return STATUS_BAD_INPUT;
    }
    Pool *pool = &mapped->pool;
    memcpy(pool->regions, mapped->header.regions, sizeof pool->regions);
    pool->size = (size_t)pool->regions[REGION_BLOCKS].offset;
    pool->header = mmap(NULL, pool->size, to_write ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                        file->descriptor, 0);
    if (pool->header == MAP_FAILED) {
        report_errno(reporter, "map", mapped->path);
        return STATUS_FAILURE;
    }
    pool->table = region_of(pool, REGION_TABLE);
    pool->anchors = region_of(pool, REGION_ANCHORS);
    pool->history = region_of(pool, REGION_HISTORY);
    return STATUS_OK;
}

Status map_pool(MappedPool *mapped, const char *path, bool to_write, const Reporter *reporter)
{
    *mapped = (MappedPool){.path = path};
    TraceFile file = {.descriptor =
                          open(path, (to_write ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC)};
    if (file.descriptor < 0) {
        report_errno(reporter, to_write ? "write" : "read", path);
        return STATUS_FAILURE;
    }
    Status status = map_file(mapped, &file, to_write, reporter);
    close(file.descriptor);
    if (status != STATUS_OK)
        return status;
    tdfrt_counter_is_invariant = mapped->header.clock == CLOCK_IS_COUNTER;
    guard.pool = &mapped->pool;
    guard.has_faulted = false;
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = replace_mapping}, &guard.before);
    return STATUS_OK;
}

bool unmap_pool(MappedPool *mapped, const Reporter *reporter)
{
    sigaction(SIGBUS, &guard.before, NULL);
    munmap(mapped->pool.header, mapped->pool.size);
    if (guard.has_faulted)
        report_problem(reporter, "cannot control %s: it was cut short meanwhile", mapped->path);
    return !guard.has_faulted;
}

ProcessSlot mapped_process(const MappedPool *mapped, uint32_t index)
{
    return ((const ProcessSlot *)region_of(&mapped->pool, REGION_PROCESSES))[index];
}
