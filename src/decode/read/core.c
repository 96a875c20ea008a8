/*
 * Opens the traces in an ELF core: pools of libtdfrt, and the buffers of OMR's or OpenJ9's engine.
 * Each becomes an excerpt of the core, which the reader of its format takes for a file.
 */
#include "decode/read/core.h"

#include "format/trace.h"

#include <elf.h>

/* A pool is a mapping of its own, but an emulator's core joins that with its neighbours. */
enum { LEAST_PAGE = 4096 };
/* A process has one, and one more for each further copy of libtdfrt in it. */
enum { MOST_POOLS = 64 };

typedef struct PoolSearch {
    Core *core;
    Arena *arena;
    ARRAY_OF(uint64_t) addresses;
} PoolSearch;

static void note_pool(PoolSearch *search, uint64_t address, const void *bytes)
{
    if (memcmp(bytes, TRACE_MAGIC, strlen(TRACE_MAGIC)) == 0)
        *ARRAY_ADD(search->arena, &search->addresses) = address;
}

static void look_at_segments(PoolSearch *search)
{
    Core *core = search->core;
    for (size_t i = 0; i < core->segments.parts.count; i++) {
        char start[sizeof TRACE_MAGIC];
        uint64_t address = core->segments.parts.items[i].start;
        read_at(&core->memory, address, start, sizeof start);
        note_pool(search, address, start);
    }
}

static bool look_at_pages(void *context, const MemoryWindow *window)
{
    PoolSearch *search = context;
    for (size_t at = -window->address % LEAST_PAGE; at < window->size && !search->addresses.count;
         at += LEAST_PAGE)
        note_pool(search, window->address + at, window->bytes + at);
    return !search->addresses.count;
}

/* Returns NULL, or why the last that failed cannot be decoded. */
static const char *open_pools(Core *core, const PoolSearch *pools)
{
    TraceSet *set = core->set;
    const char *refusal = NULL;
    for (size_t i = 0; i < pools->addresses.count; i++) {
        uint64_t address = pools->addresses.items[i];
        uint64_t limit =
            i + 1 < pools->addresses.count ? pools->addresses.items[i + 1] : UINT64_MAX;
        FilePart all = {0, core_extent(core, address, limit - address), address};
        FileExcerpt *excerpt = ARENA_NEW(set->arena, FileExcerpt, 1);
        excerpt->whole = &core->memory;
        *ARRAY_ADD(set->arena, &excerpt->parts) = all;
        TraceFile *file = ARENA_NEW(set->arena, TraceFile, 1);
        *file = excerpt_file(excerpt, all.size);
        const char *problem = open_dumped_pool(set, file, core->process);
        refusal = problem ? problem : refusal;
    }
    return refusal ? arena_format(set->arena, "it is a core%s; of the trace in it, %s",
                                  core->missing ? " that is cut short" : "", refusal)
                   : NULL;
}

static const char *why_empty(const Core *core, const Engine *engine)
{
    if (core->missing)
        return "it is a core that is cut short, and what is left holds no trace; see `ulimit -c` "
               "and the room on its disk";
    if (engine->is_present || core->maps_openj9)
        return "it is a core of OMR or OpenJ9 without trace buffers, as under -Xtrace:none";
    return "it is a core that holds no trace; libtdfrt's is there only with "
           "TDF_TRACE_FILE=:memory:, and if coredump_filter keeps shared memory";
}

/* To spare the scan, an engine beside a pool is looked for only in a VM. */
static const char *open_traces(Core *core, Arena *scratch)
{
    PoolSearch pools = {core, scratch, {0}};
    look_at_segments(&pools);
    if (pools.addresses.count > MOST_POOLS)
        return arena_format(core->set->arena, "it is a core with more than the limit of %d traces",
                            MOST_POOLS);
    Engine engine = {0};
    if (!pools.addresses.count || core->maps_openj9)
        engine = find_engine(core, scratch);
    if (!pools.addresses.count && !engine.is_present)
        scan_core(core, look_at_pages, &pools);
    bool has_buffers = engine.buffers.count && engine.buffer_size;
    if (!has_buffers && !pools.addresses.count)
        return why_empty(core, &engine);
    const char *refusal = has_buffers ? open_engine(core, &engine) : NULL;
    const char *of_pools = open_pools(core, &pools);
    return refusal ? refusal : of_pools;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    Core *core = ARENA_NEW(set->arena, Core, 1);
    core->set = set;
    core->file = file;
    Arena scratch = {0};
    const char *refusal = read_core_headers(core);
    if (!refusal)
        refusal = open_traces(core, &scratch);
    arena_free(&scratch);
    return refusal;
}

const TraceFormat core_format = {"core", ELFMAG, open_file, NULL};
