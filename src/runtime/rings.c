/* The slow path of a record: a ring for the thread, a block in the ring, a new epoch. */
#include "runtime/recorder.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * A signal handler that interrupts a record cannot share its ring, so each thread has a second
 * lane with a ring of its own. A handler that interrupts that one too loses its records.
 */
enum { LANE_COUNT = 2 };

typedef struct Lane {
    Session *session;
    Ring *ring; /* NULL if none was free */
    uint64_t generation;
    uint64_t refused_stamp; /* so that a lane without a ring asks only once in an epoch */
    uint32_t high_ticks;
} Lane;

typedef struct Thread {
    Lane lanes[LANE_COUNT];
    TdfrtWriter nested_writer;
    uint64_t serial;
    char name[THREAD_NAME_SIZE];
} Thread;

__thread TdfrtWriter tdfrt_writer = {.stamp = UINT64_MAX};
static __thread Thread self __attribute__((tls_model("initial-exec")));

static bool has_ended(uint32_t thread_id)
{
    return syscall(SYS_tgkill, getpid(), thread_id, 0) != 0 && errno == ESRCH;
}

/*
 * Asking the kernel who has ended needs no destructor, after which a thread could still record.
 * The new owner writes on after the old one's blocks, which stay until the ring comes round.
 */
static Ring *claim_ring(Session *session)
{
    if (session->rings_used < session->ring_count) {
        __atomic_store_n(&session->header->rings_used, session->rings_used + 1, __ATOMIC_RELEASE);
        return &session->rings[session->rings_used++];
    }
    for (uint32_t tried = 0; tried < session->ring_count; tried++) {
        Ring *ring = &session->rings[session->next_reused];
        session->next_reused = (session->next_reused + 1) % session->ring_count;
        if (has_ended(ring->owner))
            return ring;
    }
    return NULL;
}

static void warn_of_drops(Recorder *recorder)
{
    if (recorder->from_environment && !recorder->warned_of_drops)
        tdfrt__warn("there are more threads than rings, so records are dropped; raise "
                    "TDF_TRACE_SIZE or lower TDF_TRACE_RING",
                    NULL);
    recorder->warned_of_drops = true;
}

static void join_session(Lane *lane)
{
    Recorder *recorder = &tdfrt__recorder;
    if (recorder->recording && !recorder->session)
        tdfrt__resume_in_child();
    if (lane->ring && lane->session == recorder->session)
        return;
    lane->session = recorder->session;
    lane->ring = lane->session ? claim_ring(lane->session) : NULL;
    if (lane->ring)
        lane->ring->owner = (uint32_t)syscall(SYS_gettid);
    else if (lane->session)
        warn_of_drops(recorder);
    if (!self.serial)
        self.serial = ++recorder->thread_count;
    if (!*self.name)
        prctl(PR_GET_NAME, self.name);
}

/*
 * Resets the ring's oldest block. A reader, or a kill, sees the old block, none, or the new one.
 * Only the last store moves the ring on, so a handler that jumps out of here leaves no gap.
 */
static BlockHeader *open_block(Lane *lane, uint64_t ticks)
{
    Ring *ring = lane->ring;
    const BlockHeader *previous = __atomic_load_n(&ring->current, __ATOMIC_ACQUIRE);
    BlockHeader fresh = {.high_ticks = (uint32_t)(ticks >> 32), .sequence = 1};
    if (previous) {
        fresh.sequence = previous->sequence + 1;
        uint32_t records = __atomic_load_n(&previous->fill, __ATOMIC_ACQUIRE) >> TDFRT_COUNT_SHIFT;
        fresh.ring_records = previous->ring_records + records;
        if (previous->thread_serial == self.serial)
            fresh.thread_records = previous->thread_records + records;
    }
    size_t index = (size_t)((fresh.sequence - 1) % lane->session->ring_blocks);
    BlockHeader *block = (BlockHeader *)(void *)(ring->blocks + index * TDFRT_BLOCK_SIZE);

    __atomic_store_n(&block->sequence, 0, __ATOMIC_RELAXED);
    __atomic_exchange_n(&block->fill, sizeof *block, __ATOMIC_ACQ_REL);
    block->high_ticks = lane->high_ticks = fresh.high_ticks;
    block->ring_records = fresh.ring_records;
    block->thread_records = fresh.thread_records;
    block->thread_serial = self.serial;
    block->thread_id = ring->owner;
    memcpy(block->thread_name, self.name, sizeof self.name);
    __atomic_store_n(&block->sequence, fresh.sequence, __ATOMIC_RELEASE);
    __atomic_store_n(&ring->current, block, __ATOMIC_RELEASE);
    return block;
}

/* Returns whether the lane has a ring in the present session. */
static bool attach(Lane *lane, TdfrtWriter *writer, uint64_t stamp, uint64_t generation)
{
    if (lane->generation == generation && (lane->ring || lane->refused_stamp == stamp))
        return lane->ring != NULL;
    sigset_t saved;
    tdfrt__lock(&saved);
    join_session(lane);
    lane->generation = generation;
    lane->refused_stamp = stamp;
    *writer = (TdfrtWriter){NULL, UINT64_MAX, writer->busy};
    tdfrt__unlock(&saved);
    return lane->ring != NULL;
}

static void mark_high_ticks(Lane *lane, uint32_t *block, uint64_t ticks)
{
    uint32_t fill = __atomic_load_n(block, __ATOMIC_RELAXED);
    uint32_t record[] = {ID_CLOCK << TDFRT_SIZE_BITS, (uint32_t)(ticks >> 32)};
    memcpy((uint8_t *)block + (uint16_t)fill, record, sizeof record);
    __atomic_store_n(block, fill + (uint32_t)sizeof record, __ATOMIC_RELEASE);
    lane->high_ticks = record[1];
}

static bool prepare(Lane *lane, TdfrtWriter *writer, uint64_t generation, size_t size,
                    uint64_t ticks)
{
    uint64_t stamp = generation | ticks >> TDFRT_EPOCH_SHIFT;
    if (!attach(lane, writer, stamp, generation))
        return false;
    if (writer->stamp != stamp)
        tdfrt__renew_anchor(lane->session);
    bool new_high = lane->high_ticks != ticks >> 32;
    size += new_high ? TDFRT_RECORD_HEADER_SIZE : 0;
    if (!writer->block || !tdfrt_has_room(__atomic_load_n(writer->block, __ATOMIC_RELAXED), size))
        writer->block = &open_block(lane, ticks)->fill;
    else if (new_high)
        mark_high_ticks(lane, writer->block, ticks);
    writer->stamp = stamp;
    return true;
}

/*
 * Whether a handler left the writer's record by longjmp. A handler that is still running lies a
 * whole signal frame below the record that it interrupted, or on the alternate stack.
 */
static bool is_abandoned(const TdfrtWriter *writer, uintptr_t frame)
{
    enum { LEAST_SIGNAL_FRAME = 512 };
    stack_t alternate;
    return frame + LEAST_SIGNAL_FRAME > writer->busy && sigaltstack(NULL, &alternate) == 0 &&
           !(alternate.ss_flags & SS_ONSTACK);
}

static TdfrtWriter *find_writer(uint64_t generation, size_t size, uint64_t ticks, uintptr_t frame)
{
    TdfrtWriter *const writers[LANE_COUNT] = {&tdfrt_writer, &self.nested_writer};
    for (size_t i = 0; i < LANE_COUNT; i++) {
        TdfrtWriter *writer = writers[i];
        bool abandoned = writer->busy && is_abandoned(writer, frame);
        if (writer->busy && !abandoned)
            continue;
        tdfrt_set_busy(writer, frame);
        if (abandoned)
            writer->block = NULL;
        if (prepare(&self.lanes[i], writer, generation, size, ticks))
            return writer;
        tdfrt_set_busy(writer, 0);
        break;
    }
    Session *session = __atomic_load_n(&tdfrt__recorder.session, __ATOMIC_ACQUIRE);
    if (session)
        __atomic_fetch_add(&session->header->dropped, 1, __ATOMIC_RELAXED);
    return NULL;
}

TdfrtWriter *tdfrt_make_room(const TdfrtModule *module, size_t size, uint64_t ticks,
                             uintptr_t frame)
{
    uint64_t generation = __atomic_load_n(&module->session, __ATOMIC_ACQUIRE);
    if (!generation || size > TDFRT_MAX_ARGUMENT_BYTES)
        return NULL;
    int error = errno;
    TdfrtWriter *writer = find_writer(generation, size, ticks, frame);
    errno = error;
    return writer;
}

void tdfrt_name_thread(const char *name)
{
    sigset_t saved;
    tdfrt__lock(&saved);
    memset(self.name, 0, sizeof self.name);
    memcpy(self.name, name, strnlen(name, sizeof self.name - 1));
    for (const Lane *lane = self.lanes; lane < self.lanes + LANE_COUNT; lane++)
        if (lane->ring && lane->ring->current && lane->ring->current->thread_serial == self.serial)
            memcpy(lane->ring->current->thread_name, self.name, sizeof self.name);
    tdfrt__unlock(&saved);
}
