/* The parts of the reader of ELF cores: a process's memory, and the traces that lie in it. */
#ifndef DECODE_READ_CORE_H
#define DECODE_READ_CORE_H

#include "base/bytes.h"
#include "decode/read/trace.h"

/* The process of which a core was written. */
typedef struct DumpedProcess {
    uint32_t pid;    /* 0 if the core does not say */
    uint32_t signal; /* that killed it, or 0 if a debugger wrote the core */
} DumpedProcess;

typedef struct Core {
    TraceSet *set;
    TraceFile *file;
    FileExcerpt segments; /* each starts at its address */
    TraceFile memory;     /* whose offsets are addresses */
    bool big_endian;
    uint32_t pointer_size;
    uint64_t missing; /* the bytes that a cut has taken */
    DumpedProcess process;
    bool maps_openj9;
} Core;

/* core_elf.c */
/* Fills in a core that has its set and file. Returns NULL, or why it cannot be read. */
const char *read_core_headers(Core *core);

/* core_memory.c */
/* How many of the `size` bytes at the address the core has, without a gap. */
uint64_t core_extent(const Core *core, uint64_t address, uint64_t size);

enum { SCAN_STEP = 4, SCAN_LOOKAHEAD = 1024 };

/* A piece of memory, at an address that SCAN_STEP divides. SCAN_LOOKAHEAD more bytes follow it. */
typedef struct MemoryWindow {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
} MemoryWindow;

/* Returns whether to go on. */
typedef bool WindowVisitor(void *context, const MemoryWindow *window);
/* Visits all but holes. Small segments come first, since the largest are a VM's heap. */
void scan_core(Core *core, WindowVisitor *visit, void *context);

/* core_engine.c */

/* What the trace engine of OMR or OpenJ9 keeps about itself. An address is 0 if it is not known. */
typedef struct EngineState {
    uint64_t start_ticks;
    uint64_t start_ms; /* 0 if none of this was found */
    uint32_t buffer_size;
    uint32_t generations;
    bool external;
    uint64_t service_level;
    uint64_t startup_options;
    uint64_t trace_options; /* the first of a list */
    uint64_t header;
    uint64_t components;
    uint64_t first_buffer;
    uint32_t buffer_count;
} EngineState;

typedef struct EngineBuffer {
    uint64_t address; /* of what a trace file would hold */
    uint32_t size;    /* by its tag, or 0 */
    uint64_t start_ticks;
    uint64_t write_ticks;
    uint64_t write_ms;
} EngineBuffer;

typedef struct Engine {
    EngineState state;
    uint64_t header; /* the address of a sound one, or 0 */
    uint32_t header_size;
    uint32_t buffer_size; /* 0 if nothing tells it */
    ARRAY_OF(EngineBuffer) buffers;
    bool is_present;  /* one of its tags is there */
    bool is_complete; /* the buffers are as many as it had */
} Engine;

Engine find_engine(Core *core, Arena *arena);
bool has_engine_tag(Core *core, uint64_t address, const char *name);

/* core_omr.c */
/* Adds the trace of an engine that has buffers. Returns NULL, or why it cannot be decoded. */
const char *open_engine(Core *core, Engine *engine);

/* pool.c */
/* Adds the pool that an excerpt holds. Returns NULL, or why it cannot be decoded. */
const char *open_dumped_pool(TraceSet *set, TraceFile *excerpt, DumpedProcess process);

#endif
