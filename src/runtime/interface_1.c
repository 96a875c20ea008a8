/*
 * Lets code that was compiled for interface 1 record into the pool.
 *
 * Its fast path cannot notice every fork, so its stamp is kept stale and each record comes here. It
 * then writes to the block of the TdfrtWriter that it is given, and at its commit clears only that
 * writer's `busy`. So the writer stands in for the cursor's hold, and the lease is withdrawn, which
 * sends any record that interrupts it down the slow path.
 */
#include "runtime/recorder.h"

/* An interrupted record may not have read its writer yet, so the next record gets another. */
enum { WRITERS = 3 };

__thread TdfrtWriter tdfrt_writer = {.stamp = UINT64_MAX};

static __thread struct {
    TdfrtWriter writers[WRITERS];
    uint8_t turn;
} self TDFRT_TLS_MODEL;

uint32_t *tdfrt__take_interrupted_old_record(void)
{
    const TdfrtWriter *writer = &self.writers[self.turn];
    if (!LOAD(&writer->busy))
        return NULL;
    uint8_t next = (uint8_t)((self.turn + 1) % WRITERS);
    self.writers[next].busy = 0;
    STORE(&self.turn, next);
    return writer->block;
}

TdfrtWriter *tdfrt_make_room(const TdfrtModule *module, size_t size, uint64_t ticks,
                             uintptr_t frame)
{
    (void)frame;
    uint32_t *block = LOAD(&module->session) ? tdfrt_reserve(size, ticks) : NULL;
    if (!block)
        return NULL;
    TdfrtWriter *writer = &self.writers[LOAD(&self.turn)];
    STORE(&writer->busy, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    writer->block = block;
    tdfrt_cursor.lease = 0;
    tdfrt_hold(NULL);
    return writer;
}
