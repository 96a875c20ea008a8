/*
 * Makes streams of an archive's frames, each of which is a chunk.
 *
 * A pack's trace is one stream. A segment's frame has its threads one after another, so it is
 * sorted when it is read, and it may overlap its neighbours in time. A run's frames are therefore
 * dealt to *lanes*, in each of which they follow one another, and the merge joins those. There are
 * as many lanes as frames overlap, however many threads there are.
 */
#include "decode/read/archive.h"

#include "format/stack.h"

typedef struct Lane {
    Stream stream;
    ARRAY_OF(const ArchiveFrame *) frames;
    uint64_t latest_ticks;
} Lane;

typedef struct FrameThread {
    const TraceThread *thread;
    uint64_t latest_ticks;
} FrameThread;

typedef struct Shape {
    Record model;
    uint64_t type;
    const uint8_t *last_bytes;
    size_t last_size;
} Shape;

/* A thread keeps its order even if its ticks go back, since this has the latest so far. */
typedef struct Rank {
    uint64_t ticks;
    size_t place;
} Rank;

typedef struct Tables {
    FrameThread *threads;
    size_t thread_count;
    Shape *shapes;
    size_t shape_count;
    Input columns[COLUMN_COUNT];
} Tables;

static void read_threads(const ArchiveFrame *frame, Input *in, Arena *arena, Tables *tables)
{
    tables->thread_count = get_at_most(in, frame->header.count);
    tables->threads = ARENA_NEW(arena, FrameThread, tables->thread_count);
    const ArchiveTrace *owner = find_archive_trace(frame->archive, frame->header.trace);
    Input table = get_part(in, get_number(in));
    for (size_t i = 0; i < tables->thread_count; i++)
        if (expect(&table, get_word(&table) == frame->header.trace))
            tables->threads[i].thread = get_thread_reference(owner, &table);
    expect(in, !table.failed);
}

static void read_shape(const ArchiveFrame *frame, Input *in, Shape *shape)
{
    shape->type = get_number(in);
    shape->model.frames = get_at_most(in, MAX_CRASH_FRAMES) & 0x7F;
    shape->model.stack_is_cut = get_at_most(in, 1) & 1;
    shape->last_bytes = in->at;
    if (shape->type != RECORD_TRACEPOINT)
        return;
    const ArchiveTrace *owner = find_archive_trace(frame->archive, get_word(in));
    const ArchiveModule *met = owner ? find_part(&owner->modules, get_word(in)) : NULL;
    if (!expect(in, met != NULL))
        return;
    uint32_t last = met->module.count ? met->module.count - 1 : MAX_RECORD_SIZE;
    shape->model.module = &met->module;
    shape->model.number = get_at_most(in, last) & MAX_RECORD_SIZE;
}

static bool read_tables(const ArchiveFrame *frame, Input in, Arena *arena, Tables *tables)
{
    read_threads(frame, &in, arena, tables);
    tables->shape_count = get_at_most(&in, frame->header.count);
    tables->shapes = ARENA_NEW(arena, Shape, tables->shape_count);
    Input table = get_part(&in, get_number(&in));
    for (size_t i = 0; i < tables->shape_count; i++)
        read_shape(frame, &table, &tables->shapes[i]);
    uint64_t sizes[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        sizes[i] = get_number(&in);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        tables->columns[i] = get_part(&in, sizes[i]);
    return !in.failed && !table.failed;
}

__attribute__((noinline)) static bool complete_notice(Record *notice, uint64_t type, uint64_t count)
{
    return notice->size && !notice->bytes[notice->size - 1] &&
           set_notice_count((const ArchiveTrace *)notice->thread->trace, notice, type, count);
}

/* The differences are undone where they lie. */
static bool read_records(const FrameHeader *header, const Tables *tables, Record *records,
                         Rank *ranks)
{
    Input threads = tables->columns[COLUMN_THREADS];
    Input shapes = tables->columns[COLUMN_SHAPES];
    Input sizes = tables->columns[COLUMN_SIZES];
    Input steps = tables->columns[COLUMN_TICKS];
    Input bytes = tables->columns[COLUMN_BYTES];
    uint64_t longest = FREE_RECORD_SIZE + (uint64_t)MAX_EXPANSION * header->stored_size;
    longest = longest < MAX_RECORD_SIZE ? longest : MAX_RECORD_SIZE;
    uint64_t ticks = 0;
    for (size_t i = 0, count = header->count; i < count; i++) {
        uint64_t thread_place = get_number(&threads);
        uint64_t shape_place = get_number(&shapes);
        uint64_t size = get_number(&sizes);
        if (thread_place >= tables->thread_count || shape_place >= tables->shape_count ||
            size > longest)
            return false;
        FrameThread *thread = &tables->threads[thread_place];
        Shape *shape = &tables->shapes[shape_place];
        Input own = get_part(&bytes, size + shape->model.frames * sizeof(uint64_t));
        if (own.failed)
            return false;
        if (size == shape->last_size && size <= MAX_DIFFERENCE_SIZE)
            add_words(own.at, own.at, shape->last_bytes, size, 1);
        turn_stack(own.at + size, shape->model.frames);
        shape->last_bytes = own.at;
        shape->last_size = size;
        ticks += unfold_sign(get_number(&steps));
        thread->latest_ticks = ticks > thread->latest_ticks ? ticks : thread->latest_ticks;
        ranks[i] = (Rank){thread->latest_ticks, i};

        Record *record = &records[i];
        *record = shape->model;
        record->ticks = ticks;
        record->thread = thread->thread;
        record->bytes = own.at;
        record->size = size & MAX_RECORD_SIZE;
        if (shape->type == RECORD_TRACEPOINT
                ? record->module->trace != record->thread->trace
                : !complete_notice(record, shape->type, get_number(&sizes)))
            return false;
    }
    return !threads.failed && !shapes.failed && !sizes.failed && !steps.failed;
}

static size_t end_of_run(const Rank *ranks, size_t start, size_t count)
{
    size_t end = start + (start < count);
    while (end < count && ranks[end - 1].ticks <= ranks[end].ticks)
        end++;
    return end;
}

/* Merges neighbouring runs, the earlier one first on a tie. Returns whether one is left. */
static bool merge_runs(const Rank *from, Rank *to, size_t count)
{
    size_t merges = 0;
    for (size_t start = 0, end; start < count; start = end, merges++) {
        size_t middle = end_of_run(from, start, count);
        end = end_of_run(from, middle, count);
        for (size_t a = start, b = middle; a < middle || b < end;)
            *to++ = from[b == end || (a < middle && from[a].ticks <= from[b].ticks) ? a++ : b++];
    }
    return merges <= 1;
}

/* `ranks` has room for twice the records, and the records after that. */
static void sort_records(Record *records, Rank *ranks, size_t count)
{
    if (end_of_run(ranks, 0, count) == count)
        return;
    Record *copies = memcpy(ranks + 2 * count, records, count * sizeof *records);
    size_t side = 0;
    while (!merge_runs(ranks + side, ranks + (count - side), count))
        side = count - side;
    for (size_t i = 0; i < count; i++)
        records[i] = copies[ranks[count - side + i].place];
}

static bool decode_frame(FrameReader *reader, const ArchiveFrame *frame, Chunk *chunk)
{
    size_t count = frame->header.count;
    uint8_t *bytes = (uint8_t *)chunk->bytes.data;
    Tables tables;
    if (count > MAX_FRAME_RECORDS ||
        !read_tables(frame, (Input){bytes, bytes + chunk->bytes.length, false}, &chunk->texts,
                     &tables))
        return false;
    while (chunk->capacity <= chunk->count + count)
        chunk_grow(chunk);
    Record *records = chunk->records + chunk->count;
    Rank *ranks =
        (Rank *)(void *)buffer_reserve(&reader->order, count * (2 * sizeof(Rank) + sizeof(Record)));
    if (!read_records(&frame->header, &tables, records, ranks))
        return false;
    if (frame->archive->is_segment)
        sort_records(records, ranks, count);
    chunk->count += count;
    return true;
}

static void read_chunk(const Stream *stream, size_t index, Chunk *chunk)
{
    const ArchiveFrame *frame = ((const Lane *)stream)->frames.items[index];
    const ArchiveFile *archive = frame->archive;
    const char *problem = read_frame(frame, &chunk->bytes);
    FrameReader *reader = must_have(borrow_reader(archive->archives));
    bool is_sound = !problem && decode_frame(reader, frame, chunk);
    return_reader(archive->archives, reader);
    if (is_sound)
        return;
    Record damage =
        damage_notice(&chunk->texts, find_archive_trace(archive, frame->header.trace)->trace.nobody,
                      archive->file, frame->offset, frame_extent(frame),
                      problem ? problem : "a frame does not fit the descriptions");
    damage.ticks = frame->header.earliest_ticks;
    *chunk_add(chunk) = damage;
}

/* Of the lanes that are free by then, the one that came free last. NULL asks for a new one. */
static Lane *choose_lane(Lane *const *lanes, size_t count, uint64_t ticks)
{
    Lane *best = NULL;
    Lane *earliest = NULL;
    for (size_t i = 0; i < count; i++) {
        Lane *lane = lanes[i];
        if (lane->latest_ticks <= ticks && (!best || lane->latest_ticks > best->latest_ticks))
            best = lane;
        if (!earliest || lane->latest_ticks < earliest->latest_ticks)
            earliest = lane;
    }
    return best || count < MAX_LANES ? best : earliest;
}

void add_archive_streams(TraceSet *set, const ArchiveFrame *const *frames, size_t count)
{
    Lane *lanes[MAX_LANES];
    size_t lane_count = 0;
    for (size_t i = 0; i < count; i++) {
        const FrameHeader *header = &frames[i]->header;
        Lane *lane =
            choose_lane(lanes, lane_count,
                        frames[i]->archive->is_segment ? header->earliest_ticks : UINT64_MAX);
        if (!lane) {
            lane = lanes[lane_count++] = ARENA_NEW(set->arena, Lane, 1);
            lane->stream.read_chunk = read_chunk;
            *ARRAY_ADD(set->arena, &set->streams) = &lane->stream;
        }
        *ARRAY_ADD(set->arena, &lane->frames) = frames[i];
        lane->stream.chunk_count++;
        lane->latest_ticks = header->latest_ticks;
    }
}
