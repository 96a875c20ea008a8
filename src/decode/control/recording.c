/* Changes the selection of one file, and reads what that records. */
#include "decode/control/control.h"
#include "decode/control/mapped_pool.h"
#include "format/liveness.h"

#include <signal.h>
#include <unistd.h>

enum { MOST_ROUNDS = 100 };

/* The link is read as the recorder does, so that a module which registers now is not missed. */
static void apply_latest(const Pool *pool)
{
    uint64_t applied = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        uint64_t link = latest_change(pool);
        Change change;
        if (link == applied || !tdfrt__find_change(pool, link, 0, CHANGE_BY_PROGRAM, &change))
            return;
        Arena scratch = {0};
        LiveModules modules = read_live_modules(&scratch, pool);
        for (size_t i = 0; i < modules.count; i++)
            switch_module(modules.items[i], change.text, pool->header->ticks_per_second);
        arena_free(&scratch);
        applied = link;
    }
}

/* Signals wait, so that only SIGKILL can leave the switches half set. */
static bool change_selection(Pool *pool, const char *selection)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    Change change = {
        .process_id = (uint32_t)getpid(), .user_id = getuid(), .source = CHANGE_BY_CONTROL};
    memcpy(change.text, selection, strnlen(selection, MAX_SELECTION_LENGTH));
    bool added = tdfrt__add_change(pool, &change) != 0;
    apply_latest(pool);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return added;
}

static void read_selection(const MappedPool *mapped, Recording *recording)
{
    const Pool *pool = &mapped->pool;
    History history = {pool->history, pool_count(pool, REGION_HISTORY), HOST_IS_BIG_ENDIAN};
    Change *change = &recording->latest;
    uint64_t link = LOAD(&pool->header->latest_change);
    recording->changes = link_sequence(link);
    for (uint32_t left = history.size; left > 0 && tdfrt__load_change(history, link, change);
         left--, link = change->previous) {
        recording->is_known = change->source != CHANGE_BY_GUEST;
        if (recording->is_known)
            return;
        recording->changes--;
    }
    *change = (Change){0};
    recording->is_known = link_sequence(link) == 0;
    if (recording->is_known)
        memcpy(change->text, mapped->header.selections[0], MAX_SELECTION_LENGTH);
}

/* Those of another namespace are left to the search of /proc, which knows them by our ids. */
static void read_pids(Arena *arena, const MappedPool *mapped, Pids *pids)
{
    uint32_t ours = tdfrt__pid_namespace();
    for (uint32_t i = 0; i < pool_count(&mapped->pool, REGION_PROCESSES); i++) {
        ProcessSlot slot = mapped_process(mapped, i);
        if (slot.pid_namespace == ours &&
            tdfrt__is_recording(&mapped->header.identity, &slot, mapped->is_locked))
            *ARRAY_ADD(arena, pids) = tenant_pid(slot.tenant);
    }
}

static Recording *read_recording(Arena *arena, const MappedPool *mapped)
{
    const PoolHeader *header = &mapped->header;
    Recording *recording = ARENA_NEW(arena, Recording, 1);
    *recording = (Recording){
        .path = mapped->path,
        .program = arena_copy(arena, header->program, strnlen(header->program, PROGRAM_NAME_SIZE)),
        .ticks_per_second = header->ticks_per_second,
        .modules = read_live_modules(arena, &mapped->pool),
        .is_shared = header->flags & POOL_SHARED,
        .inode = mapped->inode,
        .file_size = mapped->file_size,
        .own_file = header->start.ticks,
        .parent_file = header->parent_file,
    };
    read_selection(mapped, recording);
    read_pids(arena, mapped, &recording->pids);
    return recording;
}

Status control_file(Control *control, const char *path)
{
    MappedPool mapped;
    Status status = map_pool(&mapped, path, control->selection != NULL, control->reporter);
    if (status != STATUS_OK)
        return status;
    bool changed = !control->selection || change_selection(&mapped.pool, control->selection);
    Recording *recording = read_recording(control->arena, &mapped);
    if (!unmap_pool(&mapped, control->reporter))
        return STATUS_BAD_INPUT;
    if (!changed) {
        report_problem(control->reporter, "cannot control %s: its history is damaged", path);
        return STATUS_BAD_INPUT;
    }
    *ARRAY_ADD(control->arena, &control->recordings) = recording;
    return STATUS_OK;
}
