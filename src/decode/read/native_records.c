/* The records in a block of a native trace. Both versions start a block with its fill and ticks. */
#include "decode/read/native.h"
#include "decode/stack.h"
#include "format/pool.h"

#include <inttypes.h>

/* The ids of one module. */
typedef struct IdRange {
    const TraceModule *module;
    uint32_t first;
    uint32_t count;
} IdRange;

/* That which has the id, if any has. */
__attribute__((noinline)) static IdRange identify(const NativeTrace *native, uint32_t id)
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
        return (IdRange){0};
    const TraceModule *module = native->trace.modules.items[low - 1];
    uint32_t first = native->first_ids.items[low - 1];
    /* A damaged table may give a module the ids of the next. */
    uint32_t room =
        low < native->first_ids.count ? native->first_ids.items[low] - first : UINT32_MAX;
    return (IdRange){module, first, module->count < room ? module->count : room};
}

void native_attach_stack(const NativeTrace *native, Arena *arena, Record *record,
                         const uint8_t *frames, size_t count, uint32_t flags)
{
    uint8_t *room = make_room_for_frames(arena, record, count, flags & STACK_IS_CUT);
    for (size_t i = 0; i < count * sizeof(uint64_t); i += sizeof(uint64_t))
        memcpy(room + i, &(uint64_t){load_u64(frames + i, native->big_endian)}, sizeof(uint64_t));
}

/* `stack` is a record of ID_STACK that is known to lie within its block. */
__attribute__((noinline)) static void attach_stack(const NativeTrace *native, const uint8_t *stack,
                                                   Chunk *chunk)
{
    size_t count =
        (load_u32(stack, native->big_endian) & ((1U << RECORD_SIZE_BITS) - 1)) / sizeof(uint64_t);
    native_attach_stack(native, &chunk->texts, &chunk->records[chunk->count - 1],
                        stack + RECORD_HEADER_SIZE,
                        count < MAX_CRASH_FRAMES ? count : MAX_CRASH_FRAMES,
                        load_u32(stack + sizeof(uint32_t), native->big_endian));
}

/* Returns where the block's sound records end. */
static size_t add_records(const NativeTrace *native, const TraceThread *thread,
                          const uint8_t *block, size_t used, Chunk *chunk)
{
    uint64_t high = U32_OF(native, block, PoolBlock, high_ticks);
    size_t at = BLOCK_HEADER_SIZE;
    const uint8_t *stack = NULL;
    const bool big_endian = native->big_endian;
    IdRange range = {0};
    while (at + RECORD_HEADER_SIZE <= used) {
        uint32_t tag = load_u32(block + at, big_endian);
        uint32_t low = load_u32(block + at + sizeof tag, big_endian);
        uint32_t id = tag >> RECORD_SIZE_BITS;
        uint32_t size = tag & ((1U << RECORD_SIZE_BITS) - 1);
        if (at + RECORD_HEADER_SIZE + size > used)
            break;
        if (id - range.first >= range.count)
            range = identify(native, id);
        uint32_t number = id - range.first;
        /* The other ids below those of modules are for later versions to use. */
        if (id == ID_CLOCK && size == 0) {
            high = low;
        } else if (number < range.count) {
            *chunk_add(chunk) = (Record){.ticks = high << 32 | low,
                                         .thread = thread,
                                         .bytes = block + at + RECORD_HEADER_SIZE,
                                         .module = range.module,
                                         .size = size & MAX_RECORD_SIZE,
                                         .number = number & (ID_LIMIT - 1)};
            if (stack)
                attach_stack(native, stack, chunk);
        } else if (id == ID_CLOCK || id >= FIRST_MODULE_ID) {
            break;
        }
        stack = id == ID_STACK ? block + at : NULL;
        at += RECORD_HEADER_SIZE + size;
    }
    return at;
}

Record native_gap_notice(Arena *arena, const TraceThread *thread, uint64_t count)
{
    return make_notice(arena, RECORD_OVERWRITTEN, thread, count,
                       "%" PRIu64 " earlier records of this thread were overwritten", count);
}

void native_read_block(const NativeTrace *native, const NativeBlock *block, Chunk *chunk)
{
    uint32_t fill = U32_OF(native, block->bytes, PoolBlock, fill);
    size_t used = (uint16_t)fill;
    size_t got = block->got;
    size_t notices = block->overwritten != 0;
    if (notices)
        *chunk_add(chunk) = native_gap_notice(&chunk->texts, block->thread, block->overwritten);
    size_t sound = 0;
    if (block->is_sound)
        sound = add_records(native, block->thread, block->bytes, used < got ? used : got, chunk);
    size_t records = chunk->count - notices;
    uint64_t ticks = records ? chunk->records[notices].ticks : native->trace.start_ticks;
    if (notices)
        chunk->records[0].ticks = ticks;
    if (sound == used && sound && records == fill_records(fill))
        return;
    Record damage =
        damage_notice(&chunk->texts, block->thread, native->file, block->offset + sound,
                      (sound < used && used < got ? used : BLOCK_SIZE) - sound,
                      got < used || !got ? "the file is cut short" : "a block is damaged");
    damage.ticks = records ? chunk->records[chunk->count - 1].ticks : ticks;
    *chunk_add(chunk) = damage;
}
