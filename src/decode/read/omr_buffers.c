/*
 * Reads the buffers of an OMR trace as chunks.
 *
 * In an *external* trace a thread's buffers continue each other, so a chunk is a buffer with the
 * *carry*: the start of a record that earlier buffers began. In a Snap each buffer is a ring, whose
 * own tail comes before its payload. A buffer is read whole, and the carry usually fits where its
 * header was, so the payload stays where it is.
 */
#include "base/bytes.h"
#include "base/text.h"
#include "decode/read/omr.h"

/* More than the largest record, so older bytes cannot belong to one that ends here. */
enum { MAX_CARRY = 66000, USUAL_HEADER_SIZE = 128 };

/* Of the bytes, `got` are from the file. There are BUFFER_NAME at least. */
static bool load_header(const OmrTrace *omr, const uint8_t *bytes, size_t got, OmrBuffer *buffer)
{
    uint32_t size = omr->header.buffer_size;
    bool big = omr->header.big_endian;
    uint32_t next = load_u32(bytes + BUFFER_NEXT, big);
    buffer->last_ticks = load_u64(bytes + BUFFER_LAST_TICKS, big);
    buffer->start_ticks = load_u64(bytes + BUFFER_START_TICKS, big);
    buffer->write_ticks = load_u64(bytes + BUFFER_WRITE_TICKS, big);
    buffer->write_ms = load_u64(bytes + BUFFER_WRITE_MS, big);
    buffer->thread_id = load_u64(bytes + BUFFER_THREAD, big);
    buffer->handle = load_u64(bytes + BUFFER_HANDLE, big);
    buffer->first = load_u32(bytes + BUFFER_FIRST, big);
    buffer->end = next == size ? size : next + 1;
    if (got < BUFFER_NAME || buffer->first < BUFFER_NAME || buffer->first >= size ||
        buffer->end > size || (buffer->end && buffer->end <= buffer->first))
        return false;
    size_t room = (buffer->first < got ? buffer->first : got) - BUFFER_NAME;
    size_t length =
        strnlen((const char *)bytes + BUFFER_NAME, room < MAX_THREAD_NAME ? room : MAX_THREAD_NAME);
    copy_bytes(buffer->name, bytes + BUFFER_NAME, length);
    buffer->name[length] = '\0';
    return true;
}

bool read_omr_buffer(const OmrTrace *omr, TraceFile *file, uint64_t offset, OmrBuffer *buffer)
{
    uint8_t bytes[BUFFER_NAME + MAX_THREAD_NAME];
    size_t got = read_at(file, offset, bytes, USUAL_HEADER_SIZE);
    if (!memchr(bytes + BUFFER_NAME, 0, USUAL_HEADER_SIZE - BUFFER_NAME))
        got = read_at(file, offset, bytes, sizeof bytes);
    buffer->file = file;
    buffer->offset = offset;
    return load_header(omr, bytes, got, buffer);
}

/* Gives the buffer its file and offset. */
static void locate(const OmrStream *stream, size_t index, OmrBuffer *buffer)
{
    const Stretch *stretch = stream->stretches.items;
    for (; index >= stretch->buffers.count; stretch++)
        index -= stretch->buffers.count;
    uint64_t number = stretch->buffers.items[(stretch->oldest + index) % stretch->buffers.count];
    buffer->file = stretch->file;
    buffer->offset = stretch->header_size + number * stream->omr->header.buffer_size;
}

static bool read_nth_header(const OmrStream *stream, size_t index, OmrBuffer *buffer)
{
    locate(stream, index, buffer);
    return read_omr_buffer(stream->omr, buffer->file, buffer->offset, buffer);
}

/* Fills the empty `bytes` with as much of the buffer as the file has. */
static bool read_nth_buffer(const OmrStream *stream, size_t index, OmrBuffer *buffer, Buffer *bytes)
{
    size_t size = stream->omr->header.buffer_size;
    locate(stream, index, buffer);
    if (size > buffer->file->size - buffer->offset)
        size = (size_t)(buffer->file->size - buffer->offset);
    uint8_t *start = (uint8_t *)buffer_reserve(bytes, size);
    bytes->length = read_at(buffer->file, buffer->offset, start, size);
    return load_header(stream->omr, start, bytes->length, buffer);
}

typedef struct ThreadKey {
    char bytes[sizeof(uint64_t) + MAX_THREAD_NAME];
    size_t length;
} ThreadKey;

static void make_key(ThreadKey *key, uint64_t id, const char *name)
{
    key->length = sizeof id + strnlen(name, MAX_THREAD_NAME);
    memcpy(key->bytes, &id, sizeof id);
    memcpy(key->bytes + sizeof id, name, key->length - sizeof id);
}

const TraceThread *omr_thread(const OmrStream *stream, const OmrBuffer *buffer, bool may_add)
{
    const TraceThread *first = stream->first_thread;
    if (first->id == buffer->thread_id && same_text(first->name, buffer->name))
        return first;
    OmrTrace *omr = stream->omr;
    ThreadKey key;
    make_key(&key, buffer->thread_id, buffer->name);
    TraceThread *thread = map_find(&omr->threads, key.bytes, key.length);
    if (!thread && may_add)
        *map_slot(&omr->threads, key.bytes, key.length) = thread =
            trace_add_thread(omr->set, &omr->trace, buffer->thread_id, buffer->name);
    return thread ? thread : omr->trace.nobody;
}

void rename_omr_thread(OmrTrace *omr, TraceThread *thread, const char *name)
{
    ThreadKey key;
    make_key(&key, thread->id, thread->name);
    *map_slot(&omr->threads, key.bytes, key.length) = thread;
    thread->name = arena_copy(omr->set->arena, name, strlen(name));
    thread->is_named_by_javacore = true;
}

/* Adds the start of a record that earlier buffers began. Returns the ticks of the first of them. */
static uint64_t add_carry(const OmrStream *stream, size_t index, Chunk *chunk)
{
    Buffer *bytes = &chunk->bytes;
    const HeadStart *known = &chunk->head_start;
    if (known->stream == &stream->stream && known->index == index) {
        buffer_add(bytes, known->bytes, known->size);
        return known->ticks;
    }
    size_t size = stream->omr->header.buffer_size;
    OmrBuffer earlier;
    bool is_sound = false;
    size_t from = index;
    for (size_t carried = 0; from > 0 && carried < MAX_CARRY; carried += size - earlier.first) {
        is_sound = read_nth_header(stream, --from, &earlier);
        if (!is_sound || earlier.end)
            break;
    }
    uint64_t ticks = 0;
    for (size_t start = bytes->length; from < index;
         is_sound = ++from < index && read_nth_header(stream, from, &earlier)) {
        if (!is_sound)
            continue;
        size_t begin = earlier.end ? earlier.end : earlier.first;
        ticks = bytes->length == start ? earlier.last_ticks : ticks;
        char *end = buffer_reserve(bytes, size - begin);
        bytes->length += read_at(earlier.file, earlier.offset + begin, end, size - begin);
    }
    return ticks;
}

/* Joins the last `lead` of the bytes and the payload, which lies among the first. Returns where. */
static const uint8_t *join(Buffer *bytes, size_t lead, size_t payload, size_t payload_size)
{
    bool fits = lead <= payload && payload <= bytes->length - lead;
    char *end = buffer_reserve(bytes, (fits ? 0 : payload_size) + WINDOW_PADDING);
    if (fits)
        return memcpy(bytes->data + payload - lead, end - lead, lead);
    if (payload_size)
        memcpy(end, bytes->data + payload, payload_size);
    return (const uint8_t *)end - lead;
}

/* The chunk has the bytes of the buffer, in which a record ends. */
static WalkResult walk_buffer(const OmrStream *stream, size_t index, const OmrBuffer *buffer,
                              uint32_t high_ticks, Chunk *chunk)
{
    OmrTrace *omr = stream->omr;
    Buffer *bytes = &chunk->bytes;
    size_t got = bytes->length;
    uint64_t carried_ticks = stream->is_external ? add_carry(stream, index, chunk) : 0;
    size_t lead = bytes->length - got;
    if (!stream->is_external && got == omr->header.buffer_size)
        lead = got - buffer->end;
    size_t end = got < buffer->end ? got : buffer->end;
    size_t payload_size = end > buffer->first ? end - buffer->first : 0;
    OmrWindow window = {.buffer = buffer,
                        .thread = omr_thread(stream, buffer, false),
                        .bytes = join(bytes, lead, buffer->first, payload_size),
                        .payload = lead,
                        .size = lead + payload_size,
                        .is_ring = !stream->is_external,
                        .is_cut = got < buffer->end,
                        .may_lack_start = omr->recycles && index == 0,
                        .high_ticks = high_ticks,
                        .carried_ticks = stream->is_external ? &carried_ticks : NULL};
    return walk_omr_window(omr, &window, chunk);
}

static WalkResult try_buffer(const OmrStream *stream, size_t index)
{
    Chunk discarded = {0};
    OmrBuffer buffer;
    WalkResult result = {.end = WALK_BROKEN};
    if (read_nth_buffer(stream, index, &buffer, &discarded.bytes) && buffer.end)
        result = walk_buffer(stream, index, &buffer, 0, &discarded);
    chunk_free(&discarded);
    return result;
}

/* If a timer wrap follows the buffer's last record, its last ticks are already past that wrap. */
static uint32_t newest_high_ticks(const OmrStream *stream, size_t index, const OmrBuffer *buffer,
                                  const Buffer *own)
{
    enum { WRAP_SIZE = 8 };
    uint32_t high = (uint32_t)(buffer->last_ticks >> 32);
    size_t tail = stream->omr->header.buffer_size - buffer->end;
    if (!stream->is_external || tail >= WRAP_SIZE || index + 1 == stream->stream.chunk_count)
        return high;
    uint8_t bytes[WRAP_SIZE] = {[WRAP_SIZE - 1] = WRAP_SIZE};
    for (size_t i = 0; i < tail && buffer->end + i < own->length; i++)
        bytes[i] = (uint8_t)own->data[buffer->end + i];
    OmrBuffer next;
    if (!is_timer_wrap(bytes) || !read_nth_header(stream, index + 1, &next) || !next.end)
        return high;
    read_at(next.file, next.offset + next.first, bytes + tail, WRAP_SIZE - tail);
    if (!is_timer_wrap(bytes))
        return high;
    WalkResult result = try_buffer(stream, index + 1);
    return result.end == WALK_JOINED && result.starts_with_wrap ? result.wrap : high;
}

static void keep_carry(const Stream *stream, size_t index, const OmrBuffer *buffer, size_t size,
                       Chunk *chunk)
{
    HeadStart *next = &chunk->head_start;
    next->size = size - buffer->end;
    next->stream = next->size <= sizeof next->bytes ? stream : NULL;
    next->index = index + 1;
    next->ticks = buffer->last_ticks;
    if (next->stream)
        copy_bytes(next->bytes, chunk->bytes.data + buffer->end, next->size);
}

void read_omr_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const OmrStream *stream = (const OmrStream *)base;
    OmrTrace *omr = stream->omr;
    OmrBuffer buffer;
    bool sound = read_nth_buffer(stream, index, &buffer, &chunk->bytes);
    /* The index has reported what the file lacked then. This is what it has lost since. */
    bool has_changed = !sound || (chunk->bytes.length < buffer.end &&
                                  buffer.offset + buffer.end <= buffer.file->size);
    bool is_whole = chunk->bytes.length == omr->header.buffer_size;
    if (sound && buffer.end)
        walk_buffer(stream, index, &buffer,
                    newest_high_ticks(stream, index, &buffer, &chunk->bytes), chunk);
    if (sound && buffer.end && is_whole)
        keep_carry(base, index, &buffer, omr->header.buffer_size, chunk);
    if (has_changed) {
        Record notice =
            damage_notice(&chunk->texts, omr->trace.nobody, buffer.file, buffer.offset,
                          omr->header.buffer_size, "the file changed while it was read");
        notice.ticks = chunk->count ? buffer.last_ticks : omr->header.start_ticks;
        *chunk_add(chunk) = notice;
    }
}

/* A header may say internal for external data, but rings of a reused id do not join up. */
void try_joining_buffers(OmrStream *stream)
{
    enum { MOST_TRIED = 16 };
    bool joined = false;
    stream->is_external = true;
    for (size_t i = 1; i < stream->stream.chunk_count && i < MOST_TRIED && !joined; i++)
        joined = try_buffer(stream, i).end == WALK_JOINED;
    stream->is_external = joined;
}
