/* Warns of what a selection does not match, and of what it does not reach. */
#include "base/map.h"
#include "decode/bind/term_hints.h"
#include "decode/control/control.h"

typedef struct Review {
    const Control *control;
    LiveModules modules; /* each once, though several files list it */
    const char *last_item;
} Review;

static const char *hint_for(const Review *review, const Term *term)
{
    Arena *arena = review->control->arena;
    SubjectList subjects = {0};
    for (size_t i = 0; i < review->modules.count; i++) {
        const LiveModule *module = review->modules.items[i];
        *ARRAY_ADD(arena, &subjects) = (Subject){module->name, 0, NULL, "", 0};
        for (uint32_t number = 0; module->points && number < module->count; number++)
            *ARRAY_ADD(arena, &subjects) = module->points[number].subject;
    }
    return hint_for_term(arena, term, &subjects);
}

static bool matches_module(const Term *term, const LiveModule *module)
{
    if (!module->points)
        return tdfrt__term_names_module(term, module->name);
    for (uint32_t i = 0; i < module->count; i++)
        if (tdfrt__term_matches(term, &module->points[i].subject))
            return true;
    return false;
}

static void review_term(void *context, const Term *term)
{
    Review *review = context;
    for (size_t i = 0; i < review->modules.count; i++)
        if (matches_module(term, review->modules.items[i]))
            return;
    if (review->last_item != term->item.begin)
        report_problem(
            review->control->reporter, "warning: '%.*s' matches no tracepoint loaded so far%s",
            (int)(term->item.end - term->item.begin), term->item.begin, hint_for(review, term));
    review->last_item = term->item.begin;
}

static void review_module(const Reporter *reporter, const LiveModule *module)
{
    if (module->switchable == SWITCHLESS_INTERFACE_1)
        report_problem(reporter,
                       "warning: module %s was built for interface 1, and cannot be switched; "
                       "generate it again with this tdfc",
                       module->name);
    else if (module->switchable == SWITCHLESS_NO_ROOM)
        report_problem(reporter,
                       "warning: module %s cannot be switched, since the file has no room for "
                       "that; raise TDF_TRACE_SIZE",
                       module->name);
}

static bool follows_selection(const Recording *recording)
{
    for (size_t i = 0; i < recording->modules.count; i++) {
        const LiveModule *module = recording->modules.items[i];
        for (const LivePoint *point = module->points;
             point && point < module->points + module->count; point++)
            if (switch_for(recording->latest.text, &point->subject, point->flags, 0).on !=
                point->state.on)
                return false;
    }
    return true;
}

static void review_recording(const Control *control, const Recording *recording)
{
    for (size_t i = 0; i < recording->detached.count; i++)
        report_problem(control->reporter,
                       "warning: process %u has a selection of its own and no file of its own, so "
                       "it cannot be reached",
                       recording->detached.items[i]);
    if (!control->selection && recording->is_known && !follows_selection(recording))
        report_problem(control->reporter,
                       "warning: not all switches in %s follow its selection, as after a change "
                       "that was killed; select again",
                       recording->path);
}

/* The first that falls on an entry or an exit gets a warning. */
static void review_thresholds(const Control *control)
{
    for (size_t r = 0; r < control->recordings.count; r++) {
        const LiveModules *modules = &control->recordings.items[r]->modules;
        for (size_t m = 0; m < modules->count; m++) {
            const LiveModule *module = modules->items[m];
            for (uint32_t i = 0; module->points && i < module->count; i++) {
                const Subject *subject = &module->points[i].subject;
                if (has_threshold_for_decoder(control->selection, subject)) {
                    report_problem(control->reporter, "warning: %s" THRESHOLD_FOR_DECODER,
                                   subject->name);
                    return;
                }
            }
        }
    }
}

void review_control(const Control *control)
{
    Review review = {.control = control};
    Map seen = {.arena = control->arena};
    for (size_t i = 0; i < control->recordings.count; i++) {
        const Recording *recording = control->recordings.items[i];
        review_recording(control, recording);
        for (size_t j = 0; j < recording->modules.count; j++) {
            LiveModule *module = recording->modules.items[j];
            const char *key = arena_format(control->arena, "%d %u %s", (int)module->switchable,
                                           module->count, module->name);
            if (map_mark(&seen, key, strlen(key)))
                *ARRAY_ADD(control->arena, &review.modules) = module;
        }
    }
    if (!control->selection || !control->recordings.count)
        return;
    for (size_t i = 0; i < review.modules.count; i++)
        review_module(control->reporter, review.modules.items[i]);
    tdfrt__parse_selection(control->selection, review_term, &review);
    review_thresholds(control);
}
