/* The modules of the process: their ids, their entries in the trace, and what is switched on. */
#include "base/digits.h"
#include "format/selection.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <stdlib.h>

static size_t entry_size(const TdfrtModule *module)
{
    size_t size = sizeof(ModuleEntry) + module->count * sizeof(uint32_t) + strlen(module->name) + 1;
    return (size + 7) & ~(size_t)7;
}

static KnownModule *describe(const TdfrtModule *module)
{
    enum { ENTRY_OFFSET = (sizeof(KnownModule) + 7) & ~(size_t)7 };
    size_t size = entry_size(module);
    KnownModule *known = calloc(1, ENTRY_OFFSET + size);
    if (!known)
        return NULL;
    known->entry = (ModuleEntry *)(void *)((char *)known + ENTRY_OFFSET);
    *known->entry =
        (ModuleEntry){TABLE_MODULE, (uint32_t)size, 0, module->count, module->fingerprint};
    uint32_t *hashes = (uint32_t *)(known->entry + 1);
    for (uint32_t i = 0; i < module->count; i++)
        hashes[i] = name_hash(module->points[i].name);
    memcpy(hashes + module->count, module->name, strlen(module->name) + 1);
    return known;
}

/* The module's earlier entry, or `fresh` with new ids, or NULL if the ids have run out. */
static KnownModule *remember(KnownModule *fresh)
{
    Recorder *recorder = &tdfrt__recorder;
    ModuleEntry *entry = fresh->entry;
    for (KnownModule *known = recorder->known; known; known = known->next) {
        entry->first_id = known->entry->first_id;
        if (known->entry->size == entry->size && memcmp(known->entry, entry, entry->size) == 0)
            return known;
    }
    entry->first_id = FIRST_MODULE_ID + recorder->ids_used;
    if (entry->count > ID_LIMIT - entry->first_id)
        return NULL;
    recorder->ids_used += entry->count;
    fresh->next = recorder->known;
    __atomic_store_n(&recorder->known, fresh, __ATOMIC_RELEASE);
    return fresh;
}

/* Returns whether the module's records can be decoded from the session's file. */
static bool list_in_table(Session *session, const TdfrtModule *module)
{
    KnownModule *known = tdfrt__recorder.known;
    while (known && (known->entry->first_id != module->first_id || known->entry->count == 0))
        known = known->next;
    if (known && known->listed_in == session)
        return true;
    if (!known || known->entry->size > session->table_size - session->table_used) {
        __atomic_store_n(&session->header->modules_omitted, 1, __ATOMIC_RELAXED);
        return false;
    }
    uint8_t *table = (uint8_t *)session->header + TDFRT_BLOCK_SIZE;
    memcpy(table + session->table_used, known->entry, known->entry->size);
    session->table_used += known->entry->size;
    __atomic_store_n(&session->header->table_used, session->table_used, __ATOMIC_RELEASE);
    known->listed_in = session;
    return true;
}

static Subject subject_of(const TdfrtModule *module, uint32_t number)
{
    const TdfrtPoint *point = &module->points[number];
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

static void update_module(TdfrtModule *module)
{
    const Recorder *recorder = &tdfrt__recorder;
    bool recorded = recorder->recording && module->count &&
                    (!recorder->session || list_in_table(recorder->session, module));
    __atomic_store_n(&module->session, recorded ? session_bits(recorder) : 0, __ATOMIC_RELEASE);
    if (recorder->recording)
        tdfrt__parse_selection(recorder->settings.selection, settle_term, module);

    for (uint32_t i = 0; i < module->count; i++) {
        unsigned flags = module->points[i].flags;
        Subject subject = subject_of(module, i);
        Selected selected = {flags & TDFRT_POINT_STARTS_ON, 0};
        if (recorded)
            selected = tdfrt__apply_selection(recorder->settings.selection, &subject, selected.on);
        if (module->thresholds) {
            double ticks = (double)selected.threshold_ns * recorder->ticks_per_ns;
            __atomic_store_n(&module->thresholds[i], ticks < 0x1p63 ? (uint64_t)ticks : INT64_MAX,
                             __ATOMIC_RELAXED);
        }
        bool on = selected.on || (recorded && (flags & TDFRT_POINT_AUXILIARY));
        __atomic_store_n(&module->active[i], on, __ATOMIC_RELAXED);
    }
}

void tdfrt__update_modules(void)
{
    for (TdfrtModule *module = tdfrt__recorder.modules; module; module = module->next)
        update_module(module);
}

void tdfrt_register(TdfrtModule *module)
{
    int error = errno;
    tdfrt__initialise();
    KnownModule *fresh =
        module->interface_version <= TDFRT_INTERFACE_VERSION ? describe(module) : NULL;
    sigset_t saved;
    tdfrt__lock(&saved);
    Recorder *recorder = &tdfrt__recorder;
    const KnownModule *known = fresh ? remember(fresh) : NULL;
    module->first_id = known ? known->entry->first_id : 0;
    module->next = recorder->modules;
    __atomic_store_n(&recorder->modules, module, __ATOMIC_RELEASE);
    update_module(module);
    if (recorder->from_environment && module->count && !module->session)
        tdfrt__warn("module ", module->name,
                    " is not recorded: the trace has no room for it, or libtdfrt is too old", NULL);
    tdfrt__unlock(&saved);
    if (known != fresh)
        free(fresh);
    errno = error;
}

/* The module's tracepoints stay on, since at exit other threads may still be running them. */
void tdfrt_unregister(TdfrtModule *module)
{
    int error = errno;
    sigset_t saved;
    tdfrt__lock(&saved);
    TdfrtModule **link = &tdfrt__recorder.modules;
    while (*link && *link != module)
        link = &(*link)->next;
    if (*link)
        *link = module->next;
    tdfrt__unlock(&saved);
    errno = error;
}

typedef struct Review {
    bool warn;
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
    *settled = review->warn;
    if (!review->warn || review->last_item == term->item.begin)
        return;
    review->last_item = term->item.begin;
    char item[MAX_SELECTION_LENGTH + 1] = "";
    memcpy(item, term->item.begin, (size_t)(term->item.end - term->item.begin));
    tdfrt__warn("warning: '", item, "' in TDF_TRACE matches no tracepoint loaded so far", NULL);
}

bool tdfrt__all_terms_settled(bool warn)
{
    Review review = {.warn = warn, .all_settled = true};
    tdfrt__parse_selection(tdfrt__recorder.settings.selection, review_term, &review);
    return review.all_settled;
}

void tdfrt_modules_loaded(void)
{
    int error = errno;
    sigset_t saved;
    tdfrt__lock(&saved);
    if (tdfrt__recorder.from_environment)
        tdfrt__all_terms_settled(true);
    tdfrt__unlock(&saved);
    errno = error;
}

void tdfrt_fail(const TdfrtModule *module, uint32_t number, const char *file, int line,
                const char *condition)
{
    TdfrtString place = tdfrt_string(file, -1, TDFRT_MAX_STRING);
    TdfrtString text = tdfrt_string(condition, -1, TDFRT_MAX_STRING);
    size_t size = tdfrt_string_size(place) + sizeof line + tdfrt_string_size(text);
    TdfrtRecord record;
    if (tdfrt_begin(&record, module, number, size, tdfrt_now())) {
        tdfrt_put_string(&record, place);
        tdfrt_put(&record, &line, sizeof line);
        tdfrt_put_string(&record, text);
        tdfrt_commit(&record);
    }
    char digits[MAX_DIGITS + 1] = "";
    tdfrt__warn("** ASSERTION FAILED ** at ", file, ":",
                decimal_digits(digits + MAX_DIGITS, (uint64_t)line), ": ",
                module->points[number].name, condition, NULL);
    abort();
}
