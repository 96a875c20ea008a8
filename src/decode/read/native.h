/*
 * What the readers of the native trace's versions share: the table, records, and closing notices.
 */
#ifndef DECODE_READ_NATIVE_H
#define DECODE_READ_NATIVE_H

#include "base/bytes.h"
#include "decode/read/trace.h"
#include "format/trace.h"

/* The reader of each version embeds it in its own. */
typedef struct NativeTrace {
    Trace trace;
    TraceSet *set;
    TraceFile *file;
    bool big_endian;
    uint64_t blocks_offset;       /* in a pool */
    ARRAY_OF(uint32_t) first_ids; /* of the trace's modules, rising */
    Map by_first_id;
    uint64_t catalog_budget; /* what further catalogs may take; at most the size of the file */
} NativeTrace;

/* A member of a struct whose bytes are in the trace's order. */
#define U32_OF(native, bytes, Type, member)                                                        \
    load_u32((const uint8_t *)(bytes) + offsetof(Type, member), (native)->big_endian)
#define U64_OF(native, bytes, Type, member)                                                        \
    load_u64((const uint8_t *)(bytes) + offsetof(Type, member), (native)->big_endian)

#define HEADER_IS_CUT "it ends inside its header"
#define HEADER_IS_DAMAGED "its header is damaged"
#define CANNOT_FREEZE "its process is running, and it cannot be copied"

/* These three return NULL, or why nothing can be decoded. The first fills in `start`. */
const char *native_start(TraceSet *set, TraceFile *file, NativeTrace *start, bool *is_pool);
const char *open_rings(const NativeTrace *start);
const char *open_pool(const NativeTrace *start);

Anchor load_anchor(const NativeTrace *native, const void *bytes);

/* What a header of either version says. The texts need no NUL. */
typedef struct NativeFacts {
    const void *preamble;
    const char *program;
    const char *selection;
    uint32_t process_id;
    uint32_t ring_blocks; /* or 0 */
    uint32_t numbering;
    bool is_counter;
} NativeFacts;

/* Adds the trace to its set. */
void native_enrol(NativeTrace *native, const NativeFacts *facts);

/* Reads the entries in `size` bytes or, with `ends_at_zero`, those before a head of zeros. */
void native_read_table(NativeTrace *native, uint64_t offset, size_t size, bool ends_at_zero);

/* Takes a pool's entry from that offset in the table. Returns false if it is a damaged module. */
bool native_add_entry(NativeTrace *native, const uint8_t *entry, size_t size, size_t offset);
/* Gives the trace the modules that have been added. */
void native_list_modules(NativeTrace *native);

/* The bytes of a CatalogEntry of `length` bytes, or NULL if they are not whole. */
const uint8_t *native_read_catalog(const NativeTrace *native, const uint8_t *entry, size_t length,
                                   size_t *size);

/* Gives the record so many frames, which are in the trace's byte order. */
void native_attach_stack(const NativeTrace *native, Arena *arena, Record *record,
                         const uint8_t *frames, size_t count, uint32_t flags);

/* A block of records, as far as it could be read. */
typedef struct NativeBlock {
    const TraceThread *thread;
    uint64_t offset;
    const uint8_t *bytes;
    size_t got;
    bool is_sound;        /* by its header; if not, none of its records is taken */
    uint64_t overwritten; /* the thread's records just before it */
} NativeBlock;

Record native_gap_notice(Arena *arena, const TraceThread *thread, uint64_t count);
/* Fills the empty chunk with the block's records, and notices of what is overwritten or damaged. */
void native_read_block(const NativeTrace *native, const NativeBlock *block, Chunk *chunk);

/* `how` may be NULL, to go by its ending. */
Record native_end_notice(Arena *arena, const TraceProcess *process, const char *how,
                         bool omits_modules);
Record native_drop_notice(Arena *arena, const TraceThread *nobody, uint64_t count);
/* Adds both to the trace. */
void native_close_process(NativeTrace *native, const TraceProcess *process, const char *how,
                          bool omits_modules);
/* Adds what all processes have lost to the summary. */
void native_add_totals(NativeTrace *native);

#endif
