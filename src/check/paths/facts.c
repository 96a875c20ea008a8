/*
 * Two tests of one condition must agree on a path, or `if (a) entry; ... if (a) exit;` would be a
 * finding. So each comparison whose subject is tested or given a constant more than once gets a
 * bit. A branch or the assignment of a constant sets bits, and any other change to a name in the
 * comparison clears them. Calls are taken to change only what they are given the address of, which
 * errs towards fewer paths. Liveness then tells where a bit can be dropped, so that paths merge.
 */
#include "check/paths/graph.h"

enum { MAX_FACTS = 64, MAX_LIVENESS_PASSES = 32 };

typedef struct Tracker {
    const Comparison *facts[MAX_FACTS];
    size_t count;
    Map mentions; /* how often each subject has come up */
    Map by_name;  /* the facts that each identifier is part of */
} Tracker;

static uint64_t *counter(Map *map, const void *key, size_t length)
{
    void **slot = map_slot(map, key, length);
    if (!*slot)
        *slot = ARENA_NEW(map->arena, uint64_t, 1);
    return *slot;
}

static uint64_t *mentions_of(Tracker *tracker, const Comparison *comparison)
{
    return counter(&tracker->mentions, &comparison->left.identity, sizeof(uint64_t));
}

static FactSet *facts_with(Tracker *tracker, const Token *name)
{
    return counter(&tracker->by_name, name->text.begin, c_token_length(name->text));
}

static void index_names(Tracker *tracker, Tokens tokens, FactSet fact)
{
    for (const Token *token = tokens.begin; token != tokens.end; token++)
        if (token->text.kind == C_IDENTIFIER)
            *facts_with(tracker, token) |= fact;
}

/* The comparison's bit, or 0 if none is left. */
static FactSet track(Tracker *tracker, const Comparison *comparison)
{
    uint64_t identity = comparison_identity(comparison);
    for (size_t i = 0; i < tracker->count; i++)
        if (comparison_identity(tracker->facts[i]) == identity)
            return (FactSet)1 << i;
    if (tracker->count == MAX_FACTS)
        return 0;
    FactSet fact = (FactSet)1 << tracker->count;
    tracker->facts[tracker->count++] = comparison;
    index_names(tracker, comparison->left.tokens, fact);
    index_names(tracker, comparison->right.tokens, fact);
    return fact;
}

/* What follows for the tracked comparisons if this one holds. */
static Facts implied_by(const Tracker *tracker, const Comparison *given)
{
    Facts facts = {0};
    for (size_t i = 0; i < tracker->count; i++) {
        const Comparison *fact = tracker->facts[i];
        if (fact->left.identity != given->left.identity)
            continue;
        Truth truth = TRUTH_UNKNOWN;
        if (fact->right.identity == given->right.identity)
            truth = fact->relation == given->relation ? TRUTH_TRUE : TRUTH_FALSE;
        else if (given->relation == RELATION_EQUAL)
            truth = compare_value(fact, &given->right);
        else if (fact->relation == RELATION_EQUAL &&
                 compare_value(given, &fact->right) == TRUTH_FALSE)
            truth = TRUTH_FALSE;
        facts.known |= (FactSet)(truth != TRUTH_UNKNOWN) << i;
        facts.holding |= (FactSet)(truth == TRUTH_TRUE) << i;
    }
    return facts;
}

static bool has_call(Tokens tokens)
{
    for (const Token *token = tokens.begin; token != tokens.end; token++)
        if (token->text.kind == C_IDENTIFIER && token[1].text.kind == C_OPEN_PAREN)
            return true;
    return false;
}

static void derive_effects(Tracker *tracker, Graph *graph)
{
    FactSet with_calls = 0;
    for (size_t i = 0; i < tracker->count; i++)
        with_calls |= (FactSet)has_call(tracker->facts[i]->left.tokens) << i;
    for (size_t n = 0; n < graph->nodes.count; n++) {
        Node *node = graph->nodes.items[n];
        if (node->comparison)
            node->learnt = implied_by(tracker, node->comparison);
        if (node->kind == NODE_ASSIGN)
            node->forgotten = *facts_with(tracker, node->token);
        for (size_t i = 0; node->kind == NODE_REPEAT && i < tracker->count; i++)
            if (tracker->facts[i]->left.tokens.begin >= node->token)
                node->forgotten |= with_calls & (FactSet)1 << i;
    }
}

static bool derive_liveness(Graph *graph)
{
    bool changed = true;
    for (size_t pass = 0; changed && pass < MAX_LIVENESS_PASSES; pass++) {
        changed = false;
        for (size_t n = graph->nodes.count; n-- > 0;) {
            Node *node = graph->nodes.items[n];
            FactSet later =
                (node->next ? node->next->live : 0) | (node->other ? node->other->live : 0);
            FactSet live = node->live | node->tested | (later & ~node->forgotten);
            changed |= live != node->live;
            node->live = live;
        }
    }
    return !changed;
}

bool derive_facts(Arena *arena, Graph *graph)
{
    Tracker tracker = {.mentions = {.arena = arena}, .by_name = {.arena = arena}};
    for (size_t n = 0; n < graph->nodes.count; n++) {
        const Node *node = graph->nodes.items[n];
        if (node->comparison && !node->repeats_subject)
            ++*mentions_of(&tracker, node->comparison);
    }
    for (size_t n = 0; n < graph->nodes.count; n++) {
        Node *node = graph->nodes.items[n];
        if (node->kind != NODE_BRANCH || !node->comparison ||
            *mentions_of(&tracker, node->comparison) < 2)
            continue;
        node->tested = track(&tracker, node->comparison);
        if (!node->tested)
            return false;
    }
    derive_effects(&tracker, graph);
    return derive_liveness(graph);
}
