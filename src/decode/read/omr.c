/*
 * Sorts the buffers of OMR's traces into a stream for each thread, and reads them one by one.
 *
 * Opening reads only the buffers' headers. In an *external* trace a thread's buffers continue each
 * other, so a chunk is a buffer with the *carry*: the start of a record that earlier buffers began.
 * A capped file is rotated, or spread over generation files, and is put in order by start times. In
 * a Snap each buffer is a ring, whose own tail comes before its payload.
 */
#include "decode/read/omr.h"

#include "base/bytes.h"

/* More than the largest record, so older bytes cannot belong to one that ends here. */
enum { MAX_CARRY = 66000 };

/* A thread's buffers in one file. */
typedef struct Segment {
    TraceFile *file;
    uint32_t header_size;
    ARRAY_OF(uint32_t) buffers;
    uint64_t first_started;
    uint64_t last_started;
    size_t descents; /* places where time goes back */
    size_t oldest;   /* index of the buffer after the last of them */
    uint64_t oldest_started;
} Segment;

typedef struct OmrStream {
    Stream stream;
    OmrTrace *omr;
    ARRAY_OF(Segment) segments;
    bool is_external; /* its buffers continue each other; otherwise each is a ring */
} OmrStream;

/* Returns false if the header is not sound, or not there. */
static bool read_buffer(const OmrTrace *omr, TraceFile *file, uint64_t offset, OmrBuffer *buffer)
{
    uint8_t bytes[BUFFER_NAME + MAX_THREAD_NAME];
    uint32_t size = omr->header.buffer_size;
    bool big = omr->header.big_endian;
    size_t got = read_at(file, offset, bytes, sizeof bytes);
    uint32_t next = load_u32(bytes + BUFFER_NEXT, big);
    buffer->file = file;
    buffer->offset = offset;
    buffer->last_ticks = load_u64(bytes + BUFFER_LAST_TICKS, big);
    buffer->start_ticks = load_u64(bytes + BUFFER_START_TICKS, big);
    buffer->write_ticks = load_u64(bytes + BUFFER_WRITE_TICKS, big);
    buffer->write_ms = load_u64(bytes + BUFFER_WRITE_MS, big);
    buffer->thread_id = load_u64(bytes + BUFFER_THREAD, big);
    buffer->first = load_u32(bytes + BUFFER_FIRST, big);
    buffer->end = next == size ? size : next + 1;
    if (got < BUFFER_NAME || buffer->first < BUFFER_NAME || buffer->first >= size ||
        buffer->end > size || (buffer->end && buffer->end <= buffer->first))
        return false;
    size_t room = buffer->first < sizeof bytes ? buffer->first - BUFFER_NAME : MAX_THREAD_NAME;
    size_t length = strnlen((const char *)bytes + BUFFER_NAME, room);
    memcpy(buffer->name, bytes + BUFFER_NAME, length);
    buffer->name[length] = '\0';
    return true;
}

static bool read_nth_buffer(const OmrStream *stream, size_t index, OmrBuffer *buffer)
{
    const Segment *segment = stream->segments.items;
    for (; index >= segment->buffers.count; segment++)
        index -= segment->buffers.count;
    uint64_t number = segment->buffers.items[(segment->oldest + index) % segment->buffers.count];
    return read_buffer(stream->omr, segment->file,
                       segment->header_size + number * stream->omr->header.buffer_size, buffer);
}

/* Ids are reused, so a thread is an id with a name. */
static const TraceThread *thread_of(OmrTrace *omr, const OmrBuffer *buffer, bool may_add)
{
    char key[sizeof buffer->thread_id + MAX_THREAD_NAME];
    size_t length = strlen(buffer->name);
    memcpy(key, &buffer->thread_id, sizeof buffer->thread_id);
    memcpy(key + sizeof buffer->thread_id, buffer->name, length);
    length += sizeof buffer->thread_id;
    TraceThread *thread = map_find(&omr->threads, key, length);
    if (!thread && may_add)
        *map_slot(&omr->threads, key, length) = thread =
            trace_add_thread(omr->set, &omr->trace, buffer->thread_id, buffer->name);
    return thread ? thread : omr->trace.nobody;
}

/* Returns whether all the bytes were there. */
static bool add_to_window(Buffer *window, const OmrBuffer *buffer, size_t begin, size_t end)
{
    char *bytes = buffer_reserve(window, end - begin);
    size_t got = read_at(buffer->file, buffer->offset + begin, bytes, end - begin);
    window->length += got;
    return got == end - begin;
}

/* Adds the start of a record that earlier buffers began. Returns the ticks of the first of them. */
static uint64_t add_carry(const OmrStream *stream, size_t index, Buffer *window)
{
    OmrTrace *omr = stream->omr;
    size_t size = omr->header.buffer_size;
    OmrBuffer earlier;
    size_t from = index;
    for (size_t carried = 0; from > 0 && carried < MAX_CARRY; carried += size - earlier.first)
        if (!read_nth_buffer(stream, --from, &earlier) || earlier.end)
            break;
    uint64_t ticks = 0;
    for (; from < index; from++) {
        if (!read_nth_buffer(stream, from, &earlier))
            continue;
        size_t begin = earlier.end ? earlier.end : earlier.first;
        bool is_first = window->length == 0;
        ticks = is_first ? earlier.last_ticks : ticks;
        add_to_window(window, &earlier, begin, size);
    }
    return ticks;
}

/* Fills the chunk's bytes for a buffer in which a record ends, and walks it. */
static WalkResult walk_buffer(const OmrStream *stream, size_t index, const OmrBuffer *buffer,
                              uint32_t high_ticks, Chunk *chunk)
{
    OmrTrace *omr = stream->omr;
    Buffer *bytes = &chunk->bytes;
    bytes->length = 0;
    uint64_t carried_ticks = 0;
    if (stream->is_external)
        carried_ticks = add_carry(stream, index, bytes);
    else if (!add_to_window(bytes, buffer, buffer->end, omr->header.buffer_size))
        bytes->length = 0;
    OmrWindow window = {.buffer = buffer,
                        .thread = thread_of(omr, buffer, false),
                        .payload = bytes->length,
                        .is_ring = !stream->is_external,
                        .may_lack_start = omr->recycles && index == 0,
                        .high_ticks = high_ticks,
                        .carried_ticks = stream->is_external ? &carried_ticks : NULL};
    window.is_cut = !add_to_window(bytes, buffer, buffer->first, buffer->end);
    window.bytes = (const uint8_t *)bytes->data;
    window.size = bytes->length;
    return walk_omr_window(omr, &window, chunk);
}

static WalkResult try_buffer(const OmrStream *stream, size_t index, const OmrBuffer *buffer)
{
    Chunk discarded = {0};
    WalkResult result = walk_buffer(stream, index, buffer, 0, &discarded);
    chunk_free(&discarded);
    return result;
}

/* If a timer wrap follows the buffer's last record, its last ticks are already past that wrap. */
static uint32_t newest_high_ticks(const OmrStream *stream, size_t index, const OmrBuffer *buffer)
{
    enum { WRAP_SIZE = 8 };
    uint32_t high = (uint32_t)(buffer->last_ticks >> 32);
    size_t tail = stream->omr->header.buffer_size - buffer->end;
    OmrBuffer next;
    if (!stream->is_external || tail >= WRAP_SIZE || index + 1 == stream->stream.chunk_count ||
        !read_nth_buffer(stream, index + 1, &next) || !next.end)
        return high;
    uint8_t bytes[WRAP_SIZE];
    read_at(buffer->file, buffer->offset + buffer->end, bytes, tail);
    read_at(next.file, next.offset + next.first, bytes + tail, WRAP_SIZE - tail);
    if (!is_timer_wrap(bytes))
        return high;
    WalkResult result = try_buffer(stream, index + 1, &next);
    return result.end == WALK_JOINED && result.starts_with_wrap ? result.wrap : high;
}

static void read_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const OmrStream *stream = (const OmrStream *)base;
    OmrTrace *omr = stream->omr;
    OmrBuffer buffer;
    bool sound = read_nth_buffer(stream, index, &buffer);
    if (sound && buffer.end)
        walk_buffer(stream, index, &buffer, newest_high_ticks(stream, index, &buffer), chunk);
    /* The index has reported what the file lacked then. This is what it has lost since. */
    uint8_t last;
    uint64_t needed = buffer.offset + (sound && buffer.end ? buffer.end : 1);
    if (!sound || (needed <= buffer.file->size && !read_at(buffer.file, needed - 1, &last, 1))) {
        Record notice =
            damage_notice(&chunk->texts, omr->trace.nobody, buffer.file, buffer.offset,
                          omr->header.buffer_size, "the file changed while it was read");
        notice.ticks = chunk->count ? buffer.last_ticks : omr->header.start_ticks;
        *chunk_add(chunk) = notice;
    }
}

static OmrStream *stream_of(OmrTrace *omr, uint64_t thread_id)
{
    Arena *arena = omr->set->arena;
    void **slot = map_slot(&omr->streams, &thread_id, sizeof thread_id);
    if (!*slot) {
        OmrStream *stream = ARENA_NEW(arena, OmrStream, 1);
        *stream = (OmrStream){
            {.chunk_count = 0, .read_chunk = read_chunk}, omr, {0}, omr->header.external};
        *slot = *ARRAY_ADD(arena, &omr->streams_in_order) = stream;
    }
    return *slot;
}

static void index_buffer(OmrTrace *omr, const OmrBuffer *buffer, uint32_t header_size,
                         uint32_t number)
{
    Arena *arena = omr->set->arena;
    thread_of(omr, buffer, true);
    OmrStream *stream = stream_of(omr, buffer->thread_id);
    size_t count = stream->segments.count;
    if (!count || stream->segments.items[count - 1].file != buffer->file)
        *ARRAY_ADD(arena, &stream->segments) = (Segment){
            .file = buffer->file, .header_size = header_size, .first_started = buffer->start_ticks};
    Segment *segment = &stream->segments.items[stream->segments.count - 1];
    if (buffer->start_ticks < segment->last_started) {
        segment->descents++;
        segment->oldest = segment->buffers.count;
        segment->oldest_started = buffer->start_ticks;
    }
    segment->last_started = buffer->start_ticks;
    *ARRAY_ADD(arena, &segment->buffers) = number;
    stream->stream.chunk_count++;
    note_write_time(omr, buffer);
}

static void index_file(OmrTrace *omr, TraceFile *file, uint32_t header_size)
{
    uint64_t size = omr->header.buffer_size;
    uint64_t bad_bytes = 0;
    uint64_t offset = header_size;
    for (uint32_t number = 0; offset < file->size; offset += size, number++) {
        OmrBuffer buffer;
        uint64_t present = file->size - offset < size ? file->size - offset : size;
        bool sound = read_buffer(omr, file, offset, &buffer);
        bad_bytes += sound ? 0 : present;
        if (bad_bytes && (sound || offset + size >= file->size)) {
            trace_add_damage(omr->set, &omr->trace, file,
                             offset + (sound ? 0 : present) - bad_bytes, bad_bytes,
                             "the header of a buffer is damaged or cut short");
            bad_bytes = 0;
        }
        if (sound)
            index_buffer(omr, &buffer, header_size, number);
        if (sound && present < size)
            trace_add_damage(omr->set, &omr->trace, file, file->size, size - present,
                             "the file is cut short");
    }
}

/* Generation files have the same header but for its options. */
static OmrTrace *find_earlier_generation(const TraceSet *set, const OmrHeader *header)
{
    for (size_t i = 0; i < set->traces.count && header->external; i++) {
        if (set->traces.items[i]->format != &omr_format)
            continue;
        OmrTrace *omr = (OmrTrace *)set->traces.items[i];
        const OmrHeader *other = &omr->header;
        if (other->external && other->start_ticks == header->start_ticks &&
            other->start_ms == header->start_ms && other->buffer_size == header->buffer_size &&
            other->big_endian == header->big_endian)
            return omr;
    }
    return NULL;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    OmrHeader header;
    const char *refusal = read_omr_header(file, &header);
    if (refusal)
        return refusal;
    OmrTrace *omr = find_earlier_generation(set, &header);
    if (!omr) {
        omr = ARENA_NEW(set->arena, OmrTrace, 1);
        omr->header = header;
        omr->set = set;
        omr->recycles = header.generations > 1;
        omr->threads.arena = omr->streams.arena = set->arena;
        omr->modules.by_name.arena = &omr->modules.arena;
        pthread_mutex_init(&omr->modules.lock, NULL);
        trace_set_enrol(set, &omr->trace, &omr_format, file->path);
        describe_omr_trace(omr, file);
    }
    index_file(omr, file, header.size);
    return NULL;
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const Segment *)a)->oldest_started, ((const Segment *)b)->oldest_started);
}

/* Time goes back once in a rotated file, to before its first buffer. Else the clock was stepped. */
static void put_in_order(OmrStream *stream)
{
    for (size_t i = 0; i < stream->segments.count; i++) {
        Segment *segment = &stream->segments.items[i];
        if (segment->descents == 1 && segment->last_started <= segment->first_started) {
            stream->omr->recycles = true;
        } else {
            segment->oldest = 0;
            segment->oldest_started = segment->first_started;
        }
    }
    ARRAY_SORT(&stream->segments, compare_segments);
}

/* A header may say internal for external data, but rings of a reused id do not join up. */
static bool buffers_join_up(OmrStream *stream)
{
    enum { MOST_TRIED = 16 };
    bool joined = false;
    stream->is_external = true;
    for (size_t i = 1; i < stream->stream.chunk_count && i < MOST_TRIED && !joined; i++) {
        OmrBuffer buffer;
        joined = read_nth_buffer(stream, i, &buffer) && buffer.end &&
                 try_buffer(stream, i, &buffer).end == WALK_JOINED;
    }
    return joined;
}

static void finish_trace(TraceSet *set, Trace *trace)
{
    OmrTrace *omr = (OmrTrace *)trace;
    calibrate_omr_clock(omr);
    for (size_t i = 0; i < omr->streams_in_order.count; i++) {
        OmrStream *stream = omr->streams_in_order.items[i];
        put_in_order(stream);
        stream->is_external = stream->is_external || buffers_join_up(stream);
        *ARRAY_ADD(set->arena, &set->streams) = &stream->stream;
    }
}

static void close_trace(Trace *trace)
{
    OmrModules *modules = &((OmrTrace *)trace)->modules;
    pthread_mutex_destroy(&modules->lock);
    arena_free(&modules->arena);
}

const TraceFormat omr_format = {"omr", "UTTH", open_file, finish_trace, close_trace};
