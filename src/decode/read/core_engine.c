/*
 * Finds the trace engine of OpenJ9 or OMR in a core, without the program or its debug information.
 *
 * OpenJ9 tags its state UTGD, its buffers UTTB, and its file header UTTH, though it makes that only
 * for a first Snap. If the state's list leads to as many buffers as it counts, the scan ends there.
 * Otherwise the core is cut, the heap damaged or the layout another release's, and the scan goes on
 * to take every buffer by its tag.
 *
 * OMR's own engine tags neither state nor buffers. Where its other tags are seen, a second scan
 * knows those two by their shape.
 */
#include "decode/read/core.h"
#include "decode/read/omr.h"

enum { TAG_LENGTH = 4, TAG_VERSION = 8, LONGEST_BUFFER_PREFIX = 256, LARGEST_STATE = 640 };

typedef struct Search {
    Core *core;
    Arena *arena;
    Engine engine;
} Search;

/* Steps through a struct's members, as its compiler laid them out. */
typedef struct Members {
    const Core *core;
    const uint8_t *bytes;
    size_t at;
} Members;

/* Passes over `skipped` members of that size, and returns the next. */
static uint64_t member(Members *members, size_t size, size_t skipped)
{
    members->at = (members->at + size - 1) / size * size + (skipped + 1) * size;
    return load_integer(members->bytes + members->at - size, size, members->core->big_endian);
}

static uint32_t int_after(Members *members, size_t skipped)
{
    return (uint32_t)member(members, sizeof(uint32_t), skipped);
}

static uint64_t pointer_after(Members *members, size_t skipped)
{
    return member(members, members->core->pointer_size, skipped);
}

/* Both states are read from their start times on. What is passed over is named on the right. */
static EngineState load_openj9_state(const Core *core, const uint8_t *bytes)
{
    Members members = {core, bytes, 0};
    EngineState state = {0};
    state.start_ticks = member(&members, sizeof(uint64_t), 0);
    state.start_ms = member(&members, sizeof(uint64_t), 0);
    state.buffer_size = int_after(&members, 1);
    state.generations = int_after(&members, 1);
    int_after(&members, 17);    /* up to traceDests */
    pointer_after(&members, 0); /* traceLock */
    int_after(&members, 0);     /* traceCount */
    state.startup_options = pointer_after(&members, 0);
    state.service_level = pointer_after(&members, 0);
    state.first_buffer = pointer_after(&members, 9);
    pointer_after(&members, 0); /* freeQueue */
    int_after(&members, 1);     /* the start of outputQueue, whose rest is as wide as 8 pointers */
    state.trace_options = pointer_after(&members, 9);
    state.header = pointer_after(&members, 0);
    state.components = pointer_after(&members, 0);
    pointer_after(&members, 0); /* unloadedComponentList */
    int_after(&members, 1);     /* up to traceFinalized */
    pointer_after(&members, 2); /* up to subscribersLock */
    state.external = !int_after(&members, 0);
    state.buffer_count = int_after(&members, 0);
    return state;
}

static EngineState load_omr_state(const Core *core, const uint8_t *bytes)
{
    Members members = {core, bytes, 0};
    EngineState state = {0};
    state.start_ticks = member(&members, sizeof(uint64_t), 0);
    state.start_ms = member(&members, sizeof(uint64_t), 0);
    state.buffer_size = int_after(&members, 0);
    int_after(&members, 5);     /* up to indentPrint */
    pointer_after(&members, 0); /* traceLock */
    int_after(&members, 0);     /* traceCount */
    state.startup_options = pointer_after(&members, 0);
    state.service_level = pointer_after(&members, 0);
    state.trace_options = pointer_after(&members, 4);
    state.header = pointer_after(&members, 0);
    state.components = pointer_after(&members, 0);
    pointer_after(&members, 0); /* unloadedComponentList */
    int_after(&members, 0);     /* threadCount */
    pointer_after(&members, 1); /* up to subscribersLock */
    state.external = !int_after(&members, 0);
    state.buffer_count = int_after(&members, 0);
    return state;
}

static bool is_tag(const Core *core, const uint8_t *bytes, const char *name)
{
    return memcmp(bytes, name, TAG_LENGTH) == 0 &&
           load_u32(bytes + TAG_VERSION, core->big_endian) == ENGINE_VERSION;
}

bool has_engine_tag(Core *core, uint64_t address, const char *name)
{
    uint8_t tag[TAG_BLOCK_SIZE];
    read_at(&core->memory, address, tag, sizeof tag);
    return is_tag(core, tag, name);
}

/* From 1973 to 2286. */
static bool is_date(uint64_t ms)
{
    return ms >= UINT64_C(100000000000) && ms < UINT64_C(10000000000000);
}

static bool is_buffer_size(uint64_t size)
{
    return size >= MIN_BUFFER_SIZE && size <= MAX_BUFFER_SIZE;
}

/* The payload starts just after the thread's name. */
static bool has_buffer_shape(const Core *core, const uint8_t *bytes)
{
    uint32_t name_length = load_u32(bytes + BUFFER_FIRST, core->big_endian) - BUFFER_NAME - 1;
    return name_length <= MAX_THREAD_NAME &&
           strnlen((const char *)bytes + BUFFER_NAME, MAX_THREAD_NAME + 1) == name_length;
}

static void add_buffer(Search *search, uint64_t address, const uint8_t *bytes, uint32_t size)
{
    bool big = search->core->big_endian;
    *ARRAY_ADD(search->arena, &search->engine.buffers) = (EngineBuffer){
        address, size, load_u64(bytes + BUFFER_START_TICKS, big),
        load_u64(bytes + BUFFER_WRITE_TICKS, big), load_u64(bytes + BUFFER_WRITE_MS, big)};
}

/* The engine's own members stand between the tag and the buffer. Their size varies by release. */
static bool add_tagged_buffer(Search *search, uint64_t address, const uint8_t *tag)
{
    uint32_t length = load_u32(tag + TAG_LENGTH, search->core->big_endian);
    for (uint32_t prefix = TAG_BLOCK_SIZE; prefix <= LONGEST_BUFFER_PREFIX; prefix += SCAN_STEP) {
        if (is_buffer_size(length - prefix) && has_buffer_shape(search->core, tag + prefix)) {
            add_buffer(search, address + prefix, tag + prefix, length - prefix);
            return true;
        }
    }
    return false;
}

/* Takes the buffers of the state's list in place of those seen so far, if they are all there. */
static void follow_buffer_list(Search *search)
{
    Core *core = search->core;
    Search listed = {.core = core, .arena = search->arena};
    const EngineState *state = &search->engine.state;
    uint64_t address = state->first_buffer;
    uint8_t bytes[SCAN_LOOKAHEAD];
    Map met = {.arena = search->arena};
    while (address && map_mark(&met, &address, sizeof address)) {
        read_at(&core->memory, address, bytes, sizeof bytes);
        if (!is_tag(core, bytes, "UTTB") || !add_tagged_buffer(&listed, address, bytes))
            return;
        address = pointer_after(&(Members){core, bytes, TAG_BLOCK_SIZE}, 2);
    }
    if (!address && state->buffer_count && listed.engine.buffers.count == state->buffer_count) {
        search->engine.buffers = listed.engine.buffers;
        search->engine.is_complete = true;
    }
}

static void take_header(Search *search, uint64_t address)
{
    Engine *engine = &search->engine;
    FilePart all = {0, UINT32_MAX, address};
    FileExcerpt excerpt = {.whole = &search->core->memory, .parts = {&all, 1, 1}};
    TraceFile file = excerpt_file(&excerpt, all.size);
    OmrHeader header;
    if (read_omr_header(&file, &header) || !read_at(&file, header.size - 1, &(char){0}, 1))
        return;
    engine->header = address;
    engine->header_size = header.size;
    engine->buffer_size = header.buffer_size;
}

/* The state knows which header is the engine's. A VM's heap may hold those of other traces. */
static void take_state(Search *search, EngineState state)
{
    search->engine.state = state;
    search->engine.header = 0;
    search->engine.buffer_size = state.buffer_size;
    if (has_engine_tag(search->core, state.header, "UTTH"))
        take_header(search, state.header);
}

static bool knows_layout(const Engine *engine)
{
    return engine->state.components != 0;
}

/* A copy on the stack has the tag too, but is from before the start. */
static void meet_openj9_state(Search *search, const uint8_t *tag)
{
    Core *core = search->core;
    EngineState state =
        load_openj9_state(core, tag + TAG_BLOCK_SIZE + (size_t)2 * core->pointer_size);
    if (!is_date(state.start_ms) || !is_buffer_size(state.buffer_size))
        return;
    if (has_engine_tag(core, state.components, "UTCL")) {
        take_state(search, state);
        follow_buffer_list(search);
    } else {
        search->engine.state = (EngineState){.start_ticks = state.start_ticks,
                                             .start_ms = state.start_ms,
                                             .buffer_size = state.buffer_size};
    }
}

static void meet_tag(Search *search, uint64_t address, const uint8_t *tag)
{
    const Core *core = search->core;
    Engine *engine = &search->engine;
    if (is_tag(core, tag, "UTTB"))
        add_tagged_buffer(search, address, tag);
    else if (is_tag(core, tag, "UTGD") && !knows_layout(engine))
        meet_openj9_state(search, tag);
    else if (is_tag(core, tag, "UTTH") && !knows_layout(engine) && !engine->header)
        take_header(search, address);
    else if (!is_tag(core, tag, "UTCL"))
        return;
    engine->is_present = true;
}

static bool look_for_tags(void *context, const MemoryWindow *window)
{
    Search *search = context;
    const uint16_t start = load_u16("UT", false);
    for (size_t at = 0; at < window->size; at += SCAN_STEP) {
        if (load_u16(window->bytes + at, false) != start)
            continue;
        meet_tag(search, window->address + at, window->bytes + at);
        if (search->engine.is_complete)
            return false;
    }
    return true;
}

/* A copy of a buffer, as a subscriber makes, lacks the flags and the type that come before. */
static bool is_omr_buffer(const Core *core, const uint8_t *owner, const uint8_t *buffer)
{
    const uint32_t full = 1;
    const uint32_t fresh = 0x20000000;
    const uint32_t active = 0x80000000;
    Members members = {core, owner, core->pointer_size};
    uint32_t flags = int_after(&members, 0);
    return (flags == full || (flags & ~fresh) == active) && int_after(&members, 0) == 0 &&
           is_date(load_u64(buffer + BUFFER_WRITE_MS, core->big_endian)) &&
           has_buffer_shape(core, buffer);
}

static bool look_for_shapes(void *context, const MemoryWindow *window)
{
    Search *search = context;
    Core *core = search->core;
    size_t prefix = 2 * (core->pointer_size + sizeof(uint32_t));
    for (size_t at = 0; at < window->size; at += SCAN_STEP) {
        const uint8_t *bytes = window->bytes + at;
        if (is_omr_buffer(core, bytes, bytes + prefix))
            add_buffer(search, window->address + at + prefix, bytes + prefix, 0);
        if (knows_layout(&search->engine) ||
            !is_date(load_u64(bytes + sizeof(uint64_t), core->big_endian)))
            continue;
        EngineState state = load_omr_state(core, bytes);
        if (is_buffer_size(state.buffer_size) && has_engine_tag(core, state.components, "UTCL"))
            take_state(search, state);
    }
    return true;
}

Engine find_engine(Core *core, Arena *arena)
{
    _Static_assert((int)LARGEST_STATE <= SCAN_LOOKAHEAD &&
                       LONGEST_BUFFER_PREFIX + BUFFER_NAME + MAX_THREAD_NAME < SCAN_LOOKAHEAD,
                   "a window holds all that is looked at");
    Search search = {.core = core, .arena = arena};
    Engine *engine = &search.engine;
    scan_core(core, look_for_tags, &search);
    if (engine->is_present && !engine->buffers.count && !engine->state.start_ms) {
        scan_core(core, look_for_shapes, &search);
        engine->is_complete =
            knows_layout(engine) && engine->buffers.count == engine->state.buffer_count;
    }
    if (!engine->buffer_size && engine->buffers.count)
        engine->buffer_size =
            engine->state.buffer_size ? engine->state.buffer_size : engine->buffers.items[0].size;
    return *engine;
}
