/* A call stack on a few lines: recursions are folded, and the middle of a long one is left out. */
#include "base/files.h"
#include "base/text.h"
#include "decode/report/findings.h"

enum { LONGEST_CYCLE = 24, LEAST_TURNS = 3, OUTER_ROWS = 2 };

/* A place, or a run of them that repeats those before it. */
typedef struct Row {
    size_t first;
    size_t count;
    size_t period; /* 0 for a place */
} Row;

static bool same_frame(Frame a, Frame b)
{
    return a.object == b.object && a.offset == b.offset;
}

/* A compiler may inline a recursion into itself, which gives one call many addresses. */
static bool same_place(const Place *a, const Place *b)
{
    return same_text(a->function, b->function) &&
           (a->line ? a->line == b->line && same_text(a->file, b->file)
                    : same_frame(a->frame, b->frame));
}

/* The longest run that repeats the places from `at` on. Its count is 0 if there is none. */
static Row repetition_from(Places places, size_t at)
{
    Row best = {0};
    for (size_t period = 1; period <= LONGEST_CYCLE; period++) {
        size_t end = at + period;
        while (end < places.count && same_place(&places.items[end], &places.items[end - period]))
            end++;
        if (end - at >= LEAST_TURNS * period && end - at - period > best.count)
            best = (Row){at + period, end - at - period, period};
    }
    return best;
}

static size_t fold_places(Places places, bool folds, Row *rows)
{
    size_t count = 0;
    for (size_t at = 0; at < places.count;) {
        Row repetition = folds ? repetition_from(places, at) : (Row){0};
        do
            rows[count++] = (Row){at++, 1, 0};
        while (at < repetition.first);
        if (repetition.count)
            rows[count++] = repetition;
        at += repetition.count;
    }
    return count;
}

/*
 * The line number is at the end, so a long line gives up its directories, and then its name's end.
 */
static void write_place(Sheet *sheet, Place place, size_t number)
{
    enum { LEAST_NAME = 24 };
    Buffer line = {0};
    for (int attempt = 0; attempt < 3; attempt++) {
        line.length = 0;
        buffer_format(&line, "  #%-3zu ", number);
        add_place(&line, &place);
        if (line.length <= sheet->columns || sheet->is_endless)
            break;
        size_t excess = line.length - sheet->columns + strlen("...");
        size_t length = place.function ? strlen(place.function) : 0;
        if (attempt == 0 && place.file)
            place.file = path_name(place.file);
        else if (length >= excess + LEAST_NAME)
            place.function =
                arena_format(sheet->arena, "%.*s...", (int)(length - excess), place.function);
    }
    sheet_add(sheet, (LineStyle){.rows = 1}, line.data, line.length);
    buffer_free(&line);
}

static void write_row(Sheet *sheet, Places places, Row row)
{
    if (!row.period)
        write_place(sheet, places.items[row.first], row.first);
    else
        sheet_format(sheet, (LineStyle){.ink = INK_DIM}, "       #%zu to #%zu repeat the %s above",
                     row.first, row.first + row.count - 1,
                     row.period == 1 ? "frame" : count_text(sheet->arena, row.period, "frame"));
}

void write_folded_stack(const Findings *findings, Sheet *sheet, const Record *record, size_t most)
{
    Places places = symbols_of_stack(findings->job->symbols, record);
    bool is_whole = most == SIZE_MAX;
    /* What calls main is the same in every program, and gdb leaves it out too. */
    for (size_t i = places.count; !is_whole && !record->stack_is_cut && i-- > 0;) {
        if (same_text(places.items[i].function, "main")) {
            places.count = i + 1;
            break;
        }
    }
    Row *rows = ARENA_NEW(sheet->arena, Row, places.count);
    size_t count = fold_places(places, !is_whole, rows);
    most -= record->stack_is_cut;
    size_t inner = count <= most ? count : most - 1 - OUTER_ROWS;
    for (size_t i = 0; i < count; i++) {
        if (i == inner) {
            i = count - OUTER_ROWS;
            sheet_format(sheet, (LineStyle){.ink = INK_DIM}, "       #%zu to #%zu are left out",
                         rows[inner].first, rows[i].first - 1);
        }
        write_row(sheet, places, rows[i]);
    }
    if (record->stack_is_cut)
        sheet_format(sheet, (LineStyle){.ink = INK_DIM},
                     "       the stack goes on, but the trace holds no more of it");
}
