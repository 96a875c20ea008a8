#include "decode/report/folds.h"

typedef struct Ranked {
    const Story *story;
    Rank rank;
    int64_t order; /* within the rank; the lowest first */
} Ranked;

static Rank rank_of(const Survey *survey, const Story *story, const Map *holders)
{
    const TraceProcess *process = story->thread->process;
    uint32_t id = (uint32_t)story->thread->id;
    if (story->crash)
        return RANK_CRASHED;
    if (ends_in_assertion(story))
        return RANK_ASSERTED;
    if (story->kernel.is_deadlocked)
        return RANK_DEADLOCKED;
    if (story->kernel.mutex)
        return RANK_AWAITS_MUTEX;
    if (map_find(holders, &id, sizeof id))
        return RANK_HOLDS_MUTEX;
    /* Workers that have left in good order are no part of what became of the others. */
    if (story->has_ended ||
        (process->ending == ENDING_NORMAL && survey->trace->processes.count > 1))
        return RANK_ENDED;
    if (story == survey->last_writer && survey->trace->ending == ENDING_UNKNOWN)
        return RANK_WROTE_LAST;
    return story->open.count ? RANK_INSIDE : RANK_OUTSIDE;
}

/* Inside an entry, a long silence is suspicious. Outside, it is the latest act that may matter. */
static int64_t order_of(const Survey *survey, const Story *story, Rank rank)
{
    const Clock *clock = &survey->trace->clock;
    if (story->crash)
        return clock_time_ns(clock, story->crash->record.ticks);
    if (!story->records)
        return INT64_MAX;
    const KeptRecord *last = story_last(story, 0);
    if (rank == RANK_OUTSIDE || rank == RANK_ENDED)
        return -clock_time_ns(clock, last->record.ticks);
    return -age_ns(survey, story, last);
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    return COMPARE(a->story->thread->index, b->story->thread->index);
}

static void add_word(Buffer *key, uint64_t word)
{
    buffer_add(key, &word, sizeof word);
}

static void add_crash_key(Buffer *key, const TraceCrash *crash)
{
    add_word(key, crash->signal);
    for (size_t i = 0; i < crash->record.frames; i++) {
        Frame frame = record_frame(&crash->record, i);
        add_word(key, (uintptr_t)frame.object);
        add_word(key, frame.offset);
    }
}

/* The depth of a recursion makes no other place. */
static void add_place_key(Buffer *key, const Story *story)
{
    const KernelState *kernel = &story->kernel;
    for (size_t i = 0; i < story->open.count; i++)
        if (i == 0 || story->open.items[i].point != story->open.items[i - 1].point)
            add_word(key, (uintptr_t)story->open.items[i].point);
    add_word(key, story->records ? (uintptr_t)story_last(story, 0)->point : 0);
    add_word(key, kernel->mutex);
    buffer_format(key, "%s %s", kernel->state ? kernel->state : "",
                  kernel->channel ? kernel->channel : "");
}

static void make_key(Buffer *key, const Ranked *ranked)
{
    const Story *story = ranked->story;
    key->length = 0;
    add_word(key, ranked->rank);
    if (story->crash)
        add_crash_key(key, story->crash);
    if (!story->crash || !story->crash->record.frames)
        add_place_key(key, story);
}

Folds fold_threads(const Survey *survey, Arena *arena, const bool *wanted, bool apart)
{
    Map holders = {.arena = arena};
    for (size_t i = 0; i < survey->stories.count; i++) {
        const KernelState *kernel = &survey->stories.items[i]->kernel;
        if (kernel->mutex)
            map_mark(&holders, &kernel->holder, sizeof kernel->holder);
    }
    ARRAY_OF(Ranked) ranking = {0};
    ARRAY_RESERVE(arena, &ranking, survey->stories.count);
    for (size_t i = 0; i < survey->stories.count; i++) {
        const Story *story = survey->stories.items[i];
        Rank rank = rank_of(survey, story, &holders);
        if (wanted[story->thread->index])
            *ARRAY_ADD(arena, &ranking) = (Ranked){story, rank, order_of(survey, story, rank)};
    }
    ARRAY_SORT(&ranking, compare_ranked);

    Folds folds = {0};
    Map by_key = {.arena = arena};
    Buffer key = {0};
    for (size_t i = 0; i < ranking.count; i++) {
        make_key(&key, &ranking.items[i]);
        void **slot = map_slot(&by_key, key.data, key.length);
        if (!*slot || apart)
            *slot = *ARRAY_ADD(arena, &folds) = ARENA_NEW(arena, Fold, 1);
        Fold *fold = *slot;
        fold->rank = ranking.items[i].rank;
        *ARRAY_ADD(arena, &fold->stories) = ranking.items[i].story;
    }
    buffer_free(&key);
    return folds;
}

static Outcome outcome_of(Arena *arena, const Fate *fate)
{
    static const char *const endings[] = {
        [ENDING_UNKNOWN] = "left no word of an end",
        [ENDING_NORMAL] = "exited normally",
        [ENDING_ABNORMAL] = "vanished without a signal record",
        [ENDING_RUNNING] = "still running",
        [ENDING_STOPPED] = "stopped recording here",
        [ENDING_SNAPSHOT] = "running when this snapshot was taken",
    };
    const TraceProcess *process = fate->process;
    Outcome outcome = {.words = endings[process->ending],
                       .is_failure = process->ending == ENDING_ABNORMAL || process->crash};
    if (died_of_crash(process))
        outcome.words = arena_format(arena, "died of %s", process->crash->signal_name);
    else if (process->killed_by && !fate->failed_assertion)
        outcome.words = arena_format(arena, "was killed by %s", process->killed_by);
    else if (process->has_status && process->status)
        outcome.words = arena_format(arena, "exited with status %u", process->status);
    else if (process->ending == ENDING_SNAPSHOT && process->nobody.trace->is_from_core)
        outcome.words = "running when this core was written";
    else if (process->ending == ENDING_RUNNING && !fate->is_live)
        outcome.words = "running when this file was copied";
    else if (process->ending <= ENDING_ABNORMAL && process->ending != ENDING_NORMAL &&
             fate->failed_assertion)
        outcome.words = "failed an assertion";
    else
        outcome.vanished = process->ending == ENDING_ABNORMAL;
    if (process->crash && !died_of_crash(process))
        outcome.words =
            arena_format(arena, "%s, after %s", outcome.words, process->crash->signal_name);
    return outcome;
}

static int gravity_of(const Outcome *outcome)
{
    const TraceProcess *process = outcome->fates.items[0]->process;
    return process->crash                            ? 4
           : outcome->vanished || process->killed_by ? 3
           : outcome->is_failure                     ? 2
                                                     : process->ending == ENDING_RUNNING;
}

static int compare_outcomes(const void *left, const void *right)
{
    const Outcome *a = *(const Outcome *const *)left;
    const Outcome *b = *(const Outcome *const *)right;
    if (gravity_of(a) != gravity_of(b))
        return COMPARE(gravity_of(b), gravity_of(a));
    return COMPARE(a->fates.items[0]->process->index, b->fates.items[0]->process->index);
}

Outcomes fold_processes(const Survey *survey, Arena *arena)
{
    Outcomes outcomes = {0};
    Map by_words = {.arena = arena};
    for (size_t i = 0; i < survey->trace->processes.count; i++) {
        const Fate *fate = &survey->fates[survey->trace->processes.items[i]->index];
        Outcome own = outcome_of(arena, fate);
        Outcome *outcome = map_get(&by_words, own.words);
        if (!outcome) {
            outcome = *ARRAY_ADD(arena, &outcomes) = ARENA_NEW(arena, Outcome, 1);
            *outcome = own;
            map_add(&by_words, own.words, outcome);
        }
        *ARRAY_ADD(arena, &outcome->fates) = fate;
    }
    ARRAY_SORT(&outcomes, compare_outcomes);
    return outcomes;
}
