/* Counts the records and their argument bytes, by tracepoint and by thread. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>

/* Of a point or of a thread. */
typedef struct Tally {
    const Point *point;
    const TraceThread *thread;
    uint64_t records;
    uint64_t bytes;
    size_t order;
} Tally;

typedef ARRAY_OF(Tally *) Tallies;

typedef struct Statistics {
    Tally *by_thread;
    Map by_place; /* module.number -> Tally, since several traces may have the tracepoint */
    Tallies points;
    Tallies threads;
} Statistics;

static void begin(Job *job)
{
    Statistics *statistics = job->state = ARENA_NEW(job->arena, Statistics, 1);
    statistics->by_thread = ARENA_NEW(job->arena, Tally, job->traces->thread_count);
    statistics->by_place.arena = job->arena;
}

static void count(Job *job, Tallies *tallies, Tally *tally, const Record *record)
{
    if (tally->records++ == 0) {
        tally->order = tallies->count;
        *ARRAY_ADD(job->arena, tallies) = tally;
    }
    tally->bytes += record->size;
}

static const char *place_of(Job *job, const Point *point)
{
    return arena_format(job->arena, "%s.%u", point->module->name, point->number);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    Statistics *statistics = job->state;
    const Point *point = bound->point;
    if (!point)
        return;
    void **tally = point_state(job, point);
    if (!*tally) {
        Tally *fresh = ARENA_NEW(job->arena, Tally, 1);
        fresh->point = point;
        Tally *earlier = map_add(&statistics->by_place, place_of(job, point), fresh);
        *tally = earlier ? earlier : fresh;
    }
    Tally *of_thread = &statistics->by_thread[bound->record->thread->index];
    of_thread->thread = bound->record->thread;
    count(job, &statistics->points, *tally, bound->record);
    count(job, &statistics->threads, of_thread, bound->record);
}

static int compare_busiest(const void *left, const void *right)
{
    const Tally *a = *(const Tally *const *)left;
    const Tally *b = *(const Tally *const *)right;
    return a->records != b->records ? COMPARE(b->records, a->records) : COMPARE(a->order, b->order);
}

static void add_json_row(Json *json, const Tally *tally)
{
    if (tally->point) {
        json_begin_entry(json, "tracepoint_statistics");
        json_string(json, "module", tally->point->module->name);
        json_unsigned(json, "number", tally->point->number);
        json_string(json, "name", tally->point->name);
    } else {
        json_begin_entry(json, "thread_statistics");
        json_hex(json, "thread", tally->thread->id);
        json_string(json, "thread_name", tally->thread->name);
    }
    json_unsigned(json, "records", tally->records);
    json_unsigned(json, "bytes", tally->bytes);
    json_end_entry(json);
}

static void add_text_row(Job *job, const Tally *tally)
{
    const char *name = tally->point ? tally->point->name : tally->thread->name;
    const char *id = tally->point ? place_of(job, tally->point)
                                  : arena_format(job->arena, "0x%" PRIx64, tally->thread->id);
    buffer_format(&job->out, "%10" PRIu64 " %12" PRIu64 "  ", tally->records, tally->bytes);
    escape_string_for_terminal(&job->out,
                               arena_format(job->arena, "%-19s %s", id, name ? name : "?"));
    buffer_add_char(&job->out, '\n');
}

static void add_table(Job *job, Tallies *tallies, const char *before, const char *title)
{
    ARRAY_SORT(tallies, compare_busiest);
    if (!job->presentation.json)
        buffer_format(&job->out, "%s%10s %12s  %s\n", before, "Records", "Bytes", title);
    for (size_t i = 0; i < tallies->count; i++) {
        if (job->presentation.json)
            add_json_row(&job->json, tallies->items[i]);
        else
            add_text_row(job, tallies->items[i]);
    }
}

static void end(Job *job)
{
    Statistics *statistics = job->state;
    add_table(job, &statistics->points, job->out.length ? "\n" : "", "Tracepoint");
    add_table(job, &statistics->threads, "\n", "Thread");
}

const OutputFormat statistics_output = {.begin = begin, .write = write_record, .end = end};
