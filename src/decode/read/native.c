/* Reads the traces of libtdfrt, whatever machine wrote them. */
#include "base/bounds.h"
#include "base/bytes.h"
#include "base/map.h"
#include "catalog/tdf.h"
#include "decode/read/live.h"
#include "format/trace_v1.h"

#include <inttypes.h>

typedef struct NativeTrace {
    Trace trace;
    TraceSet *set;
    TraceFile *file;
    bool big_endian;
    RingLayout layout;
    ARRAY_OF(uint32_t) first_ids; /* of the trace's modules, rising */
    Map threads;                  /* serial -> TraceThread */
} NativeTrace;

/* Blocks that follow each other in one ring and have one owner. */
typedef struct NativeStream {
    Stream stream;
    NativeTrace *native;
    const TraceThread *thread;
    uint32_t ring;
    uint64_t first_sequence;
    uint64_t overwritten; /* the thread's records before them */
} NativeStream;

#define U32_OF(native, bytes, Type, member)                                                        \
    load_u32((const uint8_t *)(bytes) + offsetof(Type, member), (native)->big_endian)
#define U64_OF(native, bytes, Type, member)                                                        \
    load_u64((const uint8_t *)(bytes) + offsetof(Type, member), (native)->big_endian)

static uint64_t block_offset(const RingLayout *layout, uint32_t ring, uint64_t sequence)
{
    uint64_t index = (uint64_t)ring * layout->ring_blocks + (sequence - 1) % layout->ring_blocks;
    return layout->offset + index * BLOCK_SIZE;
}

/* Returns false if no module has the id. */
static bool identify(const NativeTrace *native, uint32_t id, Record *record)
{
    size_t low = 0;
    for (size_t high = native->first_ids.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (native->first_ids.items[middle] <= id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    uint32_t number = id - native->first_ids.items[low - 1];
    record->module = native->trace.modules.items[low - 1];
    record->number = number & (ID_LIMIT - 1);
    return number < record->module->count;
}

/* Returns where the block's sound records end. */
static size_t add_records(const NativeStream *stream, const uint8_t *block, size_t used,
                          Chunk *chunk)
{
    const NativeTrace *native = stream->native;
    uint64_t high = U32_OF(native, block, BlockHeader, high_ticks);
    size_t at = sizeof(BlockHeader);
    while (at + RECORD_HEADER_SIZE <= used) {
        uint32_t tag = load_u32(block + at, native->big_endian);
        uint32_t low = load_u32(block + at + sizeof tag, native->big_endian);
        uint32_t id = tag >> RECORD_SIZE_BITS;
        Record record = {.ticks = high << 32 | low,
                         .thread = stream->thread,
                         .bytes = block + at + RECORD_HEADER_SIZE,
                         .size = tag & ((1U << RECORD_SIZE_BITS) - 1)};
        if (at + RECORD_HEADER_SIZE + record.size > used)
            break;
        /* The other ids below those of modules are for later versions to use. */
        if (id == ID_CLOCK && record.size == 0)
            high = low;
        else if (identify(native, id, &record))
            *chunk_add(chunk) = record;
        else if (id == ID_CLOCK || id >= FIRST_MODULE_ID)
            break;
        at += RECORD_HEADER_SIZE + record.size;
    }
    return at;
}

static void read_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const NativeStream *stream = (const NativeStream *)base;
    NativeTrace *native = stream->native;
    uint64_t sequence = stream->first_sequence + index;
    uint64_t offset = block_offset(&native->layout, stream->ring, sequence);
    uint8_t *block = (uint8_t *)buffer_reserve(&native->trace.window, BLOCK_SIZE);
    size_t got = read_at(native->file, offset, block, BLOCK_SIZE);
    uint32_t fill = U32_OF(native, block, BlockHeader, fill);
    size_t used = (uint16_t)fill;

    size_t notices = index == 0 && stream->overwritten;
    if (notices)
        *chunk_add(chunk) = make_notice(
            &chunk->texts, RECORD_OVERWRITTEN, stream->thread, stream->overwritten,
            "%" PRIu64 " earlier records of this thread were overwritten", stream->overwritten);
    size_t sound = 0;
    if (U64_OF(native, block, BlockHeader, sequence) == sequence)
        sound = add_records(stream, block, used < got ? used : got, chunk);
    size_t records = chunk->count - notices;
    uint64_t ticks = records ? chunk->records[notices].ticks : native->trace.start_ticks;
    if (notices)
        chunk->records[0].ticks = ticks;
    if (sound == used && sound && records == fill >> FILL_COUNT_SHIFT)
        return;
    Record damage =
        damage_notice(&chunk->texts, stream->thread, native->file, offset + sound,
                      (sound < used && used < got ? used : BLOCK_SIZE) - sound,
                      got < used || !got ? "the file is cut short" : "a block is damaged");
    damage.ticks = records ? chunk->records[chunk->count - 1].ticks : ticks;
    *chunk_add(chunk) = damage;
}

typedef struct Block {
    uint64_t sequence;
    uint64_t thread_serial;
} Block;

static int compare_blocks(const void *a, const void *b)
{
    return COMPARE(((const Block *)a)->sequence, ((const Block *)b)->sequence);
}

/* A thread's name is that of its newest block, since it may have been renamed. */
static const TraceThread *thread_of(NativeTrace *native, uint32_t ring, const Block *newest)
{
    void **slot = map_slot(&native->threads, &newest->thread_serial, sizeof newest->thread_serial);
    if (!*slot) {
        char header[sizeof(BlockHeader) + 1] = "";
        read_at(native->file, block_offset(&native->layout, ring, newest->sequence), header,
                sizeof(BlockHeader));
        *slot = trace_add_thread(native->set, &native->trace,
                                 U32_OF(native, header, BlockHeader, thread_id),
                                 header + offsetof(BlockHeader, thread_name));
    }
    return *slot;
}

static void add_stream(NativeTrace *native, uint32_t ring, const Block *blocks, size_t count,
                       bool follows_overwritten)
{
    NativeStream *stream = ARENA_NEW(native->set->arena, NativeStream, 1);
    *stream = (NativeStream){
        {count, read_chunk}, native, thread_of(native, ring, &blocks[count - 1]), ring,
        blocks[0].sequence,  0};
    *ARRAY_ADD(native->set->arena, &native->set->streams) = &stream->stream;
    if (!follows_overwritten)
        return;
    uint8_t header[sizeof(BlockHeader)];
    read_at(native->file, block_offset(&native->layout, ring, blocks[0].sequence), header,
            sizeof header);
    stream->overwritten = U64_OF(native, header, BlockHeader, thread_records);
    native->trace.overwritten += U64_OF(native, header, BlockHeader, ring_records);
}

/* Lists the blocks in use, by rising sequence. */
static size_t find_blocks(NativeTrace *native, uint32_t ring, Buffer *list)
{
    const RingLayout *layout = &native->layout;
    list->length = 0;
    for (uint64_t index = 0; index < layout->ring_blocks; index++) {
        uint64_t offset = block_offset(layout, ring, index + 1);
        uint8_t header[sizeof(BlockHeader)];
        if (read_at(native->file, offset, header, sizeof header) < sizeof header)
            break;
        Block block = {U64_OF(native, header, BlockHeader, sequence),
                       U64_OF(native, header, BlockHeader, thread_serial)};
        if (block.sequence && block_offset(layout, ring, block.sequence) == offset)
            buffer_add(list, &block, sizeof block);
        else if (block.sequence)
            trace_add_damage(native->set, &native->trace, native->file, offset, BLOCK_SIZE,
                             "the header of a block is damaged");
    }
    sort_items(list->data, list->length / sizeof(Block), sizeof(Block), compare_blocks);
    return list->length / sizeof(Block);
}

/*
 * Reports blocks that are gone from the ends of a ring. Until it wraps, a ring starts at block 1,
 * and then it lacks at most the one being reset. Only a copy of a running ring may be shorter.
 * Returns whether the ring's records before `blocks` were overwritten, and not lost in this way.
 */
static bool check_ring_ends(NativeTrace *native, uint32_t ring, const Block *blocks, size_t count)
{
    const RingLayout *layout = &native->layout;
    Ending ending = native->trace.ending;
    uint64_t oldest = blocks[0].sequence;
    uint64_t newest = blocks[count - 1].sequence;
    if (ending == ENDING_RUNNING || ending == ENDING_SNAPSHOT || oldest == 1 ||
        newest - oldest + 2 >= layout->ring_blocks ||
        block_offset(layout, ring + 1, 1) > native->file->size)
        return true;
    bool wrapped = newest >= layout->ring_blocks;
    uint64_t missing = wrapped ? layout->ring_blocks - (newest - oldest + 1) : oldest - 1;
    trace_add_damage(native->set, &native->trace, native->file,
                     block_offset(layout, ring, wrapped ? newest + 1 : 1), missing * BLOCK_SIZE,
                     "a ring lacks its oldest or newest blocks");
    return wrapped;
}

static void index_ring(NativeTrace *native, uint32_t ring, Buffer *list)
{
    size_t count = find_blocks(native, ring, list);
    const Block *blocks = (const void *)list->data;
    bool overwritten = count && check_ring_ends(native, ring, blocks, count);
    for (size_t first = 0, end = 1; end <= count; end++) {
        bool gap = end < count && blocks[end].sequence != blocks[end - 1].sequence + 1;
        if (end < count && !gap && blocks[end].thread_serial == blocks[first].thread_serial)
            continue;
        add_stream(native, ring, blocks + first, end - first, first == 0 && overwritten);
        if (gap)
            trace_add_damage(native->set, &native->trace, native->file,
                             block_offset(&native->layout, ring, blocks[end - 1].sequence + 1),
                             BLOCK_SIZE, "a ring lacks one or more blocks from here on");
        first = end;
    }
}

/* Returns false if the entry is not sound. */
static bool add_module(NativeTrace *native, const uint8_t *entry, size_t size, Map *by_first_id)
{
    Arena *arena = native->set->arena;
    uint32_t count = size >= sizeof(ModuleEntry) ? U32_OF(native, entry, ModuleEntry, count) : 0;
    if (count == 0 || count >= (size - sizeof(ModuleEntry)) / sizeof(uint32_t))
        return false;
    uint32_t *hashes = ARENA_NEW(arena, uint32_t, count);
    const uint8_t *cursor = entry + sizeof(ModuleEntry);
    for (uint32_t i = 0; i < count; i++, cursor += sizeof *hashes)
        hashes[i] = load_u32(cursor, native->big_endian);
    size_t length = strnlen((const char *)cursor, (size_t)(entry + size - cursor));
    const char *name = arena_copy(arena, (const char *)cursor, length);
    uint32_t first_id = U32_OF(native, entry, ModuleEntry, first_id);
    if (length > MAX_NAME_LENGTH || map_find(by_first_id, &first_id, sizeof first_id))
        return false;
    TraceModule *module = ARENA_NEW(arena, TraceModule, 1);
    *module = (TraceModule){
        name, name, &native->trace, count, U64_OF(native, entry, ModuleEntry, fingerprint), hashes};
    *map_slot(by_first_id, &first_id, sizeof first_id) = module;
    *ARRAY_ADD(arena, &native->first_ids) = first_id;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void read_table(NativeTrace *native, const uint8_t *header)
{
    uint64_t offset = U32_OF(native, header, TraceHeader, table_offset);
    size_t used = U32_OF(native, header, TraceHeader, table_used);
    Buffer table = {0};
    size_t wanted = used < native->layout.offset ? used : (size_t)native->layout.offset;
    const uint8_t *bytes = (const uint8_t *)buffer_reserve(&table, wanted);
    size_t got = read_at(native->file, offset, table.data, wanted);

    Map by_first_id = {.arena = native->set->arena};
    size_t at = 0;
    for (size_t size; got - at >= 2 * sizeof(uint32_t); at += size) {
        size = U32_OF(native, bytes + at, ModuleEntry, size);
        if (size == 0 || size > got - at ||
            (U32_OF(native, bytes + at, ModuleEntry, kind) == TABLE_MODULE &&
             !add_module(native, bytes + at, size, &by_first_id)))
            break;
    }
    if (at < used)
        trace_add_damage(native->set, &native->trace, native->file, offset + at, used - at,
                         "the table of modules is damaged");
    buffer_free(&table);
    ARRAY_SORT(&native->first_ids, compare_ids);
    for (size_t i = 0; i < native->first_ids.count; i++)
        *ARRAY_ADD(native->set->arena, &native->trace.modules) =
            map_find(&by_first_id, &native->first_ids.items[i], sizeof(uint32_t));
}

static Anchor load_anchor(const NativeTrace *native, const uint8_t *bytes)
{
    return (Anchor){U64_OF(native, bytes, Anchor, ticks),
                    U64_OF(native, bytes, Anchor, monotonic_ns),
                    U64_OF(native, bytes, Anchor, wall_ns)};
}

/* The rate comes from the whole run. Wall time is pinned at its end, where the records are. */
static void read_clock(NativeTrace *native, const uint8_t *header)
{
    size_t index = U32_OF(native, header, TraceHeader, latest_index) & 1;
    Anchor start = load_anchor(native, header + offsetof(TraceHeader, start));
    Anchor end = load_anchor(native, header + offsetof(TraceHeader, latest) + index * sizeof end);
    bool is_counter = U32_OF(native, header, TraceHeader, clock) == CLOCK_IS_COUNTER;
    Trace *trace = &native->trace;
    trace->clock = (Clock){.base_ticks = end.ticks,
                           .base_ns = (int64_t)(end.wall_ns < LATEST_NS ? end.wall_ns : LATEST_NS),
                           .ns_per_tick = 1};
    if (is_counter && end.ticks > start.ticks && end.monotonic_ns > start.monotonic_ns)
        trace->clock.ns_per_tick =
            (double)(end.monotonic_ns - start.monotonic_ns) / (double)(end.ticks - start.ticks);
    trace->start_ticks = start.ticks;
    trace->end_ticks = end.ticks;
    trace_add_fact(native->set, trace, "clock", "Clock", is_counter ? "counter" : "monotonic");
}

static const char *text_at(Arena *arena, const uint8_t *bytes, size_t size)
{
    return arena_copy(arena, (const char *)bytes, strnlen((const char *)bytes, size));
}

static void describe(NativeTrace *native, const uint8_t *header)
{
    TraceSet *set = native->set;
    Trace *trace = &native->trace;
    size_t index = U32_OF(native, header, TraceHeader, selection_index) & 1;
    size_t slot = MAX_SELECTION_LENGTH + 1;
    trace->encoding = TDF_ENCODING_NATIVE | (native->big_endian ? TDF_ENCODING_BIG_ENDIAN : 0U);
    if (U32_OF(native, header, TraceHeader, pointer_size) == 4)
        trace->encoding |= TDF_ENCODING_POINTER_32;
    trace->buffer_size = BLOCK_SIZE;
    trace->dropped = U64_OF(native, header, TraceHeader, dropped);
    trace->program = text_at(set->arena, header + offsetof(TraceHeader, program),
                             sizeof((TraceHeader *)NULL)->program);
    trace->selection =
        text_at(set->arena, header + offsetof(TraceHeader, selections) + index * slot, slot);
    *ARRAY_ADD(set->arena, &trace->settings) =
        arena_format(set->arena, "TDF_TRACE=%s", trace->selection);
    *ARRAY_ADD(set->arena, &trace->settings) =
        arena_format(set->arena, "TDF_TRACE_RING=%" PRIu64 "K",
                     (uint64_t)native->layout.ring_blocks * BLOCK_SIZE / 1024);
    trace_add_fact(set, trace, "program", "Program", trace->program);
    trace_add_number(set, trace, "pid", "Process", U32_OF(native, header, TraceHeader, process_id));
    trace_add_number(set, trace, "rings", "Rings", U32_OF(native, header, TraceHeader, ring_count));
    read_clock(native, header);
}

static Ending ending_of(uint32_t state)
{
    switch (state) {
    case STATE_RECORDING:
        return ENDING_ABNORMAL;
    case STATE_EXITED:
        return ENDING_NORMAL;
    case STATE_STOPPED:
        return ENDING_STOPPED;
    case STATE_SNAPSHOT:
        return ENDING_SNAPSHOT;
    default:
        return ENDING_UNKNOWN;
    }
}

static void add_closing_notices(NativeTrace *native, const uint8_t *header)
{
    static const char *const endings[] = {
        [ENDING_UNKNOWN] = "how the process ended is unknown",
        [ENDING_NORMAL] = "the process ended normally",
        [ENDING_ABNORMAL] = "the process did not end normally",
        [ENDING_RUNNING] = "the process is still running",
        [ENDING_STOPPED] = "the program stopped the recording",
        [ENDING_SNAPSHOT] = "the program took this snapshot",
    };
    Arena *arena = native->set->arena;
    Trace *trace = &native->trace;
    if (trace->dropped)
        *ARRAY_ADD(arena, &trace->notices) =
            make_notice(arena, RECORD_DROPPED, &trace->nobody, trace->dropped,
                        "%" PRIu64 " records found no free ring and were dropped", trace->dropped);
    bool omitted = U32_OF(native, header, TraceHeader, modules_omitted);
    *ARRAY_ADD(arena, &trace->notices) =
        make_notice(arena, RECORD_END, &trace->nobody, 0,
                    "%s (%" PRIu64 " records overwritten, %" PRIu64 " dropped)%s",
                    endings[trace->ending], trace->overwritten, trace->dropped,
                    omitted ? "; the file had no room for some modules" : "");
    trace_add_number(native->set, trace, "overwritten", "Overwritten", trace->overwritten);
    trace_add_number(native->set, trace, "dropped", "Dropped", trace->dropped);
}

static const char *read_header(NativeTrace *native, uint8_t header[static sizeof(TraceHeader)])
{
    if (read_at(native->file, 0, header, sizeof(TraceHeader)) < sizeof(TraceHeader))
        return "it ends inside its header";
    native->big_endian =
        load_u32(header + offsetof(TraceHeader, byte_order), true) == TRACE_BYTE_ORDER_MARK;
    native->layout = (RingLayout){U32_OF(native, header, TraceHeader, rings_offset),
                                  U32_OF(native, header, TraceHeader, ring_blocks),
                                  U32_OF(native, header, TraceHeader, rings_used)};
    if (U32_OF(native, header, TraceHeader, byte_order) != TRACE_BYTE_ORDER_MARK)
        return "its header is damaged";
    if (U32_OF(native, header, TraceHeader, oldest_reader) > TRACE_VERSION)
        return "it needs a later release of tdfc";
    if (U32_OF(native, header, TraceHeader, block_size) != BLOCK_SIZE ||
        native->layout.ring_blocks - 1 >= MAX_RING_SIZE / BLOCK_SIZE ||
        native->layout.offset > MAX_FILE_SIZE || native->layout.ring_count > MAX_RINGS)
        return "its header is damaged";
    return NULL;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    NativeTrace *native = ARENA_NEW(set->arena, NativeTrace, 1);
    *native = (NativeTrace){.set = set, .file = file, .threads = {.arena = set->arena}};
    uint8_t header[sizeof(TraceHeader)];
    const char *refusal = read_header(native, header);
    if (refusal)
        return refusal;
    Trace *trace = &native->trace;
    trace->ending = ending_of(U32_OF(native, header, TraceHeader, state));
    if (trace->ending == ENDING_ABNORMAL && is_being_written(file)) {
        trace->ending = ENDING_RUNNING;
        if (!freeze_live_trace(file, &native->layout, native->big_endian, set->reporter))
            return "its process is running, and it cannot be copied";
        read_at(file, 0, header, sizeof header);
    }
    trace_set_enrol(set, trace, &native_format, file->path);
    describe(native, header);
    read_table(native, header);

    const RingLayout *layout = &native->layout;
    Buffer blocks = {0};
    for (uint32_t ring = 0; ring < layout->ring_count && block_offset(layout, ring, 1) < file->size;
         ring++)
        index_ring(native, ring, &blocks);
    buffer_free(&blocks);
    uint64_t end = block_offset(layout, layout->ring_count, 1);
    if (file->size < end)
        trace_add_damage(set, trace, file, file->size, end - file->size, "the file is cut short");
    add_closing_notices(native, header);
    return NULL;
}

const TraceFormat native_format = {"native", TRACE_MAGIC, open_file, NULL};
