#include "decode/latency/choice.h"

#include "decode/bind/subjects.h"
#include "format/stem.h"

typedef struct LastTerm {
    bool is_known;
    size_t place; /* its index plus one; 0 if no term matches */
    Selected selected;
} LastTerm;

typedef struct TermSearch {
    Choice *choice;
    Subject subject;
    Subject stem;
    LastTerm *last;
} TermSearch;

static void count_term(void *context, const Term *term)
{
    Choice *choice = context;
    if (term->index == 0)
        choice->starts_with_all = term->excludes;
    *ITEM_AT(choice->points->arena, &choice->has_matched, term->index) = false;
}

void choice_init(Choice *choice, const Filters *filters, Points *points)
{
    *choice =
        (Choice){.points = points, .thread_wanted = find_wanted_threads(filters->threads, points)};
    if (!filters->selection)
        return;
    choice->selecting = ARENA_NEW(points->arena, Points, 1);
    points_init(choice->selecting, points->traces, points->catalogs, filters->selection);
    tdfrt__parse_selection(filters->selection, count_term, choice);
}

static void try_term(void *context, const Term *term)
{
    TermSearch *search = context;
    if (!tdfrt__term_matches(term, &search->subject) && !tdfrt__term_matches(term, &search->stem))
        return;
    search->choice->has_matched.items[term->index] = true;
    search->last->place = term->index + 1;
    search->last->selected = (Selected){!term->excludes, term->threshold_ns};
}

static LastTerm last_term_of(Choice *choice, const Point *point)
{
    Arena *arena = choice->points->arena;
    LastTerm *last = ITEM_AT(arena, &choice->terms, point->index);
    if (last->is_known)
        return *last;
    *last = (LastTerm){.is_known = true, .selected.on = choice->starts_with_all};
    if (!point->binding->assumed_groups)
        point->binding->assumed_groups =
            assume_groups(choice->selecting, point->binding->fit.chosen);
    Subject subject = point_subject(point, arena);
    TermSearch search = {choice, subject, subject, last};
    if (!is_timed(point))
        search.stem.name = arena_copy(arena, point->name, stem_length(point->name));
    tdfrt__parse_selection(choice->selecting->selection, try_term, &search);
    return *last;
}

static bool is_selected(Choice *choice, const Call *call)
{
    LastTerm first = last_term_of(choice, call->first->point);
    LastTerm last = last_term_of(choice, call->last->point);
    Selected selected = (last.place > first.place ? last : first).selected;
    return selected.on && (uint64_t)call->duration_ns >= selected.threshold_ns;
}

static bool meets_condition(Choice *choice, const Call *call, BoundRecord bound)
{
    bound.has_pair_duration = true;
    bound.pair_duration_ns = call->duration_ns;
    return !bound.point->condition ||
           where_matches(bound.point->condition, &bound, &choice->scratch);
}

bool is_chosen(Choice *choice, const Call *call)
{
    if (choice->selecting && !is_selected(choice, call))
        return false;
    if (!choice->thread_wanted[call->first->record->thread->index] &&
        !choice->thread_wanted[call->last->record->thread->index])
        return false;
    return !choice->points->where || meets_condition(choice, call, *call->first) ||
           (call->last != call->first && meets_condition(choice, call, *call->last));
}

typedef struct ItemReview {
    const Choice *choice;
    Span item;
    bool has_matched;
} ItemReview;

static void end_item(const ItemReview *review)
{
    if (review->item.begin && !review->has_matched)
        report_problem(review->choice->points->traces->reporter,
                       "warning: '%.*s' matches no span, timed event, entry or exit that has a "
                       "record",
                       (int)(review->item.end - review->item.begin), review->item.begin);
}

static void review_term(void *context, const Term *term)
{
    ItemReview *review = context;
    if (term->item.begin != review->item.begin) {
        end_item(review);
        *review = (ItemReview){review->choice, term->item, term->excludes};
    }
    review->has_matched |= review->choice->has_matched.items[term->index];
}

void choice_finish(Choice *choice)
{
    ItemReview review = {.choice = choice};
    if (choice->selecting)
        tdfrt__parse_selection(choice->selecting->selection, review_term, &review);
    end_item(&review);
    buffer_free(&choice->scratch);
}
