#include "decode/write/traceformat_statistics.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>

/* Of a component or of a tracepoint. */
typedef struct Row {
    const char *name; /* escaped, and with a colon */
    const char *level;
    uint64_t records;
    uint64_t bytes;
} Row;

typedef struct Table {
    Map by_name;
    ARRAY_OF(Row *) rows;
    int name_width;
} Table;

PointTally *start_tally(PointTallies *tallies, const Point *point, Arena *arena)
{
    PointTally *tally = ARENA_NEW(arena, PointTally, 1);
    tally->point = point;
    *ARRAY_ADD(arena, tallies) = tally;
    return tally;
}

/* What the records take in the buffers: each has an id, ticks, a counted name and a length too. */
static uint64_t bytes_of(const PointTally *tally)
{
    enum { RECORD_OVERHEAD = 12 };
    const char *name = tally->point->module->written;
    size_t stored = strlen(same_text(name, "dg") ? "INTERNALTRACECOMPONENT" : name);
    return tally->argument_bytes + tally->records * (RECORD_OVERHEAD + stored);
}

/* A submodule has a point under each of its containers, and those share a row. */
static Row *add_to_row(Table *table, const char *name, const PointTally *tally)
{
    Arena *arena = table->by_name.arena;
    void **slot = map_slot(&table->by_name, name, strlen(name));
    if (!*slot) {
        Buffer shown = {0};
        escape_string_for_terminal(&shown, name);
        buffer_add_char(&shown, ':');
        if ((int)shown.length > table->name_width)
            table->name_width = (int)shown.length;
        Row *fresh = ARENA_NEW(arena, Row, 1);
        fresh->name = buffer_finish(&shown, arena);
        *slot = *ARRAY_ADD(arena, &table->rows) = fresh;
    }
    Row *row = *slot;
    row->records += tally->records;
    row->bytes += bytes_of(tally);
    return row;
}

static int compare_bytes(const void *left, const void *right)
{
    const Row *a = *(const Row *const *)left;
    const Row *b = *(const Row *const *)right;
    return a->bytes != b->bytes ? COMPARE(a->bytes, b->bytes) : strcmp(a->name, b->name);
}

static int compare_records(const void *left, const void *right)
{
    const Row *a = *(const Row *const *)left;
    const Row *b = *(const Row *const *)right;
    return a->records != b->records ? COMPARE(a->records, b->records) : strcmp(a->name, b->name);
}

/* Each table ends with its largest row, as the original's are meant to. */
void add_traceformat_statistics(Buffer *out, const PointTallies *tallies, Arena *arena)
{
    Table components = {.by_name = {.arena = arena}};
    Table points = {.by_name = {.arena = arena}};
    uint64_t total = 0;
    for (size_t i = 0; i < tallies->count; i++) {
        const PointTally *tally = tallies->items[i];
        const Point *point = tally->point;
        const char *component = point->module->name;
        add_to_row(&components, component, tally);
        Row *row =
            add_to_row(&points, arena_format(arena, "%s.%u", component, point->number), tally);
        row->level = point->tracepoint
                         ? arena_format(arena, "%u", tdf_tracepoint_level(point->tracepoint))
                         : "?";
        total += bytes_of(tally);
    }

    int width = points.name_width;
    buffer_add_string(out, "Component totals (bytes)\n");
    ARRAY_SORT(&components.rows, compare_bytes);
    for (size_t i = 0; i < components.rows.count; i++) {
        const Row *row = components.rows.items[i];
        buffer_format(out, "%-*s %" PRIu64 "\n", width, row->name, row->bytes);
    }
    buffer_format(out, "Total bytes: %" PRIu64 "\n\nTrace point counts:\n", total);
    ARRAY_SORT(&points.rows, compare_records);
    for (size_t i = 0; i < points.rows.count; i++) {
        const Row *row = points.rows.items[i];
        buffer_format(out, "%-*s %" PRIu64 " (level: %2s)\n", width, row->name, row->records,
                      row->level);
    }
    buffer_add_string(out, "\nTrace point totals (bytes):\n");
    ARRAY_SORT(&points.rows, compare_bytes);
    for (size_t i = 0; i < points.rows.count; i++) {
        const Row *row = points.rows.items[i];
        buffer_format(out, "%-*s %" PRIu64 " (%6.2f%%, level: %2s, hit count: %" PRIu64 ")\n",
                      width, row->name, row->bytes, 100 * (double)row->bytes / (double)total,
                      row->level, row->records);
    }
}
