/* Call stacks, as the trace stores them. Capturing one is safe in any signal handler. */
#ifndef RUNTIME_STACK_STACK_H
#define RUNTIME_STACK_STACK_H

#include "runtime/pool.h"
#include "runtime/stack/cursor.h"
#include "runtime/tdfrt.h"

/* objects.c */

typedef struct LoadedObject {
    uintptr_t begin;
    uintptr_t end;
    uintptr_t bias;     /* of its addresses from those in its file */
    Cursor frame_index; /* at its .eh_frame_hdr; empty if it has none */
    uint32_t number;    /* in the table, or 0 if that is full */
    uint64_t build;     /* differs for other code at these addresses; 0 if that cannot be told */
} LoadedObject;

/* Returns false if no object has the address. It lists one that the table lacks. */
bool tdfrt__find_object(const Pool *pool, uintptr_t address, LoadedObject *object);
/* Before the first recording. */
void tdfrt__prepare_stacks(void);
/* Lists all that are loaded. It takes the loader's lock, so the caller must not hold ours. */
void tdfrt__list_objects(void);

/* stack.c */

/* Frames go to `frames`, and `*count` grows after each, so that a kill leaves those before. */
typedef struct StackSink {
    uint64_t *frames;
    uint32_t *count;
    uint32_t most;
} StackSink;

/*
 * Both return whether there were more frames than fit. The first starts at a return address that is
 * on the caller's stack. The second starts at a ucontext_t, and does not trust the stack.
 */
bool tdfrt__capture_from_call(const Pool *pool, const void *return_address, StackSink sink);
bool tdfrt__capture_from_signal(const Pool *pool, const void *context, StackSink sink);

/* That of a ucontext_t, or 0 on a machine that is not known here. */
uintptr_t tdfrt__stack_pointer(const void *context);

/* record.c */

/* What tdfrt_begin_with_stack is given. */
typedef struct StackRequest {
    const TdfrtModule *module;
    uint32_t number;
    size_t size;
    uint64_t ticks;
    const void *return_address;
} StackRequest;

bool tdfrt__begin_with_stack(TdfrtRecord *record, const StackRequest *request, Urgency urgency);

#endif
