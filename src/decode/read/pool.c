/* Opens version 2 of the native trace: its header, and whether it is still being written. */
#include "decode/read/pool.h"

#include "base/bounds.h"
#include "format/changes.h"
#include "format/liveness.h"

const uint8_t *read_region(const PoolTrace *pool, RegionKind kind, Buffer *bytes)
{
    const Region *region = &pool->regions[kind];
    size_t size = (size_t)region->count * region->entry_size;
    bytes->length = 0;
    read_at(pool->native.file, region->offset, buffer_reserve(bytes, size), size);
    bytes->length = size;
    return (const uint8_t *)bytes->data;
}

/*
 * All but the blocks must be there whole. They may be holes, so however long a later version makes
 * its entries, a region may take only twice what this version's can.
 */
const char *read_pool_header(PoolTrace *pool)
{
    enum { MOST_ANCHORS = 1 << 16, MOST_CRASHES = 256 };
    static const Region limits[REGIONS_KNOWN] = {
        [REGION_TABLE] = {0, MAX_FILE_SIZE, 1},
        [REGION_ANCHORS] = {0, MOST_ANCHORS, sizeof(StoredAnchor)},
        [REGION_PROCESSES] = {0, MAX_SLOTS, sizeof(ProcessSlot)},
        [REGION_THREADS] = {0, MAX_SLOTS, sizeof(ThreadSlot)},
        [REGION_CLAIMS] = {0, MAX_POOL_BLOCKS, sizeof(Atomic64)},
        [REGION_BLOCKS] = {0, MAX_POOL_BLOCKS, BLOCK_SIZE},
        [REGION_CRASHES] = {0, MOST_CRASHES, sizeof(CrashSlot)},
        [REGION_HISTORY] = {0, MOST_HISTORY, 1},
    };
    const NativeTrace *native = &pool->native;
    if (read_at(native->file, 0, &pool->header, sizeof pool->header) < sizeof pool->header)
        return HEADER_IS_CUT;
    uint64_t end = 0;
    for (RegionKind kind = 0; kind < REGIONS_KNOWN; kind++) {
        const Region *stored = &pool->header.regions[kind];
        Region region = {U64_OF(native, stored, Region, offset),
                         U32_OF(native, stored, Region, count),
                         U32_OF(native, stored, Region, entry_size)};
        if (kind > REGION_BLOCKS && region.count == 0)
            continue;
        if (kind > REGION_BLOCKS)
            end = 0;
        if (region.count > limits[kind].count || region.entry_size < limits[kind].entry_size ||
            region.entry_size > (kind == REGION_HISTORY ? 1 : BLOCK_SIZE) ||
            (uint64_t)region.count * region.entry_size >
                2 * (uint64_t)limits[kind].count * limits[kind].entry_size ||
            region.offset < end || region.offset > INT64_MAX / 2)
            return HEADER_IS_DAMAGED;
        pool->regions[kind] = region;
        end = region.offset + (uint64_t)region.count * region.entry_size;
    }
    if (pool->regions[REGION_BLOCKS].count > pool->regions[REGION_CLAIMS].count)
        return HEADER_IS_DAMAGED;
    pool->ring_blocks = HEADER_U32(pool, ring_blocks);
    return pool->regions[REGION_BLOCKS].offset > native->file->size ? HEADER_IS_CUT : NULL;
}

/* A writer that nothing else gives away still changes its slot whenever it opens a block. */
static bool is_being_written(const PoolTrace *pool, bool *locked)
{
    Buffer before = {0};
    Buffer after = {0};
    read_region(pool, REGION_THREADS, &before);
    *locked = tdfrt__is_locked(pool->native.file->descriptor);
    bool running = has_running_process(pool, *locked);
    read_region(pool, REGION_THREADS, &after);
    *locked = *locked || (!running && memcmp(before.data, after.data, before.length) != 0);
    buffer_free(&before);
    buffer_free(&after);
    return running || *locked;
}

void describe_pool(PoolTrace *pool)
{
    NativeTrace *native = &pool->native;
    TraceSet *set = native->set;
    NativeFacts facts = {
        .preamble = &pool->header,
        .program = pool->header.program,
        .selection = pool->header.selections[HEADER_U32(pool, selection_index) & 1],
        .process_id = HEADER_U32(pool, process_id),
        .ring_blocks = pool->ring_blocks,
        .numbering = HEADER_U32(pool, numbering),
        .is_counter = HEADER_U32(pool, clock) == CLOCK_IS_COUNTER,
    };
    native_enrol(native, &facts);
    if (HEADER_U32(pool, flags) & POOL_SANDBOXED)
        *ARRAY_ADD(set->arena, &native->trace.settings) = "TDF_TRACE_SANDBOX=1";
    if (HEADER_U32(pool, string_limit) != DEFAULT_STRING_LIMIT)
        *ARRAY_ADD(set->arena, &native->trace.settings) =
            arena_format(set->arena, "TDF_TRACE_STRING=%u", HEADER_U32(pool, string_limit));
    /* The key is from when each thread had a ring. */
    trace_add_number(set, &native->trace, "rings", "Thread slots",
                     pool->regions[REGION_THREADS].count);
    trace_add_number(set, &native->trace, "blocks", "Blocks", pool->regions[REGION_CLAIMS].count);
}

static const char *open_copy_or_live(const NativeTrace *start, DumpedProcess dumped)
{
    Arena *arena = start->set->arena;
    PoolTrace *pool = ARENA_NEW(arena, PoolTrace, 1);
    pool->native = *start;
    pool->dumped = dumped;
    pool->by_handle.arena = pool->by_pid.arena = arena;
    const char *refusal = read_pool_header(pool);
    if (refusal)
        return refusal;
    bool locked = false;
    pool->is_moving = is_snapshot(pool);
    if (!pool->is_moving && is_being_written(pool, &locked)) {
        pool->is_moving = true;
        if (!freeze_live_pool(pool))
            return CANNOT_FREEZE;
    }
    describe_pool(pool);
    read_pool_clock(pool);
    read_processes(pool, locked);
    pool->native.blocks_offset = pool->regions[REGION_BLOCKS].offset;
    const Region *table = &pool->regions[REGION_TABLE];
    native_read_table(&pool->native, table->offset, table->count, true);
    index_blocks(pool);
    read_crashes(pool);
    add_selection_stream(pool);
    close_processes(pool);
    return NULL;
}

const char *open_pool(const NativeTrace *start)
{
    return open_copy_or_live(start, (DumpedProcess){0});
}

const char *open_dumped_pool(TraceSet *set, TraceFile *excerpt, DumpedProcess process)
{
    NativeTrace start;
    bool is_pool = false;
    const char *refusal = native_start(set, excerpt, &start, &is_pool);
    if (refusal)
        return refusal;
    start.trace.is_from_core = true;
    return is_pool ? open_copy_or_live(&start, process) : open_rings(&start);
}
