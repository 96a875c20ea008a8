/*
 * Which tracepoints are on. docs/pool.md, under "Selections", has the protocol.
 *
 * Tracepoints read switches in the file, which `tdfc control` and other processes set too. Whoever
 * sets any looks at the history afterwards, and starts again if that has moved on, so the latest
 * change always has the last word.
 *
 * A child that is due a file of its own is an *heir*. It goes on reading its parent's switches, so
 * that `tdfc control` reaches it before its first record. The parent's own tdfrt_select must not,
 * so the parent leaves those switches to its heirs, and takes a new *generation* of them.
 */
#include "format/switches.h"
#include "runtime/recorder.h"

#include <sys/mman.h>
#include <unistd.h>

static_assert((int)TDFRT_POINT_STARTS_ON == (int)POINT_STARTS_ON &&
                  (int)TDFRT_POINT_AUXILIARY == (int)POINT_AUXILIARY,
              "the file has a tracepoint's flags as they are");

enum { LAST_GENERATION = 7, MOST_ROUNDS = 16 };

/* Under the lock. It is too large for the stack of a first record in a signal handler. */
static Change change;

static bool is_heir(const Pool *pool)
{
    return !pool->shared && pool->key != pool->creator_key;
}

static void set_own_switches(TdfrtModule *module)
{
    const Recorder *recorder = &tdfrt__recorder;
    for (uint32_t i = 0; i < module->count; i++) {
        unsigned flags = module_point(module, i)->flags;
        Subject subject = module_subject(module, i);
        Switch state = {flags & POINT_STARTS_ON, 0};
        if (module->session)
            state = switch_for(recorder->settings.selection, &subject, flags,
                               recorder->ticks_per_second);
        if (module->thresholds)
            STORE(&module->thresholds[i], state.threshold);
        STORE(&module->active[i], state.on);
    }
}

static void point_switches(TdfrtModule *module, const unsigned char *active,
                           const TdfrtCounter *thresholds)
{
    if (module->interface_version == 1)
        return;
    if (module->switched_thresholds)
        STORE(module->switched_thresholds, thresholds);
    STORE(module->switches, active);
}

static void share_switches(TdfrtModule *module, SwitchesEntry *entry)
{
    TdfrtCounter *thresholds = entry_thresholds(entry);
    unsigned char *active = entry_switches(entry, module->thresholds ? module->count : 0);
    for (uint32_t i = 0; i < module->count; i++) {
        if (module->thresholds)
            STORE(&thresholds[i], module->thresholds[i]);
        STORE(&active[i], module->active[i]);
    }
    point_switches(module, active, thresholds);
}

static void update_module(TdfrtModule *module)
{
    const Recorder *recorder = &tdfrt__recorder;
    if (recorder->pool)
        tdfrt__settle_terms(module);
    if (recorder->pool && module->interface_version > 1)
        STORE(&module->string_limit, recorder->settings.string_limit);
    set_own_switches(module);
    SwitchesEntry *entry = NULL;
    if (module->session && recorder->shares_switches)
        entry = tdfrt__module_switches(recorder->pool, module, recorder->generation);
    if (entry)
        share_switches(module, entry);
    else
        point_switches(module, module->active, module->thresholds);
}

bool tdfrt__adopt_selection(void)
{
    Recorder *recorder = &tdfrt__recorder;
    const Pool *pool = recorder->pool;
    if (!pool || !recorder->shares_switches)
        return false;
    uint64_t latest = latest_change(pool);
    bool found = tdfrt__find_change(pool, latest, recorder->known_change,
                                    is_heir(pool) ? CHANGE_BY_CONTROL : CHANGE_BY_PROGRAM, &change);
    recorder->known_change = link_sequence(latest);
    if (found) {
        memcpy(recorder->settings.selection, change.text, change.length + 1);
        memset(recorder->settled, 1, sizeof recorder->settled); /* its maker has been told */
    }
    return found;
}

void tdfrt__update_switches(TdfrtModule *only)
{
    tdfrt__adopt_selection();
    int rounds = 0;
    do {
        for (TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
            if (!only || module == only)
                update_module(module);
    } while (++rounds < MOST_ROUNDS && tdfrt__adopt_selection());
}

void tdfrt__inherit_late_change(Pool *pool)
{
    if (tdfrt__adopt_selection() && !latest_change(pool))
        tdfrt__add_change(pool, &change);
}

/* The advice is harmless, and splits the mapping, by which `tdfc control` knows such a process. */
static void keep_own_selection(const Pool *pool)
{
    tdfrt__recorder.shares_switches = false;
    madvise(pool->header, 1, MADV_RANDOM);
}

void tdfrt__note_heir(void)
{
    STORE(&tdfrt__recorder.has_heirs, true);
}

void tdfrt__become_heir(const Pool *pool)
{
    if (tdfrt__recorder.generation < LAST_GENERATION || !tdfrt__recorder.shares_switches)
        return;
    tdfrt__adopt_selection();
    keep_own_selection(pool);
    tdfrt__update_switches(NULL);
}

void tdfrt__change_selection(Pool *pool)
{
    Recorder *recorder = &tdfrt__recorder;
    if (is_heir(pool)) {
        keep_own_selection(pool);
    } else if (!pool->shared && LOAD(&recorder->has_heirs) &&
               recorder->generation < LAST_GENERATION) {
        STORE(&recorder->has_heirs, false);
        recorder->generation++;
    }
    if (!is_due_own_file(pool)) { /* else its file will start with this selection */
        change = (Change){.process_id = pool->sandboxed ? LOAD(&pool->pid) : (uint32_t)getpid(),
                          .source = is_heir(pool) ? CHANGE_BY_GUEST : CHANGE_BY_PROGRAM};
        memcpy(change.text, recorder->settings.selection, sizeof change.text);
        recorder->known_change = tdfrt__add_change(pool, &change);
    }
    tdfrt__update_switches(NULL);
}
