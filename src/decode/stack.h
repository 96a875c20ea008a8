/* Call stacks and crashes, as a trace has them: places in objects, without names. */
#ifndef DECODE_STACK_H
#define DECODE_STACK_H

#include "decode/record.h"

/* A call as an archive has it, resolved where the archive was made. */
typedef struct StoredPlace {
    const char *function; /* NULL if unknown */
    const char *file;     /* likewise */
    unsigned line;        /* 0 if unknown */
    bool is_inlined;      /* into the next place */
} StoredPlace;

typedef struct ResolvedFrame {
    uint64_t offset;
    bool is_exact;
    const StoredPlace *places; /* innermost first */
    size_t count;              /* at least 1 */
} ResolvedFrame;

/* The program, or a shared object that it had loaded. */
typedef struct TraceObject {
    const char *path;
    const uint8_t *build_id;
    uint32_t build_id_size; /* 0 if it has none */
    uint32_t number;        /* by which frames name it */
    uint64_t bias;          /* of its addresses from those in its file, where it was first loaded */
    const ResolvedFrame *resolved; /* by offset and then exactness; only an archive has any */
    size_t resolved_count;
} TraceObject;

typedef struct Frame {
    const TraceObject *object; /* NULL if the address was in none */
    uint64_t offset;           /* an address as the object's file has it, or else as it was */
    bool is_exact;             /* where the code stopped; otherwise a return address */
} Frame;

typedef struct TraceCrash {
    uint32_t signal;
    const char *signal_name; /* "SIGSEGV", or "signal 34" */
    bool has_code;
    int32_t code;
    const char *code_name; /* "SEGV_MAPERR", or NULL */
    const char *words;     /* "segmentation fault: nothing is mapped at 0x10" */
    bool has_address;
    uint64_t address;
    uint64_t stack_pointer; /* or 0 */
    bool is_overflow;       /* of the stack */
    Record record;          /* its notice, which has the thread, the moment and the stack */
} TraceCrash;

/* Frame 0 is the innermost. `index` is below the record's `frames`. */
Frame record_frame(const Record *record, size_t index);

/* The places that the trace itself holds for the frame, or NULL. */
const ResolvedFrame *find_resolved_frame(Frame frame);
/* The order of `TraceObject.resolved`. */
int compare_resolved_frames(const void *a, const void *b);

/* Gives the record a copy of its bytes that so many frames follow, and returns their room. */
uint8_t *make_room_for_frames(Arena *arena, Record *record, size_t count, bool is_cut);

#endif
