#include "fuzz.h"
#include "runtime/stack/unwind.h"

/* The input is an object that starts with its .eh_frame_hdr, and serves as the stack too. */
void fuzz_unwinding(Arena *arena, const uint8_t *data, size_t size)
{
    enum { MOST_STEPS = 8, PLACES = 4, DISTANCE = 16 };
    (void)arena;
    for (uintptr_t place = 0; place < PLACES; place++) {
        Unwinder unwinder = {
            .registers = {.pc = (uintptr_t)data + place * DISTANCE, .known = UINT64_MAX},
            .is_exact = true,
            .asks_kernel = true};
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            unwinder.registers.values[i] = (uintptr_t)data;
        for (int step = 0; step < MOST_STEPS && tdfrt__step(&unwinder, (Cursor){data, size, 0}, 0);
             step++)
            require(unwinder.registers.known >> REGISTER_STACK & 1, "a caller has a stack pointer");
    }
}
