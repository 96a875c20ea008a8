/* Pairs all records first, so that self times hold whatever is chosen, and filters calls after. */
#include "decode/latency/latency.h"

#include "decode/latency/choice.h"
#include "decode/latency/findings.h"
#include "decode/latency/nesting.h"

typedef struct OpenCall {
    RecordCopy entry;
    int64_t busy_ns; /* see Nesting */
} OpenCall;

typedef struct Meter {
    Arena *arena;
    Spans spans;
    Choice choice;
    Latencies found;
    ARRAY_OF(OpenCall) open; /* by slot */
    Nesting *nestings;       /* by thread */
    size_t nesting_limit;
    bool reads_entries; /* their values, at their exits */
    int64_t now_ns;
} Meter;

static BoundRecord entry_in(const Meter *meter, uint32_t slot)
{
    const RecordCopy *entry = &meter->open.items[slot].entry;
    return meter->reads_entries ? read_copy(entry, meter->found.values) : bind_copy(entry);
}

/* An entry's age stands for its duration, so that a filter for slow calls keeps those that hang. */
static void count_abandoned(void *context, uint32_t slot, Abandonment why)
{
    Meter *meter = context;
    BoundRecord entry = entry_in(meter, slot);
    int64_t age_ns = meter->now_ns > entry.time_ns ? meter->now_ns - entry.time_ns : 0;
    if (!is_chosen(&meter->choice, &(Call){.first = &entry, .last = &entry, .duration_ns = age_ns}))
        return;
    name_of_call(&meter->found.rows, &entry, spans_pair(&meter->spans, slot)->identity)
        ->without_exit++;
    meter->found.at_losses += why == ABANDONED_LOSS;
}

static void begin(Job *job)
{
    const LatencyRequest *request = job->presentation.settings;
    Meter *meter = job->state = ARENA_NEW(job->arena, Meter, 1);
    meter->arena = job->arena;
    spans_init(&meter->spans, job->traces);
    spans_listen(&meter->spans, count_abandoned, meter);
    meter->spans.keeps_innermost = true;
    choice_init(&meter->choice, &request->filters, &job->points);
    rows_init(&meter->found.rows, &meter->spans, request->by);
    meter->found.slowest = (Slowest){.arena = job->arena, .wanted = request->slowest};
    meter->found.values = record_values_new(job->arena);
    meter->nestings = ARENA_NEW(job->arena, Nesting, job->traces->thread_count);
    meter->nesting_limit = nesting_limit(job->traces->thread_count);
    meter->reads_entries = request->by || job->points.where;
    job->points.fate_of_unknown = "are left out";
}

static void take_call(Meter *meter, Call *call, int64_t busy_at_start_ns)
{
    const TraceThread *thread = call->last->record->thread;
    int64_t end_ns = call->last->time_ns;
    call->self_ns = call->duration_ns;
    if (call->first->record->thread == thread)
        call->self_ns -=
            nesting_add(&meter->nestings[thread->index], meter->arena, meter->nesting_limit,
                        end_ns - call->duration_ns, end_ns, busy_at_start_ns);
    if (!is_chosen(&meter->choice, call))
        return;
    if (meter->found.slowest.wanted)
        slowest_offer(&meter->found.slowest, call);
    else
        rows_add(&meter->found.rows, call);
}

static void take_entry(Meter *meter, const BoundRecord *entry, uint32_t slot)
{
    OpenCall *open = ITEM_AT(meter->arena, &meter->open, slot);
    copy_record(&open->entry, meter->arena, entry);
    open->busy_ns = meter->nestings[entry->record->thread->index].busy_ns;
}

/* The times that `decode` shows, unless someone has set the clock in between. */
static int64_t time_between(const BoundRecord *entry, const BoundRecord *exit)
{
    if (exit->record->ticks <= entry->record->ticks)
        return 0;
    uint64_t ticks = exit->record->ticks - entry->record->ticks;
    int64_t counted = clock_span_ns(&trace_of(exit)->clock, (int64_t)(ticks & INT64_MAX));
    int64_t shown = exit->time_ns - entry->time_ns;
    int64_t margin = counted / 256 + 1;
    bool agree = shown >= 0 && shown >= counted - margin && shown - margin <= counted;
    return agree ? shown : counted;
}

static void take_exit(Meter *meter, BoundRecord exit, uint32_t slot)
{
    const OpenCall *open = &meter->open.items[slot];
    const OpenPair *pair = spans_pair(&meter->spans, slot);
    BoundRecord entry = entry_in(meter, slot);
    Call call = {.first = &entry,
                 .last = &exit,
                 .start_ns = entry.time_ns,
                 .duration_ns = time_between(&entry, &exit),
                 .identity = pair->identity,
                 .is_keyed = pair->is_keyed};
    take_call(meter, &call, open->busy_ns);
}

static void take_timed(Meter *meter, BoundRecord bound)
{
    if (prefix_of(bound.values, PREFIX_DURATION)->value_class == TDF_VALUE_MISSING)
        return;
    Call call = {.first = &bound, .last = &bound, .duration_ns = duration_ns_of(&bound)};
    call.start_ns = bound.time_ns - call.duration_ns;
    take_call(meter, &call, BUSY_UNKNOWN);
}

static void count_lone_exit(Meter *meter, BoundRecord exit)
{
    if (is_chosen(&meter->choice, &(Call){.first = &exit, .last = &exit}))
        name_of_call(&meter->found.rows, &exit, 0)->without_entry++;
}

static void write_record(Job *job, const BoundRecord *bound)
{
    Meter *meter = job->state;
    const Point *point = bound->point;
    meter->now_ns = bound->time_ns;
    if (point && is_timed(point)) {
        take_timed(meter, *bound);
        return;
    }
    if (point && !member_of(&meter->spans.families, point))
        return;
    SpanStep step = spans_step(&meter->spans, bound);
    if (step.role == SPAN_CLOSES)
        take_exit(meter, *bound, step.slot);
    else if (step.role != SPAN_NONE)
        take_entry(meter, bound, step.slot);
    else if (point)
        count_lone_exit(meter, *bound);
}

static void end(Job *job)
{
    LatencyRequest *request = job->presentation.settings;
    Meter *meter = job->state;
    spans_finish(&meter->spans);
    choice_finish(&meter->choice);
    slowest_finish(&meter->found.slowest, &job->points);
    if (request->by)
        request->hint_for_by = hint_for_unknown_argument(request->by, &job->points);
    rows_finish(&meter->found.rows);
    if (request->hint_for_by)
        return;
    if (job->presentation.json)
        write_latencies_as_json(job, &meter->found);
    else
        write_latencies_as_text(job, &meter->found);
}

void ask_for_latency(Request *request, LatencyRequest *latency)
{
    static const OutputFormat output = {.begin = begin, .write = write_record, .end = end};
    request->writer = &output;
    request->defers_where = true;
    request->presentation.settings = latency;
    latency->filters = request->filters;
    request->filters.selection = NULL;
    request->filters.threads = (StringList){0};
}
