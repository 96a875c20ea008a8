/* Call stacks in a native trace: frames, the objects that they name, and crashes. */
#ifndef FORMAT_STACK_H
#define FORMAT_STACK_H

#include "format/trace.h"

#include <stddef.h>

enum {
    MAX_CRASH_FRAMES = 120,
    MAX_BUILD_ID_SIZE = 64,
    FRAME_OFFSET_BITS = 39,
    FRAME_OBJECT_BITS = 23,
    STACK_IS_CUT = 1 << 0, /* there were more frames */
    CRASH_HAS_CODE = 1 << 1,
};

/* A frame is one word. Below these bits is an object's number and an offset, or else an address. */
#define FRAME_HAS_OBJECT (UINT64_C(1) << 63)
#define FRAME_IS_EXACT (UINT64_C(1) << 62) /* where the code stopped, and not a return address */

/* It is followed by the build id, the path, a NUL, and padding. */
typedef struct ObjectEntry {
    TableEntry head;
    uint64_t bias; /* of its addresses from those in its file, where it was first loaded */
    uint32_t build_id_size;
    uint32_t reserved;
} ObjectEntry;

/* Of the entry at this offset in the table. It is 0 if no frame can hold it. */
static inline uint32_t object_number(size_t offset)
{
    return offset / 8 + 1 < 1 << FRAME_OBJECT_BITS ? (uint32_t)(offset / 8 + 1) : 0;
}

typedef struct CrashSlot {
    uint32_t signal; /* 0 until all but the frames are there */
    int32_t code;
    char signal_name[8]; /* without SIG; empty for an unusual one */
    uint64_t address;
    uint64_t ticks;
    uint32_t detail;  /* the system call for SYS, or the sender of a signal that was sent */
    uint32_t flags;   /* STACK_IS_CUT, CRASH_HAS_CODE */
    uint32_t process; /* its handle, or 0 */
    uint32_t process_id;
    uint32_t thread; /* its handle, or 0 if it never recorded */
    uint32_t thread_id;
    uint32_t frame_count;
    uint32_t reserved;
    uint64_t stack_pointer; /* or 0 */
    char thread_name[THREAD_NAME_SIZE];
    uint64_t frames[MAX_CRASH_FRAMES];
} CrashSlot;

static_assert(sizeof(CrashSlot) == 1048, "a slot's layout is fixed");

#endif
