/* The modules of the process, and which of their tracepoints are on. */
#include "format/selection.h"
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

#include <errno.h>

size_t tdfrt__table_needed(void)
{
    size_t size = 0;
    for (const TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        size += tdfrt__module_size(module);
    return size;
}

static void list_module(Pool *pool, TdfrtModule *module)
{
    STORE(&module->session, pool && module->count && tdfrt__list_module(pool, module));
}

void tdfrt__list_modules(Pool *pool)
{
    for (const TdfrtModule *module = tdfrt__recorder.modules; pool && module; module = module->next)
        if (module->first_id)
            raise_to(&pool->header->next_id, module->first_id + module->count);
    for (TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        list_module(pool, module);
}

static Subject subject_of(const TdfrtModule *module, uint32_t number)
{
    const TdfrtPoint *point = module_point(module, number);
    return (Subject){module->name, number, point->name, point->groups, point->level};
}

static void settle_term(void *context, const Term *term)
{
    const TdfrtModule *module = context;
    uint8_t *settled = &tdfrt__recorder.settled[term->index];
    for (uint32_t i = 0; i < module->count && !*settled; i++) {
        Subject subject = subject_of(module, i);
        *settled = tdfrt__term_matches(term, &subject);
    }
}

static void set_own_switches(TdfrtModule *module)
{
    const Recorder *recorder = &tdfrt__recorder;
    for (uint32_t i = 0; i < module->count; i++) {
        unsigned flags = module_point(module, i)->flags;
        Subject subject = subject_of(module, i);
        Selected selected = {flags & TDFRT_POINT_STARTS_ON, 0};
        if (module->session)
            selected = tdfrt__apply_selection(recorder->settings.selection, &subject, selected.on);
        double ticks = (double)selected.threshold_ns * recorder->ticks_per_ns;
        if (module->thresholds)
            STORE(&module->thresholds[i], ticks < 0x1p63 ? (uint64_t)ticks : INT64_MAX);
        STORE(&module->active[i],
              selected.on || (module->session && (flags & TDFRT_POINT_AUXILIARY)));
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
    TdfrtCounter *thresholds = (TdfrtCounter *)(void *)(entry + 1);
    unsigned char *active =
        (unsigned char *)(thresholds + (module->thresholds ? module->count : 0));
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
        tdfrt__parse_selection(recorder->settings.selection, settle_term, module);
    if (recorder->pool && module->interface_version > 1)
        STORE(&module->string_limit, recorder->settings.string_limit);
    set_own_switches(module);
    bool shares = module->session && recorder->shares_switches;
    SwitchesEntry *entry = shares ? tdfrt__module_switches(recorder->pool, module) : NULL;
    if (entry)
        share_switches(module, entry);
    else
        point_switches(module, module->active, module->thresholds);
}

void tdfrt__update_modules(void)
{
    for (TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        update_module(module);
}

void tdfrt__use_own_switches(void)
{
    tdfrt__recorder.shares_switches = false;
    for (TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        point_switches(module, module->active, module->thresholds);
}

/* Another process of the pool may have changed it. */
static void adopt_shared_selection(Recorder *recorder)
{
    const PoolHeader *header = recorder->pool->header;
    char *selection = recorder->settings.selection;
    memcpy(selection, header->selections[LOAD(&header->selection_index) & 1], MAX_SELECTION_LENGTH);
    selection[MAX_SELECTION_LENGTH] = '\0';
}

void tdfrt_register(TdfrtModule *module)
{
    int error = errno;
    tdfrt__initialise();
    tdfrt__lock();
    Recorder *recorder = &tdfrt__recorder;
    Pool *pool = tdfrt__current_pool();
    if (module->interface_version <= TDFRT_INTERFACE_VERSION) {
        module->next = recorder->modules;
        STORE(&recorder->modules, module);
        if (pool && recorder->shares_switches)
            adopt_shared_selection(recorder);
        list_module(pool, module);
        update_module(module);
    } else if (pool) {
        tdfrt__add_notice(pool, 0, "module ", module->name,
                          " is not recorded: libtdfrt is too old for it", NULL);
    }
    tdfrt__unlock();
    tdfrt__list_objects();
    errno = error;
}

/* The module's tracepoints stay on, since at exit other threads may still be running them. */
void tdfrt_unregister(TdfrtModule *module)
{
    int error = errno;
    tdfrt__lock();
    TdfrtModule **link = &tdfrt__recorder.modules;
    while (*link && *link != module)
        link = &(*link)->next;
    if (*link)
        *link = module->next;
    tdfrt__unlock();
    errno = error;
}

typedef struct Review {
    Unmatched unmatched;
    bool all_settled;
    const char *last_item;
} Review;

static void review_term(void *context, const Term *term)
{
    Review *review = context;
    uint8_t *settled = &tdfrt__recorder.settled[term->index];
    if (*settled)
        return;
    review->all_settled = false;
    *settled = review->unmatched != UNMATCHED_QUIET;
    if (!*settled || review->last_item == term->item.begin)
        return;
    review->last_item = term->item.begin;
    static char item[MAX_SELECTION_LENGTH + 1];
    *(char *)mempcpy(item, term->item.begin, (size_t)(term->item.end - term->item.begin)) = '\0';
    if (review->unmatched == UNMATCHED_WARNS)
        tdfrt__warn("warning: '", item, "' in TDF_TRACE matches no tracepoint loaded so far", NULL);
    else
        tdfrt__add_notice(tdfrt__recorder.pool, 0, "'", item,
                          "' in TDF_TRACE matched no tracepoint", NULL);
}

bool tdfrt__all_terms_settled(Unmatched unmatched)
{
    Review review = {.unmatched = unmatched, .all_settled = true};
    tdfrt__parse_selection(tdfrt__recorder.settings.selection, review_term, &review);
    return review.all_settled;
}

void tdfrt_modules_loaded(void)
{
    int error = errno;
    tdfrt__lock();
    if (tdfrt__recorder.from_environment)
        tdfrt__all_terms_settled(UNMATCHED_WARNS);
    tdfrt__unlock();
    errno = error;
}
