/*
 * Finds the records that are new in a running pool, and makes a stream of each thread's.
 *
 * A block is looked at if its claim has changed, or if it was still open. The claims are read
 * twice, since one reading may show a thread's block without the one before: the first says how far
 * each thread is taken, and the second then has all its earlier blocks. A poll settles which
 * *piece* of each block goes out. The bytes are read later, and count as missed if the block is
 * gone by then.
 *
 * For order, a record that no earlier poll has seen waits if it is later than all that were seen.
 * Whatever was stamped before those has had the time between two polls to be finished.
 */
#include "decode/read/tail_parts.h"

typedef struct Piece {
    TailThread *thread;
    uint64_t stamp;
    uint64_t before; /* the thread's records in earlier blocks */
    uint64_t missed; /* since the piece before */
    uint32_t index;
    uint32_t fill;
    uint16_t first; /* of the block's records */
    uint16_t end;
    bool is_early; /* its claim is in both readings */
    bool is_pinned;
    bool is_gone;
} Piece;

typedef ARRAY_OF(Piece) Pieces;

typedef struct TailStream {
    Stream stream;
    Tail *tail;
    Piece *pieces;
} TailStream;

/* What is read after it was written after what is read before. */
static void order_reads(void)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

static bool has_stamp(PoolTrace *pool, uint32_t index, uint64_t stamp)
{
    uint8_t bytes[sizeof stamp];
    order_reads();
    read_at(pool->native.file, pool_block_offset(pool, index) + offsetof(PoolBlock, stamp), bytes,
            sizeof bytes);
    order_reads();
    return load_u64(bytes, pool->native.big_endian) == stamp;
}

/*
 * Reads all records under the piece's fill. Returns false if the block has passed on.
 */
static bool read_piece(Tail *tail, const Piece *piece, Chunk *chunk)
{
    PoolTrace *pool = &tail->pool;
    uint8_t *bytes = (uint8_t *)buffer_reserve(&chunk->bytes, BLOCK_SIZE);
    NativeBlock block = {.thread = piece->thread->thread,
                         .offset = pool_block_offset(pool, piece->index),
                         .bytes = bytes,
                         .is_sound = true,
                         .overwritten = piece->missed};
    size_t used = (uint16_t)piece->fill;
    block.got =
        read_at(pool->native.file, block.offset, bytes, used < BLOCK_SIZE ? used : BLOCK_SIZE);
    if (!has_stamp(pool, piece->index, piece->stamp))
        return false;
    store_integer(bytes, sizeof piece->fill, piece->fill, pool->native.big_endian);
    native_read_block(&pool->native, &block, chunk);
    return true;
}

/* Keeps the piece's part of the records after the first `start`, and any notice of damage. */
static void keep_piece(const Piece *piece, Chunk *chunk, size_t start)
{
    Record *records = chunk->records + start;
    size_t count = chunk->count - start;
    bool is_damaged = count && records[count - 1].type != RECORD_TRACEPOINT;
    size_t end = count - is_damaged < piece->end ? count - is_damaged : piece->end;
    size_t first = piece->first < end ? piece->first : end;
    if (first)
        memmove(records, records + first, (end - first) * sizeof *records);
    if (is_damaged)
        records[end - first] = records[count - 1];
    chunk->count = start + end - first + is_damaged;
}

/* A run of blocks that are gone gets one notice. */
static void pass_loss_on(const TailStream *stream, size_t index)
{
    Piece *piece = &stream->pieces[index];
    piece->is_gone = true;
    piece->missed += piece->end - piece->first;
    piece->thread->owner->process->overwritten += piece->end - piece->first;
    if (index + 1 < stream->stream.chunk_count) {
        piece[1].missed += piece->missed;
        piece->missed = 0;
    }
}

static void read_chunk(const Stream *base, size_t index, Chunk *chunk)
{
    const TailStream *stream = (const TailStream *)base;
    const Piece *piece = &stream->pieces[index];
    TailThread *thread = piece->thread;
    if (!piece->is_gone && read_piece(stream->tail, piece, chunk))
        keep_piece(piece, chunk, piece->missed > 0);
    else if (!piece->is_gone)
        pass_loss_on(stream, index);
    if (piece->is_gone && piece->missed) {
        *chunk_add(chunk) = native_gap_notice(&chunk->texts, thread->thread, piece->missed);
        chunk->records[0].ticks = thread->last_ticks;
    }
    bool is_told = !piece->is_gone || piece->missed;
    if (is_told && piece->before + piece->end > thread->thread->position)
        thread->thread->position = piece->before + piece->end;
    if (chunk->count)
        thread->last_ticks = chunk->records[chunk->count - 1].ticks;
}

/* Should the block pass on before it is read, the notice of that takes this record's time. */
static const Record *peek_first(const Stream *base, Chunk *scratch)
{
    const TailStream *stream = (const TailStream *)base;
    for (const Piece *piece = stream->pieces; piece < stream->pieces + base->chunk_count; piece++) {
        chunk_clear(scratch);
        if (!read_piece(stream->tail, piece, scratch))
            continue;
        keep_piece(piece, scratch, piece->missed > 0);
        if (scratch->count == 0)
            continue;
        piece->thread->last_ticks = scratch->records[0].ticks;
        return scratch->records;
    }
    return NULL;
}

static uint64_t claim_in(const Tail *tail, const Buffer *claims, uint32_t index)
{
    return load_u64(claims->data + (size_t)index * tail->pool.regions[REGION_CLAIMS].entry_size,
                    tail->pool.native.big_endian);
}

/* The header counts only between two sights of the stamp, which is stored last. */
static void look_at_block(Tail *tail, uint32_t index, uint64_t claim, Pieces *pieces)
{
    PoolTrace *pool = &tail->pool;
    const NativeTrace *native = &pool->native;
    BlockProgress *progress = &tail->blocks[index];
    uint8_t header[BLOCK_HEADER_SIZE];
    if (!progress->ripe && !has_stamp(pool, index, progress->claim))
        return;
    read_at(native->file, pool_block_offset(pool, index), header, sizeof header);
    if (!has_stamp(pool, index, progress->claim))
        return;
    progress->is_done = U32_OF(native, header, PoolBlock, kind) != BLOCK_OF_RECORDS;
    if (progress->is_done)
        return;
    uint32_t process = U32_OF(native, header, PoolBlock, process);
    TailProcess *owner = tail_process(tail, process, U32_OF(native, header, PoolBlock, process_id));
    Piece *piece = ARRAY_ADD(&tail->batch, pieces);
    *piece = (Piece){.thread = tail_thread(tail, owner, process, claim_thread(claim),
                                           U32_OF(native, header, PoolBlock, thread_id)),
                     .stamp = progress->claim,
                     .before = U64_OF(native, header, PoolBlock, thread_records),
                     .index = index,
                     .fill = U32_OF(native, header, PoolBlock, fill),
                     .is_early = (claim_in(tail, &tail->early_claims, index) & ~CLAIM_PINNED) ==
                                 progress->claim,
                     .is_pinned = claim & CLAIM_PINNED};
    if (piece->before >= piece->thread->named_at) {
        piece->thread->named_at = piece->before;
        memcpy(piece->thread->name, header + offsetof(PoolBlock, thread_name), THREAD_NAME_SIZE);
    }
}

/* Returns how many blocks have been claimed anew. */
static uint32_t look_at_blocks(Tail *tail, Pieces *pieces)
{
    PoolTrace *pool = &tail->pool;
    read_region(pool, REGION_THREADS, &tail->thread_slots);
    order_reads();
    read_region(pool, REGION_CLAIMS, &tail->early_claims);
    order_reads();
    read_region(pool, REGION_CLAIMS, &tail->claims);
    uint32_t claimed = 0;
    for (uint32_t i = 0; i < pool->regions[REGION_BLOCKS].count; i++) {
        uint64_t claim = claim_in(tail, &tail->claims, i);
        BlockProgress *progress = &tail->blocks[i];
        if (progress->claim != (claim & ~CLAIM_PINNED)) {
            *progress = (BlockProgress){.claim = claim & ~CLAIM_PINNED};
            claimed += claim_thread(claim) != 0;
        }
        if (!progress->is_done && claim_thread(claim))
            look_at_block(tail, i, claim, pieces);
    }
    return claimed;
}

static int compare_pieces(const void *left, const void *right)
{
    const Piece *a = left;
    const Piece *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread->thread->index, b->thread->thread->index);
    if (a->before != b->before)
        return COMPARE(a->before, b->before);
    return a->stamp != b->stamp ? COMPARE(a->stamp, b->stamp) : COMPARE(a->fill, b->fill);
}

/* How many of the block's records may go out now. It raises `latest` to the ticks of its last. */
static uint16_t count_due(Tail *tail, const Piece *piece, Chunk *scratch, uint64_t *latest)
{
    uint16_t records = (uint16_t)fill_records(piece->fill);
    uint16_t due = tail->blocks[piece->index].ripe;
    chunk_clear(scratch);
    if (due >= records || !read_piece(tail, piece, scratch) || scratch->count != records)
        return records;
    uint64_t last = scratch->records[records - 1].ticks;
    *latest = last > *latest ? last : *latest;
    while (due < records && scratch->records[due].ticks <= tail->watermark)
        due++;
    return due;
}

/* Sets the piece's bounds, and moves its thread on to its end. Returns whether it has news. */
static bool take_piece(Tail *tail, Piece *piece, uint16_t due)
{
    TailThread *thread = piece->thread;
    BlockProgress *progress = &tail->blocks[piece->index];
    uint64_t had = thread->resumed > piece->before ? thread->resumed - piece->before : 0;
    piece->end = due;
    piece->first = had > due ? due : (uint16_t)had;
    if (progress->taken > piece->first)
        piece->first = progress->taken < due ? progress->taken : due;
    progress->taken = due > progress->taken ? due : progress->taken;
    if (piece->first == piece->end)
        return false;
    uint64_t *position = &thread->position;
    piece->missed = piece->before > *position ? piece->before - *position : 0;
    thread->owner->process->overwritten += piece->missed;
    thread->accounted += piece->missed + piece->end - piece->first;
    if (piece->before + due > *position)
        *position = piece->before + due;
    return true;
}

/* `pieces` are one thread's, oldest first. Those with news are moved to the front. */
static void add_stream(Tail *tail, Piece *pieces, size_t count, Chunk *scratch, uint64_t *latest)
{
    TailThread *thread = pieces->thread;
    for (; count && !pieces[count - 1].is_early; count--)
        thread->is_behind = true;
    bool is_final = has_left(tail, thread) || is_closing(tail, thread->owner);
    bool waits =
        tail->order == TAIL_IN_ORDER && !tail->is_ending && !is_closing(tail, thread->owner);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Piece piece = pieces[i];
        BlockProgress *progress = &tail->blocks[piece.index];
        uint16_t records = (uint16_t)fill_records(piece.fill);
        uint16_t due = waits ? count_due(tail, &piece, scratch, latest) : records;
        if (thread->waiting)
            due = progress->taken;
        if (take_piece(tail, &piece, due))
            pieces[kept++] = piece;
        if (due < records && piece.before + records > thread->position)
            thread->waiting = piece.before + records - thread->position;
        tail->holds_back |= due < records;
        progress->ripe = records;
        progress->is_done = due >= records && (is_final || (i + 1 < count && !piece.is_pinned));
    }
    tail->holds_back |= thread->is_behind;
    if (kept == 0)
        return;
    TailStream *stream = ARENA_NEW(&tail->batch, TailStream, 1);
    *stream = (TailStream){
        {.chunk_count = kept, .read_chunk = read_chunk, .is_fleeting = true, .peek = peek_first},
        tail,
        pieces};
    *ARRAY_ADD(tail->pool.native.set->arena, &tail->pool.native.set->streams) = &stream->stream;
}

void note_present_records(Tail *tail)
{
    Pieces pieces = {0};
    look_at_blocks(tail, &pieces);
    read_new_entries(tail);
    Chunk scratch = {0};
    uint64_t latest = tail->watermark;
    for (const Piece *piece = pieces.items; pieces.count--; piece++) {
        count_due(tail, piece, &scratch, &latest);
        tail->blocks[piece->index].ripe = (uint16_t)fill_records(piece->fill);
    }
    tail->watermark = latest;
    chunk_free(&scratch);
}

double find_new_records(Tail *tail)
{
    const PoolTrace *pool = &tail->pool;
    Pieces pieces = {0};
    uint32_t claimed = look_at_blocks(tail, &pieces);
    order_reads();
    read_new_entries(tail);
    ARRAY_SORT(&pieces, compare_pieces);

    Chunk scratch = {0};
    uint64_t latest = 0;
    size_t longest = 0;
    tail->holds_back = false;
    for (size_t first = 0, end = 1; end <= pieces.count; end++) {
        if (end < pieces.count && pieces.items[end].thread == pieces.items[first].thread)
            continue;
        add_stream(tail, pieces.items + first, end - first, &scratch, &latest);
        longest = end - first > longest ? end - first : longest;
        first = end;
    }
    chunk_free(&scratch);
    tail->watermark = latest ? latest : tail->watermark;

    double of_pool = claimed / (HEADER_U32(pool, blocks_usable) + 1.0);
    double of_ring = pool->ring_blocks && longest ? (double)(longest - 1) / pool->ring_blocks : 0;
    return of_pool > of_ring ? of_pool : of_ring;
}
