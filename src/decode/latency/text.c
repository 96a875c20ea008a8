#include "decode/latency/findings.h"

#include <inttypes.h>

enum { TIME_WIDTH = 10, COUNT_WIDTH = 9, BAR_WIDTH = 40, MOST_BARS = 24, MOST_NAMED = 3 };

/* Right-aligned, after at least one blank. */
static void add_time_column(Job *job, const char *sign, int64_t ns)
{
    Buffer *text = &job->scratch;
    text->length = 0;
    buffer_add_string(text, sign);
    add_duration(text, ns);
    buffer_format(&job->out, " %*s", TIME_WIDTH - 1, buffer_string(text));
}

static void add_row(Job *job, const Row *row, const char *by)
{
    Buffer *out = &job->out;
    const Histogram *durations = &row->durations;
    const uint64_t times[] = {row->total_ns,
                              row->self_ns,
                              histogram_percentile(durations, 50),
                              histogram_percentile(durations, 90),
                              histogram_percentile(durations, 99),
                              durations->most};
    buffer_format(out, "%*" PRIu64, COUNT_WIDTH, durations->count);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        add_time_column(job, "", (int64_t)times[i]);
    buffer_add_string(out, "  ");
    escape_string_for_terminal(out, row->name->text);
    if (row->value) {
        buffer_add_char(out, ' ');
        escape_string_for_terminal(out, by);
        buffer_add_char(out, '=');
        escape_for_terminal(out, row->value, row->value_length);
    }
    buffer_add_string(out, row->is_rest ? " (other values)\n" : "\n");
}

/* Bars start at powers of two, or at so many `parts` of the way from one to the next. */
static uint64_t bar_width(uint64_t ns, unsigned parts)
{
    uint64_t width = ns ? (UINT64_C(1) << (63 - __builtin_clzll(ns))) / parts : 0;
    return width ? width : 1;
}

static uint64_t bar_start(uint64_t ns, unsigned parts)
{
    return ns - ns % bar_width(ns, parts);
}

static size_t count_bars(const Histogram *durations, unsigned parts)
{
    size_t count = 0;
    for (uint64_t ns = bar_start(durations->least, parts); ns <= durations->most; count++)
        ns += bar_width(ns, parts);
    return count;
}

static uint64_t bar_count(const Histogram *durations, uint64_t ns, unsigned parts)
{
    return histogram_count_below(durations, ns + bar_width(ns, parts)) -
           histogram_count_below(durations, ns);
}

static void add_histogram(Job *job, const Histogram *durations)
{
    unsigned parts = 8;
    while (parts > 1 && count_bars(durations, parts) > MOST_BARS)
        parts /= 2;
    const uint64_t first = bar_start(durations->least, parts);
    uint64_t tallest = 1;
    for (uint64_t ns = first; ns <= durations->most; ns += bar_width(ns, parts))
        if (bar_count(durations, ns, parts) > tallest)
            tallest = bar_count(durations, ns, parts);
    buffer_format(&job->out, "\n%*s%*s\n", COUNT_WIDTH, "Count", TIME_WIDTH, "From");
    for (uint64_t ns = first; ns <= durations->most; ns += bar_width(ns, parts)) {
        uint64_t count = bar_count(durations, ns, parts);
        buffer_format(&job->out, "%*" PRIu64, COUNT_WIDTH, count);
        add_time_column(job, "", (int64_t)ns);
        buffer_add_string(&job->out, count ? "  " : "");
        buffer_repeat(&job->out, '#', (size_t)((count * BAR_WIDTH + tallest - 1) / tallest));
        buffer_add_char(&job->out, '\n');
    }
}

static void add_table(Job *job, const Rows *rows)
{
    static const char *const titles[] = {"Total", "Self", "p50", "p90", "p99", "Max"};
    buffer_format(&job->out, "%*s", COUNT_WIDTH, "Count");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        buffer_format(&job->out, "%*s", TIME_WIDTH, titles[i]);
    buffer_add_string(&job->out, "  Name\n");
    for (size_t i = 0; i < rows->all.count; i++)
        add_row(job, rows->all.items[i], rows->by);
    if (rows->all.count == 1 && rows->all.items[0]->durations.count > 1)
        add_histogram(job, &rows->all.items[0]->durations);
}

static void add_thread(Buffer *out, const TraceThread *thread)
{
    buffer_format(out, "thread 0x%" PRIx64 "%s", thread->id, *thread->name ? " " : "");
    escape_string_for_terminal(out, thread->name);
}

static void add_record(Job *job, Latencies *latencies, const SlowCall *slow, const RecordCopy *copy,
                       size_t depth)
{
    Buffer *out = &job->out;
    BoundRecord bound = read_copy(copy, latencies->values);
    const Point *point = bound.point;
    add_time_column(job, "+", copy->time_ns > slow->start_ns ? copy->time_ns - slow->start_ns : 0);
    buffer_repeat(out, ' ', 2 + 2 * depth);
    if (point && (is_entry_kind(point->kind) || is_exit_kind(point->kind)))
        buffer_add_char(out, is_entry_kind(point->kind) ? '>' : '<');
    else
        buffer_add_char(out, ' ');
    job->scratch.length = 0;
    if (point)
        add_message_with_duration(&job->scratch, &bound);
    else
        add_message(&job->scratch, &bound);
    escape_for_terminal(out, job->scratch.data, job->scratch.length);
    if (copy->record.thread != slow->first.record.thread) {
        buffer_add_string(out, "  (");
        add_thread(out, copy->record.thread);
        buffer_add_char(out, ')');
    }
    buffer_add_char(out, '\n');
}

static void add_omission(Buffer *out, uint64_t count)
{
    if (count)
        buffer_format(out, "%*s     ... %" PRIu64 " more\n", TIME_WIDTH, "", count);
}

static void add_inside(Job *job, Latencies *latencies, const SlowCall *slow)
{
    const InnerRecord *inside = slow->inside.items;
    const TraceThread *thread = slow->first.record.thread;
    uint32_t outermost = UINT32_MAX;
    for (size_t i = 0; i < slow->inside.count; i++)
        if (inside[i].copy.record.thread == thread && inside[i].depth < outermost)
            outermost = inside[i].depth;
    for (size_t i = 0; i < slow->inside.count; i++) {
        add_omission(&job->out, inside[i].omitted);
        add_record(job, latencies, slow, &inside[i].copy,
                   1 + (inside[i].copy.record.thread == thread ? inside[i].depth - outermost : 0));
    }
    add_omission(&job->out, slow->omitted);
}

static void add_slow_call(Job *job, Latencies *latencies, const SlowCall *slow)
{
    Buffer *out = &job->out;
    BoundRecord first = bind_copy(&slow->first);
    job->scratch.length = 0;
    add_call_name(&job->scratch, latencies->rows.spans, &first);
    escape_for_terminal(out, job->scratch.data, job->scratch.length);
    buffer_add_string(out, " took ");
    add_duration(out, slow->duration_ns);
    buffer_add_string(out, " (self ");
    add_duration(out, slow->self_ns);
    buffer_add_string(out, ") from ");
    add_time_of_day(out, &job->presentation.calendar, slow->start_ns);
    buffer_add_string(out, ", ");
    add_thread(out, first.record->thread);
    if (job->traces->traces.count > 1) {
        buffer_add_string(out, ", in ");
        escape_string_for_terminal(out, trace_of(&first)->path);
    }
    buffer_add_char(out, '\n');
    if (slow->is_pair)
        add_record(job, latencies, slow, &slow->first, 0);
    add_inside(job, latencies, slow);
    add_record(job, latencies, slow, &slow->last, 0);
}

static int compare_unfinished(const void *left, const void *right)
{
    const CallName *a = *(const CallName *const *)left;
    const CallName *b = *(const CallName *const *)right;
    return a->without_exit != b->without_exit ? COMPARE(b->without_exit, a->without_exit)
                                              : COMPARE(a->order, b->order);
}

static void add_unpaired(Buffer *out, Latencies *latencies)
{
    Rows *rows = &latencies->rows;
    uint64_t entries = 0;
    uint64_t exits = 0;
    for (size_t i = 0; i < rows->names.count; i++) {
        entries += rows->names.items[i]->without_exit;
        exits += rows->names.items[i]->without_entry;
    }
    buffer_add_string(out, entries || exits ? "\n" : "");
    if (entries) {
        buffer_format(out, "Left out: %" PRIu64 " entr%s without an exit", entries,
                      entries == 1 ? "y" : "ies");
        if (latencies->at_losses)
            buffer_format(out, ", %" PRIu64 " of them before lost records", latencies->at_losses);
        ARRAY_SORT(&rows->names, compare_unfinished);
        size_t i = 0;
        for (; i < rows->names.count && i < MOST_NAMED && rows->names.items[i]->without_exit; i++) {
            buffer_format(out, "%s%" PRIu64 " of ", i ? ", " : " (",
                          rows->names.items[i]->without_exit);
            escape_string_for_terminal(out, rows->names.items[i]->text);
        }
        bool has_more = i < rows->names.count && rows->names.items[i]->without_exit;
        buffer_add_string(out, has_more ? ", ...)\n" : ")\n");
    }
    if (exits)
        buffer_format(out, "Left out: %" PRIu64 " exit%s without an entry\n", exits,
                      exits == 1 ? "" : "s");
}

void write_latencies_as_text(Job *job, Latencies *latencies)
{
    const Slowest *slowest = &latencies->slowest;
    if (latencies->rows.all.count)
        add_table(job, &latencies->rows);
    else if (!slowest->calls.count)
        buffer_add_string(&job->out, "No span, timed event or entry with its exit was found.\n");
    for (size_t i = 0; i < slowest->calls.count; i++) {
        buffer_add_string(&job->out, i ? "\n" : "");
        add_slow_call(job, latencies, slowest->calls.items[i]);
    }
    add_unpaired(&job->out, latencies);
}
