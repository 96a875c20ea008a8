/*
 * A record becomes five small things: the places of its thread and its *shape* in the frame's
 * tables, its size, the ticks since the record before, and its bytes less those of the last record
 * of that shape. In a steady program all but the ticks repeat, and zstd makes next to nothing of
 * them. Both tables have a cache in front, so a record costs no search.
 */
#include "decode/archive/columns.h"

#include "decode/archive/coding.h"

enum { FULL_SIZE = 1 << 20 };

typedef struct Shape {
    const TraceModule *module;
    uint64_t rest; /* the number, the type and the length of the stack */
    uint32_t place;
    uint32_t last_size;
    uint8_t last_bytes[MAX_DIFFERENCE_SIZE];
} Shape;

typedef struct FrameThread {
    const TraceThread *address; /* for the cache, and never followed */
    uint64_t serial;
    KnownTrace *owner;
    uint32_t place;
    uint64_t earliest_ticks;
    uint64_t latest_ticks;
} FrameThread;

__attribute__((noinline)) static FrameThread *find_thread(Columns *columns,
                                                          const TraceThread *thread)
{
    ColumnTables *tables = &columns->tables;
    const uint64_t name[] = {(uintptr_t)thread->trace, thread->serial, is_nobody(thread)};
    tables->threads.arena = &tables->arena;
    void **slot = map_slot(&tables->threads, name, sizeof name);
    if (*slot)
        return *slot;
    FrameThread *added = *slot = ARENA_NEW(&tables->arena, FrameThread, 1);
    *added = (FrameThread){.address = thread,
                           .serial = thread->serial,
                           .owner = know_trace(columns->descriptions, thread->trace),
                           .place = (uint32_t)tables->thread_list.count,
                           .earliest_ticks = UINT64_MAX};
    describe_thread(columns->descriptions, thread);
    put_word(&columns->thread_table, added->owner->key);
    put_thread_reference(&columns->thread_table, thread);
    return *ARRAY_ADD(&tables->arena, &tables->thread_list) = added;
}

static inline FrameThread *thread_of(Columns *columns, const TraceThread *thread)
{
    FrameThread **cached = &columns->tables.thread_cache[thread->index % COLUMN_CACHE_SIZE];
    if (!*cached || (*cached)->address != thread || (*cached)->serial != thread->serial)
        *cached = find_thread(columns, thread);
    return *cached;
}

__attribute__((noinline)) static Shape *find_shape(Columns *columns, const Record *record,
                                                   const TraceModule *module, uint64_t rest)
{
    ColumnTables *tables = &columns->tables;
    const uint64_t name[] = {(uintptr_t)module, rest};
    tables->shapes.arena = &tables->arena;
    void **slot = map_slot(&tables->shapes, name, sizeof name);
    if (*slot)
        return *slot;
    Shape *shape = *slot = ARENA_NEW(&tables->arena, Shape, 1);
    *shape = (Shape){.module = module, .rest = rest, .place = (uint32_t)tables->shapes.count - 1};
    Buffer *out = &columns->shape_table;
    put_number(out, record->type);
    put_number(out, record->frames);
    put_number(out, record->stack_is_cut);
    if (module) {
        put_word(out, know_trace(columns->descriptions, module->trace)->key);
        put_word(out, know_module(columns->descriptions, module)->key);
        put_number(out, record->number);
    }
    return shape;
}

static inline Shape *shape_of(Columns *columns, const Record *record)
{
    const TraceModule *module = record->type == RECORD_TRACEPOINT ? record->module : NULL;
    uint64_t rest = record->number | (uint64_t)record->type << 24 | (uint64_t)record->frames << 32 |
                    (uint64_t)record->stack_is_cut << 39;
    uint64_t hash = (((uint64_t)(uintptr_t)module << 12) + rest) * UINT64_C(0x9E3779B97F4A7C15);
    Shape **cached = &columns->tables.shape_cache[hash >> (64 - COLUMN_CACHE_BITS)];
    if (!*cached || (*cached)->module != module || (*cached)->rest != rest)
        *cached = find_shape(columns, record, module, rest);
    return *cached;
}

static inline void add_bytes(Buffer *out, Shape *shape, const Record *record)
{
    size_t size = record->size;
    uint8_t *to = (uint8_t *)buffer_reserve(out, record_extent(record));
    out->length += record_extent(record);
    if (size == shape->last_size && size <= MAX_DIFFERENCE_SIZE)
        add_words(to, record->bytes, shape->last_bytes, size, -1);
    else
        copy_bytes(to, record->bytes, size);
    if (size <= MAX_DIFFERENCE_SIZE)
        copy_bytes(shape->last_bytes, record->bytes, size);
    shape->last_size = (uint32_t)size;
    if (record->frames) {
        memcpy(to + size, record->bytes + size, record->frames * sizeof(uint64_t));
        turn_stack(to + size, record->frames);
    }
}

bool columns_add(Columns *columns, const Record *record)
{
    ColumnTables *tables = &columns->tables;
    Buffer *column = columns->parts + 1;
    FrameThread *thread = thread_of(columns, record->thread);
    Shape *shape = shape_of(columns, record);
    uint64_t ticks = record->ticks;
    put_number(&column[COLUMN_THREADS], thread->place);
    put_number(&column[COLUMN_SHAPES], shape->place);
    put_number(&column[COLUMN_SIZES], record->size);
    if (record->type != RECORD_TRACEPOINT)
        put_number(&column[COLUMN_SIZES], describe_count(columns->descriptions, record));
    put_number(&column[COLUMN_TICKS], fold_sign(ticks - tables->ticks));
    add_bytes(&column[COLUMN_BYTES], shape, record);

    tables->ticks = ticks;
    thread->earliest_ticks = ticks < thread->earliest_ticks ? ticks : thread->earliest_ticks;
    thread->latest_ticks = ticks > thread->latest_ticks ? ticks : thread->latest_ticks;
    if (record->size > tables->longest_record)
        tables->longest_record = record->size;
    return ++tables->count == MAX_FRAME_RECORDS || column[COLUMN_BYTES].length >= FULL_SIZE;
}

static void widen(uint64_t *earliest, uint64_t *latest, uint64_t value)
{
    *earliest = value < *earliest ? value : *earliest;
    *latest = value > *latest ? value : *latest;
}

/* Where the clock was stepped, the extremes of time lie at the edges of its pieces. */
static void widen_time(FrameHeader *header, const Clock *clock, uint64_t from, uint64_t to)
{
    const Clock *last = clock_piece(clock, to);
    for (const Clock *piece = clock_piece(clock, from); piece <= last; piece++) {
        uint64_t until = piece == last ? to : piece[1].from_ticks;
        widen(&header->earliest_ns, &header->latest_ns, (uint64_t)piece_time_ns(piece, from));
        widen(&header->earliest_ns, &header->latest_ns, (uint64_t)piece_time_ns(piece, until));
        from = until;
    }
}

static void note_times(const ColumnTables *tables, FrameHeader *header)
{
    header->trace = tables->thread_list.items[0]->owner->key;
    header->earliest_ticks = header->earliest_ns = UINT64_MAX;
    for (size_t i = 0; i < tables->thread_list.count; i++) {
        const FrameThread *thread = tables->thread_list.items[i];
        KnownTrace *owner = thread->owner;
        widen(&header->earliest_ticks, &header->latest_ticks, thread->earliest_ticks);
        widen(&header->earliest_ticks, &header->latest_ticks, thread->latest_ticks);
        widen_time(header, &owner->trace->clock, thread->earliest_ticks, thread->latest_ticks);
        if (thread->earliest_ticks < owner->clock_from)
            owner->clock_from = thread->earliest_ticks;
    }
}

static void put_table(Buffer *out, size_t count, Buffer *table)
{
    put_number(out, count);
    put_number(out, table->length);
    buffer_add(out, table->data, table->length);
    table->length = 0;
}

void columns_pack(Columns *columns, Codec *codec, FrameHeader *header, Buffer *out)
{
    ColumnTables *tables = &columns->tables;
    Buffer *parts = columns->parts;
    put_table(parts, tables->threads.count, &columns->thread_table);
    put_table(parts, tables->shapes.count, &columns->shape_table);
    for (size_t i = 1; i <= COLUMN_COUNT; i++)
        put_number(parts, parts[i].length);
    header->count = tables->count;
    note_times(tables, header);
    pack_frame(codec, header, parts, 1 + COLUMN_COUNT, tables->longest_record, out);

    for (size_t i = 0; i <= COLUMN_COUNT; i++)
        parts[i].length = 0;
    arena_free(&tables->arena);
    *tables = (ColumnTables){0};
}

void columns_free(Columns *columns)
{
    arena_free(&columns->tables.arena);
    buffer_free(&columns->thread_table);
    buffer_free(&columns->shape_table);
    for (size_t i = 0; i <= COLUMN_COUNT; i++)
        buffer_free(&columns->parts[i]);
}
