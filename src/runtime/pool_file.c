/*
 * Makes the file of a pool: lays it out, reserves its space, and maps it.
 *
 * No store may find the file system full, since that raises SIGBUS. A disk reserves all the space
 * at once, cheaply. tmpfs would have to zero it all, so there blocks get theirs as they are first
 * used. The descriptor is closed at once, so the host may close and reuse any that it likes.
 *
 * A pool in memory is shared and anonymous, which a core includes by default.
 */
#include "format/liveness.h"
#include "runtime/names.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MIN_BLOCKS = 3,
    MIN_PROCESSES = 4,
    MANY_PROCESSES = 1024,
    MAX_CRASHES = 16,
    MAX_SPARE_TABLE = 8 << 20,
    CACHE_LINE = 64,
    CALIBRATION_NS = 100000,
    TYPE_TMPFS = 0x01021994, /* as statfs(2) lists them */
    TYPE_OVERLAYFS = 0x794C7630,
};

/* ThreadSanitizer's, if the host has it. It cannot see how blocks pass from thread to thread. */
__attribute__((weak, visibility("default"))) void
AnnotateBenignRaceSized(const char *file, int line, const volatile void *address, size_t size,
                        const char *description);

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static bool lay_out(Pool *pool, size_t file_size, size_t table_needed)
{
    uint32_t blocks = (uint32_t)clamp(file_size / BLOCK_SIZE, 1, MAX_POOL_BLOCKS);
    uint64_t spare = clamp(file_size / 64, clamp(file_size / 8, 0, 20 << 10), MAX_SPARE_TABLE);
    Region *regions = pool->regions;
    uint64_t history = round_up(clamp(spare / 8, LEAST_HISTORY, MOST_HISTORY), CACHE_LINE);
    spare -= history < spare ? history : spare;
    pool->table_kept = (uint32_t)(spare / 4);
    regions[REGION_TABLE] = (Region){0, (uint32_t)round_up(table_needed + spare, CACHE_LINE), 1};
    regions[REGION_HISTORY] = (Region){0, (uint32_t)history, 1};
    regions[REGION_ANCHORS] = (Region){0, ANCHOR_COUNT, sizeof(StoredAnchor)};
    uint64_t processes =
        clamp(blocks / 8, clamp(blocks / 4, MIN_PROCESSES, MANY_PROCESSES), MAX_SLOTS);
    regions[REGION_PROCESSES] = (Region){0, (uint32_t)processes, sizeof(ProcessSlot)};
    regions[REGION_CRASHES] =
        (Region){0, (uint32_t)clamp(blocks / 512, 2, MAX_CRASHES), sizeof(CrashSlot)};
    regions[REGION_THREADS] =
        (Region){0, (uint32_t)clamp(blocks - blocks / 4, 2, MAX_SLOTS), sizeof(ThreadSlot)};
    regions[REGION_CLAIMS] = (Region){0, blocks, sizeof(Atomic64)};
    uint64_t end = sizeof(PoolHeader);
    static const RegionKind order[] = {REGION_TABLE,   REGION_ANCHORS, REGION_PROCESSES,
                                       REGION_CRASHES, REGION_HISTORY, REGION_THREADS,
                                       REGION_CLAIMS};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        Region *region = &regions[order[i]];
        region->offset = round_up(end, CACHE_LINE);
        end = region->offset + (uint64_t)region->count * region->entry_size;
    }
    end = round_up(end, BLOCK_SIZE);
    if (end + (uint64_t)MIN_BLOCKS * BLOCK_SIZE > file_size) {
        errno = ERANGE;
        return false;
    }
    blocks = regions[REGION_CLAIMS].count =
        (uint32_t)clamp((file_size - end) / BLOCK_SIZE, 0, blocks);
    regions[REGION_BLOCKS] = (Region){end, blocks, BLOCK_SIZE};
    regions[REGION_THREADS].count =
        (uint32_t)clamp((uint64_t)blocks * 3 / 4, 2, regions[REGION_THREADS].count);
    pool->size = (size_t)(end + (uint64_t)blocks * BLOCK_SIZE);
    return true;
}

static void *region_of(const Pool *pool, RegionKind kind)
{
    return (char *)pool->header + pool->regions[kind].offset;
}

/* Code of interface 1 trusts a block's fill, so a damaged one must still lead to our own memory. */
static size_t mapped_size(const Pool *pool)
{
    return pool->size + UINT16_MAX + BLOCK_SIZE;
}

/* `file` is -1 for memory. */
static bool map_pool(Pool *pool, int file)
{
    const int access = PROT_READ | PROT_WRITE;
    void *mapping =
        mmap(NULL, mapped_size(pool), access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    pool->header = mapping;
    int kind = MAP_SHARED | MAP_FIXED | (file < 0 ? MAP_ANONYMOUS : 0);
    if (mmap(mapping, pool->size, access, kind, file, 0) == MAP_FAILED)
        return false;
    pool->table = region_of(pool, REGION_TABLE);
    pool->anchors = region_of(pool, REGION_ANCHORS);
    pool->processes = region_of(pool, REGION_PROCESSES);
    pool->crashes = region_of(pool, REGION_CRASHES);
    pool->history = region_of(pool, REGION_HISTORY);
    pool->threads = region_of(pool, REGION_THREADS);
    pool->claims = region_of(pool, REGION_CLAIMS);
    pool->blocks = region_of(pool, REGION_BLOCKS);
    if (AnnotateBenignRaceSized)
        AnnotateBenignRaceSized(__FILE__, __LINE__, mapping, pool->size, "the trace");
    return true;
}

/* The file is still all zeros, and `size` is of whole blocks. */
static bool allocate(int file, uint64_t size)
{
    do
        errno = posix_fallocate(file, 0, (off_t)size);
    while (errno == EINTR);
    if (errno != EOPNOTSUPP)
        return errno == 0;
    /* Where the file system cannot, glibc writes to each block itself, but musl does not. */
    for (uint64_t end = BLOCK_SIZE; end <= size; end += BLOCK_SIZE)
        if (pwrite(file, "", 1, (off_t)end - 1) != 1)
            return false;
    return true;
}

/* A sandbox cannot ask for space later, nor can a kernel before 5.14. */
static bool reserve_space(Pool *pool, int file, const struct statfs *system)
{
    bool has_room = !system->f_blocks || pool->size / (uint64_t)system->f_bsize <= system->f_bavail;
    if (system->f_type == TYPE_TMPFS && has_room && !pool->sandboxed)
        pool->reserves_lazily = allocate(file, pool->regions[REGION_BLOCKS].offset) &&
                                ftruncate(file, (off_t)pool->size) == 0 &&
                                tdfrt__reserve_blocks(pool, 1);
    return pool->reserves_lazily || allocate(file, pool->size);
}

/* The first estimate of the rate. It serves thresholds, and records until the next anchor. */
static uint64_t calibrate(Anchor start)
{
    while (tdfrt_monotonic_ns() - start.monotonic_ns < CALIBRATION_NS)
        continue;
    Anchor now = tdfrt__read_anchor();
    return (uint64_t)(1e9 * (double)(now.ticks - start.ticks) /
                      (double)(now.monotonic_ns - start.monotonic_ns));
}

/* The magic comes last, since `tdfc control` may find the file by its mapping. */
static void write_header(const Pool *pool, const Settings *settings, const Pool *parent,
                         Anchor start)
{
    PoolHeader *header = pool->header;
    header->preamble = (TracePreamble){
        "", TRACE_BYTE_ORDER_MARK, TRACE_VERSION, TRACE_VERSION, sizeof(void *), BLOCK_SIZE};
    header->header_size = sizeof *header;
    header->flags |= (pool->sandboxed ? POOL_SANDBOXED : 0U) | (pool->shared ? POOL_SHARED : 0U);
    header->ring_blocks = pool->ring_blocks;
    header->string_limit = settings->string_limit;
    header->process_id = (uint32_t)getpid();
    header->clock = tdfrt_counter_is_invariant ? CLOCK_IS_COUNTER : CLOCK_IS_MONOTONIC_NS;
    header->state = STATE_RECORDING;
    header->start = start;
    tdfrt__read_boot_id(&header->identity);
    const char *program = program_invocation_short_name;
    memcpy(header->program, program, strnlen(program, sizeof header->program - 1));
    memcpy(header->regions, pool->regions, sizeof pool->regions);
    header->numbering = HOST_NUMBERING;
    header->next_id = FIRST_MODULE_ID;
    header->blocks_usable = pool_count(pool, REGION_BLOCKS);
    memcpy(header->selections[0], settings->selection, strlen(settings->selection));
    header->ticks_per_second = calibrate(start);
    header->parent_file = parent ? parent->header->start.ticks : 0;
    header->first_file = parent ? parent->header->first_file : start.ticks;
    STORE((Atomic64 *)(void *)header, load_u64(TRACE_MAGIC, HOST_IS_BIG_ENDIAN));
}

static bool fill_file(Pool *pool, int file)
{
    struct statfs system;
    struct stat about;
    if (fstatfs(file, &system) != 0 || fstat(file, &about) != 0 || !map_pool(pool, file))
        return false;
    /* The mapping keeps the lock after the descriptor is closed, until the last process ends. */
    flock(file, LOCK_EX | LOCK_NB);
    if (!reserve_space(pool, file, &system))
        return false;
    pool->header->identity.inode = about.st_ino;
    pool->header->flags = system.f_type == TYPE_OVERLAYFS ? POOL_LOCK_IS_LOST : 0;
    return true;
}

/* The process joins before the file has its name, so that nobody finds it without a process. */
static bool create_file(Pool *pool, const Settings *settings, const Pool *parent, Path *path)
{
    static Path temporary;
    Anchor start = tdfrt__read_anchor();
    int file = tdfrt__create_temporary(path, &temporary, pool->size);
    if (file < 0)
        return false;
    bool made = fill_file(pool, file);
    if (made) {
        write_header(pool, settings, parent, start);
        tdfrt__join(pool, start.ticks, ORDINARY);
        made = tdfrt__publish(&temporary, path, true);
    }
    int error = errno;
    if (!made)
        unlink(temporary.text);
    close(file);
    errno = error;
    return made;
}

static bool create_in_memory(Pool *pool, const Settings *settings)
{
    Anchor start = tdfrt__read_anchor();
    if (!map_pool(pool, -1))
        return false;
    write_header(pool, settings, NULL, start);
    tdfrt__join(pool, start.ticks, ORDINARY);
    return true;
}

Pool *tdfrt__create_pool(const Settings *settings, const Pool *parent, Path *path)
{
    Pool *pool =
        mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pool == MAP_FAILED)
        return NULL;
    pool->ring_blocks = settings->ring_blocks;
    pool->sandboxed = settings->sandboxed;
    pool->shared = settings->sandboxed || settings->is_directory || settings->is_in_memory;
    pool->key = pool->creator_key = tdfrt__new_key();
    TableNeeds needs = tdfrt__table_needs();
    size_t size = settings->file_size;
    if (lay_out(pool, size, needs.modules + (size_t)clamp(needs.points, 0, size / 8)) ||
        lay_out(pool, size, needs.modules)) {
        if (settings->is_directory)
            tdfrt__prepare_run(&settings->place, settings->keep, path);
        else
            tdfrt__expand_pattern(path, settings->place.text, parent != NULL);
        if (settings->is_in_memory ? create_in_memory(pool, settings)
                                   : create_file(pool, settings, parent, path))
            return pool;
    }
    if (pool->header)
        munmap(pool->header, mapped_size(pool));
    munmap(pool, sizeof *pool);
    return NULL;
}

bool tdfrt__release_pool(Pool *pool)
{
    return mmap(pool->header, pool->size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}
