/*
 * A poll reads in an order that makes each account safe: the writers' totals, then who lives, then
 * the threads' slots, then the blocks, and last the table and the clock that those need. So
 * whatever a total counts, or a dead process wrote, is among the blocks that the same poll finds.
 */
#include "base/text.h"
#include "decode/read/tail_parts.h"
#include "format/liveness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A writer that was stopped in mid-record finishes it without a new pulse. */
#define LONGEST_REST_NS NS_PER_SECOND

/* Each poll reads them all, twice. */
enum { MOST_CLAIM_BYTES = 128 << 20 };

/* The position of the trace's nobody is the changes of selection, and then its lost records. */
enum { LOSS_BITS = 44 };
#define LOSS_MASK ((UINT64_C(1) << LOSS_BITS) - 1)

static const char *open_as_pool(Tail *tail, TraceSet *set, TraceFile *file)
{
    char magic[sizeof TRACE_MAGIC] = "";
    read_at(file, 0, magic, sizeof magic - 1);
    if (!same_text(magic, TRACE_MAGIC))
        return "it is not the file that libtdfrt records into";
    bool is_pool = false;
    const char *refusal = native_start(set, file, &tail->pool.native, &is_pool);
    if (!refusal && !is_pool)
        return "the libtdfrt of release 1 wrote it; decode it instead, or upgrade the library";
    refusal = refusal ? refusal : read_pool_header(&tail->pool);
    Region *blocks = &tail->pool.regions[REGION_BLOCKS];
    if (!refusal && (file->size - blocks->offset) / BLOCK_SIZE < blocks->count)
        return "it is cut short; decode it instead";
    const Region *claims = &tail->pool.regions[REGION_CLAIMS];
    if (!refusal && (uint64_t)claims->count * claims->entry_size > MOST_CLAIM_BYTES)
        return "it is larger than the limit of 64 GiB for that; decode it instead";
    return refusal;
}

static void start(Tail *tail, TraceSet *set)
{
    PoolTrace *pool = &tail->pool;
    Trace *trace = &pool->native.trace;
    const Region *regions = pool->regions;
    pool->native.blocks_offset = regions[REGION_BLOCKS].offset;
    describe_pool(pool);
    extend_pool_clock(pool, &tail->clock);
    trace->ending = ENDING_RUNNING;
    trace->run = make_serial(HEADER_U64(pool, start.wall_ns),
                             HEADER_U64(pool, start.ticks) + HEADER_U32(pool, process_id));
    tail->first = ARENA_NEW(set->arena, TailProcess, 1);
    tail->first->process = trace->processes.items[0];
    tail->first->process->end_ticks = tail->watermark = trace->start_ticks;
    tail->pid_namespace = tdfrt__pid_namespace();
    tail->resumed.arena = set->arena;
    tail->tenants = ARENA_NEW(set->arena, SlotTenant, regions[REGION_PROCESSES].count);
    tail->crashes = ARENA_NEW(set->arena, CrashProgress, regions[REGION_CRASHES].count);
    tail->threads = ARENA_NEW(set->arena, TailThread *, regions[REGION_THREADS].count + 1);
    tail->blocks = ARENA_NEW(set->arena, BlockProgress, regions[REGION_BLOCKS].count);
}

Tail *tail_open(TraceSet *set, const char *path, TailOrder order, Status *status)
{
    TraceFile *file = ARENA_NEW(set->arena, TraceFile, 1);
    *file = (TraceFile){.path = path, .descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    *ARRAY_ADD(set->arena, &set->files) = file;
    struct stat about;
    *status = STATUS_FAILURE;
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0) {
        report_errno(set->reporter, "read", path);
        return NULL;
    }
    file->size = (uint64_t)about.st_size;
    Tail *tail = ARENA_NEW(set->arena, Tail, 1);
    tail->order = order;
    const char *refusal = open_as_pool(tail, set, file);
    if (!trace_set_is_readable(set))
        return NULL;
    *status = refusal ? STATUS_BAD_INPUT : STATUS_OK;
    if (refusal) {
        report_problem(set->reporter, "cannot follow %s: %s", path, refusal);
        return NULL;
    }
    start(tail, set);
    if (order == TAIL_IN_ORDER)
        note_present_records(tail);
    return tail;
}

void tail_close(Tail *tail)
{
    for (TailProcess *process = tail->processes; process; process = process->next)
        arena_free(&process->crashes);
    arena_free(&tail->first->crashes);
    chunk_free(&tail->changes.records);
    chunk_free(&tail->later_changes);
    arena_free(&tail->batch);
    arena_free(&tail->clock.pieces);
    Buffer *const buffers[] = {&tail->process_slots, &tail->earlier_process_slots,
                               &tail->thread_slots, &tail->early_claims, &tail->claims};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static void resume_thread(Tail *tail, const TraceThread *thread)
{
    if (thread->serial == tail->pool.native.trace.nobody->serial) {
        tail->changes_read = tail->changes_shown = thread->position >> LOSS_BITS;
        tail->losses_told = tail->losses_to_skip = thread->position & LOSS_MASK;
        tail_note_taken(tail);
    }
    void **slot = map_slot(&tail->resumed, &thread->serial, sizeof thread->serial);
    Resumed *known = *slot ? *slot : (*slot = ARENA_NEW(tail->resumed.arena, Resumed, 1));
    if (is_nobody(thread)) {
        known->overwritten = thread->process->overwritten;
    } else if (thread->position > known->position) {
        tail->resumed_unmatched += thread->position - known->position;
        known->position = thread->position;
    }
}

void tail_resume(Tail *tail, const Trace *earlier)
{
    for (size_t i = 0; i < earlier->threads.count; i++)
        resume_thread(tail, earlier->threads.items[i]);
    for (size_t i = 0; i < earlier->processes.count; i++)
        resume_thread(tail, &earlier->processes.items[i]->nobody);
}

void tail_note_taken(Tail *tail)
{
    tail->first->process->nobody.position =
        tail->changes_shown << LOSS_BITS | (tail->losses_told & LOSS_MASK);
}

void tail_ask_endings(Tail *tail, EndingOracle *ask, void *context)
{
    tail->ask_ending = ask;
    tail->ask_context = context;
}

/* Returns its size, or 0 where the table ends. Its head is stored last, and so is read first. */
static uint32_t read_entry(Tail *tail, uint32_t offset, bool *is_finished)
{
    NativeTrace *native = &tail->pool.native;
    const Region *table = &tail->pool.regions[REGION_TABLE];
    TableEntry head = {0};
    if (table->count - offset >= sizeof head)
        read_at(native->file, table->offset + offset, &head, sizeof head);
    uint32_t size = U32_OF(native, &head, TableEntry, size);
    uint32_t kind = U32_OF(native, &head, TableEntry, kind);
    *is_finished = kind != TABLE_UNFINISHED;
    if (size < sizeof head || size > table->count - offset)
        return 0;
    if (*is_finished) {
        uint8_t *entry = must_reallocate(NULL, size);
        read_at(native->file, table->offset + offset, entry, size);
        native_add_entry(native, entry, size, offset);
        free(entry);
    }
    return size;
}

static int compare_objects(const void *a, const void *b)
{
    return COMPARE((*(const TraceObject *const *)a)->number,
                   (*(const TraceObject *const *)b)->number);
}

void read_new_entries(Tail *tail)
{
    NativeTrace *native = &tail->pool.native;
    size_t unfinished = tail->unfinished_entries.count;
    uint32_t end = tail->table_end;
    bool is_finished;
    tail->unfinished_entries.count = 0;
    for (size_t i = 0; i < unfinished; i++) {
        uint32_t offset = tail->unfinished_entries.items[i];
        if (read_entry(tail, offset, &is_finished) && !is_finished)
            tail->unfinished_entries.items[tail->unfinished_entries.count++] = offset;
    }
    for (uint32_t size; (size = read_entry(tail, tail->table_end, &is_finished));
         tail->table_end += size)
        if (!is_finished)
            *ARRAY_ADD(native->set->arena, &tail->unfinished_entries) = tail->table_end;
    if (end == tail->table_end && unfinished == tail->unfinished_entries.count)
        return;
    native_list_modules(native);
    ARRAY_SORT(&native->trace.objects, compare_objects);
}

static void reread_header(Tail *tail)
{
    read_at(tail->pool.native.file, 0, &tail->pool.header, sizeof tail->pool.header);
}

static void copy_changes(const Stream *stream, size_t index, Chunk *chunk)
{
    (void)index;
    const Chunk *changes = &((const ChangeStream *)stream)->records;
    for (size_t i = 0; i < changes->count; i++)
        *chunk_add(chunk) = changes->records[i];
}

/* In order, a change waits one poll like a record, and then all that came before it is due too. */
static void find_new_changes(Tail *tail)
{
    Trace *trace = &tail->pool.native.trace;
    Chunk *due = &tail->changes.records;
    Chunk spent = *due;
    chunk_clear(&spent);
    *due = tail->later_changes;
    tail->later_changes = spent;
    bool waits = tail->order == TAIL_IN_ORDER && !tail->is_ending && tail->polls > 1;
    uint64_t known = tail->changes_read;
    tail->changes_read = read_selections(&tail->pool, known, waits ? &tail->later_changes : due);
    tail->changes_shown = waits ? known : tail->changes_read;
    for (size_t i = 0; i < tail->later_changes.count; i++) {
        Record *change = &tail->later_changes.records[i];
        change->thread = trace->nobody; /* its own process may be gone by then */
        tail->watermark = change->ticks > tail->watermark ? change->ticks : tail->watermark;
        tail->holds_back = true;
    }
    if (due->count == 0)
        return;
    snprintf(tail->selection, sizeof tail->selection, "%s",
             (const char *)due->records[due->count - 1].bytes);
    trace->selection = tail->selection;
    tail->changes.stream = (Stream){.chunk_count = 1, .read_chunk = copy_changes};
    *ARRAY_ADD(tail->pool.native.set->arena, &tail->pool.native.set->streams) =
        &tail->changes.stream;
}

/* Returns how many of these losses no earlier tail has told of. */
static uint64_t untold(Tail *tail, uint64_t count)
{
    uint64_t skipped = count < tail->losses_to_skip ? count : tail->losses_to_skip;
    tail->losses_to_skip -= skipped;
    tail->losses_told += count - skipped;
    return count - skipped;
}

/* A count is cleared before it is added elsewhere, so in this order none is seen twice. */
static void report_drops(Tail *tail)
{
    PoolTrace *pool = &tail->pool;
    uint64_t dropped = tail->dropped_now;
    for (size_t i = 0; i < DROP_COUNTERS; i++)
        dropped += U64_OF(&pool->native, &pool->header.drop_counters[i], DropCounter, count);
    if (dropped <= tail->dropped)
        return;
    uint64_t count = untold(tail, dropped - tail->dropped);
    tail->dropped = dropped;
    if (count)
        add_closing_notice(tail,
                           native_drop_notice(&tail->batch, pool->native.trace.nobody, count));
}

/* No later block shows what a thread wrote last, or that there was such a thread at all. */
static void report_unseen(Tail *tail, uint64_t known)
{
    if (tail->retired <= known)
        return;
    tail->credited += tail->retired - known;
    uint64_t count = untold(tail, tail->retired - known);
    if (count == 0)
        return;
    if (tail->process_total == 1)
        tail->first->process->overwritten += count;
    add_closing_notice(
        tail,
        make_notice(&tail->batch, RECORD_OVERWRITTEN, tail->pool.native.trace.nobody, count,
                    "%" PRIu64 " records of threads that have ended were overwritten", count));
}

/* Whoever records in a new epoch renews a pulse, so after two without one there is nothing new. */
static bool is_at_rest(const Tail *tail)
{
    int64_t epochs_ns = clock_span_ns(&tail->pool.native.trace.clock, 2 << EPOCH_SHIFT);
    return !tail->holds_back && !tail->is_ending &&
           tail->looked_ns - tail->stirred_ns > epochs_ns &&
           tail->now_ns - tail->looked_ns < LONGEST_REST_NS;
}

static void begin_poll(Tail *tail)
{
    Trace *trace = &tail->pool.native.trace;
    recycle_threads(tail);
    recycle_processes(tail);
    arena_free(&tail->batch);
    memset(&trace->notices, 0, sizeof trace->notices);
    memset(&trace->crashes, 0, sizeof trace->crashes);
    tail->pool.native.set->streams.count = 0;
    tail->now_ns = monotonic_ns();
}

TailPoll tail_poll(Tail *tail)
{
    TailPoll poll = {0};
    begin_poll(tail);
    reread_header(tail);
    if (watch_processes(tail))
        tail->stirred_ns = tail->now_ns;
    /* The last of them may have written their endings, or joined, since the slots were read. */
    if (!tail->is_ending && is_run_over(tail)) {
        tail->is_ending = true;
        reread_header(tail);
        watch_processes(tail);
    }
    reread_header(tail);
    if (!is_at_rest(tail)) {
        tail->polls++;
        tail->looked_ns = tail->now_ns;
        poll.pressure = find_new_records(tail);
    }
    find_new_changes(tail);
    find_new_crashes(tail);
    extend_pool_clock(&tail->pool, &tail->clock);
    report_unseen(tail, settle_threads(tail));
    report_drops(tail);
    close_tail_processes(tail);
    poll.is_last = tail->is_ending;
    return poll;
}

void tail_last_poll(Tail *tail)
{
    tail->is_ending = true;
    tail_poll(tail);
}
