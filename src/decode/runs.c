#include "decode/runs.h"

#include <stdlib.h>

enum {
    /* Enough work to be worth handing to another thread, and few enough bytes for its cache. */
    USUAL_BYTES = 128 << 10,
    MOST_SIEVED = 16 << 10, /* records */
    MOST_SLICES = 8,        /* so many times a chunk is read at worst */
};

/* What a thread works with while it reads a run. */
typedef struct Desk {
    struct Desk *next;
    Chunk chunk;
    Arena arena;
    TdfMessage *values;
    Buffer text;
} Desk;

static Desk *take_desk(RunRules *rules)
{
    pthread_mutex_lock(&rules->lock);
    Desk *desk = rules->spare_desks;
    rules->spare_desks = desk ? desk->next : NULL;
    pthread_mutex_unlock(&rules->lock);
    if (!desk) {
        desk = must_have(calloc(1, sizeof *desk));
        desk->values = record_values_new(&desk->arena);
    }
    return desk;
}

static void leave_desk(RunRules *rules, Desk *desk)
{
    pthread_mutex_lock(&rules->lock);
    desk->next = rules->spare_desks;
    rules->spare_desks = desk;
    pthread_mutex_unlock(&rules->lock);
}

void run_rules_free(RunRules *rules)
{
    for (Desk *desk; (desk = rules->spare_desks); free(desk)) {
        rules->spare_desks = desk->next;
        chunk_free(&desk->chunk);
        arena_free(&desk->arena);
        buffer_free(&desk->text);
    }
    pthread_mutex_destroy(&rules->lock);
}

static size_t footprint(const Record *first, const Record *end)
{
    size_t bytes = 0;
    for (; first < end; first++)
        bytes += sizeof(RunEntry) + padded_extent(first);
    return bytes;
}

/* The end of the chunk's records that the run has room for. It makes that room. */
static const Record *reserve_slice(Run *run, const Chunk *chunk)
{
    const Record *first = chunk->records + run->place.taken;
    const Record *end = chunk->records + chunk->count;
    size_t bytes = footprint(first, end);
    size_t quota = run->rules->quota;
    if (run->entries.length + bytes > quota && !run->stream->is_fleeting) {
        size_t share = footprint(chunk->records, end) / MOST_SLICES;
        size_t most = share > quota ? share : quota;
        const Record *all = end;
        for (end = first, bytes = 0; end < all && bytes < most; end++)
            bytes += sizeof(RunEntry) + padded_extent(end);
    }
    buffer_reserve(&run->entries, bytes);
    return end;
}

/* A process's last record tells when it was last alive, so that one is never sieved out. */
static inline bool may_be_sieved(const Record *record, const Record *end)
{
    return record + 1 < end && (record[1].thread == record->thread ||
                                record[1].thread->process == record->thread->process);
}

static int64_t later_order(int64_t order_ns, uint64_t ticks, const TraceThread *thread)
{
    Stamp other = stamp_of(&(Record){.ticks = ticks, .thread = thread}, &(const Clock *){NULL});
    return other.order_ns > order_ns ? other.order_ns : order_ns;
}

/* Order rises with the ticks, so a record that is left out need not be stamped. */
static void copy_records(Run *run, Desk *desk)
{
    const Chunk *chunk = &desk->chunk;
    const Record *end = reserve_slice(run, chunk);
    const Filter *sieve = run->rules->sieve;
    const int64_t from_ns = run->rules->from_ns;
    char *spare = run->entries.data + run->entries.length;
    uint64_t latest_ticks = run->place.latest_ticks;
    const Clock *piece = NULL;
    BoundRecord bound = {.time_ns = LATEST_NS, .values = desk->values};
    for (const Record *record = chunk->records + run->place.taken; record < end; record++) {
        latest_ticks = record->ticks > latest_ticks ? record->ticks : latest_ticks;
        bound.record = record;
        if (sieve && filter_surely_rejects(sieve, &bound, &desk->text) &&
            may_be_sieved(record, end))
            continue;
        Stamp stamp = stamp_of(record, &piece);
        if (record->ticks < latest_ticks)
            stamp.order_ns = later_order(stamp.order_ns, latest_ticks, record->thread);
        if (stamp.order_ns < from_ns)
            continue;
        RunEntry *entry = (RunEntry *)(void *)spare;
        *entry = (RunEntry){stamp, *record};
        entry->record.bytes = (const uint8_t *)(entry + 1);
        copy_bytes(entry + 1, record->bytes, record_extent(record));
        spare += sizeof *entry + padded_extent(record);
    }
    run->entries.length = (size_t)(spare - run->entries.data);
    run->place.latest_ticks = latest_ticks;
    run->place.taken = (size_t)(end - chunk->records);
}

/* Returns whether it took all that was left of the chunk. */
static bool take_chunk(Run *run, Desk *desk)
{
    StreamPlace *place = &run->place;
    Chunk *chunk = &desk->chunk;
    chunk_clear(chunk);
    run->stream->read_chunk(run->stream, place->chunk, chunk);
    /* If the file has changed under a half-read chunk, its last notice says so. */
    if (place->taken && chunk->count != place->chunk_size)
        place->taken = chunk->count ? chunk->count - 1 : 0;
    place->chunk_size = chunk->count;
    if (chunk->count)
        copy_records(run, desk);
    if (place->taken < chunk->count)
        return false;
    place->chunk++;
    place->taken = 0;
    return true;
}

/* The entries have moved whenever their buffer grew. */
static void point_at_bytes(const Run *run)
{
    char *end = run->entries.data + run->entries.length;
    for (RunEntry *entry = (RunEntry *)(void *)run->entries.data; (char *)entry < end;
         entry = entry_after(entry))
        entry->record.bytes = (const uint8_t *)(entry + 1);
}

void read_run(Task *task)
{
    Run *run = (Run *)task;
    Desk *desk = take_desk(run->rules);
    if (run->seeks)
        run->place.chunk = seek_chunk(run->stream, run->rules->from_ns, &desk->chunk);
    size_t capacity = run->entries.capacity;
    run->entries.length = 0;
    /* Half of the quota, so that the chunk that goes past it still fits. */
    size_t enough = run->rules->quota / 2 < USUAL_BYTES ? run->rules->quota / 2 : USUAL_BYTES;
    for (size_t seen = 0; run->place.chunk < run->stream->chunk_count && take_chunk(run, desk);) {
        seen += desk->chunk.count;
        if (run->entries.length >= enough || seen >= MOST_SIEVED || run->stream->is_fleeting)
            break;
    }
    leave_desk(run->rules, desk);
    if (run->entries.length && run->entries.capacity != capacity)
        point_at_bytes(run);
}
