/* Reads version 1 of the native trace, in which each thread has a ring of blocks. */
#include "decode/read/rings.h"

#include "base/bounds.h"
#include "format/liveness.h"

typedef struct RingsTrace {
    NativeTrace native;
    RingLayout layout;
    Map threads; /* serial -> TraceThread */
} RingsTrace;

/* Blocks that follow each other in one ring and have one owner. */
typedef struct RingStream {
    Stream stream;
    RingsTrace *rings;
    const TraceThread *thread;
    uint32_t ring;
    uint64_t first_sequence;
    uint64_t overwritten; /* the thread's records before them */
} RingStream;

static uint64_t block_offset(const RingLayout *layout, uint32_t ring, uint64_t sequence)
{
    uint64_t index = (uint64_t)ring * layout->ring_blocks + (sequence - 1) % layout->ring_blocks;
    return layout->offset + index * BLOCK_SIZE;
}

static void read_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const RingStream *stream = (const RingStream *)base;
    NativeTrace *native = &stream->rings->native;
    uint64_t sequence = stream->first_sequence + index;
    uint8_t *bytes = (uint8_t *)buffer_reserve(&chunk->bytes, BLOCK_SIZE);
    NativeBlock block = {.thread = stream->thread,
                         .offset = block_offset(&stream->rings->layout, stream->ring, sequence),
                         .bytes = bytes,
                         .overwritten = index == 0 ? stream->overwritten : 0};
    block.got = read_at(native->file, block.offset, bytes, BLOCK_SIZE);
    block.is_sound = U64_OF(native, bytes, RingBlock, sequence) == sequence;
    native_read_block(native, &block, chunk);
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
static const TraceThread *thread_of(RingsTrace *rings, uint32_t ring, const Block *newest)
{
    void **slot = map_slot(&rings->threads, &newest->thread_serial, sizeof newest->thread_serial);
    if (!*slot) {
        char header[sizeof(RingBlock) + 1] = "";
        read_at(rings->native.file, block_offset(&rings->layout, ring, newest->sequence), header,
                sizeof(RingBlock));
        *slot = trace_add_thread(rings->native.set, &rings->native.trace,
                                 U32_OF(&rings->native, header, RingBlock, thread_id),
                                 header + offsetof(RingBlock, thread_name));
    }
    return *slot;
}

static void add_stream(RingsTrace *rings, uint32_t ring, const Block *blocks, size_t count,
                       bool follows_overwritten)
{
    RingStream *stream = ARENA_NEW(rings->native.set->arena, RingStream, 1);
    *stream = (RingStream){{.chunk_count = count, .read_chunk = read_chunk},
                           rings,
                           thread_of(rings, ring, &blocks[count - 1]),
                           ring,
                           blocks[0].sequence,
                           0};
    *ARRAY_ADD(rings->native.set->arena, &rings->native.set->streams) = &stream->stream;
    if (!follows_overwritten)
        return;
    uint8_t header[sizeof(RingBlock)];
    read_at(rings->native.file, block_offset(&rings->layout, ring, blocks[0].sequence), header,
            sizeof header);
    stream->overwritten = U64_OF(&rings->native, header, RingBlock, thread_records);
    rings->native.trace.processes.items[0]->overwritten +=
        U64_OF(&rings->native, header, RingBlock, ring_records);
}

/* Lists the blocks in use, by rising sequence. */
static size_t find_blocks(RingsTrace *rings, uint32_t ring, Buffer *list)
{
    const RingLayout *layout = &rings->layout;
    list->length = 0;
    for (uint64_t index = 0; index < layout->ring_blocks; index++) {
        uint64_t offset = block_offset(layout, ring, index + 1);
        uint8_t header[sizeof(RingBlock)];
        if (read_at(rings->native.file, offset, header, sizeof header) < sizeof header)
            break;
        uint64_t blank = is_zeros(header, sizeof header)
                             ? hole_size(rings->native.file, offset) / BLOCK_SIZE
                             : 0;
        index += blank ? blank - 1 : 0;
        Block block = {U64_OF(&rings->native, header, RingBlock, sequence),
                       U64_OF(&rings->native, header, RingBlock, thread_serial)};
        if (block.sequence && block_offset(layout, ring, block.sequence) == offset)
            buffer_add(list, &block, sizeof block);
        else if (block.sequence)
            trace_add_damage(rings->native.set, &rings->native.trace, rings->native.file, offset,
                             BLOCK_SIZE, "the header of a block is damaged");
    }
    sort_items(list->data, list->length / sizeof(Block), sizeof(Block), compare_blocks);
    return list->length / sizeof(Block);
}

/*
 * Reports blocks that are gone from the ends of a ring. Until it wraps, a ring starts at block 1,
 * and then it lacks at most the one being reset. Only a copy of a running ring may be shorter.
 * Returns whether the ring's records before `blocks` were overwritten, and not lost in this way.
 */
static bool check_ring_ends(RingsTrace *rings, uint32_t ring, const Block *blocks, size_t count)
{
    const RingLayout *layout = &rings->layout;
    Ending ending = rings->native.trace.ending;
    uint64_t oldest = blocks[0].sequence;
    uint64_t newest = blocks[count - 1].sequence;
    if (ending == ENDING_RUNNING || ending == ENDING_SNAPSHOT || oldest == 1 ||
        newest - oldest + 2 >= layout->ring_blocks ||
        block_offset(layout, ring + 1, 1) > rings->native.file->size)
        return true;
    bool wrapped = newest >= layout->ring_blocks;
    uint64_t missing = wrapped ? layout->ring_blocks - (newest - oldest + 1) : oldest - 1;
    trace_add_damage(rings->native.set, &rings->native.trace, rings->native.file,
                     block_offset(layout, ring, wrapped ? newest + 1 : 1), missing * BLOCK_SIZE,
                     "a ring lacks its oldest or newest blocks");
    return wrapped;
}

static void index_ring(RingsTrace *rings, uint32_t ring, Buffer *list)
{
    size_t count = find_blocks(rings, ring, list);
    const Block *blocks = (const void *)list->data;
    bool overwritten = count && check_ring_ends(rings, ring, blocks, count);
    for (size_t first = 0, end = 1; end <= count; end++) {
        bool gap = end < count && blocks[end].sequence != blocks[end - 1].sequence + 1;
        if (end < count && !gap && blocks[end].thread_serial == blocks[first].thread_serial)
            continue;
        add_stream(rings, ring, blocks + first, end - first, first == 0 && overwritten);
        if (gap)
            trace_add_damage(rings->native.set, &rings->native.trace, rings->native.file,
                             block_offset(&rings->layout, ring, blocks[end - 1].sequence + 1),
                             BLOCK_SIZE, "a ring lacks one or more blocks from here on");
        first = end;
    }
}

/* The rate comes from the whole run. Wall time is pinned at its end, where the records are. */
static void read_clock(NativeTrace *native, const RingsHeader *header, bool is_counter)
{
    Anchor start = load_anchor(native, &header->start);
    Anchor end =
        load_anchor(native, &header->latest[U32_OF(native, header, RingsHeader, latest_index) & 1]);
    Trace *trace = &native->trace;
    trace->clock = (Clock){.base_ticks = end.ticks,
                           .base_ns = (int64_t)(end.wall_ns < LATEST_NS ? end.wall_ns : LATEST_NS),
                           .ns_per_tick = 1};
    if (is_counter && end.ticks > start.ticks && end.monotonic_ns > start.monotonic_ns)
        trace->clock.ns_per_tick =
            (double)(end.monotonic_ns - start.monotonic_ns) / (double)(end.ticks - start.ticks);
    trace->start_ticks = start.ticks;
    trace->processes.items[0]->end_ticks = end.ticks;
}

static void describe(RingsTrace *rings, const RingsHeader *header)
{
    NativeTrace *native = &rings->native;
    NativeFacts facts = {
        .preamble = header,
        .program = header->program,
        .selection = header->selections[U32_OF(native, header, RingsHeader, selection_index) & 1],
        .process_id = U32_OF(native, header, RingsHeader, process_id),
        .ring_blocks = rings->layout.ring_blocks,
        .is_counter = U32_OF(native, header, RingsHeader, clock) == CLOCK_IS_COUNTER,
    };
    native_enrol(native, &facts);
    trace_add_number(native->set, &native->trace, "rings", "Rings",
                     U32_OF(native, header, RingsHeader, ring_count));
    read_clock(native, header, facts.is_counter);
    TraceProcess *process = native->trace.processes.items[0];
    process->ending = native->trace.ending;
    process->dropped = U64_OF(native, header, RingsHeader, dropped);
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

static void index_rings(RingsTrace *rings)
{
    const RingLayout *layout = &rings->layout;
    TraceFile *file = rings->native.file;
    Buffer blocks = {0};
    for (uint32_t ring = 0; ring < layout->ring_count && block_offset(layout, ring, 1) < file->size;
         ring++)
        index_ring(rings, ring, &blocks);
    buffer_free(&blocks);
    uint64_t end = block_offset(layout, layout->ring_count, 1);
    if (file->size < end)
        trace_add_damage(rings->native.set, &rings->native.trace, file, file->size,
                         end - file->size, "the file is cut short");
}

const char *open_rings(const NativeTrace *start)
{
    RingsHeader header;
    TraceFile *file = start->file;
    if (read_at(file, 0, &header, sizeof header) < sizeof header)
        return HEADER_IS_CUT;
    RingLayout layout = {U32_OF(start, &header, RingsHeader, rings_offset),
                         U32_OF(start, &header, RingsHeader, ring_blocks),
                         U32_OF(start, &header, RingsHeader, rings_used)};
    if (layout.ring_blocks - 1 >= MAX_RING_SIZE / BLOCK_SIZE || layout.offset > MAX_FILE_SIZE ||
        layout.ring_count > MAX_RINGS)
        return HEADER_IS_DAMAGED;

    RingsTrace *rings = ARENA_NEW(start->set->arena, RingsTrace, 1);
    *rings = (RingsTrace){*start, layout, {.arena = start->set->arena}};
    NativeTrace *native = &rings->native;
    native->trace.ending = ending_of(U32_OF(native, &header, RingsHeader, state));
    if (native->trace.ending == ENDING_ABNORMAL && tdfrt__is_locked(file->descriptor)) {
        native->trace.ending = ENDING_RUNNING;
        if (!freeze_live_rings(file, &layout, native->big_endian, native->set->reporter))
            return CANNOT_FREEZE;
        read_at(file, 0, &header, sizeof header);
    }
    describe(rings, &header);
    native_read_table(native, U32_OF(native, &header, RingsHeader, table_offset),
                      U32_OF(native, &header, RingsHeader, table_used), false);
    index_rings(rings);
    native_close_process(native, native->trace.processes.items[0], NULL,
                         U32_OF(native, &header, RingsHeader, modules_omitted));
    native_add_totals(native);
    return NULL;
}
