/* The modules of the process, and which terms of the selection have matched them. */
#include "format/switches.h"
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

#include <errno.h>

TableNeeds tdfrt__table_needs(void)
{
    TableNeeds needs = {0};
    for (const TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next) {
        needs.modules += tdfrt__module_size(module);
        needs.points += tdfrt__points_size(module);
    }
    return needs;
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
    for (const TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        tdfrt__list_points(pool, module);
}

static void settle_term(void *context, const Term *term)
{
    const TdfrtModule *module = context;
    uint8_t *settled = &tdfrt__recorder.settled[term->index];
    for (uint32_t i = 0; i < module->count && !*settled; i++) {
        Subject subject = module_subject(module, i);
        *settled = tdfrt__term_matches(term, &subject);
    }
}

void tdfrt__settle_terms(TdfrtModule *module)
{
    tdfrt__parse_selection(tdfrt__recorder.settings.selection, settle_term, module);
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
        list_module(pool, module);
        tdfrt__list_points(pool, module);
        tdfrt__update_switches(module);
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

static const char *pair_with_threshold(const char *selection)
{
    for (const TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next) {
        for (uint32_t i = 0; i < module->count; i++) {
            Subject subject = module_subject(module, i);
            if (has_threshold_for_decoder(selection, &subject))
                return subject.name;
        }
    }
    return NULL;
}

/* Once for each selection. No status says it, so those who get one get a notice too. */
static void review_thresholds(bool may_warn)
{
    Recorder *recorder = &tdfrt__recorder;
    uint8_t *is_told = &recorder->settled[MAX_SELECTION_LENGTH];
    if (*is_told || !recorder->pool || !strchr(recorder->settings.selection, '@'))
        return;
    const char *name = pair_with_threshold(recorder->settings.selection);
    *is_told = name != NULL;
    if (name && may_warn)
        tdfrt__warn("warning: ", name, THRESHOLD_FOR_DECODER, NULL);
    else if (name)
        tdfrt__add_notice(recorder->pool, 0, name, THRESHOLD_FOR_DECODER, NULL);
}

bool tdfrt__all_terms_settled(Unmatched unmatched)
{
    review_thresholds(unmatched == UNMATCHED_WARNS);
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
