/* Records that carry their call stack. It goes before the record, and one store commits both. */
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

static_assert((int)TDFRT_STACK_BYTES == (int)STACK_BYTES, "tdfrt.h agrees with the format");

static bool begin(TdfrtRecord *record, const StackRequest *request, size_t size, Urgency urgency)
{
    if (tdfrt_try_begin(record, request->module, request->number, size, request->ticks))
        return true;
    uint32_t *block = urgency == URGENT ? tdfrt__reserve(size, request->ticks, urgency)
                                        : tdfrt_reserve(size, request->ticks);
    return block && tdfrt_open(record, block, 0, size, request->ticks);
}

bool tdfrt__begin_with_stack(TdfrtRecord *record, const StackRequest *request, Urgency urgency)
{
    uint64_t frames[MAX_STACK_FRAMES];
    uint32_t count = 0;
    bool is_cut = false;
    /* Frames name the objects of one pool, and a child's first record may make another. */
    for (const Pool *pool = NULL; !pool || pool != tdfrt__current_pool();) {
        if (pool)
            tdfrt_hold(NULL);
        if (!(pool = tdfrt__current_pool()))
            return false;
        is_cut = tdfrt__capture_from_call(pool, request->return_address,
                                          (StackSink){frames, &count, MAX_STACK_FRAMES});
        if (!begin(record, request, RECORD_HEADER_SIZE + count * sizeof *frames + request->size,
                   urgency))
            return false;
    }
    uint32_t bytes = count * (uint32_t)sizeof *frames;
    uint32_t id = request->module->first_id + request->number;
    record->cursor -= RECORD_HEADER_SIZE;
    tdfrt_put(record, (uint32_t[]){ID_STACK << RECORD_SIZE_BITS | bytes, is_cut ? STACK_IS_CUT : 0},
              RECORD_HEADER_SIZE);
    __asm__("" : "+r"(bytes)); /* or gcc, knowing a bound, picks a slow `rep movs` */
    tdfrt_put(record, frames, bytes);
    tdfrt_put(
        record,
        (uint32_t[]){id << RECORD_SIZE_BITS | (uint32_t)request->size, (uint32_t)request->ticks},
        RECORD_HEADER_SIZE);
    return true;
}

bool tdfrt_begin_with_stack(TdfrtRecord *record, const TdfrtModule *module, uint32_t number,
                            size_t size, uint64_t ticks, const void *return_address)
{
    return tdfrt__begin_with_stack(
        record, &(StackRequest){module, number, size, ticks, return_address}, ORDINARY);
}
