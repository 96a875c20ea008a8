#include "runtime/stack/stack.h"

#include "runtime/stack/search.h"
#include "runtime/stack/unwind.h"

/* The recorder's own frames, between the unwinder and the call that asked for a stack. */
enum { MOST_OWN_FRAMES = 12 };

typedef struct Walk {
    const Pool *pool;
    Unwinder unwinder;
    LoadedObject object; /* of the present frame; all zeros if it has none */
} Walk;

static void find_object(Walk *walk)
{
    uintptr_t place = unwinder_place(&walk->unwinder);
    if ((place < walk->object.begin || place >= walk->object.end) &&
        !tdfrt__find_object(walk->pool, place, &walk->object))
        walk->object = (LoadedObject){0};
}

static bool step(Walk *walk)
{
    Unwinder *unwinder = &walk->unwinder;
    /* Code that is in no object, such as a JIT's, may have anything on top of its stack. */
    bool is_guess = !walk->object.end;
    bool has_caller = is_guess
                          ? tdfrt__step_from_bad_call(unwinder)
                          : tdfrt__step(unwinder, walk->object.frame_index, walk->object.build);
#if defined(HANDLER_RETURN_CODE)
    if (!has_caller && tdfrt__step_from_handler(unwinder))
        has_caller = true, is_guess = false;
#endif
#if defined(SEARCHES_FOR_CALLERS)
    has_caller = has_caller || (!is_guess && tdfrt__search_for_caller(walk->pool, unwinder));
#endif
    if (has_caller)
        find_object(walk);
    return has_caller && (walk->object.end || !is_guess);
}

static uint64_t frame_of(const Walk *walk)
{
    uint64_t pc = walk->unwinder.registers.pc;
    uint64_t offset = (uintptr_t)(pc - walk->object.bias);
    uint64_t exact = walk->unwinder.is_exact ? FRAME_IS_EXACT : 0;
    if (!walk->object.number || offset >> FRAME_OFFSET_BITS)
        return exact | (pc & (FRAME_IS_EXACT - 1));
    return FRAME_HAS_OBJECT | exact | (uint64_t)walk->object.number << FRAME_OFFSET_BITS | offset;
}

static bool capture(Walk *walk, StackSink sink)
{
    for (uint32_t count = 0; count < sink.most;) {
        sink.frames[count++] = frame_of(walk);
        STORE(sink.count, count);
        if (!step(walk))
            return false;
    }
    return true;
}

__attribute__((noinline)) static bool capture_from(Walk *walk, uintptr_t return_address,
                                                   StackSink sink)
{
    Registers *registers = &walk->unwinder.registers;
    read_own_registers(registers);
    find_object(walk);
    for (int own = 0; own < MOST_OWN_FRAMES && walk->object.end && step(walk); own++)
        if (registers->pc == return_address)
            return capture(walk, sink);

    /* Without the means to unwind, the one frame is still known. */
    registers->pc = return_address;
    walk->unwinder.is_exact = false;
    find_object(walk);
    sink.frames[0] = frame_of(walk);
    STORE(sink.count, 1);
    return false;
}

bool tdfrt__capture_from_call(const Pool *pool, const void *return_address, StackSink sink)
{
    for (bool takes_shortcuts = true;; takes_shortcuts = false) {
        Walk walk = {.pool = pool,
                     .unwinder = {.is_exact = true, .takes_shortcuts = takes_shortcuts}};
        bool is_cut = capture_from(&walk, without_signature((uintptr_t)return_address), sink);
        if (!takes_shortcuts || !walk.unwinder.lacked_register)
            return is_cut;
    }
}

bool tdfrt__capture_from_signal(const Pool *pool, const void *context, StackSink sink)
{
    Walk walk = {.pool = pool, .unwinder = {.is_exact = true, .asks_kernel = !pool->sandboxed}};
    read_context(&walk.unwinder.registers, context);
    find_object(&walk);
    return capture(&walk, sink);
}

uintptr_t tdfrt__stack_pointer(const void *context)
{
    Registers registers = {0};
    read_context(&registers, context);
    return registers.values[REGISTER_STACK];
}
