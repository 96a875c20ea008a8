/* Puts together the file that an engine in a core would have written: its header and buffers. */
#include "decode/read/core.h"
#include "decode/read/omr.h"

enum { LONGEST_TEXT = 64 << 10 };

static void add_integer(const Core *core, Buffer *bytes, size_t size, uint64_t value)
{
    store_integer(buffer_reserve(bytes, size), size, value, core->big_endian);
    bytes->length += size;
}

static void add_section(const Core *core, Buffer *bytes, const char *tag, const Buffer *body)
{
    buffer_add_string(bytes, tag);
    add_integer(core, bytes, sizeof(uint32_t), TAG_BLOCK_SIZE + body->length);
    add_integer(core, bytes, sizeof(uint32_t), ENGINE_VERSION);
    add_integer(core, bytes, sizeof(uint32_t), 0);
    buffer_add(bytes, body->data, body->length);
}

/* Adds the string at the address, and a NUL. */
static void add_text(Core *core, Buffer *bytes, uint64_t address)
{
    char *text = buffer_reserve(bytes, LONGEST_TEXT);
    bytes->length +=
        strnlen(text, read_at(&core->memory, address, text, address ? LONGEST_TEXT : 0));
    buffer_add_char(bytes, '\0');
}

/* Each of the list is a tag, a pointer to the next, and the text. */
static void add_trace_options(Core *core, Buffer *bytes, uint64_t address)
{
    enum { MOST_OPTIONS = 1000 };
    for (size_t i = 0;
         i < MOST_OPTIONS && bytes->length < LONGEST_TEXT && has_engine_tag(core, address, "UTCF");
         i++) {
        uint8_t next[sizeof address];
        add_text(core, bytes, address + TAG_BLOCK_SIZE + core->pointer_size);
        read_at(&core->memory, address + TAG_BLOCK_SIZE, next, sizeof next);
        address = load_integer(next, core->pointer_size, core->big_endian);
    }
}

/* Without the state, the earliest write time stands in for the start: it has both clocks. */
static void add_timing(const Core *core, Buffer *bytes, const Engine *engine)
{
    const EngineState *state = &engine->state;
    const EngineBuffer *oldest = &engine->buffers.items[0];
    for (size_t i = 1; i < engine->buffers.count; i++)
        if (engine->buffers.items[i].write_ticks < oldest->write_ticks)
            oldest = &engine->buffers.items[i];
    add_integer(core, bytes, sizeof(uint64_t),
                state->start_ms ? state->start_ticks : oldest->write_ticks);
    add_integer(core, bytes, sizeof(uint64_t),
                state->start_ms ? state->start_ms : oldest->write_ms);
    add_integer(core, bytes, sizeof(uint32_t), state->external);
    add_integer(core, bytes, sizeof(uint32_t), state->generations);
    add_integer(core, bytes, sizeof(uint32_t), core->pointer_size);
}

/* It has no section for the processor, of which the state says nothing. */
static void make_header(Core *core, const Engine *engine, FileExcerpt *excerpt)
{
    static const char *const tags[] = {"UTTS", "UTSS", "UTSO", "UTTA"};
    Buffer bodies[COUNT_OF(tags)] = {0};
    add_timing(core, &bodies[0], engine);
    add_text(core, &bodies[1], engine->state.service_level);
    add_text(core, &bodies[2], engine->state.startup_options);
    add_trace_options(core, &bodies[3], engine->state.trace_options);

    Buffer body = {0};
    add_integer(core, &body, sizeof(uint32_t), engine->buffer_size);
    add_integer(core, &body, sizeof(uint32_t), BYTE_ORDER_MARK);
    for (size_t i = 0, offset = FIXED_HEADER_SIZE; i < COUNT_OF(tags); i++) {
        add_integer(core, &body, sizeof(uint32_t), offset);
        offset += TAG_BLOCK_SIZE + bodies[i].length;
    }
    add_integer(core, &body, sizeof(uint32_t), 0);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        add_section(core, &body, tags[i], &bodies[i]);
        buffer_free(&bodies[i]);
    }
    Buffer header = {0};
    add_section(core, &header, "UTTH", &body);
    buffer_free(&body);
    excerpt->head_size = header.length;
    excerpt->head = buffer_finish(&header, core->set->arena);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const EngineBuffer *)a)->address, ((const EngineBuffer *)b)->address);
}

static int compare_ages(const void *left, const void *right)
{
    const EngineBuffer *a = left;
    const EngineBuffer *b = right;
    return a->start_ticks != b->start_ticks ? COMPARE(a->start_ticks, b->start_ticks)
                                            : compare_addresses(a, b);
}

/* Leaves each byte in one buffer at most, so that the trace is no larger than the core. */
static void put_in_order(Engine *engine)
{
    EngineBuffer *buffers = engine->buffers.items;
    ARRAY_SORT(&engine->buffers, compare_addresses);
    size_t kept = 1;
    for (size_t i = 1; i < engine->buffers.count; i++)
        if (buffers[i].address - buffers[kept - 1].address >= engine->buffer_size)
            buffers[kept++] = buffers[i];
    engine->buffers.count = kept;
    ARRAY_SORT(&engine->buffers, compare_ages);
}

static uint64_t add_part(Core *core, FileExcerpt *excerpt, uint64_t start, FilePart part)
{
    part.start = start;
    if (part.size)
        *ARRAY_ADD(core->set->arena, &excerpt->parts) = part;
    return start + part.size;
}

/* A file can lack only the end of its last buffer, so that is where one that is cut goes. */
static uint64_t add_buffers(Core *core, Engine *engine, FileExcerpt *excerpt, uint64_t end)
{
    FilePart cut = {0};
    for (size_t i = 0; i < engine->buffers.count; i++) {
        FilePart part = {.source = engine->buffers.items[i].address};
        part.size = core_extent(core, part.source, engine->buffer_size);
        if (part.size == engine->buffer_size) {
            end = add_part(core, excerpt, end, part);
        } else {
            cut = part.size > cut.size ? part : cut;
            engine->is_complete = false;
        }
    }
    return add_part(core, excerpt, end, cut);
}

const char *open_engine(Core *core, Engine *engine)
{
    TraceSet *set = core->set;
    FileExcerpt *excerpt = ARENA_NEW(set->arena, FileExcerpt, 1);
    excerpt->whole = &core->memory;
    put_in_order(engine);
    if (!engine->header)
        make_header(core, engine, excerpt);
    uint64_t header_size =
        engine->header
            ? add_part(core, excerpt, 0, (FilePart){0, engine->header_size, engine->header})
            : excerpt->head_size;
    TraceFile *file = ARENA_NEW(set->arena, TraceFile, 1);
    *file = excerpt_file(excerpt, add_buffers(core, engine, excerpt, header_size));
    const char *refusal = omr_format.open(set, file);
    if (!refusal && core->missing && !engine->is_complete)
        trace_add_damage(set, set->traces.items[set->traces.count - 1], core->file,
                         core->file->size, core->missing,
                         "the core is cut short, and may lack some threads");
    return refusal;
}
