/* Steps from a frame to its caller's. It takes no lock, allocates nothing, and always ends. */
#ifndef RUNTIME_STACK_UNWIND_H
#define RUNTIME_STACK_UNWIND_H

#include "runtime/stack/cursor.h"
#include "runtime/stack/registers.h"

enum { LARGEST_FRAME = 64 << 20 };

typedef struct Unwinder {
    Registers registers;
    bool is_exact;      /* the pc is where the code stopped, and not a return address */
    bool asks_kernel;   /* whether memory can be read, since the stack may be damaged */
    uintptr_t readable; /* the page that was last found to be */
    bool takes_shortcuts;
    bool lacked_register; /* which a shortcut may have lost */
} Unwinder;

/* The address of the instruction that the frame is at. */
static inline uintptr_t unwinder_place(const Unwinder *unwinder)
{
    return unwinder->registers.pc - !unwinder->is_exact;
}

/* The last two are of the frame's LoadedObject. Returns false if there is no caller. */
bool tdfrt__step(Unwinder *unwinder, Cursor index, uint64_t build);
/* The same for a call through a bad pointer, which has made no frame yet. */
bool tdfrt__step_from_bad_call(Unwinder *unwinder);
/* The same where a signal handler returns to, if there is a HANDLER_RETURN_CODE. */
bool tdfrt__step_from_handler(Unwinder *unwinder);
/* Copies up to a page, unless the kernel is asked and says that it cannot be read. */
bool tdfrt__peek(Unwinder *unwinder, uintptr_t address, void *bytes, size_t size);

#endif
